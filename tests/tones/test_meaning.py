"""No-data values, white levels and class codes that files state, through the tone filters."""

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from nodata_files import load, save
from oracles import read_image
from paths import CASES

COLLAR = CASES / "nodata-collar.tif"
COMMANDS = ["equalize", "clahe --tiles 3", "stretch", "stretch --depth 8", "match-histogram"]


def save_12_bits(path):
    """A row of rising samples, two in three bytes."""
    values = np.arange(100, 900, 10)
    packed = b"".join(int(a << 12 | b).to_bytes(3, "big") for a, b in values.reshape(-1, 2))
    save(path, np.frombuffer(packed, "u1")[None])
    with tifffile.TiffFile(path, mode="r+b") as file:
        file.pages[0].tags["BitsPerSample"].overwrite(12)
        file.pages[0].tags["ImageWidth"].overwrite(len(values))
    return values


def is_nodata(image, nodata):
    return np.isnan(image) if np.isnan(nodata) else image == image.dtype.type(nodata)


@pytest.fixture
def run(pixtally, tmp_path):
    save(tmp_path / "reference.tif", np.linspace(0, 1, 900, dtype="f4").reshape(30, 30))

    def run(command, source="in.tif", *options):
        reference = ["--reference", "reference.tif"] if "match" in command else []
        pixtally(*command.split(), *reference, *options, source, "-o", "out.tif")
        return load(tmp_path / "out.tif")

    return run


@pytest.mark.parametrize(
    "command",
    COMMANDS + ["stretch --depth float", "convert --depth 16", "convert --depth float", "convert"],
)
def test_the_collar_stays_nodata(run, command):
    result, nodata = run(command, COLLAR)
    collar = load(COLLAR)[0] == -9999
    assert_array_equal(is_nodata(result, nodata), collar)
    if command.startswith(("equalize", "stretch")):
        limits = np.iinfo(result.dtype) if result.dtype.kind != "f" else None
        ends = (limits.min, limits.max) if limits else (0, 1)
        data = result[~collar]
        assert_allclose([data.min(), data.max()], ends, atol=1 if limits else 1e-6)


def test_nodata_none_ignores_the_file(run):
    result, nodata = run("stretch --depth 8 --nodata none", COLLAR)
    image = load(COLLAR)[0]
    assert nodata is None and result[image != -9999].min() > 200


def test_the_histogram_leaves_nodata_out(pixtally):
    rows = pixtally("histogram", "--cumulative", COLLAR).stdout.splitlines()
    assert int(rows[-1].split(",")[1]) == np.sum(load(COLLAR)[0] != -9999)


def test_a_reference_has_its_own_nodata(run, tmp_path):
    save(tmp_path / "reference.tif", np.array([[7, 7, 7, 50, 60]], "u1"), 7)
    save(tmp_path / "in.tif", np.array([[7, 9, 50]], "u1"), 50)
    assert run("match-histogram")[0].tolist() == [[51, 60, 50]]


def test_each_file_has_its_own_nodata_across_files(pixtally, tmp_path):
    save(tmp_path / "a.tif", np.array([[9, 10, 20]], "u1"), 9)
    save(tmp_path / "b.tif", np.array([[99, 30, 40]], "u1"), 99)
    pixtally("equalize", "--across", "a.tif", "b.tif", "-o", "out/")
    results = [load(tmp_path / "out" / name) for name in ("a.tif", "b.tif")]
    assert [(image.tolist(), nodata) for image, nodata in results] == [
        ([[9, 0, 85]], 9),
        ([[99, 170, 255]], 99),
    ]


@pytest.mark.parametrize("seed", range(10))
def test_hidden_values_change_no_valid_pixel(run, tmp_path, seed):
    """Bands are no-data sample by sample, and RGB pixel by pixel."""
    rng = np.random.default_rng(seed)
    dtype = np.dtype(["u1", "u2", "i2", "f4", "i4", "f8"][seed % 6])
    colors = [1, 3, 2, 6][seed % 4]
    shape, white = (23, 41), 1 if dtype.kind == "f" else np.iinfo(dtype).max
    image = np.dstack([rng.integers(5, 100, (*shape, colors)), np.full(shape, white)]).astype(dtype)
    missing = rng.random((*shape, 1 if colors == 3 else colors)) < 0.1
    missing = np.broadcast_to(missing, (*shape, colors))
    clear, masked = rng.random((2, *shape)) < 0.1
    image[clear, -1] = 0
    np.save(tmp_path / "mask.npy", np.uint8(~masked))
    valid = ~missing & ~(clear | masked)[..., None]
    extras = [0] * (0 if colors == 3 else colors - 1) + [2]
    layout = {"photometric": "rgb" if colors == 3 else "minisblack", "extrasamples": extras}
    for command in COMMANDS:
        results = []
        for nodata in (127, np.nan if dtype.kind == "f" else 120):
            image[clear | masked, :-1] = rng.integers(0, 119, (np.sum(clear | masked), colors))
            image[..., :-1][missing] = nodata
            save(tmp_path / "in.tif", image, nodata, **layout)
            result, stated = run(command, "in.tif", "--mask", "mask.npy")
            found = is_nodata(result[..., :-1], stated)
            found = found.all(axis=2, keepdims=True) & found if colors == 3 else found
            assert_array_equal(found, missing)
            assert_array_equal(result[..., -1], np.where(clear, 0, result[..., -1].max()))
            assert "depth" in command or result[..., -1].max() == white
            results.append(result[..., :-1][valid].astype(float))
        # A valid pixel steps aside from each run's own no-data value.
        assert_allclose(*results, atol=1e-6 if result.dtype.kind == "f" else 1)
        assert np.mean(results[0] == results[1]) > 0.9


@pytest.fixture
def eleven_bits(run):
    samples = run("convert", CASES / "eleven-bits.tif")[0]
    assert np.any(samples == 300)
    return samples[..., :3]


def test_depth_scales_by_the_white_level(run, eleven_bits):
    for depth, white in ((8, 255), (16, 65535), ("float", 1)):
        result = run(f"convert --depth {depth}", CASES / "eleven-bits.tif")[0]
        expected = eleven_bits / 2047 * white
        assert_allclose(result[..., :3], expected, atol=1e-7 if white == 1 else 0.5)


def test_the_histogram_ends_at_the_white_level(pixtally, tmp_path):
    values = save_12_bits(tmp_path / "in.tif")
    rows = pixtally("histogram", "in.tif").stdout.splitlines()[1:]
    assert rows == [f"{at},{count}" for at, count in enumerate(np.bincount(values, minlength=4096))]
    rows = pixtally("histogram", "--bins", "8", "in.tif").stdout.splitlines()[1:]
    assert rows[:3] == ["0,42", "512,38", "1024,0"]


@pytest.mark.parametrize("command", ["equalize", "clahe --tiles 1", "stretch"])
def test_results_reach_the_stated_white(pixtally, tmp_path, command):
    save_12_bits(tmp_path / "in.tif")
    pixtally(*command.split(), "in.tif", "-o", "out.png")
    result = read_image(tmp_path / "out.png")[0]
    assert (result[0], result[-1]) == (0, 65535) and np.all(np.diff(result.astype(int)) > 0)


def test_class_codes_lose_their_palette_aloud(pixtally, tmp_path):
    done = pixtally("equalize", CASES / "nodata-palette.tif", "-o", "out.tif")
    assert "class codes" in done.stderr
    with tifffile.TiffFile(tmp_path / "out.tif") as file:
        assert file.pages[0].colormap is None


def test_class_codes_keep_their_values_at_another_depth(run):
    codes, nodata = load(CASES / "nodata-palette.tif")
    result, stated = run("convert --depth 16", CASES / "nodata-palette.tif")
    assert result.dtype == "u2" and stated == nodata
    assert_array_equal(result, codes)


@pytest.mark.parametrize("dtype, nodata", [("u1", 255), ("i2", -9999)])
def test_no_data_in_a_mask_selects_nothing(pixtally, tmp_path, device, dtype, nodata):
    save(tmp_path / "in.tif", np.array([[10, 20, 30, 40]], "u1"))
    save(tmp_path / "mask.tif", np.array([[1, 0, nodata, 2]], dtype), nodata)
    for command, selected in [("histogram", [10, 40]), ("sums", [0, 3])]:
        done = pixtally(command, "in.tif", "--mask", "mask.tif", "--device", device)
        rows = [line.split(",")[-2:] for line in done.stdout.splitlines()[1:]]
        assert [float(place) for place, count in rows if count != "0"] == selected
