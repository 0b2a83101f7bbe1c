"""Drawn micrographs with their truth, and random strokes on them. Each repeats at its edges."""

import numpy as np


def blur(image, sigma):
    down, across = np.fft.fftfreq(image.shape[0])[:, None], np.fft.rfftfreq(image.shape[1])
    bell = np.exp(-2 * (np.pi * sigma) ** 2 * (down**2 + across**2))
    return np.fft.irfft2(np.fft.rfft2(image) * bell, image.shape)


def clouds(random, side, sigma):
    field = blur(random.normal(size=(side, side)), sigma)
    return field / field.std()


def nuclei(seed, side=256):
    """Grainy ovals of uneven brightness over a sixth of a hazy field, 40 to each 256 x 256."""
    random = np.random.default_rng(seed)
    light = np.zeros((side, side))
    y, x = np.mgrid[-16:17, -16:17]
    for _ in range(40 * side**2 // 256**2):
        top, left = random.integers(side, size=2)
        turn, long, short, level = random.uniform((0, 8, 6, 35), (np.pi, 14, 9, 130))
        along, aside = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)
        inside = (along / long) ** 2 + (aside / short) ** 2 < 1
        light[(top + y[inside]) % side, (left + x[inside]) % side] = level
    glow = blur(light * (1 + 0.2 * clouds(random, side, 1.5)), 1.5) + 0.3 * blur(light, 8)
    image = 30 + glow + 7 * clouds(random, side, 30) + random.normal(0, 5, light.shape)
    return image.clip(0, 255).astype(np.uint8), light > 0


def membranes(seed, side=256):
    """Thin dark lines that fade here and there, among darker blots and much noise."""
    random = np.random.default_rng(seed)
    field = clouds(random, side, 8)
    truth = abs(field) < 1.3 * np.hypot(*np.gradient(field))
    dark = truth * (55 + 15 * clouds(random, side, 8)) + 70 * (clouds(random, side, 5) > 1.6)
    image = 160 - blur(dark, 0.8) + 15 * clouds(random, side, 20) + random.normal(0, 12, dark.shape)
    return image.clip(0, 255).astype(np.uint8), truth


def strokes(truth, seed, share=0.06):
    """Grey and alpha: lines 3 pixels wide over about this share, coloured by the truth."""
    random = np.random.default_rng(seed)
    painted = np.zeros(truth.shape, bool)
    steps = np.arange(50)
    for _ in range(round(share * truth.size / 170)):
        top, left, turn = random.uniform(0, (*truth.shape, 2 * np.pi))
        y, x = (top + steps * np.sin(turn)).astype(int), (left + steps * np.cos(turn)).astype(int)
        for down, across in np.ndindex(3, 3):
            painted[(y + down) % truth.shape[0], (x + across) % truth.shape[1]] = True
    return np.dstack([truth & painted, painted]).astype(np.uint8) * 255


def overlap(mask, truth):
    """Intersection over union."""
    return np.count_nonzero(mask & truth) / np.count_nonzero(mask | truth)
