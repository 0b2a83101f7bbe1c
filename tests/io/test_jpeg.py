"""JPEG against Pillow, which uses the same library in the plain way."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from jpeg_files import photo
from paths import CASES, ROOT


@pytest.mark.parametrize("mode, options, memory", [
    ("L", {}, "1G"),
    ("RGB", {"subsampling": 2}, "1M"),
    ("RGB", {"progressive": True}, "1G"),
    ("RGB", {"progressive": True, "subsampling": 2}, "1M"),
])
def test_reading(decode, mode, options, memory):
    photo(mode, (2003, 1201)).save("a.jpg", **options)
    assert np.array_equal(decode("a.jpg", "--memory", memory), Image.open("a.jpg"))


def test_cmyk(pixtally, decode):
    photo("CMYK").save("a.jpg")
    pixtally("convert", "a.jpg", "-o", "a.tif")
    assert np.array_equal(Image.open("a.tif"), Image.open("a.jpg"))
    gap = decode("a.jpg").astype(int) - np.array(Image.open("a.jpg").convert("RGB"))
    assert np.abs(gap).max() <= 1


@pytest.mark.parametrize("mode, quality, size", [
    ("L", 90, (1003, 701)), ("RGB", 90, (1003, 1701)), ("RGB", 60, (1003, 701)), ("RGB", 60, (1, 1))
])
def test_pieces_join_to_the_same_pixels(pixtally, mode, quality, size):
    np.save("a.npy", photo(mode, size))
    pixtally("convert", "a.npy", "-o", "ours.jpg", "--quality", quality)
    subsampling = 2 if quality < 90 else 0
    photo(mode, size).save("theirs.jpg", quality=quality, subsampling=subsampling)
    assert np.array_equal(Image.open("ours.jpg"), Image.open("theirs.jpg"))
    pixtally("convert", "ours.jpg", "-o", "again.npy")


@pytest.mark.parametrize("quality", [1, 85, 100])
@pytest.mark.parametrize("width, channels", [(5, 3), (497, 3), (504, 3), (511, 3), (1001, 1)])
def test_our_scans_have_the_bytes_of_libjpegs(pixtally, width, channels, quality):
    """Without AVX2, libjpeg codes every piece."""
    shape = (16 * (40000 // width // channels), width, channels)
    pixels = np.resize(np.asarray(photo("RGB", (width, 400)))[..., :channels], shape)
    # Noise of the two extremes gives the largest coefficients, and a lone dot long runs of zeros.
    seeded = np.random.default_rng(width + quality)
    pixels[-40:-24] = 255 * seeded.integers(0, 2, pixels[-16:].shape)
    pixels[-24:-8] = 255 * (seeded.random(pixels[-16:].shape) < 0.02)
    pixels[-8:] = 255 * (np.arange(width) // 8 % 2)[:, None]
    np.save("a.npy", pixels)
    words = ["convert", "a.npy", "--quality", quality, "-o"]
    pixtally(*words, "ours.jpg", "--threads", 3)
    pixtally(*words, "plain.jpg", "--threads", 1, env={"PIXTALLY_SIMD": "base"})
    assert Path("ours.jpg").read_bytes() == Path("plain.jpg").read_bytes()


def test_damage_is_not_painted_gray(refuse):
    photo().save("a.jpg")
    data = Path("a.jpg").read_bytes()
    assert "corrupt" in refuse(data[: len(data) // 2] + b"\xff\xd9")
    assert "corrupt" in refuse(data[:5000] + data[9000:])


def test_twelve_bits_are_refused(refuse):
    photo(size=(8, 8)).save("a.jpg")
    data = Path("a.jpg").read_bytes()
    assert "precision 12" in refuse(data.replace(b"\xff\xc0\0\x11\x08", b"\xff\xc1\0\x11\x0c"))


def test_lossless_is_refused(refuse):
    photo(size=(8, 8)).save("a.jpg")
    data = Path("a.jpg").read_bytes()
    assert re.search("lossless|0xc3", refuse(data.replace(b"\xff\xc0\0\x11", b"\xff\xc3\0\x11")))


def test_the_padded_case(decode):
    assert np.array_equal(decode(CASES / "padded.jpg"), Image.open(CASES / "clean.jpg"))


@pytest.mark.parametrize("padding", [bytes(3), bytes(70000), b"\xaa" * 40, b"\xff" * 9], ids=len)
@pytest.mark.parametrize("progressive", [False, True])
def test_padding_before_any_marker(decode, padding, progressive):
    photo(size=(64, 48)).save("a.jpg", progressive=True)
    clean = (Path("a.jpg") if progressive else CASES / "clean.jpg").read_bytes()
    Path("a.jpg").write_bytes(clean)
    Path("b.jpg").write_bytes(re.sub(b"\xff[\xc4\xd0-\xd7\xd9]", lambda m: padding + m[0], clean))
    assert np.array_equal(decode("b.jpg"), Image.open("a.jpg"))


def test_stray_data_is_not_padding(refuse):
    clean = (CASES / "clean.jpg").read_bytes()
    at = clean.index(b"\xff\xd1")
    assert "corrupt" in refuse(clean[:at] + bytes(range(1, 30)) + clean[at:])


def test_ycck(pixtally, decode):
    photo(size=(90, 60)).save("a.png")
    subprocess.run(["convert", "a.png", "-colorspace", "CMYK", "-quality", "98", "a.jpg"],
                   check=True)
    assert Image.open("a.jpg").info["adobe_transform"] == 2
    pixtally("convert", "a.jpg", "-o", "a.tif")
    assert np.array_equal(Image.open("a.tif"), Image.open("a.jpg"))
    assert np.abs(decode("a.jpg").astype(int) - np.array(Image.open("a.png"))).mean() < 3


def test_arithmetic_coding(decode, refuse):
    """The file is coffee.png, shrunk and coded by GraphicsMagick."""
    path = ROOT / "tests/fuzz/seeds/image/arithmetic.jpg"
    data = path.read_bytes()
    assert b"\xff\xc9" in data
    assert np.array_equal(decode(path), Image.open(path))
    assert np.abs(decode(path).astype(int) - np.array(photo(size=(48, 32)))).mean() < 12
    assert "truncated" in refuse(data[:-50])
