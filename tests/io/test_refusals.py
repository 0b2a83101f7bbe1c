"""Truncated input, input past the limits, and output that would lose something."""

import os
import resource
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from image_files import chunk, gray_tiff, noise, npy_file, png_file


@pytest.mark.parametrize("name", ["png", "tif", "jpg", "npy"])
def test_every_truncation(pixtally, name):
    np.save("a.npy", noise((9, 7, 3)))
    pixtally("convert", "a.npy", "-o", f"whole.{name}")
    data = Path(f"whole.{name}").read_bytes()
    Path("in").mkdir()
    for size in range(len(data)):
        Path(f"in/{size}.{name}").write_bytes(data[:size])
    done = pixtally("convert", "in", "-o", "out/", status=2)
    assert not list(Path().glob("out/*"))
    assert all(f"in/{size}.{name}: " in done.stderr for size in range(len(data)))
    piped = pixtally("convert", "-", "-o", "b.png", input=data[:-9], text=False, status=2)
    assert b"standard input: " in piped.stderr and not Path("b.png").exists()


def test_not_an_image(refuse, pixtally):
    assert "not a PNG, TIFF, JPEG, WebP, AVIF, HEIC or NPY" in refuse(b"GIF89a")
    assert "empty" in refuse(b"")
    assert "absent.png: " in pixtally("convert", "absent.png", "-o", "a.png", status=2).stderr


def jpeg_claiming(side, **options):
    Image.new("RGB", (8, 8)).save("small.jpg", **options)
    return Path("small.jpg").read_bytes().replace(b"\x08\0\x08\0\x08\3",
                                                  b"\x08" + struct.pack(">HH", side, side) + b"\3")


def npy_claiming(shape):
    return npy_file(f"{{'descr': '<f8', 'fortran_order': True, 'shape': {shape}}}", bytes(64))


STREAM = zlib.compress(bytes(100))
CLAIMS = {
    "png": (lambda: png_file(100000, 100000, 8, 0, STREAM), "--limit-pixels"),
    "png under the limit": (lambda: png_file(60000, 60000, 16, 6, STREAM), "too small"),
    "png interlaced": (lambda: png_file(60000, 60000, 8, 2, STREAM, interlace=1), "too small"),
    "png width": (lambda: png_file(2**31 - 1, 1, 8, 0, STREAM), "a row"),
    "png chunk": (lambda: png_file(1, 1, 8, 0, STREAM, before=b"\x7f\0\0\0iCCP"), "metadata"),
    "tiff": (lambda: gray_tiff(100000, 100000, STREAM), "--limit-pixels"),
    "tiff under the limit": (lambda: gray_tiff(60000, 60000, STREAM), ""),
    "tiff deflated": (lambda: gray_tiff(60000, 60000, STREAM, more={259: 8}), "corrupt"),
    "tiff strips": (lambda: gray_tiff(1, 2**31 - 1, STREAM, more={259: 8, 278: 1}), "corrupt"),
    "tiff tile": (lambda: gray_tiff(9, 9, STREAM, more={259: 8, 322: 2**20, 323: 2**20}), "limit"),
    "tiff width": (lambda: gray_tiff(2**31 - 1, 1, STREAM), "a row"),
    "jpeg": (lambda: jpeg_claiming(65000), "truncated"),
    "jpeg progressive": (lambda: jpeg_claiming(65000, progressive=True), "truncated"),
    "npy": (lambda: npy_claiming((100000, 100000)), "--limit-pixels"),
    "npy under the limit": (lambda: npy_claiming((60000, 60000)), "truncated"),
    "npy pages": (lambda: npy_claiming((2**30, 1, 1, 1)), "pages"),
    "npy header": (lambda: b"\x93NUMPY\2\0\xff\xff\xff\xff{", "limit"),
}


def tight_limits():
    if os.environ.get("PIXTALLY_SANITIZER"):
        return  # it reserves terabytes of addresses, and is several times slower
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (1, 1))


@pytest.mark.parametrize("claim", CLAIMS)
def test_huge_claims_by_tiny_files(refuse, claim):
    make, cause = CLAIMS[claim]
    message = refuse(make(), preexec_fn=tight_limits)
    assert cause in message and "out of memory" not in message


def test_text_that_inflates_without_end(refuse):
    bomb = chunk(b"zTXt", b"a\0\0" + zlib.compress(bytes(30 << 20), 1))
    data = png_file(9, 10, 8, 0, STREAM, before=bomb * 3)
    assert "metadata is past the limit" in refuse(data, preexec_fn=tight_limits)


def test_too_many_pages(refuse):
    empty_directories = np.zeros(2**20 + 1, "<u2, <u4")
    empty_directories["f1"][:-1] = 8 + 6 * np.arange(1, len(empty_directories))
    assert "pages" in refuse(b"II*\0\x08\0\0\0" + empty_directories.tobytes(),
                             preexec_fn=tight_limits)


def test_the_pixel_limit_can_be_set(refuse, decode):
    assert "--limit-pixels" in refuse(png_file(9, 10, 8, 0, STREAM), "--limit-pixels", 89)
    assert decode("bad", "--limit-pixels", 90).shape == (10, 9)


@pytest.mark.parametrize("shape, dtype, output, remedy", [
    ((2, 2), "f4", "b.png", "--depth 16"),
    ((2, 2), "i2", "b.png", "--depth 16"),
    ((2, 2), "u2", "b.jpg", "--depth 8"),
    ((2, 2, 4), "u1", "b.jpg", "--flatten"),
    ((6, 2, 5), "u1", "b.png", "TIFF or NPY"),
    ((2, 2, 2, 1), "u1", "b.jpg", "--page"),
    ((1, 70000), "u1", "b.jpg", "65500"),
])
def test_nothing_is_lost_unless_asked(pixtally, shape, dtype, output, remedy):
    np.save("a.npy", noise(shape, dtype))
    message = pixtally("convert", "a.npy", "-o", output, status=2).stderr
    assert output in message and remedy in message and not Path(output).exists()


@pytest.mark.parametrize("value", ["lzw", "deflate:10", "deflate:", "none:1", "-1", ""])
def test_unknown_compression(pixtally, value):
    np.save("a.npy", noise((2, 2)))
    done = pixtally("convert", "a.npy", "-o", "b.png", f"--compression={value}", status=2)
    assert "compression" in done.stderr
