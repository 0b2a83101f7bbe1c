"""Masks and references: one for all inputs, one for each, or one for each page."""

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image


def equalized(image, mask):
    result = image.copy()
    result[mask > 0] = cv2.equalizeHist(image[mask > 0]).ravel()
    return result


@pytest.fixture
def mask(tmp_path):
    random = np.random.default_rng(3)

    def write(name, pages=0):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        marks = random.integers(0, 2, (pages, 6, 8) if pages else (6, 8), np.uint8)
        if pages:
            tifffile.imwrite(tmp_path / name, marks, photometric="minisblack", metadata=None)
        else:
            Image.fromarray(marks).save(tmp_path / name)
        return marks

    return write


@pytest.mark.parametrize(
    "given, names",
    [
        ("masks/", ["masks/a.png", "masks/sub/a.tif"]),
        ("masks", ["masks/a.TIF", "masks/sub/a.png"]),
        ("masks/{dir}/{stem}_m.png", ["masks/a_m.png", "masks/sub/a_m.png"]),
        ("{dir}/../{stem}-m.{ext}", ["a-m.png", "in/a-m.tif"]),
    ],
)
def test_each_input_has_its_own_mask(pixtally, picture, mask, pixels, device, given, names):
    images = {name: picture(f"in/{name}") for name in ("a.png", "sub/a.tif")}
    marks = [mask(name) for name in names]
    listed = "".join(f"in/{name}\n" for name in images)
    words = ["--files-from", "-", "--base", "in", "-o", "out/", "--device", device]
    pixtally("equalize", "--mask", given, *words, input=listed)
    for (name, image), own in zip(images.items(), marks):
        assert np.array_equal(pixels(f"out/{name}"), equalized(image, own))


def test_a_missing_or_ambiguous_mask_fails_its_input_alone(pixtally, picture, mask, tree):
    for name in "abc":
        picture(f"in/{name}.npy")
    for name in "a.png", "b.png", "b.tif":
        mask(f"masks/{name}")
    done = pixtally("equalize", "--mask", "masks/", "in", "-o", "out/", status=2)
    assert "both masks/b.png and masks/b.tif" in done.stderr
    assert "in/c.npy: it has no --mask" in done.stderr and list(tree("out")) == ["a.npy"]


@pytest.mark.parametrize("given", ["masks/", "masks/a.tif"])
def test_pages_pair_with_pages(pixtally, picture, mask, tmp_path, given):
    pages, marks = picture("a.tif", pages=3), mask("masks/a.tif", pages=3)
    pixtally("equalize", "--mask", given, "a.tif", "-o", "all.tif")
    pixtally("equalize", "--mask", given, "a.tif", "--page", 2, "-o", "one.tif")
    expected = [equalized(*pair) for pair in zip(pages, marks)]
    assert np.array_equal(tifffile.imread(tmp_path / "all.tif"), expected)
    assert np.array_equal(tifffile.imread(tmp_path / "one.tif"), expected[2])


def test_one_histogram_across_files_takes_each_ones_mask(pixtally, picture, mask, tmp_path):
    frames = np.array([*picture("in/a.tif", pages=2), *picture("in/b.tif", pages=3)])
    lone = mask("masks/a.png")
    marks = np.array([lone, lone, *mask("masks/b.tif", pages=3)])
    pixtally("equalize", "--across", "--mask", "masks/", "in", "-o", "out/")
    result = np.concatenate([tifffile.imread(tmp_path / f"out/{name}.tif") for name in "ab"])
    assert np.array_equal(result, equalized(frames, marks))


@pytest.mark.parametrize(
    "words", ["equalize --mask", "match-histogram --reference", "equalize --across --mask"]
)
def test_other_numbers_of_pages_are_refused(pixtally, picture, words):
    picture("three.tif", pages=3), picture("two.tif", pages=2)
    done = pixtally(*words.split(), "three.tif", "two.tif", "-o", "out.tif", status=2)
    assert "three.tif has 3 pages" in done.stderr


def test_one_curve_takes_one_reference(pixtally, picture):
    picture("in/a.png"), picture("in/b.png"), picture("refs/a.png"), picture("refs/b.png")
    done = pixtally(*"match-histogram --across --reference refs/ in -o out/".split(), status=2)
    assert "--reference must be one image" in done.stderr


def test_a_failure_names_its_input_once(pixtally, picture, tmp_path):
    """The input's name is part of its mask's in one case, and is shown otherwise in the second."""
    picture("in/1.png")
    (tmp_path / "in/1.png-mask").write_text("no image")
    command = ["equalize", "in/1.png", "--mask", "{dir}/{stem}.png-mask", "-o", "out.png"]
    assert "pixtally: in/1.png: --mask: in/1.png-mask: not" in pixtally(*command, status=2).stderr
    (tmp_path / "a\tb.png").write_text("no image")
    assert pixtally("equalize", "a\tb.png", "-o", "out.png", status=2).stderr.count("b.png") == 1
