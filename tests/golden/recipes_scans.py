"""Golden images of the filters for scans and photographs."""

import cv2
import numpy as np
from scipy import ndimage

from golden.recipes import INPUTS, TEXT

TILT = 3


def ruled(degrees):
    """Black rules on white, turned clockwise."""
    y, x = np.mgrid[-59.5:60, -149.5:150]
    sine, cosine = np.sin(np.radians(degrees)), np.cos(np.radians(degrees))
    along, down = x * cosine + y * sine, y * cosine - x * sine
    return 255 * np.uint8((abs(along) > 120) | (abs(down) > 36) | (down % 12 > 3))


def turned_back(page, degrees):
    smooth = ndimage.rotate(page.astype(float), degrees, reshape=False, order=1, cval=255)
    return 255 * np.uint8(smooth >= 127.5)


def evened(page, radius):
    side, pad = 2 * radius + 1, 2 * radius
    closed = ndimage.grey_closing(np.pad(page, pad, "edge"), side)[pad:-pad, pad:-pad]
    gain = np.float32(255) / ndimage.minimum_filter(closed, 3, mode="nearest")
    return np.rint(np.minimum(page * gain, 255)).astype(np.uint8)


def stretched(pixels):
    """With as many darkest and lightest pixels as these have, those go to 2% and 96%."""
    return np.rint(np.interp(pixels, [pixels.min(), pixels.max()], [5.1, 244.8])).astype(np.uint8)


INPUTS |= {
    "ruled": ruled(TILT),
    "framed": np.pad(TEXT, ((3, 9), (12, 5))),
    "hazy": np.clip(TEXT, 75, 146),
}
RECIPES = {
    "threshold.png": (
        "threshold --objects dark text.npy",
        lambda: cv2.threshold(TEXT, 0, 255, cv2.THRESH_OTSU | cv2.THRESH_BINARY_INV)[1],
    ),
    "deskew.png": ("deskew ruled.npy", lambda: turned_back(INPUTS["ruled"], TILT)),
    "trim.png": ("trim --margin 2 framed.npy", lambda: np.pad(TEXT, 2)),
    "even-lighting.png": ("even-lighting --radius 6 text.npy", lambda: evened(TEXT, 6)),
    "enhance.png": ("enhance hazy.npy", lambda: stretched(INPUTS["hazy"])),
}
