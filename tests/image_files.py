"""Small image files made byte by byte, for the tests of the codecs."""

import struct
import zlib

import numpy as np

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


def noise(shape, dtype="u1", seed=0):
    """Any bits for integers, and finite values for floats."""
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "f":
        return random.standard_normal(shape).astype(dtype)
    return np.frombuffer(random.bytes(int(np.prod(shape)) * dtype.itemsize), dtype).reshape(shape)


def chunk(name, data=b""):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def png_file(width, height, bits, color, stream, *, cuts=(), before=b"", after=b"", interlace=0):
    """`stream` is the deflated image data, split into chunks at `cuts`."""
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, bits, color, 0, 0, interlace))
    edges = [0, *cuts, len(stream)]
    data = b"".join(chunk(b"IDAT", stream[a:b]) for a, b in zip(edges, edges[1:]))
    return PNG_SIGNATURE + header + before + data + after + chunk(b"IEND")


def png_chunks(data):
    at, found = len(PNG_SIGNATURE), []
    while at < len(data):
        (length,) = struct.unpack_from(">I", data, at)
        found.append((data[at + 4 : at + 8], data[at + 8 : at + 8 + length]))
        at += length + 12
    return found


def tiff_file(tags, data=b"", next_directory=0):
    """Little-endian, with `data` at offset 8. A tag's value is one LONG, or a tuple of its type,
    count and value or offset."""
    data += b"\0" * (len(data) % 2)
    entries = [
        struct.pack("<HHII", tag, *(value if isinstance(value, tuple) else (4, 1, value)))
        for tag, value in sorted(tags.items())
    ]
    directory = struct.pack("<H", len(tags)) + b"".join(entries) + struct.pack("<I", next_directory)
    return b"II*\0" + struct.pack("<I", 8 + len(data)) + data + directory


def gray_tiff(width, height, data, bits=8, more=None, **options):
    tags = {256: width, 257: height, 258: bits, 259: 1, 262: 1, 273: 8, 279: len(data)}
    return tiff_file({**tags, **(more or {})}, data, **options)


def npy_file(dictionary, data=b""):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(dictionary)) + dictionary.encode() + data
