"""The model `faces`, on altered copies of the portrait."""

import cv2
import numpy as np
import pytest
from PIL import Image

from detect.boxes import needs_models, ours
from paths import IMAGES

pytestmark = needs_models

PORTRAIT = np.asarray(Image.open(IMAGES / "astronaut.png").convert("RGB"))
HEAD = PORTRAIT[:240, 104:344]


def disc(shape, centre, radius):
    y, x = np.indices(shape[:2])
    return np.hypot(x - centre[0], y - centre[1]) < radius


@pytest.fixture
def covered(pixtally, tmp_path):
    """The pixels that the default search fills, and those that were black already."""

    def run(pixels):
        np.save(tmp_path / "in.npy", pixels)
        pixtally("redact", "--style", "fill", "in.npy", "-o", "out.npy")
        return ~np.load(tmp_path / "out.npy").any(axis=2)

    return run


@pytest.mark.parametrize("angle", [-45, -30, -12, 0, 12, 30, 45, 90, 135, 180, 270])
def test_a_tilted_or_turned_face_is_covered(covered, angle):
    turn = cv2.getRotationMatrix2D((120, 120), angle, 1)
    hidden = covered(np.maximum(cv2.warpAffine(HEAD, turn, (240, 240)), 1))
    centre = turn @ (120, 116, 1)
    assert hidden[disc(HEAD.shape, centre, 46)].all()
    assert hidden[~disc(HEAD.shape, centre, 100)].mean() < 0.02


def with_a_lamp(pixels):
    pixels[:30, :30] = 255
    return pixels


FORMS = {
    "an eighth": HEAD // 8,
    "an eighth, beside a lamp": with_a_lamp(HEAD // 8),
    "12 bits in 16": HEAD.astype(np.uint16) * 16,
    "floats to 255": HEAD.astype(np.float32),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_dim_or_deep_face_is_covered(covered, form):
    hidden = covered(np.maximum(FORMS[form], 1))
    assert hidden[disc(HEAD.shape, (120, 116), 46)].all() and hidden.mean() < 0.3


def test_a_large_portrait_keeps_its_background(pixtally, tmp_path):
    np.save(tmp_path / "large.npy", cv2.resize(PORTRAIT, None, None, 4, 4, cv2.INTER_CUBIC))
    ((x, y, width, height, _),) = ours(pixtally, "--model", "faces", "large.npy")["large.npy"]
    assert abs(x + width / 2 - 896) < 30 and abs(y + height / 2 - 460) < 30 and 340 < width < 460


def test_each_piece_of_a_long_picture_is_searched(pixtally, tmp_path):
    strip = np.full((120, 1500), 90, np.uint8)
    places = [0, 290, 700, 1380]
    for left in places:
        strip[:, left : left + 120] = np.rot90(HEAD[::2, ::2, 1])
    np.save(tmp_path / "strip.npy", strip)
    boxes = ours(pixtally, "--model", "faces", "strip.npy")["strip.npy"]
    centres = sorted(x + width / 2 for x, _, width, _, _ in boxes)
    assert centres == pytest.approx([left + 58 for left in places], abs=6)


def test_no_face_is_found_where_there_is_none(pixtally, tmp_path):
    for side in (1, 2, 21):
        np.save(tmp_path / f"{side}.npy", HEAD[:side, :side, 0])
    pictures = [IMAGES / "text.png", IMAGES / "coffee.png", "1.npy", "2.npy", "21.npy"]
    assert ours(pixtally, "--model", "faces", *pictures) == {}


def test_what_lies_under_transparency_changes_nothing(pixtally, tmp_path, device):
    turned = cv2.warpAffine(HEAD, cv2.getRotationMatrix2D((120, 120), 30, 1), (240, 240))
    alpha = np.repeat([[255, 0]], 240, axis=0).repeat(240, axis=1).astype(np.uint8)
    for name, hidden in {"face.npy": HEAD, "white.npy": np.full_like(HEAD, 255)}.items():
        np.save(tmp_path / name, np.dstack([np.hstack([turned // 4, hidden]), alpha]))
    found = ours(pixtally, "--model", "faces", "--device", device, "face.npy", "white.npy")
    on_cpu = ours(pixtally, "--model", "faces", "--device", "cpu", "face.npy")["face.npy"]
    assert found == {"face.npy": on_cpu, "white.npy": on_cpu}
    assert len(on_cpu) == 1 and on_cpu[0][0] < 240


@pytest.mark.parametrize("model", ["faces", "frontalface_default"])
def test_a_picture_past_the_budget_is_refused(pixtally, tmp_path, model):
    Image.new("L", (5000, 4000)).save(tmp_path / "in.png", compress_level=1)
    done = pixtally("detect", "--model", model, "--memory", "8M", "in.png", status=2)
    assert "--memory" in done.stderr
