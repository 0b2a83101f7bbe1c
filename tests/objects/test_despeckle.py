"""despeckle's defaults, on pages and on what is no page."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from oracles import read_image
from paths import IMAGES
from scans.pages import HAND, PRINT, bordered, scanned, through_jpeg, writing


def dust(ink, side):
    """Squares that touch neither the ink nor each other."""
    y, x = np.indices(ink.shape)
    specks = (y % 23 < side) & (x % 31 < side)
    near_ink = ndimage.maximum_filter(ink > 0, 9)
    return specks & ~ndimage.binary_propagation(specks & near_ink, mask=specks)


@pytest.mark.parametrize("dpi, side, font", [(150, 1, PRINT), (300, 1, HAND), (600, 3, PRINT)])
def test_specks_go_and_writing_stays(filtered, dpi, side, font):
    ink = writing(dpi, (2, 11.7), font)[:, dpi * 2 // 3 : -dpi * 2 // 3] > 0.3
    specks = dust(ink, side)
    assert specks.any()
    assert_array_equal(filtered(np.uint8(~(ink | specks)) * 255, "despeckle"), ~ink * 255)
    assert_array_equal(filtered(ink | specks, "despeckle") > 0, ink)


def test_a_black_border_is_not_taken_for_the_paper(filtered):
    ink = writing(150, (3, 3)) > 0.3
    clean = bordered(np.uint8(~ink) * 255, 90, 0)
    assert_array_equal(filtered(clean * ~dust(clean == 0, 1), "despeckle"), clean)


def test_a_page_that_was_saved_as_jpeg_is_cleaned(filtered):
    ink = writing(300, (3, 3))
    specks = dust(ink, 2)
    page = through_jpeg(scanned((1 - np.maximum(ink, specks))[..., None] * [210, 200, 170] + 20))
    result = filtered(page, "despeckle --max-area 8")
    assert page[specks].mean() < 100 and result[specks].min() > 170
    assert_array_equal(result[ink > 0.5], page[ink > 0.5])


def test_a_blank_page_loses_only_its_dust(filtered):
    blank = np.full((300, 200), 255, np.uint8)
    assert_array_equal(filtered(blank, "despeckle"), blank)
    assert_array_equal(filtered(scanned(blank - 20), "despeckle"), scanned(blank - 20))
    dusty = blank.copy()
    dusty[::90, ::70] = 0
    assert_array_equal(filtered(dusty, "despeckle"), blank)


@pytest.mark.parametrize("path", sorted(IMAGES.glob("*.[pj][np]g")), ids=lambda path: path.stem)
def test_a_photograph_is_left_as_it_is(filtered, path):
    assert_array_equal(filtered(read_image(path), "despeckle"), read_image(path))
