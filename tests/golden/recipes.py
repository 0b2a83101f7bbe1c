"""Each golden image's command line, and how to get the same image without Pixtally."""

import cv2
import numpy as np

from detect.boxes import FACE, theirs
from oracles import max_pool, read_image
from paths import IMAGES

COLOR = read_image(IMAGES / "coffee.png")[100:247:3, 200:401:3].copy()
GRAY = read_image(IMAGES / "cell.png")[330:470:2, 350:520:2].copy()
TEXT = read_image(IMAGES / "text.png")[30:100, 100:185].copy()
PORTRAIT = read_image(IMAGES / "astronaut.png")[40:200:2, 150:310:2, 1].copy()
DIM = GRAY.astype(np.uint16) * 9 + TEXT % 9 + 400
INPUTS = {"color": COLOR, "gray": GRAY, "text": TEXT, "portrait": PORTRAIT, "dim": DIM}
POINTS = np.argwhere(TEXT < 90)[:, ::-1]


def write_inputs(folder):
    for name, pixels in INPUTS.items():
        np.save(folder / f"{name}.npy", pixels)
    np.savetxt(folder / "points.csv", POINTS, "%d", ",", header="x,y", comments="")


def mean_pool(pixels, size):
    ys, xs = (range(0, side, size) for side in pixels.shape[:2])
    means = [[pixels[y : y + size, x : x + size].mean(axis=(0, 1)) for x in xs] for y in ys]
    return np.rint(means).astype(pixels.dtype)


def cumulative(pixels):
    return np.cumsum(np.bincount(pixels.ravel(), minlength=256))


def equalize_16(pixels):
    above = cumulative(pixels) - np.sum(pixels == pixels.min())
    return np.rint(above[pixels] * 65535 / above[-1]).astype(np.uint16)


def match_histogram(pixels, reference):
    theirs_so_far = cumulative(reference) * pixels.size
    levels = np.searchsorted(theirs_so_far, cumulative(pixels) * reference.size)
    return levels[pixels].astype(np.uint8)


def stretch_to_8(pixels):
    low, high = np.percentile(pixels, [0.5, 99.5], method="inverted_cdf").astype(int)
    levels = (pixels.astype(int) - low) * 255 / (high - low)
    return np.rint(np.clip(levels, 0, 255)).astype(np.uint8)


def growing_cascade(pixels, threshold):
    """Five stages: the pixel, then those above, left, right and below."""
    padded = np.pad(pixels.astype(int), 1, "edge")
    taps = [pixels, padded[:-2, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:], padded[2:, 1:-1]]
    passes = np.cumsum(taps, axis=0) > threshold * np.arange(1, 6)[:, None, None]
    return passes.all(axis=0).astype(np.uint8) * 255


def faces():
    return theirs(FACE, {"": PORTRAIT})[""]


def without_faces():
    pixels = PORTRAIT.copy()
    assert faces()
    for x, y, width, height, _ in faces():
        pixels[y : y + height, x : x + width] = 0
    return pixels


def table(column):
    return np.column_stack([np.arange(len(column)), column]).astype(np.int64)


RECIPES = {
    "max-pool.png": ("max-pool --size 3 color.npy", lambda: max_pool(COLOR, 3)),
    "min-pool.png": ("min-pool --size 3 text.npy", lambda: ~max_pool(~TEXT, 3)),
    "mean-pool.png": ("mean-pool color.npy", lambda: mean_pool(COLOR, 2)),
    "convert.png": ("convert --depth 16 gray.npy", lambda: GRAY.astype(np.uint16) * 257),
    "crop.png": ("crop --region 9,5,30,20 color.npy", lambda: COLOR[5:25, 9:39]),
    "equalize.png": ("equalize gray.npy", lambda: cv2.equalizeHist(GRAY)),
    "equalize-16.png": ("equalize dim.npy", lambda: equalize_16(DIM)),
    "clahe.png": ("clahe --tiles 4x3 text.npy", lambda: cv2.createCLAHE(2, (4, 3)).apply(TEXT)),
    "match-histogram.png": (
        "match-histogram --reference portrait.npy gray.npy",
        lambda: match_histogram(GRAY, PORTRAIT),
    ),
    "select.png": ("select --channels 2,1,0 color.npy", lambda: COLOR[..., ::-1]),
    "stretch.png": ("stretch --depth 8 dim.npy", lambda: stretch_to_8(DIM)),
    "histogram.npy": ("histogram --cumulative gray.npy", lambda: table(cumulative(GRAY))),
    "sums.npy": ("sums text.npy", lambda: table(TEXT.sum(axis=0))),
    "integral.npy": (
        "max-pool --size 4 then integral text.npy",
        lambda: cv2.integral(max_pool(TEXT, 4))[1:, 1:].astype(np.uint64),
    ),
    "stack.png": ("stack --reduce max gray.npy text.npy", lambda: np.maximum(GRAY, TEXT)),
    "cascade.png": (
        "cascade --stages 5 --threshold 120 text.npy",
        lambda: growing_cascade(TEXT, 120),
    ),
    "detect.npy": ("detect portrait.npy", lambda: np.int64([[0, *box] for box in faces()])),
    "redact.png": (
        "redact --model frontalface_default --style fill --margin 0 portrait.npy",
        without_faces,
    ),
    "accumulate.npy": (
        "accumulate --grid 17x14 --extent 0:85,0:70 points.csv",
        lambda: np.histogram2d(*POINTS.T[::-1], (14, 17), ((0, 70), (0, 85)))[0],
    ),
}
