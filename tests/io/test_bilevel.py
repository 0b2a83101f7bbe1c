"""Black and white: a depth of 1, and Group 4."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageSequence

from gdal_files import UTM, gdal, gdal_info
from image_files import noise
from paths import IMAGES

TEXT = np.array(Image.open(IMAGES / "text.png"))[:, :443]
PAPER = TEXT >= 128


def shown(path):
    with Image.open(path) as file:
        assert file.mode == "1"
        return np.array(file)


def size(path):
    return Path(path).stat().st_size


@pytest.mark.parametrize("words", [
    "a.png", "a.tif", "a.tif --compression g4", "a.tif --compression lzw",
    "a.tif --compression g4 --tile-size 48", "a.tif --compression small",
    "a.png --compression small"])
def test_one_bit_is_stored(pixtally, decode, words):
    Image.fromarray(TEXT).save("in.png")
    pixtally("convert", "in.png", "--depth", 1, "-o", *words.split())
    name = words.split()[0]
    assert np.array_equal(shown(name), PAPER) and np.array_equal(decode(name), PAPER * 255)
    if "g4" in words:
        assert Image.open(name).info["compression"] == "group4"


@pytest.mark.parametrize("pixels, white", [
    (np.array([[0, 32767, 32768, 65535]], "u2"), [0, 0, 1, 1]),
    (np.array([[-1, 0.49, 0.5, 7]], "f4"), [0, 0, 1, 1]),
    (np.array([[[255, 0, 0], [0, 255, 0], [0, 0, 255]]], "u1"), [0, 1, 0]),
    (np.array([[[0, 255], [0, 0], [0, 100]]], "u1"), [0, 1, 1]),
    (np.array([[0, 1, 127]], "u1"), [0, 0, 0]),
    (np.array([[0, 300, 4095]], "u2"), [0, 0, 0]),
    (np.array([[3, 100, 255]], "f4"), [1, 1, 1])])
def test_half_brightness_parts_them_and_no_range_is_refused(pixtally, pixels, white):
    np.save("in.npy", pixels)
    pixtally("convert", "in.npy", "--depth", 1, "-o", "a.png")
    assert shown("a.png").tolist() == [white]


def test_refusals(pixtally):
    np.save("gray.npy", TEXT)
    np.save("bands.npy", noise((9, 8, 6)))
    for words, cause in [("gray.npy -o a.tif --compression g4", "--depth 1"),
                         ("gray.npy -o a.png --depth 1 --compression g4", "for PNG takes"),
                         ("bands.npy -o a.tif --depth 1", "select one")]:
        assert cause in pixtally("convert", *words.split(), status=2).stderr
    assert not list(Path().glob("a.*"))


def test_a_fax_page_stays_one_while_it_is_black_and_white(pixtally):
    Image.fromarray(PAPER).save("in.tif", compression="group4", dpi=(200, 100))
    pixtally("convert", "in.tif", "-o", "same.tif")
    pixtally("crop", "--region", "1,0,442,172", "in.tif", "-o", "cut.tif")
    for name, expected in [("same.tif", PAPER), ("cut.tif", PAPER[:, 1:])]:
        info = Image.open(name).info
        assert (info["compression"], info["dpi"]) == ("group4", (200, 100))
        assert np.array_equal(shown(name), expected) and size(name) < 1.05 * size("in.tif")
    pixtally("mean-pool", "in.tif", "-o", "shades.tif")
    assert len(np.unique(tifffile.imread("shades.tif"))) == 5
    pixtally("convert", "in.tif", "-o", "bytes.tif", "--depth", 8)
    assert np.array_equal(tifffile.imread("bytes.tif"), PAPER * 255)


@pytest.mark.parametrize("first", [{}, {"imagej": True}, {"ome": True}])
def test_a_book(pixtally, first):
    Path("in").mkdir()
    tifffile.imwrite("in/1.tif", TEXT, **first)
    Image.fromarray(TEXT[:99, :77]).convert("RGB").save("in/2.png", dpi=(300, 300))
    Image.fromarray(PAPER.T).save("in/3.tif", compression="group4")
    Image.new("L", (9, 9), 255).save("in/4.jpg")
    pixtally("convert", "in", "--join", "-o", "book.tif", "--depth", 1, "--compression", "g4")
    expected = [PAPER, PAPER[:99, :77], PAPER.T, np.ones((9, 9), bool)]
    with Image.open("book.tif") as book:
        for page, paper in zip(ImageSequence.Iterator(book), expected, strict=True):
            assert page.info["compression"] == "group4" and np.array_equal(page, paper)
    with tifffile.TiffFile("book.tif") as book:
        assert not book.pages[0].description


def test_a_mask_on_a_map_keeps_its_place_and_reads_as_ones(pixtally):
    tifffile.imwrite("in.tif", TEXT, extratags=UTM)
    pixtally("convert", "in.tif", "-o", "a.tif", "--depth", 1, "--compression", "g4")
    assert np.array_equal(gdal.Open("a.tif").ReadAsArray(), PAPER)
    assert gdal_info("a.tif")["geoTransform"] == gdal_info("in.tif")["geoTransform"]


def test_a_command_with_a_depth_of_its_own_takes_1_too(pixtally):
    faint = np.tile(np.array([10, 20, 40, 50], "u1"), (4, 1))
    np.save("a.npy", faint)
    pixtally("stretch", "--depth", "1", "a.npy", "-o", "b.png")
    assert Image.open("b.png").mode == "1"
    assert np.array_equal(Image.open("b.png"), faint > 30)
