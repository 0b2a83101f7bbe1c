"""Generated pages, and what scanners and time do to them."""

import cv2
import numpy as np

WORDS = (
    "the of and a to in is that it was for on are as with his they at be this from have or by one "
    "had not but what all were when we there can an your which their said if do will each about "
    "how Monday letter received yesterday morning journey Edinburgh 1785 quantity shipping property"
).split()
PHOTOS = ["astronaut.png", "cell.png", "clock_motion.png", "coffee.png", "hubble_deep_field.jpg"]
PRINT, HAND = cv2.FONT_HERSHEY_COMPLEX, cv2.FONT_HERSHEY_SCRIPT_SIMPLEX


def writing(dpi=150, inches=(6, 8), font=PRINT, columns=1, seed=0):
    """How much of each pixel is inked, from 0 to 1. A hand wavers from word to word."""
    random = np.random.default_rng(seed)
    width, height = (round(side * dpi) for side in inches)
    ink = np.zeros((height, width), np.uint8)
    scale, pen = dpi / (300 if font == PRINT else 190), max(1, round(dpi / 130))
    margin, pitch = round(0.7 * dpi), round(46 * scale)
    share = (width - 2 * margin) // columns
    for column in range(columns):
        left = margin + column * share
        for y in range(margin + pitch + column * pitch // 6, height - margin, pitch):
            x = left
            while True:
                word = str(random.choice(WORDS))
                length = cv2.getTextSize(word, font, scale, pen)[0][0]
                if x + length > left + share - (dpi // 4 if columns > 1 else 0):
                    break
                waver = round(random.normal(0, dpi / 150)) if font == HAND else 0
                cv2.putText(ink, word, (x, y + waver), font, scale, 255, pen, cv2.LINE_AA)
                x += length + round(16 * scale)
    return ink.astype(np.float32) / 255


def uneven_light(shape, darkest=0.45):
    y, x = (np.linspace(0, 1, side, dtype=np.float32) for side in shape[:2])
    return 1 - (1 - darkest) * (0.7 * x[None] ** 2 + 0.3 * y[:, None])


def clouds(shape, size, seed):
    """Smooth noise with a deviation near 1."""
    coarse = np.random.default_rng(seed).normal(size=[side // size + 2 for side in shape])
    return cv2.resize(coarse.astype(np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)


def stains(shape, size, seed=1):
    """The share of the light that blots with fairly sharp rims let through."""
    return 1 - 0.4 * np.clip(4 * (clouds(shape, size, seed) - 0.6), 0, 1)


def turned(levels, degrees, fill):
    """Clockwise, on the same canvas."""
    height, width = levels.shape[:2]
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), -degrees, 1)
    return cv2.warpAffine(
        levels, matrix, (width, height), flags=cv2.INTER_CUBIC, borderValue=(fill,) * 3
    )


def bordered(levels, width, level=12):
    result = np.full_like(levels, level)
    result[width:-width, width:-width] = levels[width:-width, width:-width]
    return result


def scanned(levels, noise=3, seed=2):
    grain = np.random.default_rng(seed).standard_normal(levels.shape, np.float32) * noise
    return np.clip(np.rint(levels + grain), 0, 255).astype(np.uint8)


def through_jpeg(pixels, quality=75):
    data = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return cv2.imdecode(data, cv2.IMREAD_UNCHANGED)


def f_score(found, truth):
    found, truth = found > 0, truth > 0
    return 200 * np.sum(found & truth) / (found.sum() + truth.sum())
