"""Files do not grow without cause, and `--compression small` shrinks them without loss."""

import io
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageDraw

from gdal_files import UTM, gdal, gdal_mask, gdal_translate
from image_files import noise
from paths import CASES, IMAGES

COFFEE = np.array(Image.open(IMAGES / "coffee.png"))


def size(path):
    return Path(path).stat().st_size


def pillow_size(image, **options):
    stream = io.BytesIO()
    image.save(stream, "png", **options)
    return stream.tell()


def same_picture(path, expected):
    return np.array_equal(Image.open(path).convert(expected.mode), expected)


def check_drawing(pixtally, path):
    image = Image.open(path)
    pixtally("convert", path, "-o", "a.png")
    assert same_picture("a.png", image)
    unfiltered = len(zlib.compress(image.tobytes(), 6))
    assert size("a.png") <= 1.15 * min(pillow_size(image, compress_level=6), unfiltered)


def test_a_screenshot_is_as_small_as_by_zlib(pixtally):
    check_drawing(pixtally, CASES / "screenshot.png")


@pytest.mark.parametrize("page", ["article", "dark", "line", "scatter", "table"])
def test_a_browser_s_screenshots_too(pixtally, corpus, page):
    check_drawing(pixtally, min((corpus / "screenshots" / page).glob("real-*.png")))


@pytest.mark.parametrize("mode", ["L", "RGBA"])
def test_so_is_a_drawing_on_a_gradient(pixtally, mode):
    image = Image.linear_gradient("L").resize((700, 500)).convert(mode)
    for x, y, radius in np.random.default_rng(0).integers(3, (700, 500, 20), (150, 3)):
        ImageDraw.Draw(image).ellipse([x, y, x + radius, y + radius], "white", "black")
    image.save("in.png")
    check_drawing(pixtally, "in.png")


def test_a_deflated_screenshot_in_tiff(pixtally):
    pixels = np.array(Image.open(CASES / "screenshot.png"))
    tifffile.imwrite("zlib.tif", pixels, compression="zlib", predictor=True, rowsperstrip=68)
    pixtally("convert", CASES / "screenshot.png", "-o", "a.tif", "--compression", "deflate")
    assert np.array_equal(tifffile.imread("a.tif"), pixels)
    assert size("a.tif") <= 1.15 * size("zlib.tif")


def test_a_photograph_widened_to_16_bits(pixtally):
    tifffile.imwrite("zlib.tif", COFFEE.astype("u2") * 257, compression="zlib", predictor=True)
    pixtally("flip", "--axis", "vertical", "zlib.tif", "-o", "a.tif")
    assert size("a.tif") <= 1.15 * size("zlib.tif")


def test_a_palette_stays_with_its_indices_until_it_no_longer_fits(pixtally):
    Image.fromarray(COFFEE).quantize(200).save("in.png")
    pixtally("flip", "--axis", "vertical", "in.png", "-o", "a.png")
    assert np.array_equal(np.array(Image.open("a.png"))[::-1], Image.open("in.png"))
    assert size("a.png") <= 1.15 * size("in.png")
    pixtally("mean-pool", "in.png", "-o", "a.png")
    pixtally("mean-pool", "in.png", "-o", "a.npy")
    assert np.array_equal(Image.open("a.png"), np.load("a.npy"))


@pytest.mark.parametrize("blocks", ["-co TILED=NO", "-co TILED=YES"])
def test_jpeg_inside_tiff(pixtally, blocks):
    options = "-co COMPRESS=JPEG -co PHOTOMETRIC=YCBCR -co JPEG_QUALITY=60"
    gdal_translate(IMAGES / "coffee.png", "in.tif", f"{options} {blocks}")
    before = gdal.Open("in.tif").ReadAsArray()
    pixtally("convert", "in.tif", "-o", "same.tif")
    assert np.array_equal(gdal.Open("same.tif").ReadAsArray(), before)
    assert size("same.tif") <= 1.02 * size("in.tif")
    pixtally("flip", "--axis", "vertical", "in.tif", "-o", "changed.tif")
    error = gdal.Open("changed.tif").ReadAsArray()[:, ::-1] - before.astype(int)
    assert np.abs(error).mean() < 3 and size("changed.tif") <= 1.15 * size("in.tif")
    pixtally("cascade", "in.tif", "-o", "mask.tif")
    assert set(np.unique(tifffile.imread("mask.tif"))) <= {0, 255}


def test_jpeg_never_blurs_no_data(pixtally):
    gdal_translate(IMAGES / "text.png", "in.tif", "-co COMPRESS=JPEG -a_nodata 128")
    pixtally("flip", "--axis", "vertical", "in.tif", "-o", "a.tif")
    assert np.array_equal(gdal_mask("a.tif")[::-1], gdal_mask("in.tif"))


@pytest.mark.parametrize("options, dtype", [
    ("COMPRESS=DEFLATE", "u2"), ("COMPRESS=DEFLATE PREDICTOR=3", "f4"), ("COMPRESS=LERC", "f4"),
    ("COMPRESS=LZW PREDICTOR=2 TILED=YES", "u2"), ("COMPRESS=ZSTD INTERLEAVE=BAND", "u2"),
    ("COMPRESS=DEFLATE INTERLEAVE=BAND TILED=YES", "u1"), ("COMPRESS=DEFLATE PREDICTOR=2", "u1")])
def test_a_compressed_geotiff(pixtally, options, dtype):
    pixels = COFFEE.astype(dtype) * (1 if dtype == "u1" else 11)
    tifffile.imwrite("plain.tif", pixels, extratags=UTM, photometric="minisblack",
                     planarconfig="contig", metadata=None)
    gdal_translate("plain.tif", "in.tif", " ".join(f"-co {each}" for each in options.split()))
    pixtally("convert", "in.tif", "-o", "same.tif")
    pixtally("crop", "--region", "0,1,600,399", "in.tif", "-o", "changed.tif")
    assert np.array_equal(gdal.Open("changed.tif").ReadAsArray(), np.moveaxis(pixels[1:], 2, 0))
    assert size("same.tif") <= 1.02 * size("in.tif")
    assert size("changed.tif") <= 1.15 * size("in.tif")


def few_colours(count, channels):
    return noise((count, channels))[noise((90, 111), seed=1).astype(int) % count]


@pytest.mark.parametrize("pixels, depth, kind", [
    (few_colours(2, 3), 1, 3), (few_colours(11, 4), 4, 3), (few_colours(200, 3), 8, 3),
    (noise((40, 333)) // 64 * 85, 2, 0), (np.dstack([noise((40, 33))] * 3), 8, 0),
    (np.dstack([COFFEE[:99], np.full((99, 600), 255, "u1")]), 8, 2),
    (noise((40, 33)).astype("u2") * 257, 8, 0), (noise((40, 33, 2), "u2"), 16, 4)])
def test_small_drops_what_says_nothing(pixtally, pixels, depth, kind):
    np.save("in.npy", pixels)
    pixtally("convert", "in.npy", "-o", "usual.png")
    for name in "a.png", "a.tif":
        pixtally("convert", "in.npy", "-o", name, "--compression", "small")
        subprocess.run(["compare", "-metric", "AE", name, "usual.png", "null:"], check=True)
    assert tuple(Path("a.png").read_bytes()[24:26]) == (depth, kind)
    assert size("a.png") <= size("usual.png")


def test_small_beats_pillow_s_best_over_several_pieces(pixtally):
    pixels = np.array(Image.open(CASES / "screenshot.png"))
    pixels[600:, :200] = COFFEE[:120, :200]
    image = Image.fromarray(pixels)
    image.save("in.png", optimize=True)
    pixtally("convert", "in.png", "-o", "a.png", "--compression", "small")
    subprocess.run(["pngcheck", "-q", "a.png"], check=True)
    assert same_picture("a.png", image) and size("a.png") < size("in.png")


def test_small_never_loses_to_the_default(pixtally):
    pixtally("convert", IMAGES / "astronaut.png", "-o", "usual.png")
    pixtally("convert", IMAGES / "astronaut.png", "-o", "a.png", "--compression", "small")
    assert size("a.png") <= size("usual.png") and same_picture("a.png", Image.open("usual.png"))


def test_small_keeps_the_values_of_data(pixtally):
    heights = noise((50, 60)).astype("u2") // 128 * 257
    tifffile.imwrite("in.tif", heights, extratags=UTM)
    pixtally("convert", "in.tif", "-o", "a.tif", "--compression", "small")
    assert np.array_equal(gdal.Open("a.tif").ReadAsArray(), heights)
    assert size("a.tif") < size("in.tif") / 4
