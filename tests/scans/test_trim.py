"""trim, on pictures in known borders."""

import cv2
import numpy as np
import pytest
import tifffile

from oracles import read_image
from paths import IMAGES
from scans import pages

PHOTO = read_image(IMAGES / "coffee.png")[100:300, 200:500] // 2 + 60


def framed(image, widths, level):
    return np.pad(image, [*widths, *[(0, 0)] * (image.ndim - 2)], constant_values=level)


@pytest.mark.parametrize("level", [0, 255])
@pytest.mark.parametrize(
    "widths", [((7, 30), (41, 1)), ((1, 1), (1, 1)), ((25, 25), (0, 0)), ((0, 0), (0, 18))]
)
def test_a_border_is_cut_to_the_pixel(filtered, widths, level):
    assert np.array_equal(filtered(framed(PHOTO, widths, level), "trim"), PHOTO)


@pytest.mark.parametrize("dtype, scale", [("u2", 16), ("i2", 1), ("u4", 70000), ("f8", 1 / 255)])
def test_every_depth(filtered, dtype, scale):
    image = (PHOTO * float(scale) + (200 if dtype == "i2" else 0)).astype(dtype)
    assert np.array_equal(filtered(framed(image, ((3, 4), (5, 6)), 0), "trim"), image)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_faint_data_in_a_padding_of_zeros_is_kept(filtered, dtype):
    data = np.full((40, 50), 1e-4 if dtype == "f4" else 1, dtype)
    data[10:20, 10:20] *= 200
    assert np.array_equal(filtered(framed(data, ((3, 4), (5, 6)), 0), "trim"), data)


def test_a_margin_is_kept_as_far_as_there_is_one(filtered):
    result = filtered(framed(PHOTO, ((7, 30), (41, 1)), 0), "trim --margin 10")
    assert np.array_equal(result, framed(PHOTO, ((7, 10), (10, 1)), 0))


@pytest.mark.parametrize("dpi", [150, 600])
def test_dust_goes_and_a_page_number_stays(filtered, dpi):
    ink = pages.writing(dpi, (3, 4))
    cv2.putText(ink, "1", (dpi * 3 // 2, dpi * 37 // 10), pages.PRINT, dpi / 300, 1, dpi // 130)
    rows, columns = (np.flatnonzero((ink > 0.2).any(axis=axis)) for axis in (1, 0))
    for place in np.arange(0.2, 2.8, 0.3):
        for x, y in (place, 0.2), (0.25, place):
            cv2.circle(ink, (round(x * dpi), round(y * dpi)), dpi // 150, 1, -1)
    ink[np.random.default_rng(0).random(ink.shape) < 2e-4] = 1
    result = filtered(pages.scanned(235 - 200 * ink), "trim")
    assert np.allclose(result.shape, [np.ptp(rows) + 1, np.ptp(columns) + 1], atol=dpi / 75)


def test_a_scanners_border_goes_and_the_page_stays(filtered):
    page = pages.scanned(235 - 200 * pages.writing(inches=(4, 4)))
    for widths in ((30, 50), (20, 40)), ((30, 0), (20, 0)):
        scan = framed(page, widths, 0)
        scan = np.where(scan, scan, pages.scanned(np.full(scan.shape, 14.0)))
        assert np.array_equal(filtered(scan, "trim"), page)


def test_what_has_no_border_is_left_alone(filtered):
    blanks = [pages.scanned(np.full((400, 300), 235.0)), np.zeros((1, 1), np.uint8)]
    for image in [*blanks, *(read_image(IMAGES / name) for name in [*pages.PHOTOS, "text.png"])]:
        assert np.array_equal(filtered(image, "trim"), image)


def test_a_transparent_border(filtered):
    opaque = np.dstack([PHOTO, np.full(PHOTO.shape[:2], 255, np.uint8)])
    image = framed(opaque, ((5, 6), (7, 8)), 0)
    image[:5, :, :3] = np.random.default_rng(0).integers(0, 255, (5, image.shape[1], 3))
    assert np.array_equal(filtered(image, "trim"), opaque)


def test_a_collar_of_no_data_goes_and_the_place_follows(pixtally, tmp_path):
    heights = PHOTO[..., 0].astype(np.float32)
    tags = [(42113, "s", 0, "-9999"), (33550, "d", 3, (10, 10, 0))]
    tags += [(33922, "d", 6, (0, 0, 0, 5000, 9000, 0))]
    tifffile.imwrite(tmp_path / "in.tif", framed(heights, ((5, 6), (7, 8)), -9999), extratags=tags)
    pixtally("trim", "in.tif", "-o", "out.tif")
    with tifffile.TiffFile(tmp_path / "out.tif") as result:
        assert np.array_equal(result.asarray(), heights)
        assert result.pages[0].tags[33922].value == (0, 0, 0, 5070, 8950, 0)
