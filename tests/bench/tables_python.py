"""Calls from Python, beside OpenCV's."""

import functools
import statistics
import sys
import time

import cv2
import numpy as np

from rows import same, versus
from setting import BUILD, IMAGES


@functools.cache
def package():
    sys.path.append(str(BUILD / "bindings" / "python"))
    import pixtally

    return pixtally


def pictures(height, width, count):
    """Copies that differ, to be used in turn."""
    picture = np.asarray(package().read(IMAGES / "cell.png"))
    tiled = np.tile(picture, (height // 256, width // 256))
    return [tiled[shift : shift + height, :width].copy() for shift in range(count)]


def median_ms(call, inputs, seconds=0.3):
    times, end = [], time.perf_counter() + seconds
    while len(times) < 6 or time.perf_counter() < end:
        start = time.perf_counter()
        call(inputs[len(times) % len(inputs)])
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times[1:])


def beside_opencv(work, ours, theirs):
    inputs = pictures(512, 512, 8)
    same(ours(inputs[0]), theirs(inputs[0]))

    def opencv(threads):
        cv2.setNumThreads(threads)
        return median_ms(theirs, inputs, 0.15)

    # They take turns, so that the host's drift falls on all alike.
    rounds = [(median_ms(ours, inputs, 0.15), opencv(1), opencv(-1)) for _ in range(7)]
    our_time, *their_times = map(statistics.median, zip(*rounds))
    return versus(work, our_time, {f"OpenCV {cv2.__version__}": lambda: min(their_times)}, 1)


def small_calls(_):
    pt, clahe = package(), cv2.createCLAHE(3, (8, 8))
    yield lambda: beside_opencv("`equalize`, 512 x 512", pt.equalize, cv2.equalizeHist)
    yield lambda: beside_opencv(
        "`clahe`, 512 x 512", lambda image: pt.clahe(image, clip_limit=3), clahe.apply
    )


TABLES = {"python": (small_calls, "cpu", "cpu")}
