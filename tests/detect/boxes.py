"""Boxes from Pixtally and from OpenCV, in one form."""

import csv
import io
from pathlib import Path

import cv2
import pytest

from paths import ROOT

SMALL_MODELS = ROOT / "tests" / "fuzz" / "seeds" / "cascade_xml"
SYSTEM = Path("/usr/share/opencv4")
INSTALLED = sorted(SYSTEM.glob("*cascades/*.xml"))
FACE = SYSTEM / "haarcascades" / "haarcascade_frontalface_default.xml"

needs_models = pytest.mark.skipif(not INSTALLED, reason="opencv-data is not installed")

cv2.ocl.setUseOpenCL(False)


def ours(pixtally, *arguments, **options):
    """The rows of `pixtally detect`, by file."""
    rows = list(csv.reader(io.StringIO(pixtally("detect", *arguments, **options).stdout)))
    assert rows[0] == ["file", "x", "y", "width", "height", "neighbors"]
    found = {}
    for name, *numbers in rows[1:]:
        found.setdefault(Path(name).name, []).append(tuple(map(int, numbers)))
    return found


def theirs(model, images, neighbors=3, factor=1.1, smallest=(0, 0), largest=(0, 0)):
    """The same from OpenCV's CPU code, for a dictionary of 8-bit images."""
    classifier = cv2.CascadeClassifier(str(model))
    found = {}
    for name, image in images.items():
        boxes, counts = classifier.detectMultiScale2(image, factor, neighbors, 0, smallest, largest)
        rows = [(*map(int, box), int(count)) for box, count in zip(boxes, counts)]
        if rows:
            found[name] = sorted(rows, key=lambda row: (row[1], row[0], *row[2:]))
    return found
