"""even-lighting, judged by what a threshold then finds."""

import cv2
import numpy as np
import pytest
import tifffile

from oracles import read_image
from paths import IMAGES
from scans import pages

FIND_INK = "even-lighting then threshold --objects dark"
INK = pages.writing(inches=(5, 5))
LIGHT = pages.uneven_light(INK.shape)
PAGE = pages.scanned((235 - 200 * INK) * LIGHT)


def test_it_beats_otsu_alone_on_real_pages(filtered, corpus):
    scores = []
    for path in sorted((corpus / "scans").glob("*_source.png")):
        truth = cv2.imread(str(path).replace("source", "target"), cv2.IMREAD_GRAYSCALE) < 128
        otsu = cv2.threshold(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), 0, 255, cv2.THRESH_OTSU)
        page = read_image(path)
        light = pages.stains(truth.shape, 70) * pages.uneven_light(truth.shape)
        stained = np.uint8((page.T * light.T).T)
        found = [otsu[1] == 0, filtered(page, FIND_INK), filtered(stained, FIND_INK)]
        scores.append([pages.f_score(mask, truth) for mask in found])
    alone, clean, stained = np.mean(scores, axis=0)
    assert clean > alone + 3.5 and stained > alone + 3


@pytest.mark.parametrize("dpi", [150, 600])
def test_faint_writing_survives_stains_and_shadow(filtered, dpi):
    ink = pages.writing(dpi, (3.5, 3.5), pages.HAND)
    light = pages.stains(ink.shape, dpi) * pages.uneven_light(ink.shape)
    found = filtered(pages.scanned((235 - 70 * ink) * light, 2), FIND_INK)
    assert pages.f_score(found, ink > 0.45) > 88


def dark_content(kind, width):
    strip = np.full((260, width), 235, np.float32)
    if kind == "picture":
        strip[20:240, 60:460] = cv2.resize(read_image(IMAGES / "astronaut.png")[..., 1], (400, 220))
    elif kind == "heading":
        cv2.putText(strip, "ANNUAL REPORT", (60, 160), cv2.FONT_HERSHEY_DUPLEX, 2, 15, 16)
    else:
        strip -= 210 * pages.writing(200, (width / 200, 3), seed=3)[150:410]
    return np.minimum(strip, 235)


@pytest.mark.parametrize("kind", ["picture", "heading", "print"])
def test_faint_writing_survives_beside_dark_content(filtered, kind):
    ink = pages.writing(200, (4, 3), pages.HAND)
    dark = dark_content(kind, ink.shape[1])
    page = np.vstack([dark, 235 - 55 * ink])
    scan = pages.scanned(page * pages.uneven_light(page.shape, 0.8), 2)
    found = filtered(scan, FIND_INK)
    assert pages.f_score(found[len(dark) :], ink > 0.45) > 90
    assert found[: len(dark)][dark < 30].all() and not found[: len(dark), :40].any()


def test_real_faint_writing_survives_beside_dark_content(filtered, corpus):
    page = cv2.imread(str(corpus / "scans/2010_H04_source.png"), cv2.IMREAD_GRAYSCALE)
    truth = cv2.imread(str(corpus / "scans/2010_H04_target.png"), cv2.IMREAD_GRAYSCALE) < 128
    for kind in "picture", "heading":
        dark = np.uint8(dark_content(kind, page.shape[1]) * np.median(page) / 235)
        assert pages.f_score(filtered(np.vstack([dark, page]), FIND_INK)[len(dark) :], truth) > 85


def test_the_other_side_showing_through_is_not_deepened(filtered):
    front = INK * (np.arange(len(INK)) < 300)[:, None]
    back = cv2.GaussianBlur(pages.writing(inches=(5, 5), seed=5)[:, ::-1], None, 1.5)
    found = filtered(pages.scanned((235 - 210 * front) * (1 - back / 4), 2), FIND_INK)
    assert not found[310:].any()


@pytest.mark.parametrize("dtype, scale", [("u2", 16), ("i2", 100), ("u4", 1e6), ("f4", 1 / 255)])
def test_paper_becomes_white_at_any_depth(filtered, dtype, scale):
    result = filtered((PAGE * float(scale)).astype(dtype), "even-lighting")
    white = 1 if dtype == "f4" else np.iinfo(dtype).max
    assert result.dtype == dtype and np.mean(abs(result / white - (1 - INK * 200 / 235))) < 0.03


def test_tinted_paper_becomes_white_and_red_ink_stays_red(filtered):
    page = (1 - INK[..., None] * [0.2, 0.9, 0.9]) * [235, 215, 160] * LIGHT[..., None]
    result = filtered(pages.scanned(page, 1), "even-lighting")
    assert np.allclose(np.median(result[INK == 0], axis=0), 255, atol=4)
    assert np.allclose(np.median(result[INK > 0.97], axis=0), [204, 26, 26], atol=8)


def test_a_blank_page_stays_blank(filtered):
    for noise in 0, 3:
        blank = pages.scanned(235 * LIGHT, noise)
        for page in blank, pages.through_jpeg(blank):
            assert not filtered(page, FIND_INK).any()


def test_a_border_heavy_type_and_a_picture_stay_dark(filtered):
    page = 235 - 200 * INK
    page[100:160, 100:400] = 30
    page[300:556, 300:556] = read_image(IMAGES / "astronaut.png")[::2, ::2, 1] * 0.85
    page = pages.bordered(page, 40)
    result = filtered(pages.scanned(page * LIGHT, 1), "even-lighting")
    assert np.percentile(abs(result - page * 255 / 235), 99) < 12


def test_photographs_are_left_alone_unless_asked(pixtally, filtered, tmp_path):
    for name in pages.PHOTOS:
        assert "--radius" in pixtally("even-lighting", IMAGES / name, "-o", name).stderr
        assert np.array_equal(read_image(tmp_path / name), read_image(IMAGES / name))
    assert filtered(read_image(IMAGES / "coffee.png"), "even-lighting --radius 5").mean() > 180


@pytest.mark.parametrize("dtype", ["u2", "f4"])
def test_a_dark_background_is_subtracted(filtered, dtype):
    spots = np.zeros((600, 600), np.float32)
    for centre in np.random.default_rng(0).integers(20, 580, (40, 2)):
        cv2.circle(spots, centre.tolist(), 9, 900, -1)
    image = (spots + 2000 * pages.uneven_light(spots.shape)).astype(dtype)
    assert np.max(abs(filtered(image, "even-lighting --background dark") - spots)) < 100


def test_missing_pixels_stay_and_cast_no_shadow(pixtally, filtered, tmp_path):
    hidden = np.zeros(PAGE.shape, bool)
    hidden[:, 201:333] = True
    expected = filtered(PAGE, "even-lighting")
    image = np.where(hidden, 255, PAGE).astype(np.uint8)
    tifffile.imwrite(tmp_path / "in.tif", image, extratags=[(42113, "s", 0, "255")])
    pixtally("even-lighting", "in.tif", "-o", "out.tif")
    result = tifffile.imread(tmp_path / "out.tif")
    assert np.array_equal(result == 255, hidden)
    assert np.percentile(abs(result.astype(int) - expected)[~hidden], 99.9) < 8
    with_alpha = np.dstack([image, 255 * np.uint8(~hidden)])
    assert np.array_equal(filtered(with_alpha, "even-lighting")[hidden], with_alpha[hidden])
