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
        assert cv2.matchTemplate(ink, np.float32(result == 0), cv2.TM_CCOEFF_NORMED).max() > 0.8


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
