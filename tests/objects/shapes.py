"""Seeded masks, and how well labels match true ones."""

import numpy as np
from scipy import ndimage


def blobs(shape, seed=0, size=3):
    return ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), size) > 0.02


def spiral(shape):
    """One line, which winds in to the middle."""
    y, x = np.indices(shape)
    ring = np.minimum.reduce([x, y, shape[1] - 1 - x, shape[0] - 1 - y])
    return (ring % 2 == 0) != ((x == ring) & (y == ring + 1))


def comb(shape):
    """Teeth that only the last row joins."""
    y, x = np.indices(shape)
    return (x % 2 == 0) | (y == shape[0] - 1)


def medley(height=290):
    """Side by side, and taller than two of the strips that the C back end works in."""
    noise = np.random.default_rng(1).random((height, 120)) < np.linspace(0.1, 0.9, 120)
    parts = [blobs((height, 150)), spiral((height, 61)), comb((height, 30)), noise]
    return np.hstack([np.pad(part, ((0, 0), (0, 1))) for part in parts])


def discs(shape, *circles):
    y, x = np.indices(shape)
    return np.any([np.hypot(x - cx, y - cy) < radius for cx, cy, radius in circles], axis=0)


def matches(*pair):
    """Of two label images: how many objects overlap by an IoU above a half, and their counts."""
    found, truth = (np.unique(np.append(each, 0), return_inverse=True)[1] for each in pair)
    shared = np.zeros((found.max() + 1, truth.max() + 1))
    np.add.at(shared, (found, truth), 1)
    iou = shared / (shared.sum(0) + shared.sum(1)[:, None] - shared)
    return np.array([np.sum(iou[1:, 1:] > 0.5), found.max(), truth.max()])
