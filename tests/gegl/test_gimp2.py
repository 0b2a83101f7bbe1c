"""The installer, and real GIMP 2.10 in batch mode."""

import shutil
import subprocess

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gegl.gimp3 import swapped
from gegl.host import IMAGE_FILTERS, MODULE_FOLDER, aux_for, cli_result, picture, user_environment
from paths import ROOT

pytestmark = pytest.mark.skipif(
    not (shutil.which("gimp-console-2.10") and (MODULE_FOLDER / "gimp2" / "pixtally").exists()),
    reason="needs GIMP 2.10, and the plug-in built for it",
)

SCRIPT = """
(define (filtered in out action)
  (let* ((image (car (file-png-load RUN-NONINTERACTIVE in in)))
         (layer (car (gimp-image-get-active-layer image))))
    (action image layer)
    (file-png-save2 RUN-NONINTERACTIVE image layer out out 0 1 0 0 0 0 0 0 1)))
(define aux
  (car (gimp-image-get-active-layer (car (file-png-load RUN-NONINTERACTIVE "aux.png" "aux.png")))))
"""


def step(source, target, call):
    return f'(filtered "{source}.png" "{target}.png" (lambda (image layer) {call}))'


def call(name, options=""):
    aux = " aux" if aux_for(name) is not None else ""
    return f'(plug-in-pixtally-{name} RUN-NONINTERACTIVE image layer "{options}"{aux})'


@pytest.mark.unsanitized
def test_install_filter_in_gimp_and_remove(pixtally, tmp_path):
    home = tmp_path / "a home"
    home.mkdir()
    env = user_environment(home)

    def run(*words):
        return subprocess.run(words, cwd=tmp_path, env=env, capture_output=True, text=True)

    def read(name):
        pixels = cv2.imread(str(tmp_path / f"{name}.png"), cv2.IMREAD_UNCHANGED)
        return swapped(np.atleast_3d(pixels))

    def expected(name, pixels, **options):
        return cli_result(pixtally, tmp_path, name, pixels, aux_for(name), **options)

    installed = run(ROOT / "tools" / "gimp-install")
    assert installed.returncode == 0, installed.stderr
    rgb, deep, clear = picture(), picture(1, "uint16"), picture(4)
    inputs = {"rgb": rgb, "deep": deep, "clear": clear, "aux": aux_for("match-histogram")}
    for name, pixels in inputs.items():
        cv2.imwrite(str(tmp_path / f"{name}.png"), swapped(pixels))

    select = "(gimp-image-select-rectangle image CHANNEL-OP-REPLACE 30 20 100 90)"
    hole = "(gimp-image-select-rectangle image CHANNEL-OP-SUBTRACT 50 40 60 50)"
    steps = [step("rgb", name, call(name)) for name in IMAGE_FILTERS]
    steps += [
        step("deep", "deep-out", call("clahe", "clip-limit=3.5 tiles-x=4 tiles-y=2")),
        step("clear", "clear-out", call("equalize", "channels=each")),
        step("rgb", "selected", select + call("equalize")),
        step("rgb", "holed", select + hole + call("equalize")),
        step("rgb", "blank", "(gimp-drawable-fill layer FILL-WHITE)" + call("redact")),
        step("rgb", "never", call("redact", "model=mistyped")),
        step("rgb", "plot", call("histogram", "overlay=false")),
        step("rgb", "never", call("clahe", "clip-limt=3")),
        step("rgb", "never", call("clahe", "clip-limit=-1")),
        step("rgb", "never", call("cascade", "model=missing.json")),
    ]
    batch = [word for text in steps for word in ("-b", f"(begin {SCRIPT} {text})")]
    gimp = run("gimp-console-2.10", "-i", "-d", "-f", *batch, "-b", "(gimp-quit 0)")
    assert gimp.returncode == 0, gimp.stderr

    for name in IMAGE_FILTERS:
        assert_array_equal(read(name), np.broadcast_to(expected(name, rgb), rgb.shape), name)
    clahe_options = {"clip-limit": 3.5, "tiles": "4x2"}
    assert_array_equal(read("deep-out"), expected("clahe", deep, **clahe_options))
    assert_array_equal(read("clear-out"), expected("equalize", clear, channels="each"))
    partly = rgb.copy()
    partly[20:110, 30:130] = expected("equalize", rgb[20:110, 30:130])
    assert_array_equal(read("selected"), partly)
    mask = np.zeros(rgb.shape[:2], "uint8")
    mask[20:110, 30:130], mask[40:90, 50:110] = 255, 0
    np.save(tmp_path / "mask.npy", mask)
    assert_array_equal(read("holed"), expected("equalize", rgb, mask="mask.npy"))
    assert "found nothing to redact" in gimp.stderr and "mistyped" in gimp.stderr
    assert 0.5 < (read("plot") == 255).all(axis=2).mean() < 0.99
    assert not (tmp_path / "never.png").exists()
    for cause in ("'clip-limt=3' is not one of", "clip-limit cannot be '-1'", "missing.json"):
        assert cause in gimp.stderr

    assert run("gegl", "--exists", "pixtally:clahe").returncode == 0
    assert run(ROOT / "tools" / "gimp-install", "--remove").returncode == 0
    assert run("gegl", "--exists", "pixtally:clahe").returncode != 0
    assert not list(home.rglob("*pixtally*"))
