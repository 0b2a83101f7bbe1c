"""The manual's command, from a folder of scans to one small file."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageSequence

from peaks import peak_bytes
from scans import pages

CHAIN = "deskew then even-lighting then threshold --objects dark then invert then trim"


def test_tilted_unevenly_lit_pages_become_one_group_4_tiff(pixtally, tmp_path):
    (tmp_path / "scans").mkdir()
    ink = pages.writing(200, (5, 5))
    light = pages.uneven_light(ink.shape)
    page = 235 - 190 * ink
    scans = [pages.turned(page, 7, 235) * light, pages.turned(page * light, -3, 255), 235 * light]
    for number, scan in enumerate(scans):
        Image.fromarray(pages.scanned(scan)).save(tmp_path / f"scans/{number}.jpg", dpi=(200, 200))
    pixtally(*CHAIN.split(), *"scans/ --join -o book.tif --depth 1 --compression g4".split())
    book = Image.open(tmp_path / "book.tif")
    *written, blank = [np.asarray(each.convert("L")) for each in ImageSequence.Iterator(book)]
    assert (book.mode, book.info["compression"], book.info["dpi"]) == ("1", "group4", (200, 200))
    assert len(written) == 2 and blank.shape == ink.shape and blank.all()
    _, _, width, height = cv2.boundingRect(np.uint8(ink > 0.5))
    for result in written:
        assert np.allclose(result.shape, (height, width), atol=3)
        assert cv2.matchTemplate(ink, np.float32(result == 0), cv2.TM_CCOEFF_NORMED).max() > 0.8


def test_a_black_border_is_cut_and_faint_writing_inside_it_stays(pixtally, tmp_path):
    (tmp_path / "scans").mkdir()
    ink = pages.writing(150, (4, 4))
    page = 235 - 190 * ink
    on_two_sides = pages.turned(page, 9, 235)
    on_two_sides[:, :30] = on_two_sides[-40:] = 12
    dusty = pages.bordered(pages.turned(page, 3, 235), 40)
    dusty[::37, ::41] = 235
    scans = [on_two_sides, dusty, pages.turned(page, -6, 10)]
    scans += [pages.turned(np.pad(page, 50, constant_values=12), 5, 12)]
    scans += [pages.bordered(pages.turned(235 - 60 * ink, 0.4, 235), 30)]
    for number, scan in enumerate(scans):
        Image.fromarray(pages.scanned(scan, 2)).save(tmp_path / f"scans/{number}.png")
    pixtally(*CHAIN.split(), "scans/", "-o", "out/")
    _, _, width, height = cv2.boundingRect(np.uint8(ink > 0.5))
    for number in range(len(scans)):
        result = np.asarray(Image.open(tmp_path / f"out/{number}.png"))
        assert np.allclose(result.shape, (height, width), atol=4), number
        # Turning moves the page by part of a pixel, which the blur forgives and the count does not.
        both = [cv2.GaussianBlur(each, None, 1) for each in (ink, np.float32(result == 0))]
        assert cv2.matchTemplate(*both, cv2.TM_CCOEFF_NORMED).max() > 0.9
        assert np.sum(result == 0) == pytest.approx(np.sum(ink > 0.5), rel=0.12)


def test_a_page_with_little_or_no_writing_loses_its_surround(pixtally, tmp_path):
    (tmp_path / "scans").mkdir()
    blank = np.full((450, 350), 235, np.float32)
    numbered = cv2.putText(blank.copy(), "17", (160, 400), pages.PRINT, 0.7, 30, 2)
    for name, page in ("blank", blank), ("numbered", numbered):
        on_two_sides = page.copy()
        on_two_sides[:, :20] = on_two_sides[-25:] = 12
        scans = [pages.turned(page, -6, 10), pages.turned(on_two_sides, 3, 12)]
        scans += [pages.turned(np.pad(page, 40, constant_values=12), by, 12) for by in (0.8, 5)]
        for number, scan in enumerate(scans):
            Image.fromarray(pages.scanned(scan, 2)).save(tmp_path / f"scans/{name}{number}.png")
    pixtally(*CHAIN.split(), "scans/", "-o", "out/")
    for number in range(4):
        white = np.asarray(Image.open(tmp_path / f"out/blank{number}.png"))
        assert white.all() and white.size > 0.6 * blank.size, number
        digits = np.asarray(Image.open(tmp_path / f"out/numbered{number}.png"))
        assert max(digits.shape) < 35 and np.sum(digits == 0) > 0.85 * np.sum(numbered < 130)


def test_a_large_white_object_on_black_is_kept_whole(filtered):
    disc = cv2.circle(np.zeros((500, 500), np.uint8), (250, 250), 235, 255, -1)
    small_square = pages.turned(np.pad(np.full((200, 200), 255, np.uint8), 150), 8, 0)
    for mask in disc, 255 * np.uint8(small_square > 127):
        assert filtered(mask, "trim").sum() == mask.sum()


def test_black_that_is_content_is_not_cut(filtered):
    page = np.uint8(255 * (pages.writing(150, (4, 4)) < 0.5))
    banner, ring, grey_bar, lone_bar = page.copy(), page.copy(), page.copy(), page | 255
    banner[:70] = 0
    cv2.putText(banner, "Annual report", (60, 50), pages.PRINT, 1.2, 255, 2)
    cv2.circle(ring, (300, 300), 292, 0, 16)
    grey_bar[:40], lone_bar[:40], lone_bar[300:320, 300:320] = 90, 0, 0
    framed = np.pad(np.pad(page, 8), 4, constant_values=255)
    for image in banner, ring, grey_bar, lone_bar, framed:
        assert np.sum(filtered(image, "trim") < 255) == np.sum(image < 255)


@pytest.mark.optional
@pytest.mark.unsanitized
@pytest.mark.parametrize("command", ["deskew", "even-lighting", "threshold", "trim", "enhance"])
def test_memory_stays_within_the_budget(tmp_path, command):
    page = pages.turned(np.uint8(235 - 190 * pages.writing(300, (10, 10))), 3, 235)
    np.save(tmp_path / "in.npy", page.repeat(5, axis=0).repeat(5, axis=1))
    files = [tmp_path / "in.npy", "-o", tmp_path / "out.npy"]
    assert peak_bytes(command, *files, "--memory", "32M", "--device", "cpu") < 96e6
