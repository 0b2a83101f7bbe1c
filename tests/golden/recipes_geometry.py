"""Golden images of the filters for geometry."""

import cv2
import numpy as np

from golden.recipes import COLOR, TEXT


def lanczos_weights(before, after):
    """A row for each result, in units of 2^-14, as they are for a shrink by less than 3."""
    scale = before / after
    x = (np.arange(before) + 0.5) / scale - (np.arange(after)[:, None] + 0.5)
    weights = np.sinc(x) * np.sinc(x / 3) * (abs(x) < 3)
    running = np.cumsum(weights / weights.sum(axis=1, keepdims=True), axis=1)
    return np.diff(np.rint(running * 2**14), axis=1, prepend=0).astype(np.int64)


def resize(pixels, width, height):
    columns = np.einsum("yj,jic->yic", lanczos_weights(pixels.shape[0], height), pixels)
    sums = np.einsum("xi,yic->yxc", lanczos_weights(pixels.shape[1], width), (columns + 128) >> 8)
    return np.clip((sums + 2**19) >> 20, 0, 255).astype(np.uint8)


RECIPES = {
    "resize.png": ("resize --fit 40 color.npy", lambda: resize(COLOR, 40, 29)),
    "gray.png": ("gray color.npy", lambda: cv2.cvtColor(COLOR, cv2.COLOR_RGB2GRAY)),
    "invert.png": ("invert text.npy", lambda: 255 - TEXT),
    "flip.png": ("flip text.npy", lambda: np.fliplr(TEXT)),
    "rotate.png": ("rotate --angle 90 text.npy", lambda: np.rot90(TEXT, -1)),
}
