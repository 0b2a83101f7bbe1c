"""enhance, on photographs that were spoilt in known ways."""

import cv2
import numpy as np
import pytest
import tifffile

from oracles import read_image
from paths import IMAGES

COFFEE, PORTRAIT = (read_image(IMAGES / name) for name in ("coffee.png", "astronaut.png"))


def hue_and_saturation(image):
    return cv2.cvtColor(image.astype(np.float32), cv2.COLOR_RGB2HSV)[..., :2]


def distance(a, b):
    return np.mean(abs(a.astype(float) - b))


@pytest.mark.parametrize("image", [COFFEE, PORTRAIT, PORTRAIT[..., 1]])
def test_a_well_exposed_photograph_changes_little(filtered, image):
    assert distance(filtered(image, "enhance"), image) < 3


def test_a_dim_or_hazy_photograph_is_restored(filtered):
    for spoilt in PORTRAIT // 5, np.uint8(PORTRAIT * 0.4 + 100):
        assert distance(filtered(spoilt, "enhance"), PORTRAIT) < 8


def test_a_white_window_does_not_keep_the_room_dark(filtered):
    dark = COFFEE // 4
    dark[20:100, 440:548] = 255
    result = filtered(dark, "enhance")
    assert dark.mean() < 34 and 95 < result.mean() < 125 and result[20:100, 440:548].min() == 255
    lit = (dark.min(axis=2) > 4) & (np.ptp(dark, axis=2) > 10)
    change = abs(hue_and_saturation(result) - hue_and_saturation(dark))[lit]
    assert np.all(change.mean(axis=0) < [2, 0.04])


def test_a_backlit_subject_is_lifted_and_the_sky_is_kept(filtered):
    sky = np.linspace(200, 250, 600)[None, :, None] * np.ones((300, 1, 3))
    image = np.vstack([sky, COFFEE / 4]).astype(np.uint8)
    result = filtered(image, "enhance")
    assert result[300:].mean() > 2.5 * image[300:].mean()
    assert np.max(abs(result[:300].astype(int) - image[:300])) < 20
    near, far = (result[top : top + 30].mean() / image[top : top + 30].mean() for top in (310, 500))
    assert near > 0.75 * far


@pytest.mark.parametrize("dtype, scale", [("u2", 257), ("u2", 16.06), ("f4", 1 / 255), ("f8", 1)])
def test_the_depth_hardly_matters(filtered, dtype, scale):
    dark = COFFEE // 4
    dark[:40, :200] = 255
    result = filtered((dark * float(scale)).astype(dtype), "enhance")
    white = 65535 if dtype == "u2" else 1
    assert result.dtype == dtype and distance(result * (255 / white), filtered(dark, "enhance")) < 1


def test_strength(filtered):
    dark = np.uint8(255 * (COFFEE / 255) ** 2.5)
    results = [filtered(dark, f"enhance --strength {each}") for each in (0, 0.5, 1, 2)]
    assert np.array_equal(results[0], dark) and np.all(np.diff([r.mean() for r in results]) > 5)


@pytest.mark.parametrize("level", [0, 235, 255])
def test_a_blank_image_is_unchanged(filtered, level):
    assert np.all(filtered(np.full((30, 40), level, np.uint8), "enhance") == level)


def test_missing_pixels_are_left_out(pixtally, filtered, tmp_path):
    dim = PORTRAIT // 5 + 1
    collared = np.pad(dim, ((0, 0), (256, 0), (0, 0)), constant_values=255)
    tifffile.imwrite(tmp_path / "in.tif", collared, extratags=[(42113, "s", 0, "255")])
    pixtally("enhance", "in.tif", "-o", "out.tif")
    result = tifffile.imread(tmp_path / "out.tif")
    assert result[:, :256].min() == 255 and result[:, 256:].min(axis=2).max() < 255
    assert distance(result[:, 256:], filtered(dim, "enhance")) < 1
