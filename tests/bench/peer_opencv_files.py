"""OpenCV equalizing files inside this process, so that Python's start-up is not counted."""

import os
from concurrent.futures import ThreadPoolExecutor

import timing
from setting import Absent


def module():
    try:
        import cv2
    except ImportError as error:
        raise Absent("OpenCV") from error
    return cv2


def name():
    try:
        return f"OpenCV {module().__version__}"
    except Absent:
        return "OpenCV"


def equalize(source, result):
    """PNG has the fastest setting that still compresses. TIFF is uncompressed, as ours is."""
    cv2 = module()
    options = {
        ".png": [cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_HUFFMAN_ONLY],
        ".tif": [cv2.IMWRITE_TIFF_COMPRESSION, 1],
        ".jpg": [cv2.IMWRITE_JPEG_QUALITY, 75],
    }
    image = cv2.imread(str(source))
    cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb, image)
    cv2.insertChannel(cv2.equalizeHist(cv2.extractChannel(image, 0)), image, 0)
    cv2.cvtColor(image, cv2.COLOR_YCrCb2BGR, image)
    assert cv2.imwrite(str(result), image, options[result.suffix])


def one_file(source, result):
    module().setNumThreads(-1)
    return timing.file_to_file(lambda: equalize(source, result))


def folder(source, output):
    """One file on each core. OpenCV releases Python's lock while it works."""
    module().setNumThreads(1)
    files = sorted(source.iterdir())
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        time = timing.file_to_file(
            lambda: list(pool.map(lambda file: equalize(file, output / file.name), files))
        )
    module().setNumThreads(-1)
    assert len(os.listdir(output)) == len(files)
    return time
