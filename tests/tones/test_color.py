"""The default rule for colour keeps hue and saturation."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from oracles import read_image, shares
from paths import IMAGES

PHOTO = read_image(IMAGES / "coffee.png")[::2, ::2]
KINDS = {
    "dark": PHOTO // 5,
    "12 bits in 16": PHOTO.astype("u2") * 16,
    "signed": PHOTO.astype("i2") * 16,
    "32 bits": PHOTO.astype("u4") * 16,
    "floats to 255": PHOTO.astype("f4"),
    "tiny floats": (PHOTO * 1e-20).astype("f4"),
    "huge floats": (PHOTO * 1e30).astype("f4"),
    "doubles about 0": PHOTO / 127.5 - 1,
}


def hsv(image):
    return cv2.cvtColor(image.astype("f4"), cv2.COLOR_RGB2HSV)


@pytest.mark.parametrize("command", ["equalize", "clahe", "stretch"])
@pytest.mark.parametrize("kind", KINDS)
def test_photographs_keep_their_colours(filtered, command, kind):
    before, after = hsv(PHOTO / 255), hsv(shares(filtered(KINDS[kind], command)))
    assert 0.88 < after[..., 1].mean() / before[..., 1].mean() < 1.1
    vivid = (before[..., 1] > 0.3) & (before[..., 2] > 0.3)
    turn = (after[..., 0] - before[..., 0] + 180) % 360 - 180
    assert np.abs(turn[vivid]).mean() < 2
    assert after[..., 2].mean() > 1.5 * before[..., 2].mean() / 5


@pytest.mark.parametrize("kind", list(KINDS)[2:])
def test_other_types_come_out_like_16_bits(filtered, kind):
    expected = shares(filtered(PHOTO * np.uint16(257), "equalize"))
    assert np.quantile(np.abs(shares(filtered(KINDS[kind], "equalize")) - expected), 0.99) < 0.005


@pytest.mark.parametrize(
    "command, peer", [("equalize", cv2.equalizeHist), ("clahe", cv2.createCLAHE(2).apply)]
)
def test_the_new_luma_is_that_of_opencv(filtered, device, command, peer):
    """What the old luma lost in rounding is scaled along with the colours."""
    old = cv2.cvtColor(KINDS["dark"], cv2.COLOR_RGB2GRAY)
    new = cv2.cvtColor(filtered(KINDS["dark"], command, device), cv2.COLOR_RGB2GRAY)
    assert np.all(np.abs(new.astype(int) - peer(old)) <= 1.5 + peer(old) / np.maximum(old, 4) / 2)


@pytest.mark.parametrize("command", ["equalize", "clahe"])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(16), np.int16(16), np.float32(1 / 256)])
def test_grey_pixels_get_what_luma_gives(filtered, command, scale):
    image = PHOTO.astype(scale.dtype) * scale
    image[::2] = image[::2, :, 1:2]
    assert_array_equal(
        filtered(image, command)[::2], filtered(image, command + " --channels luma")[::2]
    )


def test_noise_near_black_stays_pale(filtered):
    image = PHOTO.copy()
    image[:100] = np.random.default_rng(1).integers(0, 3, image[:100].shape)
    before, after = hsv(image[:100] / 255), hsv(filtered(image, "equalize")[:100] / 255)
    lifted = after[..., 2] > 0.1
    assert lifted.any() and after[..., 1][lifted].mean() < 0.6 * before[..., 1][lifted].mean()


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "i4", "f4", "f8"])
@pytest.mark.parametrize("color", [(1, 0, 0), (3, 1, 2), (120, 40, 7)])
def test_a_flat_colour_is_unchanged(filtered, dtype, color):
    image = np.full((3, 40, 3), color, dtype)
    assert_array_equal(filtered(image, "equalize"), image)
