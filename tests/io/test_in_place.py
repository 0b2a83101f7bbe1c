"""Replacing an input never loses what the user did not ask to drop."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile

from image_files import noise
from paths import CASES

PIXELS = noise((64, 96))


@pytest.fixture
def refuse_in_place(pixtally):
    def run(name, *options, output=None):
        before = Path(name).read_bytes()
        message = pixtally("convert", name, "-o", output or name, *options, status=2).stderr
        assert Path(name).read_bytes() == before
        pixtally("convert", name, "-o", "elsewhere.tif", *options)
        return message

    return run


def test_one_page_of_several(pixtally, refuse_in_place):
    tifffile.imwrite("a.tif", noise((5, 6, 8)))
    np.save("a.npy", noise((5, 6, 8, 1)))
    Path("link.tif").symlink_to("a.tif")
    for name, output in [("a.tif", None), ("a.tif", "link.tif"), ("a.npy", None)]:
        assert "other pages" in refuse_in_place(name, "--page", 1, output=output)
    pixtally("convert", "elsewhere.tif", "--page", 0, "-o", "elsewhere.tif")


def test_private_tags(pixtally, refuse_in_place):
    shutil.copyfile(CASES / "private-tags.tif", "a.tif")
    assert "tag 34118" in refuse_in_place("a.tif")
    pixtally("convert", "a.tif", "-o", "a.tif", "--strip")
    assert b"exposure" not in Path("a.tif").read_bytes()


@pytest.mark.parametrize("first, step, second", [
    ({}, 2, {}), ({"subifds": 1}, 2, {}), ({}, 4, {"tile": (16, 16)})])
def test_pyramids(pixtally, first, step, second):
    with tifffile.TiffWriter("a.tif") as file:
        file.write(PIXELS, **first)
        file.write(PIXELS[::step, ::step], subfiletype=1, **second)
    before = Path("a.tif").read_bytes()
    done = pixtally("convert", "a.tif", "-o", "a.tif", "--format", "png", "--strip", status=2)
    assert "levels" in done.stderr and Path("a.tif").read_bytes() == before
    for words in ["convert"], ["equalize", "--strip"]:
        pixtally(*words, "a.tif", "-o", "a.tif")
        with tifffile.TiffFile("a.tif") as file:
            level = (file.pages[0].pages or file.pages[1:])[0]
            assert level.is_reduced and level.shape in [(32, 48), PIXELS[::step, ::step].shape]


def test_a_thumbnail_may_go(pixtally):
    with tifffile.TiffWriter("a.tif") as file:
        file.write(PIXELS)
        file.write(PIXELS[::8, ::8], subfiletype=1)
    pixtally("equalize", "a.tif", "-o", "a.tif")
    with tifffile.TiffFile("a.tif") as file:
        assert len(file.pages) == 1


def test_another_format_under_the_same_name(refuse_in_place):
    shutil.copyfile(CASES / "old-overview.tif", "a.tif")
    assert "metadata" in refuse_in_place("a.tif", "--format", "png")
