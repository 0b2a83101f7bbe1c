"""30,000 x 30,000 pixels, stored in the least helpful ways, within 256 MB of resident memory."""

import subprocess
import sys
import zlib

import cv2
import numpy as np
import pytest
import tifffile

from image_files import chunk, noise, png_file
from paths import PIXTALLY

pytestmark = pytest.mark.optional

SIDE, REPEATS = 30000, 500
BLOCK = noise((SIDE // REPEATS, SIDE)) // 2

# A child's peak starts at its parent's size, so the parent must be small.
MEASURE = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(status, usage.ru_maxrss * 1024, file=sys.stderr)
"""


def run_within_target(*arguments, **options):
    command = [sys.executable, "-Sc", MEASURE, PIXTALLY, *arguments, "--memory", "128M"]
    done = subprocess.run([*command, "--device", "cpu"], stderr=subprocess.PIPE, **options)
    status, peak = map(int, done.stderr.split()[-2:])
    print(*arguments, f"peaked at {peak / 1e6:.0f} MB")
    assert status == 0 and peak < 256e6, done.stderr


def deflated(blocks):
    stream = zlib.compressobj(0)
    return [*map(stream.compress, blocks), stream.flush()]


def write_tiff(orientation=1, **options):
    tifffile.imwrite("in", np.tile(BLOCK, (REPEATS, 1)), compressionargs={"level": 0},
                     extratags=[(274, "H", 1, orientation, True)], **options)


def write_png(interlace):
    passes = [(0, 8, 0, 8), (0, 8, 4, 8), (4, 8, 0, 4), (0, 4, 2, 4), (2, 4, 0, 2), (0, 2, 1, 2),
              (1, 2, 0, 1)] if interlace else [(0, 1, 0, 1)]
    double = np.vstack([BLOCK, BLOCK])
    parts = [np.pad(double[y::dy, x::dx], ((0, 0), (1, 0))).tobytes() for y, dy, x, dx in passes]
    with open("in", "wb") as file:
        file.write(png_file(SIDE, SIDE, 8, 0, b"", interlace=interlace)[: -len(chunk(b"IEND"))])
        for data in deflated(part for part in parts for _ in range(REPEATS // 2)):
            file.write(chunk(b"IDAT", data))
        file.write(chunk(b"IEND"))


def write_npy(order):
    pixels = np.tile(BLOCK, (REPEATS, 1))
    with open("in", "wb") as file:
        np.save(file, pixels if order == "C" else pixels.T)


# How to write it, whether to pipe it, and how to turn the result back.
CASES = {
    "npy from a pipe": (lambda: write_npy("C"), True, np.asarray),
    "fortran npy": (lambda: write_npy("F"), False, np.transpose),
    "png from a pipe": (lambda: write_png(0), True, np.asarray),
    "interlaced png": (lambda: write_png(1), False, np.asarray),
    "rotated strip": (lambda: write_tiff(6, rowsperstrip=SIDE), False, np.rot90),
    "deflated strip": (lambda: write_tiff(rowsperstrip=SIDE, compression=8), False, np.asarray),
    "piped strip": (lambda: write_tiff(rowsperstrip=SIDE, compression=8), True, np.asarray),
    "tall tiles": (lambda: write_tiff(tile=(8192, 1024), compression=8), False, np.asarray),
}


@pytest.fixture(autouse=True)
def no_leftovers(tmp_path):
    yield
    for path in tmp_path.iterdir():
        path.unlink()


@pytest.mark.parametrize("case", CASES)
def test_reading(case):
    write, piped, turn_back = CASES[case]
    write()
    with subprocess.Popen(["cat", "in" if piped else "/dev/null"], stdout=subprocess.PIPE) as cat:
        run_within_target("equalize", "-" if piped else "in", "-o", "out.npy", stdin=cat.stdout)
    result = turn_back(np.load("out.npy", mmap_mode="r"))
    for top in (0, SIDE // 2, SIDE - len(BLOCK)):
        assert np.array_equal(result[top : top + len(BLOCK)], cv2.equalizeHist(BLOCK))


def test_progressive_jpeg():
    picture = np.tile(np.linspace(0, 255, SIDE).astype("u1"), (SIDE, 1))
    cv2.imwrite("in.jpg", picture, [cv2.IMWRITE_JPEG_PROGRESSIVE, 1])
    run_within_target("convert", "in.jpg", "-o", "out.npy")
    assert np.abs(np.load("out.npy", mmap_mode="r")[-1].astype(int) - picture[-1]).max() <= 1


@pytest.mark.parametrize("encoding", [["png"], ["jpeg"], ["tiff", "--compression", "zstd"]])
def test_writing_to_a_pipe(encoding):
    write_npy("C")
    with open("out", "wb") as out:
        run_within_target("convert", "in", "-o", "-", "--format", *encoding, stdout=out)
    run_within_target("convert", "out", "-o", "back.npy")
    last = np.load("back.npy", mmap_mode="r")[-len(BLOCK) :]
    assert cv2.PSNR(last, BLOCK) > 30 if encoding == ["jpeg"] else np.array_equal(last, BLOCK)
