"""deskew, on pages that were turned by known angles."""

import csv

import cv2
import numpy as np
import pytest
import tifffile

from oracles import read_image
from paths import IMAGES
from scans import pages

PAGE = pages.scanned(235 - 200 * pages.writing(inches=(5, 5)))


@pytest.fixture
def deskewed(pixtally, tmp_path):
    """The results and the angles of a batch of pages."""

    def run(images, *options):
        names = [f"{number}.npy" for number in range(len(images))]
        for name, image in zip(names, images):
            np.save(tmp_path / name, image)
        pixtally("deskew", *options, "--angles", "angles.csv", *names, "-o", "out/")
        with open(tmp_path / "angles.csv") as table:
            angles = [float(row["angle"]) for row in csv.DictReader(table)]
        return [np.load(tmp_path / "out" / name) for name in names], np.array(angles)

    return run


@pytest.mark.parametrize(
    "font, columns, dpi",
    [(pages.PRINT, 1, 150), (pages.PRINT, 2, 150), (pages.HAND, 1, 150), (pages.HAND, 1, 600)],
)
def test_seeded_angles_are_recovered(deskewed, font, columns, dpi):
    inches = (6, 6) if dpi < 600 else (5, 3)
    page = 235 - 180 * pages.writing(dpi, inches, font, columns)
    tilts = [-12, *np.random.default_rng(columns).uniform(-12, 12, 3 if dpi < 600 else 0)]
    light = pages.uneven_light(page.shape)
    _, angles = deskewed([pages.scanned(pages.turned(page, tilt, 235) * light) for tilt in tilts])
    assert np.all(abs(angles + tilts) <= 0.1)


def test_columns_under_a_title_are_not_made_to_meet(deskewed):
    ink = pages.writing(inches=(7, 8), columns=2)
    ink[:260] = pages.writing(inches=(7, 8))[:260]
    _, angles = deskewed([pages.scanned(pages.turned(235 - 190 * ink, 2, 235))])
    assert abs(angles[0] + 2) <= 0.1


def test_real_handwriting_turns_back_to_one_angle(deskewed, corpus):
    tilts = np.array([0, -11.6, -3.3, 0.8, 7.1])
    for path in sorted((corpus / "scans").glob("*_source.png")):
        page = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        paper = int(np.median(page))
        page = np.pad(page, [[side // 8] * 2 for side in page.shape[::-1]], constant_values=paper)
        _, angles = deskewed([pages.turned(page, tilt, paper) for tilt in tilts])
        assert np.all(abs(angles + tilts - angles[0]) <= 0.1) and abs(angles[0]) < 2


def test_every_kind_of_page(deskewed):
    page = pages.turned(PAGE, 4, 235)
    kinds = [255 - page, page.astype(np.uint16) * 16, page / 255, page.astype(np.int16) - 300]
    kinds += [np.dstack([page, page, page // 2]), pages.bordered(page, 40), page // 8 + 200]
    results, angles = deskewed(kinds)
    assert np.all(abs(angles + 4) <= 0.1)
    for result, image in zip(results, kinds):
        paper = np.median(image[60:-60, 60:-60], axis=(0, 1))
        assert result.dtype == image.dtype
        assert np.all(abs(result[0, 0] - paper) <= 0.02 * np.ptp(image) + (image.dtype.kind != "f"))


def test_the_page_keeps_its_size_unless_ink_would_be_lost(deskewed):
    page = pages.turned(PAGE, 8, 235)
    marked = page.copy()
    marked[4:10, 4:10] = 0
    (plain, grown), _ = deskewed([page, marked])
    assert plain.shape == page.shape and np.corrcoef(plain.ravel(), PAGE.ravel())[0, 1] > 0.9
    assert np.sum(grown < 8) - np.sum(plain < 8) >= 16


def test_black_and_white_stays_so(deskewed):
    (result,), angles = deskewed([255 * np.uint8(pages.turned(PAGE, -3, 235) > 150)])
    assert abs(angles[0] - 3) <= 0.1 and set(np.unique(result)) == {0, 255}


def test_what_has_no_lines_is_left_alone(deskewed):
    blank = pages.scanned(235 * pages.uneven_light((700, 500)))
    images = [PAGE, blank, pages.through_jpeg(blank), pages.bordered(blank, 30), blank[:1, :1]]
    images += [read_image(IMAGES / name) for name in [*pages.PHOTOS, "microaneurysms.png"]]
    results, angles = deskewed(images)
    assert not angles.any() and all(map(np.array_equal, results, images))


def test_the_largest_angle(deskewed):
    tilted = [pages.turned(PAGE, tilt, 235) for tilt in (1.5, 6, 30)]
    assert np.allclose(deskewed(tilted, "--max-angle", 2)[1], [-1.5, 0, 0], atol=0.1)
    assert np.allclose(deskewed(tilted, "--max-angle", 45)[1], [-1.5, -6, -30], atol=0.1)


def test_each_page_of_a_file_has_its_own_angle(pixtally, tmp_path):
    with tifffile.TiffWriter(tmp_path / "in.tif") as book:
        for tilt in 2, -5:
            book.write(pages.turned(PAGE, tilt, 235), resolution=(150, 150), metadata=None)
    pixtally("deskew", "in.tif", "-o", "out.tif", "--angles", "angles.csv")
    with open(tmp_path / "angles.csv") as table:
        angles = [float(row["angle"]) for row in csv.DictReader(table)]
    assert np.allclose(angles, [-2, 5], atol=0.1)
    with tifffile.TiffFile(tmp_path / "out.tif") as book:
        for page in book.pages:
            assert np.divide(*page.tags["XResolution"].value) == pytest.approx(150)
