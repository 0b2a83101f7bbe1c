"""Our inflater against zlib: by itself in small pieces, and inside PNGs on several threads."""

import subprocess
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest

from image_files import png_file
from paths import BUILD, IMAGES

STRATEGIES = [zlib.Z_DEFAULT_STRATEGY, zlib.Z_FILTERED, zlib.Z_HUFFMAN_ONLY, zlib.Z_RLE,
              zlib.Z_FIXED]


def deflated(parts, level=6, strategy=zlib.Z_DEFAULT_STRATEGY, memory=8, flush=zlib.Z_NO_FLUSH):
    stream = zlib.compressobj(level, zlib.DEFLATED, 15, memory, strategy)
    return b"".join(stream.compress(part) + stream.flush(flush) for part in parts) + stream.flush()


def varied_data(random):
    """Literals with short and long codes, every short period, the farthest matches, and a stream
    inside the stream, whose stored headers invite wrong guesses."""
    skewed = random.geometric(random.choice([0.02, 0.2, 0.6]), 30000).astype("u1").tobytes()
    photo = np.diff(cv2.imread(str(IMAGES / "cell.png"))[100:120], axis=1).tobytes()
    periods = b"".join(random.bytes(size) * int(random.integers(2, 99)) for size in range(1, 40))
    parts = [skewed, photo, periods, bytes(20000), random.bytes(3000), deflated([skewed], memory=2)]
    return [parts[index] for index in random.integers(0, len(parts), 7)]


def damaged(random, stream):
    at = int(random.integers(len(stream)))
    yield stream[:at]
    yield stream[: -int(random.integers(1, 9))]
    yield stream[:at] + bytes([stream[at] ^ 1 << int(random.integers(8))]) + stream[at + 1 :]
    yield stream[:at] + stream[at + 100 :]


def replay(random, streams):
    """The fuzz target aborts where we differ from zlib. Gives the count of right guesses."""
    names = [f"{index}.z" for index in range(len(streams))]
    for name, stream in zip(names, streams):
        Path(name).write_bytes(random.bytes(3) + stream)
    done = subprocess.run([BUILD / "tests/fuzz/fuzz-inflate", *names], capture_output=True)
    assert done.returncode == 0, done.stderr
    return int(done.stdout.split()[-2])


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_kind_of_stream(strategy):
    random, streams = np.random.default_rng(strategy), []
    for level in range(10):
        flush = int(random.choice([zlib.Z_NO_FLUSH, zlib.Z_SYNC_FLUSH, zlib.Z_FULL_FLUSH]))
        stream = deflated(varied_data(random), level, strategy, int(random.integers(1, 9)), flush)
        streams += [stream, *damaged(random, stream)]
    joins = replay(random, streams)
    assert joins > 50 or strategy == zlib.Z_FIXED


def test_a_match_before_the_start():
    random = np.random.default_rng(0)
    known = random.bytes(20000)
    streams = []
    for before in (0, 100, 10000):
        stream = zlib.compressobj(wbits=-15, zdict=known)
        raw = stream.compress(bytes(before) + known) + stream.flush()
        streams.append(b"\x78\x01" + raw + bytes(4))
    replay(random, streams)


def large_rows(channels, bits):
    """Filtered rows that are wide enough for strips, and deflate to several rounds of pieces."""
    random = np.random.default_rng(channels)
    rows = random.integers(0, 9, (700, 1 + 5400), "u1")
    rows[:, 0] = np.repeat(random.integers(0, 5, 700), random.integers(1, 7, 700))[:700]
    return rows, 5400 * 8 // bits // channels


@pytest.mark.parametrize("color, channels, bits, level, strategy", [
    (2, 3, 8, 1, zlib.Z_DEFAULT_STRATEGY),
    (2, 3, 16, 1, zlib.Z_RLE),
    (0, 1, 8, 1, zlib.Z_FIXED),
    (6, 4, 8, 0, zlib.Z_DEFAULT_STRATEGY),
])
def test_any_number_of_threads(decode, color, channels, bits, level, strategy):
    rows, width = large_rows(channels, bits)
    stream = deflated([rows.tobytes()], level, strategy)
    cuts = range(8192, len(stream), 8192)
    Path("a.png").write_bytes(png_file(width, len(rows), bits, color, stream, cuts=cuts))
    expected = np.atleast_3d(cv2.imread("a.png", cv2.IMREAD_UNCHANGED))
    expected = expected[..., [2, 1, 0, 3][:channels]] if channels > 1 else expected
    for threads, simd in [(1, "avx2"), (4, "base"), (6, "avx2"), (16, "avx512")]:
        ours = decode("a.png", "--threads", threads, env={"PIXTALLY_SIMD": simd})
        assert np.array_equal(np.atleast_3d(ours), expected), threads


def test_damage_has_one_cause_on_any_number_of_threads(refuse):
    rows, width = large_rows(1, 8)
    packer = zlib.compressobj(1)
    start = packer.compress(rows[:600].tobytes()) + packer.flush(zlib.Z_FULL_FLUSH)
    stream = start + packer.compress(rows[600:].tobytes()) + packer.flush()

    def file(data, height=len(rows)):
        return png_file(width, height, 8, 0, data, cuts=range(65536, len(data), 65536))

    whole = file(stream)
    for cause, data in [
        ("wrong CRC", whole[:-70000] + bytes(50) + whole[-69950:]),
        ("wrong checksum", file(stream[:-4] + bytes(4))),
        ("cannot be inflated", file(start + b"\7" + stream[len(start) + 1 :])),
        ("ends early", file(stream[:-70000])),
        ("ends early", file(stream, len(rows) + 1)),
        ("more image data", file(stream, 100)),
    ]:
        for threads in (1, 8):
            assert cause in refuse(data, "--threads", threads)
