"""Folding and selecting along a stack's axes, against NumPy and tifffile."""

import numpy as np
import pytest
import tifffile

from oracles import read_image
from paths import CASES, IMAGES


@pytest.fixture
def hyperstack(tmp_path):
    """Writes an ImageJ file with these axes, and gives its pixels."""
    random = np.random.default_rng(11)

    def write(name, axes):
        shape = [{"T": 4, "Z": 5, "C": 3}[axis] for axis in axes] + [6, 7]
        pixels = random.integers(0, 60000, shape, "u2")
        tifffile.imwrite(tmp_path / name, pixels, imagej=True, metadata={"axes": axes + "YX"})
        return pixels

    return write


def holds(path, axes, pixels):
    with tifffile.TiffFile(path) as file:
        return file.series[0].axes == axes + "YX" and np.array_equal(file.asarray(), pixels)


def test_channels_stay_apart(pixtally, tmp_path, device):
    pixtally("stack", CASES / "hyperstack.tif", "-o", "out.tif", "--device", device)
    assert holds(tmp_path / "out.tif", "C", np.repeat([100, 3000], 64).reshape(2, 8, 8))


@pytest.mark.parametrize(
    "axes, options, folded",
    [
        ("TZC", [], "Z"),
        ("TC", [], "T"),
        ("TZC", ["--along", "t"], "T"),
        ("TZC", ["--along", "c"], "C"),
        ("C", ["--along", "c"], "C"),
    ],
)
def test_one_axis_is_folded(pixtally, tmp_path, hyperstack, axes, options, folded):
    pixels = hyperstack("in.tif", axes)
    pixtally("stack", "--reduce", "max", *options, "in.tif", "-o", "out.tif")
    assert holds(tmp_path / "out.tif", axes.replace(folded, ""), pixels.max(axes.index(folded)))


def test_lone_channels_are_kept(pixtally, tmp_path, hyperstack):
    pixels = hyperstack("in.tif", "C")
    assert "--along c" in pixtally("stack", "in.tif", "-o", "out.tif").stderr
    assert holds(tmp_path / "out.tif", "C", pixels)
    done = pixtally("stack", "--along", "t", "in.tif", "-o", "t.tif", status=2)
    assert "no T axis" in done.stderr


def test_files_are_folded_together_or_each(pixtally, tmp_path, hyperstack):
    files = np.stack([hyperstack("a.tif", "ZC"), hyperstack("b.tif", "ZC")])
    pixtally("stack", "a.tif", "b.tif", "-o", "out.tif")
    assert holds(tmp_path / "out.tif", "C", np.rint(files.mean((0, 1))))
    pixtally("stack", "--each", "a.tif", "b.tif", "-o", "each/")
    for name, pixels in zip("ab", files):
        assert holds(tmp_path / f"each/{name}.tif", "C", np.rint(pixels.mean(0)))


@pytest.mark.parametrize("has_alpha", [False, True])
def test_a_stack_larger_than_the_budget(pixtally, tmp_path, device, has_alpha):
    frames = np.random.default_rng(12).integers(0, 256, (3, 700, 500, 3 + has_alpha), "u1")
    weights = np.ones_like(frames, "i8")
    if has_alpha:
        frames[0, ..., 3] = frames[1, :300, :, 3] = 255
        weights[..., :3] = frames[..., 3:]
    tifffile.imwrite(tmp_path / "in.tif", frames, photometric="rgb", metadata=None)
    pixtally("stack", "in.tif", "-o", "out.npy", "--memory", "2M", "--device", device)
    expected = np.rint((frames * weights).sum(0) / weights.sum(0))
    assert np.array_equal(np.load(tmp_path / "out.npy"), expected)


@pytest.mark.unsanitized
def test_the_accumulator_stays_near_the_budget(tmp_path, peak_megabytes):
    np.save(tmp_path / "in.npy", np.ones((2500, 2500), "f4"))
    assert peak_megabytes("stack", "in.npy", "in.npy", "-o", "out.npy", "--memory", "16M") < 48
    assert (np.load(tmp_path / "out.npy") == 1).all()


@pytest.mark.parametrize(
    "options, axes, index",
    [
        ("--z 1:3", "TZC", np.s_[:, 1:4]),
        ("--z 2 --t 1:", "TC", np.s_[1:, 2]),
        ("--channels 2,0,2 --t :1", "TZC", np.s_[:2, :, [2, 0, 2]]),
        ("--channels 1", "TZ", np.s_[:, :, 1]),
        ("--channels c1 --z 4 --t 3", "", np.s_[3, 4, 1]),
    ],
)
def test_select_picks_frames(pixtally, tmp_path, hyperstack, options, axes, index):
    pixels = hyperstack("in.tif", "TZC")
    pixtally("select", *options.split(), "in.tif", "-o", "out.tif")
    assert holds(tmp_path / "out.tif", axes, pixels[index])


def test_plain_pages_count_as_z(pixtally, tmp_path):
    pages = np.random.default_rng(13).integers(0, 256, (6, 5, 9), "u1")
    tifffile.imwrite(tmp_path / "in.tif", pages, photometric="minisblack", metadata=None)
    pixtally(*"select --z 2:4 then stack --reduce min in.tif -o out.npy".split())
    assert np.array_equal(np.load(tmp_path / "out.npy"), pages[2:5].min(0))
    assert "no T axis" in pixtally("select", "--t", 0, "in.tif", "-o", "t.tif", status=2).stderr


def test_three_bands_make_rgb(pixtally, tmp_path):
    pixtally("select", "--channels", "3,2,1", CASES / "six-bands.tif", "-o", "out.tif")
    with tifffile.TiffFile(tmp_path / "out.tif") as file:
        assert file.pages[0].photometric == tifffile.PHOTOMETRIC.RGB
        assert np.array_equal(file.asarray(), tifffile.imread(CASES / "six-bands.tif")[..., 3:0:-1])


def test_bands_by_name(pixtally, tmp_path):
    pixtally("select", "--channels", "blue,red,red", IMAGES / "coffee.png", "-o", "out.png")
    expected = read_image(IMAGES / "coffee.png")[..., [2, 0, 0]]
    assert np.array_equal(read_image(tmp_path / "out.png"), expected)


@pytest.mark.parametrize("channels, bands", [("2", [2, 1]), ("0,alpha", [0, 1]), ("1", 1)])
def test_bands_count_in_the_files_order_and_keep_alpha(pixtally, tmp_path, channels, bands):
    source = CASES / "grey-alpha-extra.tif"
    pixtally("select", "--channels", channels, source, "-o", "out.png")
    assert np.array_equal(read_image(tmp_path / "out.png"), tifffile.imread(source)[..., bands])


@pytest.mark.parametrize(
    "options, cause",
    [
        ("", "--channels"),
        ("--z 3", "0 to 2"),
        ("--z 3:", "0 to 2"),
        ("--z 2:1", "FIRST:LAST"),
        ("--z x", "FIRST:LAST"),
        ("--t 1", "no T axis"),
        ("--channels 2", "0 to 1"),
        ("--channels 0,,1", "commas"),
        ("--channels red", "no channel 'red'"),
    ],
)
def test_select_refuses(pixtally, tmp_path, options, cause):
    done = pixtally("select", *options.split(), CASES / "hyperstack.tif", "-o", "out.tif", status=2)
    assert cause in done.stderr and not (tmp_path / "out.tif").exists()
