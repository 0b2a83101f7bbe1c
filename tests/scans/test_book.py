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


@pytest.mark.optional
@pytest.mark.unsanitized
@pytest.mark.parametrize("command", ["deskew", "even-lighting", "threshold", "trim", "enhance"])
def test_memory_stays_within_the_budget(tmp_path, command):
    page = pages.turned(np.uint8(235 - 190 * pages.writing(300, (10, 10))), 3, 235)
    np.save(tmp_path / "in.npy", page.repeat(5, axis=0).repeat(5, axis=1))
    files = [tmp_path / "in.npy", "-o", tmp_path / "out.npy"]
    assert peak_bytes(command, *files, "--memory", "32M", "--device", "cpu") < 96e6
