"""No range is assumed: outliers, every type, many channels, and depths that do not fit."""

import subprocess

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

from oracles import read_image, shares
from paths import BUILD, CASES, IMAGES

HOT = np.load(CASES / "hot-pixel.npy")
CELL = read_image(IMAGES / "cell.png")[330:470, 350:520]
TYPES = ["i1", "u4", "i4", "u8", "i8", "f8"]


def spoiled(image, values, count):
    image = image.copy()
    places = np.random.default_rng(count).choice(image.size, count, replace=False)
    image.flat[places] = np.resize(values, count)
    return image


NOISE = np.random.default_rng(7).normal(0, 1, (120, 130))
OUTLIERS = {
    "hot pixel": HOT,
    "both ends": spoiled(NOISE.astype("f4"), [-3.4e38, 3.4e38, np.inf, 1e9], 12),
    "a ladder": spoiled(NOISE.astype("f4"), 10.0 ** np.arange(2, 38), 36),
    "far from 0": spoiled((1000.5 + NOISE / 100).astype("f4"), [0, 1100], 2),
    "heavy tail": np.exp(5 * NOISE).astype("f4"),
    "doubles": spoiled(NOISE, [-1e300, 1e300], 4),
    "large integers": spoiled((NOISE * 50).astype("i8") + 10**15, [2 * 10**15], 3),
}


def stretched(image):
    low, high = np.percentile(image, [0.5, 99.5], method="inverted_cdf").astype(float)
    return np.clip((image - low) / (high - low), 0, 1)


def ranks(image):
    return np.searchsorted(np.sort(image, None), image, "right")


def equalized(image):
    above = ranks(image) - np.sum(image == image.min())
    return above / above.max()


@pytest.mark.parametrize("kind", OUTLIERS)
def test_outliers_cost_no_precision(filtered, kind):
    image = OUTLIERS[kind]
    assert_allclose(filtered(image, "stretch --depth 8"), 255 * stretched(image), atol=1)
    assert_allclose(shares(filtered(image, "equalize")), equalized(image), atol=1 / 255)
    reference = np.linspace(0, 1, image.size, dtype="f4").reshape(image.shape)
    matched = filtered(image, "match-histogram", reference=reference)
    wanted = ranks(image) / image.size
    assert_allclose(matched / (1 if image.dtype.kind == "f" else 2.0**63), wanted, atol=1 / 255)


def test_a_reference_may_have_outliers(filtered, device):
    image = NOISE[:64, :64].astype("f4")
    wanted = np.sort(HOT, None)[ranks(image) * 4 - 1]
    level = np.ptp(np.percentile(HOT, [0.5, 99.5])) / 255
    result = filtered(image, "match-histogram", device, reference=HOT)
    assert_allclose(result, wanted, rtol=1e-4, atol=level)


def test_floats_without_outliers_have_equal_bins(filtered):
    image = NOISE.astype("f4")
    edges = np.linspace(float(image.min()), float(image.max()), 65537)
    bins = np.minimum(np.searchsorted(edges, image, "right"), 65536)
    assert_array_equal(filtered(image, "equalize"), equalized(bins).astype("f4"))


@pytest.mark.parametrize(
    "clean, values",
    [
        (CELL.astype("f4") / 9000, [1e4]),
        (CELL - 80.0, [-1e30, 3e3]),
        (CELL.astype("u2") * 3, [65535]),
    ],
)
def test_clahe_passes_over_outliers(filtered, clean, values):
    image = spoiled(clean, values, 4)
    same = image == clean
    expected = shares(filtered(clean, "clahe --tiles 2"))
    assert_allclose(shares(filtered(image, "clahe --tiles 2"))[same], expected[same], atol=2 / 255)


@pytest.mark.parametrize("dtype", TYPES)
def test_every_type_is_taken(filtered, counted, dtype):
    image = (CELL // 2).astype(dtype)
    assert_allclose(shares(filtered(image, "equalize")), equalized(image), atol=0.002)
    assert_allclose(shares(filtered(image, "stretch")), stretched(image), atol=0.003)
    expected = shares(filtered(image.astype("u2"), "clahe"))
    assert_allclose(shares(filtered(image, "clahe")), expected, atol=0.003)
    reference = image[::-1] // 2 + 9
    wanted = np.sort(reference, None)[ranks(image) - 1]
    assert_allclose(filtered(image, "match-histogram", reference=reference), wanted, atol=0.002)
    _, rows = counted(image)
    if dtype == "f8":
        assert_array_equal(rows[:, 1], np.histogram(image, 256)[0])
    else:
        assert_array_equal(rows[rows[:, 1] > 0].T, np.unique(image, return_counts=True))


def test_six_bands_are_stretched(pixtally, tmp_path):
    pixtally("stretch", "--depth", "8", CASES / "six-bands.tif", "-o", "out.tif")
    expected = 255 * stretched(tifffile.imread(CASES / "six-bands.tif"))
    assert_allclose(tifffile.imread(tmp_path / "out.tif"), expected, atol=0.51)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_each_of_many_bands_is_an_image(filtered, counted, dtype):
    image = np.dstack([np.roll(CELL, 9 * band) // (band + 1) for band in range(10)]).astype(dtype)
    for command, extra in (("equalize", {}), ("match-histogram", {"reference": image[..., 1]})):
        result = filtered(image, command, **extra)
        assert_allclose(result[..., 9], filtered(image[..., 9], command, **extra), atol=0.01)
    command = "clahe --range 0:255"
    assert_array_equal(filtered(image, command)[..., 9], filtered(image[..., 9], command))
    header, rows = counted(image, "--bins 50 --range 0:100")
    assert header.endswith(",c9")
    assert_array_equal(rows[:, 10], np.histogram(image[..., 9], 50, (0, 100))[0])


def test_a_few_stars_survive_a_change_of_depth(filtered):
    image = spoiled(np.zeros((40, 50), "u2"), [40, 100], 2)
    assert_array_equal(filtered(image, "stretch --depth 8"), np.rint(image * 2.55))


@pytest.mark.parametrize(
    "image, depth",
    [(CELL.astype("f4"), 8), (CELL.astype("i2") * 99 - 9000, 8), (CELL.astype("i8"), 16)],
)
def test_a_depth_that_ruins_the_picture_is_refused(pixtally, tmp_path, image, depth):
    np.save(tmp_path / "in.npy", image)
    (tmp_path / "out.png").write_text("old")
    for command in ("convert", "max-pool"):
        done = pixtally(command, "--depth", str(depth), "in.npy", "-o", "out.png", status=2)
        assert f"stretch --depth {depth}" in done.stderr and "--clamp" in done.stderr
        assert (tmp_path / "out.png").read_text() == "old"
    pixtally("convert", "--depth", str(depth), "--clamp", "in.npy", "-o", "out.png")
    white = 1 if image.dtype.kind == "f" else np.iinfo(image.dtype).max
    expected = np.rint(np.clip(image / white, 0, 1) * (2**depth - 1))
    assert_array_equal(read_image(tmp_path / "out.png"), expected)


def test_a_pipe_can_change_depth(tmp_path):
    np.save(tmp_path / "in.npy", CELL / np.float32(255))
    command = [BUILD / "cli" / "pixtally", "convert", "--depth", "8", "-", "-o", "out.png"]
    subprocess.run(command, input=(tmp_path / "in.npy").read_bytes(), cwd=tmp_path, check=True)
    assert_array_equal(read_image(tmp_path / "out.png"), CELL)
