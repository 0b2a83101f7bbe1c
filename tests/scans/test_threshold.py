"""threshold, beside OpenCV and scikit-image."""

import cv2
import numpy as np
import pytest
import tifffile
from skimage.filters import threshold_otsu, threshold_sauvola, threshold_triangle

from oracles import read_image
from paths import IMAGES
from scans import pages

NAMES = ["cell.png", "clock_motion.png", "microaneurysms.png", "text.png"]
TEXT = read_image(IMAGES / "text.png")


def otsu_mask(gray):
    return cv2.threshold(gray, 0, 255, cv2.THRESH_OTSU)[1]


@pytest.mark.parametrize("name", [*NAMES, "coffee.png", "hubble_deep_field.jpg"])
def test_otsu_equals_opencv(filtered, name):
    image = read_image(IMAGES / name)
    expected = otsu_mask(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image)
    assert np.array_equal(filtered(image, "threshold"), expected)
    assert np.array_equal(filtered(image, "threshold --objects dark"), 255 - expected)


@pytest.mark.parametrize("name", NAMES)
def test_triangle_equals_scikit_image(filtered, name):
    image = read_image(IMAGES / name)
    expected = 255 * (image > threshold_triangle(image))
    for same in image, image.astype(np.uint16) * 257:
        assert np.array_equal(filtered(same, "threshold --method triangle"), expected)


@pytest.mark.parametrize("dtype, scale", [("u1", 1), ("u2", 257), ("u2", 16.06), ("f4", 1 / 255)])
def test_sauvola_equals_scikit_image(filtered, dtype, scale):
    image = (TEXT * float(scale)).astype(dtype)
    level = threshold_sauvola(image.astype(float), 31, 0.3, round(255 * scale) / 2)
    mask = filtered(image, "threshold --method sauvola --window 31 --k 0.3")
    differs = (mask > 0) != (image > level)
    assert np.all(abs(image - level)[differs] < 0.005 * scale)


@pytest.mark.parametrize("dtype", ["i1", "u2", "i2", "u4", "i8", "f4", "f8"])
@pytest.mark.parametrize("options", ["", "--smooth 2"])
def test_the_type_hardly_matters(filtered, dtype, options):
    image = (TEXT.astype(int) - (128 if dtype[0] != "u" else 0)).astype(dtype)
    expected = otsu_mask(cv2.blur(TEXT, (5, 5)) if options else TEXT)
    mask = filtered(image, f"threshold {options}")
    assert np.mean(mask != expected) <= (0.01 if options else 0)


def test_a_value_is_in_the_samples_units(filtered):
    image = np.array([[0.1, 0.2, 0.3, np.nan, np.inf]], np.float32)
    assert filtered(image, "threshold --value 0.2").tolist() == [[0, 0, 255, 0, 255]]
    assert filtered(image, "threshold --value 0.2 --objects dark").tolist() == [[255, 255, 0, 0, 0]]


BLANKS = {
    "flat": np.full((50, 60), 200, np.uint8),
    "one pixel": np.full((1, 1), 7, np.uint8),
    "empty well": np.random.default_rng(0).poisson(300, (300, 300)).astype(np.uint16),
    "float noise": np.random.default_rng(0).normal(0, 1, (300, 300)).astype(np.float32),
    "paper": pages.scanned(np.full((600, 500), 235.0)),
    "paper as JPEG": pages.through_jpeg(pages.scanned(np.full((600, 500), 235.0))),
    "clipped paper": pages.through_jpeg(pages.scanned(np.full((600, 500), 256.0), 5)),
    "mottled paper": pages.scanned(230 + 3 * pages.clouds((600, 500), 9, 0), 1),
}


@pytest.mark.parametrize("name", BLANKS)
def test_noise_has_no_objects(filtered, name):
    for options in "", "--method triangle", "--method sauvola", "--smooth 3":
        for side in "light", "dark":
            assert not filtered(BLANKS[name], f"threshold {options} --objects {side}").any()


def test_a_lone_page_number_is_found(filtered):
    ink = np.zeros((1500, 1100), np.uint8)
    cv2.putText(ink, "7", (540, 1400), pages.PRINT, 0.6, 1, 2)
    page = pages.through_jpeg(pages.scanned(235 - 150.0 * ink, 5))
    assert pages.f_score(filtered(page, "threshold --objects dark"), ink) > 90


def test_smoothing_finds_objects_below_the_noise(filtered):
    truth = pages.clouds((300, 300), 60, 0) > 0.5
    image = pages.scanned(100 + 15.0 * truth, 15)
    assert pages.f_score(filtered(image, "threshold --smooth 4"), truth) > 90


@pytest.mark.parametrize("options", ["", "--method sauvola", "--smooth 1", "--value 100"])
def test_missing_pixels_are_never_objects(pixtally, filtered, tmp_path, options):
    hidden = np.zeros(TEXT.shape, bool)
    hidden[:, :200] = True
    image = np.where(hidden, 0, TEXT).astype(np.uint8)
    tifffile.imwrite(tmp_path / "in.tif", image, extratags=[(42113, "s", 0, "0")])
    pixtally("threshold", *options.split(), "--objects", "dark", "in.tif", "-o", "out.png")
    mask = read_image(tmp_path / "out.png")
    assert mask.any() and not mask[hidden].any()
    with_alpha = np.dstack([TEXT, np.where(hidden, 0, 255).astype(np.uint8)])
    assert np.array_equal(filtered(with_alpha, f"threshold {options} --objects dark"), mask)
    if not options:
        assert np.array_equal(mask[:, 200:] > 0, TEXT[:, 200:] <= threshold_otsu(TEXT[:, 200:]))


def test_a_value_and_a_method_are_refused(pixtally):
    line = ["threshold", "--value", 3, "--method", "triangle", IMAGES / "text.png", "-o", "out.png"]
    assert "not both" in pixtally(*line, status=2).stderr
