"""No-data, masks, transparency and class codes in pooling, stacking and sums."""

import io
from fractions import Fraction

import numpy as np
import pytest
import tifffile
from PIL import Image

from nodata_files import load, save
from oracles import read_image
from paths import CASES


def table(done):
    return np.loadtxt(io.StringIO(done.stdout), delimiter=",", skiprows=1, ndmin=2)[:, 1:]


@pytest.mark.parametrize("command, value", [("mean", 102), ("min", 100), ("max", 104)])
def test_pooling_skips_the_files_nodata(pixtally, tmp_path, command, value):
    pixtally(f"{command}-pool", CASES / "nodata-block.tif", "-o", "out.tif")
    pixels, nodata = load(tmp_path / "out.tif")
    assert pixels.tolist() == [[value]] and nodata == -9999


def test_the_option_replaces_the_files_nodata(pixtally, tmp_path):
    for nodata, value in ("none", -2423.25), (100, np.float32((102 + 104 - 9999) / 3)):
        pixtally("mean-pool", "--nodata", nodata, CASES / "nodata-block.tif", "-o", "out.npy")
        assert np.load(tmp_path / "out.npy").tolist() == [[value]]


def test_only_an_empty_block_is_nodata(pixtally, tmp_path):
    save(tmp_path / "in.tif", np.array([[0, 0, 0, -1, 1, 0, -2, 1, 0, 0, 8, 0]], "i2"), 0)
    pixtally("mean-pool", "--size", 3, "in.tif", "-o", "out.tif")
    assert load(tmp_path / "out.tif")[0].tolist() == [[0, -1, -1, 8]]


def test_colours_are_nodata_only_together(pixtally, tmp_path):
    pixels = [[255, 0, 0], [0, 255, 255], [255, 255, 255], [255, 9, 9], [255] * 3, [255] * 3]
    save(tmp_path / "in.tif", np.array([pixels], "u1"), 255, "rgb")
    pixtally("max-pool", "in.tif", "-o", "out.tif")
    assert load(tmp_path / "out.tif")[0].tolist() == [[[255, 255, 254], [255, 9, 9], [255] * 3]]


@pytest.mark.parametrize("command", ["mean-pool", "min-pool"])
def test_a_mask_stays_a_mask(pixtally, tmp_path, command):
    with tifffile.TiffFile(CASES / "masked.tif") as file:
        pixels, valid = file.pages[0].asarray(), file.pages[1].asarray() != 0
    pixtally(command, "--size", 3, CASES / "masked.tif", "-o", "out.png")
    result = read_image(tmp_path / "out.png")[:, :21]
    hidden = np.broadcast_to(~valid[..., None], pixels.shape)
    blocks = np.ma.array(pixels, mask=hidden)[:, :63].reshape(16, 3, 21, 3, 3)
    expected = np.rint(blocks.mean((1, 3))) if command == "mean-pool" else blocks.min((1, 3))
    assert np.array_equal(result[..., 3], 255 * ~expected.mask[..., 0])
    assert np.array_equal(result[..., :3], expected.filled(0))


def test_class_codes_are_not_averaged(pixtally, tmp_path):
    source = CASES / "nodata-palette.tif"
    pixtally("mean-pool", "--size", 4, source, "-o", "out.tif")
    assert tifffile.imread(tmp_path / "out.tif").tolist() == [[1]]
    assert "--reduce max" in pixtally("stack", source, source, "-o", "s.tif", status=2).stderr
    assert "64" in pixtally("mean-pool", "--size", 65, source, "-o", "s.tif", status=2).stderr


def test_means_weigh_colours_by_alpha(pixtally, tmp_path):
    pixtally("mean-pool", CASES / "faint-edge.png", "-o", "out.png")
    assert np.unique(read_image(tmp_path / "out.png").reshape(-1, 4), axis=0).tolist() == [
        [254, 254, 254, 128]
    ]
    Image.new("RGBA", (2, 2), (255, 255, 255, 255)).save(tmp_path / "a.png")
    Image.new("RGBA", (2, 2), (0, 0, 0, 1)).save(tmp_path / "b.png")
    pixtally("stack", "a.png", "b.png", "-o", "out.png")
    assert read_image(tmp_path / "out.png")[0, 0].tolist() == [254, 254, 254, 128]


@pytest.mark.parametrize("dtype", ["u4", "u8", "i8"])
def test_wide_weighted_means_are_exact(pixtally, tmp_path, dtype):
    limits, random = np.iinfo(dtype), np.random.default_rng(7)
    values = random.integers(limits.min, limits.max, (3, 60), dtype)
    alphas = random.integers(1, limits.max, (3, 60), dtype)
    pixels = np.dstack([values, alphas])
    tifffile.imwrite(tmp_path / "in.tif", pixels, photometric="minisblack", extrasamples=[2])
    pixtally("mean-pool", "--size", 3, "in.tif", "-o", "out.npy")
    products = (values.astype(object) * alphas.astype(object)).reshape(3, 20, 3).sum((0, 2))
    weights = alphas.astype(object).reshape(3, 20, 3).sum((0, 2))
    expected = [round(Fraction(*pair)) for pair in zip(products, weights)]
    assert np.load(tmp_path / "out.npy")[0, :, 0].tolist() == expected


@pytest.mark.parametrize("reduce", ["mean", "max", "min", "sum"])
def test_frames_may_differ_in_nodata(pixtally, tmp_path, reduce):
    random = np.random.default_rng(8)
    frames = np.ma.array(random.integers(10, 200, (3, 9, 40), "u1"))
    frames[random.random(frames.shape) < 0.5] = np.ma.masked
    for i, nodata in enumerate([255, 0, 7]):
        save(tmp_path / f"{i}.tif", frames[i].filled(nodata), nodata)
    pixtally("stack", "--reduce", reduce, "0.tif", "1.tif", "2.tif", "-o", "out.tif")
    result, nodata = load(tmp_path / "out.tif")
    expected = np.rint(getattr(frames.astype("f8"), reduce)(0))
    assert np.array_equal(result == nodata, expected.mask)
    assert np.array_equal(result, expected.filled(nodata))


@pytest.mark.parametrize("axis", [0, 1])
def test_sums_count_valid_pixels_under_a_mask(pixtally, tmp_path, device, axis):
    pixels = np.ma.masked_equal(tifffile.imread(CASES / "nodata-collar.tif"), -9999)
    chosen = np.random.default_rng(9).random(pixels.shape) < 0.7
    Image.fromarray(chosen).save(tmp_path / "mask.png")
    command = ["sums", "--axis", ["columns", "rows"][axis], CASES / "nodata-collar.tif"]
    assert np.array_equal(table(pixtally(*command))[:, 0], pixels.sum(axis).filled(0))
    means = table(pixtally(*command, "--mean", "--mask", "mask.png", "--device", device))
    expected = np.ma.masked_where(~chosen, pixels).mean(axis).filled(np.nan)
    assert np.array_equal(means[:, 0], expected, equal_nan=True)


def test_a_mask_of_another_size_is_refused(pixtally):
    done = pixtally("sums", "--mask", CASES / "faint-edge.png", CASES / "masked.tif", status=2)
    assert "same size" in done.stderr


COMMANDS = [
    "max-pool",
    "min-pool --size 3",
    "mean-pool --size 5 --fill",
    "mean-pool --size 40",
    *(f"stack --reduce {reduce} b.tif" for reduce in ["mean", "max", "min", "sum"]),
    "sums --mean",
    "sums --axis rows",
    "integral",
]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("gaps", ["nodata", "alpha"])
def test_what_is_stored_in_gaps_changes_nothing_valid(pixtally, tmp_path, command, gaps):
    results = []
    for hidden in -9999, 30000:
        random = np.random.default_rng(10)
        for name in "a.tif", "b.tif":
            pixels = random.integers(1, 999, (47, 90, 4)).astype("f4")
            holes = random.random((47, 90)) < 0.6
            pixels[holes] = [hidden, hidden, hidden, 0]
            if gaps == "nodata":
                save(tmp_path / name, pixels[..., 0], hidden)
            else:
                tifffile.imwrite(tmp_path / name, pixels, photometric="rgb", extrasamples=[2])
        if command.startswith("sums"):
            results.append(table(pixtally(*command.split(), "a.tif")))
            continue
        pixtally(*command.split(), "a.tif", "-o", "out.npy")
        result = np.load(tmp_path / "out.npy")
        if gaps == "nodata":
            results.append(np.where(result == hidden, 0, result))
        else:
            results.append(np.where(result[..., 3:] == 0, 0, result))
    assert results[1].any() or (gaps, command) == ("alpha", "min-pool --size 3")
    assert np.array_equal(*results)


def test_a_reader_takes_nan_for_the_no_data_value(pixtally, tmp_path):
    save(tmp_path / "in.tif", np.array([[1, np.nan]], "f4"))
    pixtally("convert", "--nodata", "nan", "in.tif", "-o", "out.tif")
    assert np.isnan(load(tmp_path / "out.tif")[1])
