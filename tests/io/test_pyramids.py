"""Tiled TIFF, pyramids and the cloud-optimized layout."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from osgeo_utils.samples import validate_cloud_optimized_geotiff

from gdal_files import UTM, gdal, gdal_info, gdal_mask, gdal_translate, nodata_tag
from image_files import noise
from paths import IMAGES

POOLS = {"mean": np.ma.mean, "max": np.ma.max, "min": np.ma.min,
         "nearest": lambda blocks, axis: blocks[0]}


def halve(pixels, method, nodata=None):
    height, width = pixels.shape[:2]
    padded = np.ma.masked_all((height + height % 2, width + width % 2, *pixels.shape[2:]))
    padded[:height, :width] = pixels if nodata is None else np.ma.masked_equal(pixels, nodata)
    blocks = np.ma.stack([padded[y::2, x::2] for y in (0, 1) for x in (0, 1)])
    return POOLS[method](blocks, axis=0).filled(nodata)


def levels_of(path):
    with tifffile.TiffFile(path) as file:
        assert all(level.keyframe.is_tiled for level in file.series[0].levels)
        return [level.asarray() for level in file.series[0].levels]


def check_levels(levels, method, nodata=None):
    assert len(levels) > 1
    for large, small in zip(levels, levels[1:]):
        rounding = 0.5 if method == "mean" and large.dtype.kind != "f" else 0
        np.testing.assert_allclose(small, halve(large, method, nodata), 1e-6, rounding)


def check_cloud_optimized(path):
    warnings, errors, details = validate_cloud_optimized_geotiff.validate(path, full_check=True)
    assert not warnings and not errors
    assert gdal_info(path)["metadata"]["IMAGE_STRUCTURE"]["LAYOUT"] == "COG"


def vips(*words):
    return subprocess.run(["vips", *map(str, words)], check=True)


@pytest.mark.parametrize("method, shape, dtype, compression", [
    ("mean", (131, 203, 3), "u1", "deflate"), ("max", (65, 300), "u2", "none"),
    ("min", (257, 33, 5), "i2", "deflate"), ("nearest", (99, 101), "u4", "deflate:6"),
    ("mean", (128, 128), "f4", "deflate")])
def test_each_level_is_pooled_from_the_one_before(pixtally, method, shape, dtype, compression):
    pixels = noise(shape, dtype)
    np.save("in.npy", pixels)
    words = ["convert", "in.npy", "--tile-size", 32, "--pyramid", method]
    words += ["--compression", compression]
    pixtally(*words, "-o", "a.tif")
    levels = levels_of("a.tif")
    assert np.array_equal(levels[0], pixels)
    assert max(levels[-1].shape[:2]) <= 32 < max(levels[-2].shape[:2])
    check_levels(levels, method)
    piped = pixtally(*words, "-o", "-", "--format", "tiff", "--threads", 1, text=False).stdout
    assert piped == Path("a.tif").read_bytes()


def test_rows_of_tiles_that_outgrow_the_budget_give_the_same_file(pixtally):
    np.save("in.npy", np.tile(noise((513, 1000)), (1, 20)))
    words = ["convert", "in.npy", "--pyramid", "max", "--tile-size", 512]
    pixtally(*words, "-o", "a.tif")
    pixtally(*words, "-o", "b.tif", "--memory", "8M")
    assert Path("a.tif").read_bytes() == Path("b.tif").read_bytes()


@pytest.mark.parametrize("y, x", [(0, 0), (77, 130), (200, 298)])
def test_a_bright_pixel_shows_at_every_level_and_after_a_later_change(pixtally, y, x):
    pixels = np.zeros((201, 299), "u2")
    pixels[y, x] = 60000
    np.save("in.npy", pixels)
    pixtally("convert", "in.npy", "-o", "a.tif", "--tile-size", 16, "--pyramid", "max")
    pixtally("equalize", "a.tif", "-o", "b.tif")
    for name, bright in [("a.tif", 60000), ("b.tif", 65535)]:
        found = [level[y >> n, x >> n] for n, level in enumerate(levels_of(name))]
        assert found == [bright] * 6


@pytest.mark.parametrize("method", ["mean", "max", "min"])
def test_no_data_is_left_out(pixtally, method):
    pixels = np.where(noise((70, 90), seed=1) < 150, 1000, noise((70, 90)).astype("i2"))
    tifffile.imwrite("in.tif", pixels, extratags=[*UTM, nodata_tag(1000)], metadata=None)
    pixtally("convert", "in.tif", "-o", "a.tif", "--tile-size", 16, "--pyramid", method)
    check_levels(levels_of("a.tif"), method, 1000)
    image = gdal.Open("a.tif")
    assert image.GetRasterBand(1).GetOverview(1).GetNoDataValue() == 1000


def test_colours_are_weighted_by_alpha(pixtally):
    pixels = np.zeros((32, 32, 4), "u1")
    pixels[:, ::2] = 200, 100, 50, 255
    np.save("in.npy", pixels)
    pixtally("convert", "in.npy", "-o", "a.tif", "--tile-size", 16, "--pyramid", "mean")
    assert (levels_of("a.tif")[1] == (200, 100, 50, 128)).all()


def write_scene(name, options=""):
    pixels = noise((530, 600, 4), "u2") // 64 + 1
    pixels[:100] = 0
    tifffile.imwrite("plain.tif", pixels, photometric="minisblack", planarconfig="contig",
                     extratags=[*UTM, nodata_tag(0)], metadata=None)
    gdal_translate("plain.tif", name, options)
    return pixels


@pytest.mark.parametrize("source, words", [
    ("", "convert --pyramid mean --compression deflate"),
    ("-co INTERLEAVE=BAND -co COMPRESS=LZW", "convert --pyramid mean --tile-size 128"),
    ("-of COG -co BLOCKSIZE=128", "convert"),
    ("-of COG -co BLOCKSIZE=128 -co BIGTIFF=YES -co COMPRESS=ZSTD", "stretch --depth 8"),
    ("-of COG -co BLOCKSIZE=128 -co SPARSE_OK=YES", "equalize")])
def test_a_geotiff_is_cloud_optimized(pixtally, source, words):
    pixels = write_scene("a.tif", source)
    before = gdal_info("a.tif")
    pixtally(*words.split(), "a.tif", "-o", "a.tif")
    check_cloud_optimized("a.tif")
    after = gdal_info("a.tif")
    assert after["geoTransform"] == before["geoTransform"]
    least = max(2, len(before["bands"][3].get("overviews", [])))
    assert len(after["bands"][3]["overviews"]) >= least
    assert np.array_equal(gdal_mask("a.tif"), pixels[..., 0] > 0)
    if "convert" in words:
        assert np.array_equal(gdal.Open("a.tif").ReadAsArray(), np.moveaxis(pixels, 2, 0))


@pytest.mark.parametrize("command", ["convert", "equalize"])
def test_each_level_has_its_mask(pixtally, command):
    pixels = np.dstack([noise((200, 300, 3)), np.full((200, 300), 255, "u1")])
    pixels[:64, :, 3] = 0
    tifffile.imwrite("rgba.tif", pixels, extratags=UTM)
    options = "-of COG -co BLOCKSIZE=128 -co COMPRESS=JPEG -co RESAMPLING=AVERAGE"
    gdal_translate("rgba.tif", "in.tif", options)
    pixtally(command, "in.tif", "-o", "a.tif")
    check_cloud_optimized("a.tif")
    image = gdal.Open("a.tif")
    mask = image.GetRasterBand(1).GetOverview(1).GetMaskBand().ReadAsArray()
    assert image.RasterCount == 3 and np.array_equal(mask, pixels[::4, ::4, 3])


def test_class_codes_are_never_mixed(pixtally):
    codes = noise((100, 100)) // 128 * 10
    tifffile.imwrite("in.tif", codes, colormap=noise((3, 256), "u2"), extratags=UTM, metadata=None)
    pixtally("convert", "in.tif", "-o", "a.tif", "--tile-size", 16, "--pyramid", "mean")
    assert all(set(level.ravel()) <= {0, 10} for level in levels_of("a.tif"))


@pytest.mark.parametrize("first", [{}, {"subifds": 2}, {"subifds": 2, "metadata": {"axes": "YX"}}])
def test_a_pyramid_stays_one_in_place(pixtally, first):
    pixels = noise((64, 96)) // 2
    with tifffile.TiffWriter("a.tif", ome="metadata" in first) as file:
        file.write(pixels, tile=(32, 48), **first)
        for step in (2, 4):
            file.write(pixels[::step, ::step], tile=(32, 48), subfiletype=1)
    pixtally("convert", "a.tif", "-o", "a.tif")
    check_levels(levels_of("a.tif"), "nearest")
    pixtally("equalize", "a.tif", "-o", "a.tif")
    levels = levels_of("a.tif")
    assert len(levels) == 3 and levels[0].max() == 255
    check_levels(levels, "mean")
    with tifffile.TiffFile("a.tif") as file:
        assert file.pages[0].chunks == (32, 48)


def test_tiles_and_levels_go_when_that_is_asked(pixtally):
    pixtally("convert", IMAGES / "coffee.png", "-o", "in.tif", "--pyramid", "mean")
    for words, tiled in [(["--pyramid", "none"], True), (["--tile-size", 0], False)]:
        pixtally("convert", "in.tif", "-o", "a.tif", *words)
        with tifffile.TiffFile("a.tif") as file:
            assert [page.is_tiled for page in file.pages] == [tiled]
            assert np.array_equal(file.asarray(), levels_of("in.tif")[0])


@pytest.mark.parametrize("dialect", ["ome", "imagej"])
def test_each_page_of_a_stack_has_its_levels(pixtally, dialect):
    stack = noise((3, 2, 40, 50), "u2")
    tifffile.imwrite("in.tif", stack, metadata={"axes": "ZCYX"}, **{dialect: True})
    pixtally("convert", "in.tif", "-o", "a.tif", "--pyramid", "max", "--tile-size", 16)
    with tifffile.TiffFile("a.tif") as file:
        assert file.series[0].axes == "ZCYX" and np.array_equal(file.asarray(), stack)
        for page in file.pages:
            check_levels([level.asarray() for level in [page, *page.aspage().pages]], "max")


@pytest.mark.parametrize("compression", ["none", "deflate", "lzw", "zstd", "jpeg"])
def test_libvips_reads_our_levels(pixtally, compression):
    pixtally("convert", IMAGES / "coffee.png", "-o", "a.tif", "--pyramid", "mean",
             "--compression", compression)
    vips("copy", IMAGES / "coffee.png", "whole.tif")
    vips("copy", "a.tif[page=1]", "half.tif")
    error = np.abs(tifffile.imread("half.tif") - halve(tifffile.imread("whole.tif"), "mean"))
    assert error.mean() < 3 if compression == "jpeg" else error.max() <= 0.5


@pytest.mark.parametrize("options, level", [("", "page=2"), (",subifd", "subifd=1")])
def test_a_pyramid_from_libvips_stays_one(pixtally, options, level):
    vips("copy", IMAGES / "coffee.png", f"a.tif[tile,pyramid,compression=deflate{options}]")
    pixtally("equalize", "a.tif", "-o", "a.tif")
    vips("copy", f"a.tif[{level}]", "quarter.tif")
    levels = levels_of("a.tif")
    check_levels(levels, "mean")
    assert np.array_equal(tifffile.imread("quarter.tif"), levels[2])


@pytest.mark.parametrize("words, cause", [
    ("a.png --pyramid mean", "write TIFF"), ("a.jpg --tile-size 256", "write TIFF"),
    ("a.tif --tile-size 100", "multiple of 16"), ("a.tif --tile-size 0 --pyramid max", "tiled")])
def test_refusals(pixtally, words, cause):
    done = pixtally("convert", IMAGES / "text.png", "-o", *words.split(), status=2)
    assert cause in done.stderr and not list(Path().iterdir())
