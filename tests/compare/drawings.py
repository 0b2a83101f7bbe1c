"""Small pages of text, as a renderer with subpixel positioning would draw them."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

SCALE = 4
LINE = 24
LINES = [
    f"INV-{1000 + n}   Customer {letter} Ltd   $1,{137 * n % 900:03}.35"
    for n, letter in enumerate("ABCDEFGHIJKL")
]


def text_page(lines=LINES, shift=(0, 0)):
    """`shift` is in quarters of a pixel."""
    font = ImageFont.truetype("DejaVuSans.ttf", 14 * SCALE)
    image = Image.new("RGB", (320 * SCALE, LINE * len(lines) * SCALE), "white")
    for number, line in enumerate(lines):
        place = 8 * SCALE + shift[0], (LINE * number + 4) * SCALE + shift[1]
        ImageDraw.Draw(image).text(place, line, (20, 30, 40), font)
    return np.array(image.reduce(SCALE))


def edited(number, old, new, lines=LINES):
    assert old in lines[number]
    return [line.replace(old, new) if n == number else line for n, line in enumerate(lines)]


def bounds_of(mask):
    ys, xs = np.nonzero(mask)
    return [xs.min(), ys.min(), xs.max() - xs.min() + 1, ys.max() - ys.min() + 1]


def lies_within(inner, outer):
    return all(0 <= inner[i] - outer[i] <= outer[i + 2] - inner[i + 2] for i in (0, 1))
