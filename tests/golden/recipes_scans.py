"""Golden images of the filters for scans."""

import cv2

from golden.recipes import TEXT

RECIPES = {
    "threshold.png": (
        "threshold --objects dark text.npy",
        lambda: cv2.threshold(TEXT, 0, 255, cv2.THRESH_OTSU | cv2.THRESH_BINARY_INV)[1],
    ),
}
