"""Independent answers that tests in several folders need."""

import numpy as np
from PIL import Image


def read_image(path):
    return np.array(Image.open(path))


def max_pool(pixels, size):
    rows = np.maximum.reduceat(pixels, np.arange(0, pixels.shape[0], size), axis=0)
    return np.maximum.reduceat(rows, np.arange(0, pixels.shape[1], size), axis=1)


def shares(image):
    """From 0 for black to 1 for white."""
    if image.dtype.kind == "f":
        return image
    limits = np.iinfo(image.dtype)
    return (image.astype(float) - limits.min) / (limits.max - limits.min)
