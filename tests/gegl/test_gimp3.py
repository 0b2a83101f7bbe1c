"""The operations in real GIMP 3, from Script-Fu."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from gegl import gimp3
from gegl.host import IMAGE_FILTERS, aux_for, cli_result, picture

pytestmark = gimp3.MARKS

HELPERS = """
(define (open file) (car (gimp-file-load RUN-NONINTERACTIVE file)))
(define (layer-of image) (vector-ref (car (gimp-image-get-layers image)) 0))
(define (save image file) (gimp-file-save RUN-NONINTERACTIVE image file -1))
(define (export image file) (gimp-image-flatten image) (save image file))
"""

CLAHE = {"clip-limit": 3.5, "tiles": "4x2", "channels": "each"}
CLAHE_SCRIPT = '"clip-limit" 3.5 "tiles-x" 4 "tiles-y" 2 "channels" "each"'


@pytest.fixture
def gimp(tmp_path):
    Image.fromarray(picture()).save(tmp_path / "in.png")

    def run(script):
        log = gimp3.run(tmp_path, "plug-in-script-fu-eval", f"(begin {HELPERS} {script})")
        assert "(picture " not in log, log

    return run


def read(path):
    return np.asarray(Image.open(path).convert("RGB"))


def test_scripts_apply_each_filter(gimp, pixtally, tmp_path):
    names = [name for name in IMAGE_FILTERS if aux_for(name) is None]
    script = """(let ((image (open "in.png")))
      (gimp-drawable-merge-new-filter (layer-of image) "pixtally:{0}" 0 LAYER-MODE-REPLACE 1.0)
      (export image "{0}.png"))"""
    gimp("".join(map(script.format, names)))
    for name in names:
        expected = np.broadcast_to(cli_result(pixtally, tmp_path, name, picture()), picture().shape)
        assert_array_equal(read(tmp_path / f"{name}.png"), expected, name)


def test_a_script_that_appends_redact_ends_with_the_face_covered(gimp, tmp_path):
    gimp(
        """(let ((image (open "in.png")))
          (gimp-drawable-append-new-filter (layer-of image) "pixtally:redact" 0
            LAYER-MODE-REPLACE 1.0 "style" "fill")
          (gimp-image-crop image 85 171 0 0)
          (save image "out.png"))"""
    )
    result = read(tmp_path / "out.png")
    assert not result[40:110, 50:].any()
    assert_array_equal(result[140:], picture()[140:, :85])


def test_a_selection_on_a_moved_16_bit_layer_with_alpha(gimp, pixtally, tmp_path):
    pixels = picture(4, "uint16")[9:]
    pixels[..., 3] |= 1
    cv2.imwrite(str(tmp_path / "deep.png"), cv2.cvtColor(pixels, cv2.COLOR_RGBA2BGRA))
    gimp(
        """(let* ((image (open "deep.png")) (layer (layer-of image)))
          (gimp-layer-set-offsets layer -20 -10)
          (gimp-image-select-rectangle image CHANNEL-OP-REPLACE 10 50 100 95)
          (gimp-drawable-merge-new-filter layer "pixtally:clahe" 0 LAYER-MODE-REPLACE 1.0)
          (gimp-layer-set-offsets layer 0 0)
          (save image "out.png"))"""
    )
    pixels[60:155, 30:130] = cli_result(pixtally, tmp_path, "clahe", pixels[60:155, 30:130])
    result = cv2.imread(str(tmp_path / "out.png"), cv2.IMREAD_UNCHANGED)
    assert_array_equal(cv2.cvtColor(result, cv2.COLOR_BGRA2RGBA), pixels)


def test_a_non_destructive_clahe_survives_in_xcf(gimp, pixtally, tmp_path):
    """clahe.xcf is the saved.xcf of the first release: never make it anew."""
    shutil.copy(Path(__file__).parent / "clahe.xcf", tmp_path)
    gimp(
        f"""(let ((image (open "in.png")))
          (gimp-drawable-append-new-filter (layer-of image) "pixtally:clahe" 0
            LAYER-MODE-REPLACE 1.0 {CLAHE_SCRIPT})
          (save image "saved.xcf"))"""
    )
    script = """(export (open "{0}.xcf") "{0}.png")
      (let* ((image (open "{0}.xcf"))
             (filters (car (gimp-drawable-get-filters (layer-of image)))))
        (gimp-drawable-filter-delete (vector-ref filters 0))
        (export image "{0}-bare.png"))"""
    gimp(script.format("saved") + script.format("clahe"))
    expected = cli_result(pixtally, tmp_path, "clahe", picture(), **CLAHE)
    for name in ("saved", "clahe"):
        assert_array_equal(read(tmp_path / f"{name}.png"), expected)
        assert_array_equal(read(tmp_path / f"{name}-bare.png"), picture())
