"""The table of the filters for scans, file to file."""

from functools import cache, partial

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import timing
from rows import versus
from setting import PIXTALLY, program, results, scratch

A4, TILT = (2480, 3508), 3.7
WORDS = "the of and to in that was for with they from have letter received morning journey".split()


@cache
def page(suffix):
    """Grey print at 300 dpi, with a scanner's grain."""
    random = np.random.default_rng(0)
    image = Image.new("L", A4, 235)
    draw, font = ImageDraw.Draw(image), ImageFont.truetype("DejaVuSans.ttf", 42)
    for y in range(300, A4[1] - 300, 58):
        draw.text((250, y), " ".join(random.choice(WORDS, 30))[:85], 30, font)
    tilted = np.asarray(image.rotate(-TILT, Image.BICUBIC, fillcolor=235))
    path = scratch() / f"page.{suffix}"
    Image.fromarray(np.uint8(tilted + random.normal(0.5, 2, tilted.shape))).save(path, quality=90)
    return path


def check_level(path):
    """Between level lines, many rows have no ink."""
    pixels = np.asarray(Image.open(path).convert("L"))
    middle = pixels[len(pixels) // 4 : -len(pixels) // 4]
    assert np.mean(middle.min(axis=1) > 128) > 0.1


def deskew_row(suffix, target, device):
    source, result = page(suffix), results() / f"level.{suffix}"

    def timed(*words):
        time = timing.command(*words)
        check_level(result)
        return time

    # For PNG, a quality of 11 is ImageMagick's fastest compression.
    quality = 11 if suffix == "png" else 90
    peers = {
        "ImageMagick": lambda: timed(
            program("convert"), source, "-deskew", "40%", "-quality", quality, result
        )
    }
    time = timed(PIXTALLY, "deskew", source, "-o", result, "--device", device)
    return versus(f"Deskew an A4 page at 300 dpi, {suffix.upper()}", time, peers, target)


def scans(device):
    yield partial(deskew_row, "png", 15, device)
    yield partial(deskew_row, "jpg", 15, device)


TABLES = {"scans": (scans, "auto", "cpu")}
