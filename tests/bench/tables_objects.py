"""The tables of labelling and measuring."""

import statistics
import subprocess
import time
from functools import cache, partial

import numpy as np

import timing
from inputs import Data
from rows import same, versus
from setting import PIXTALLY, Absent, scratch
from whole_commands import usage

CORNERS = np.ones((3, 3))


class Mask(Data):
    def make(self):
        """Discs of 3 to 10 pixels' radius, strewn so that 60,000 objects lie in 8192 x 8192."""
        random = np.random.default_rng(1)
        if self.look == "noise":
            return random.integers(0, 2, (self.height, self.width), np.uint8) * 255
        mask = np.zeros((self.height + 21, self.width + 21), np.uint8)
        distances = np.hypot(*np.indices((21, 21)) - 10)
        discs = [np.uint8(distances <= radius) * 255 for radius in range(11)]
        count = self.width * self.height // 675
        for x, y, radius in random.integers((0, 0, 3), (self.width, self.height, 11), (count, 3)):
            mask[y : y + 21, x : x + 21] |= discs[radius]
        return mask[10:-11, 10:-11]


BLOBS, NOISE = Mask("blobs"), Mask("noise")


def renumbering(theirs, ours):
    """The peer's label for each of ours, which fails unless both have the same objects."""
    theirs, numbers = theirs.ravel(), np.zeros(ours.max() + 1, np.int64)
    numbers[ours] = theirs
    same(numbers[ours], theirs)
    assert len(np.unique(numbers)) == len(numbers)
    return numbers


def opencv(data, with_statistics):
    """Its name, and the time and result of its fastest algorithm, writing to the same memory."""
    import cv2

    masks = [data.array() for _ in range(3)]
    labels = [np.ones(mask.shape, np.int32) for mask in masks]
    run = cv2.connectedComponentsWithAlgorithm
    run = cv2.connectedComponentsWithStatsWithAlgorithm if with_statistics else run
    medians = []
    for algorithm in cv2.CCL_SAUF, cv2.CCL_BBDT, cv2.CCL_SPAGHETTI:
        times = []
        for copy in [0, 1, 2] * (2 if data is BLOBS else 1):
            start = time.perf_counter()
            result = run(masks[copy], 8, cv2.CV_32S, algorithm, labels[copy])
            times.append(1e3 * (time.perf_counter() - start))
        medians.append(statistics.median(times[1:]))
    return f"OpenCV {cv2.__version__}", min(medians), result


def cupy(data, ours):
    try:
        import cupy
        from cupyx.scipy import ndimage
    except ImportError as error:
        raise Absent("CuPy") from error
    masks = [cupy.asarray(data.array()) for _ in range(3)]
    labels = [cupy.empty(mask.shape, np.int32) for mask in masks]
    times = []
    for copy in [0, 1, 2] * 7:
        start = time.perf_counter()
        ndimage.label(masks[copy], CORNERS, labels[copy])
        cupy.cuda.Device().synchronize()
        times.append(1e3 * (time.perf_counter() - start))
    renumbering(labels[0].get(), ours)
    return statistics.median(times[3:])


def npp(data, ours):
    """It marks the background too, and its time leaves out numbering the marks. Ours are checked
    with CuPy's, so the row only says if NPP's differ."""
    try:
        milliseconds, marks = timing.cuda("npp", "label", data)
        renumbering(np.where(ours, marks + 1, 0), ours)
    except Absent:
        return {"NPP": partial(timing.cuda, "npp", "label", data)}
    except AssertionError:
        return {"NPP, with other objects,": lambda: milliseconds}
    return {"NPP": lambda: milliseconds}


def label_row(device, data, target=None):
    ours = timing.ours(device, "label", data)
    labels = ours.values(np.uint32)
    if device == "cpu":
        name, milliseconds, (_, theirs) = opencv(data, False)
        renumbering(theirs, labels)
        peers = {name: lambda: milliseconds}
    else:
        peers = {"CuPy": partial(cupy, data, labels), **npp(data, labels)}
    work = f"Label, {data}, {labels.max():,} objects"
    return versus(work, ours.host, peers, target, ours.share())


def measure_row(device, data, target=None):
    ours = timing.ours(device, "label then measure", data)
    table = ours.values(np.uint64).reshape(-1, 14)
    name, milliseconds, (_, _, boxes, centres) = opencv(data, True)
    found = np.column_stack([table[:, [5, 6, 7, 8, 1]], table[:, 3:5].view(float)])
    same(*(np.unique(each, axis=0) for each in (found, np.hstack([boxes, centres])[1:])))
    return versus(f"Label and measure, {data}", ours.host, {name: lambda: milliseconds}, target)


def on_cpu(device):
    yield partial(label_row, device, BLOBS, 1.5)
    yield partial(measure_row, device, BLOBS, 3)
    yield partial(label_row, device, NOISE)


def on_gpu(device):
    yield partial(label_row, device, BLOBS, 4)
    yield partial(label_row, device, NOISE)


@cache
def huge_mask():
    path, strip = scratch() / "blobs.png", Mask("blobs", 30000, 1000).make().tobytes()
    header = {"descr": "|u1", "fortran_order": False, "shape": (30000, 30000)}
    with subprocess.Popen([PIXTALLY, "convert", "-", "-o", path], stdin=subprocess.PIPE) as writer:
        np.lib.format.write_array_header_1_0(writer.stdin, header)
        writer.stdin.writelines([strip] * 30)
    return path


def memory(device):
    def row(work, result):
        words = [*work.split(), huge_mask(), "-o", scratch() / result, "--memory", "128M"]
        used = usage(*words, "--device", device)
        rows = len(np.load(scratch() / result, "r")) if result.endswith("npy") else 0
        (scratch() / result).unlink()
        return {"Command": f"`{work}`", **used, "Objects": f"{rows:,}" if rows else ""}

    yield partial(row, "label --fill-holes then max-pool --size 8", "result.tif")
    yield partial(row, "label then measure", "result.npy")
    yield partial(row, "label --split --min-area 9 --draw outlines", "result.png")
    yield partial(row, "despeckle --max-area 50", "result.png")


TABLES = {
    "cpu-objects": (on_cpu, "cpu", "cpu"),
    "gpu-objects": (on_gpu, "gpu", "gpu"),
    "memory-objects": (memory, "cpu", "cpu"),
}
