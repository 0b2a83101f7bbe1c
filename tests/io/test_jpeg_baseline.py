"""Our own decoder of baseline JPEG. Without AVX2 libjpeg reads every file, so it is the oracle for
damaged ones, and Pillow for the others."""

import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from jpeg_files import jpeg, photo

GAVE_UP = "one thread decodes it"
WITHOUT_AVX2 = {"PIXTALLY_SIMD": "base"}
# The least memory makes chunks of 512 bytes, so that small files have many.
SETTINGS = [
    ("--threads", 1), ("--threads", 4, "--memory", "1M"), ("--threads", 7, "--memory", "8M")
]


def random_picture(seeded, width, height):
    """A photograph with areas that are blank, and of the strongest noise."""
    pixels = np.array(photo(size=(width, height)))
    for fill in 255, 255 * seeded.integers(0, 2, pixels.shape, np.uint8):
        top, end = np.sort(seeded.integers(0, height + 1, 2))
        pixels[top:end] = np.broadcast_to(fill, pixels.shape)[top:end]
    return pixels


def random_file(seeded, longest):
    width, height = np.rint(longest ** seeded.uniform([0.2, 0], 1) + [seeded.integers(16), 0])
    pixels = random_picture(seeded, int(width), int(height))
    pixels = pixels[..., 0] if seeded.random() < 0.2 else pixels
    quality, optimize = int(seeded.choice([1, 30, 75, 92, 100])), int(seeded.integers(2))
    if seeded.random() < 0.6:
        subsampling = int(seeded.integers(3)) if pixels.ndim == 3 else 0
        # Pillow needs room for the whole file to optimise it, and gives noise too little.
        return jpeg(Image.fromarray(pixels), quality=quality, subsampling=subsampling,
                    optimize=optimize and quality < 92)
    options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_OPTIMIZE, optimize,
               cv2.IMWRITE_JPEG_RST_INTERVAL, int(seeded.choice([1, 2, 7, 100]))]
    return cv2.imencode(".jpg", pixels, options)[1].tobytes()


def run_all(pixtally, command, output, *options, **keywords):
    done = pixtally(*command, "in", "-o", f"{output}/", "--format", "npy", *options, **keywords)
    return {path.stem: np.load(path) for path in Path(output).glob("*.npy")}, done.stderr


@pytest.mark.parametrize("seed", range(len(SETTINGS)))
def test_sound_files_have_pillows_pixels(pixtally, seed):
    seeded = np.random.default_rng(seed)
    Path("in").mkdir()
    for index in range(80):
        Path(f"in/{index}.jpg").write_bytes(random_file(seeded, 900))
    results, log = run_all(pixtally, ["convert"], "out", "--verbose", *SETTINGS[seed])
    assert len(results) == 80 and GAVE_UP not in log
    for name, pixels in results.items():
        assert np.array_equal(pixels, Image.open(f"in/{name}.jpg")), name


@pytest.mark.parametrize("subsampling", [0, 1, 2])
def test_a_large_file_with_a_blank_half(pixtally, subsampling):
    """Codes need not synchronise there, and a chunk holds more units than there is room for."""
    pixels = np.array(photo(size=(2001, 1502)))
    pixels[200:1000] = 255
    Image.fromarray(pixels).save("a.jpg", quality=95, subsampling=subsampling, optimize=True)
    for options in SETTINGS:
        done = pixtally("convert", "a.jpg", "-o", "a.npy", "--verbose", *options)
        assert np.array_equal(np.load("a.npy"), Image.open("a.jpg")) and GAVE_UP not in done.stderr


@pytest.mark.parametrize("divisor", [2, 4, 8])
def test_drafts_have_libjpegs_pixels(pixtally, divisor):
    seeded = np.random.default_rng(divisor)
    Path("in").mkdir()
    for index in range(40):
        Path(f"in/{index}.jpg").write_bytes(random_file(seeded, 600))
    draft = ["resize", "--scale", 0.9 / divisor, "--kernel", "linear", "--draft"]
    expected, _ = run_all(pixtally, draft, "plain", env=WITHOUT_AVX2)
    results, log = run_all(pixtally, draft, "out", "--verbose", *SETTINGS[1])
    assert len(results) == 40 and GAVE_UP not in log
    assert all(np.array_equal(results[name], expected[name]) for name in expected)


def damaged(seeded, data):
    scan = data.index(b"\xff\xda") + 10
    at = int(seeded.integers(scan, len(data)))
    noise = seeded.bytes(int(seeded.integers(1, 12)))
    markers = [found.start() for found in re.finditer(b"\xff[\xd0-\xd9]", data[scan:])]
    marker = scan + int(seeded.choice(markers or [0]))
    steps = data.index(b"\xff\xdb") + 5
    kinds = [
        data[:at],
        data[:at] + b"\xff\xd9",
        data[:at] + noise + data[at:],
        data[:at] + data[at + len(noise) :],
        data[:at] + bytes([data[at] ^ 1 << seeded.integers(8)]) + data[at + 1 :],
        data[:marker] + noise + data[marker:],
        data[:marker] + bytes(len(noise)) + data[marker:],
        data[:marker] + b"\xff" + data[marker:],
        data[:marker] + data[marker + 2 :],
        data[:marker] + bytes([0xFF, 0xD0 + seeded.integers(8)]) + data[marker:],
        data[:steps] + b"\xff" * 64 + data[steps + 64 :],  # overflows libjpeg's 16-bit sums
    ]
    return kinds[seeded.integers(len(kinds))]


def test_damaged_files_get_libjpegs_verdict(pixtally):
    seeded = np.random.default_rng(7)
    Path("in").mkdir()
    for index in range(300):
        Path(f"in/{index}.jpg").write_bytes(damaged(seeded, random_file(seeded, 400)))
    expected, errors = run_all(pixtally, ["convert"], "plain", status=2, env=WITHOUT_AVX2)
    assert 50 < len(expected) < 250
    for index, options in enumerate(SETTINGS[:2]):
        results, messages = run_all(pixtally, ["convert"], f"out{index}", *options, status=2)
        assert sorted(re.findall(r"in/\d+\.jpg: .*", messages)) == sorted(
            re.findall(r"in/\d+\.jpg: .*", errors)
        )
        assert results.keys() == expected.keys()
        assert all(np.array_equal(results[name], expected[name]) for name in expected)


def test_the_corpus(decode, corpus):
    paths = sorted(corpus.rglob("*.jpg"))
    assert paths and all(np.array_equal(decode(path), Image.open(path)) for path in paths)
