"""PNG against libpng, which OpenCV uses."""

import struct
import subprocess
import zlib
from pathlib import Path

import cv2
import numpy as np
import png
import pytest
from PIL import Image

from image_files import chunk, noise, png_chunks, png_file
from paths import CASES, IMAGES

CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
LAYOUTS = [(color, bits) for color in (0, 2, 4, 6) for bits in (8, 16)]
LAYOUTS += [(0, 1), (0, 2), (0, 4), (3, 1), (3, 2), (3, 4), (3, 8)]


def by_libpng(path, channels):
    pixels = np.atleast_3d(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
    return pixels[..., {1: [0], 2: [0, 3], 3: [2, 1, 0], 4: [2, 1, 0, 3]}[channels]]


def random_png(random, color, bits, width, height):
    """Any bytes are valid filtered rows. Small ones reach Paeth's ties."""
    size = (height, 1 + (width * CHANNELS[color] * bits + 7) // 8)
    rows = random.integers(0, random.choice([3, 256]), size, dtype="u1")
    rows[:, 0] = np.repeat(random.integers(0, 5, height), random.integers(1, 7, height))[:height]
    stream = zlib.compress(rows.tobytes(), int(random.choice([0, 1])))
    ends = [*range(8), *range(len(stream) - 8, len(stream) + 1)]
    cuts = [[], ends + ends, random.integers(0, len(stream), 200)][random.integers(3)]
    before = chunk(b"PLTE", random.bytes(3 << bits)) if color == 3 else b""
    if color == 3 and random.integers(2):
        before += chunk(b"tRNS", random.bytes(int(random.integers(1, (1 << bits) + 1))))
    return png_file(width, height, bits, color, stream, cuts=sorted(cuts), before=before)


@pytest.mark.parametrize("simd", ["base", "avx2", "avx512"])
def test_fast_path_equals_libpng(pixtally, simd):
    random = np.random.default_rng(len(simd))
    Path("in").mkdir()
    for color, bits in LAYOUTS:
        sizes = [(width, 50) for width in (1, 2, 3, 7, 8, 9, 33, 130)] + [(701, 420)]
        for width, height in sizes:
            data = random_png(random, color, bits, width, height)
            Path(f"in/{color}-{bits}-{width}.png").write_bytes(data)
    pixtally("convert", "in", "-o", "out/", "--format", "npy", "--memory", "2M",
             env={"PIXTALLY_SIMD": simd})
    for path in Path("in").iterdir():
        ours = np.atleast_3d(np.load(f"out/{path.stem}.npy"))
        assert np.array_equal(ours, by_libpng(path, ours.shape[2])), path


def test_one_byte_chunks(decode):
    pixels = noise((40, 50))
    stream = zlib.compress(np.pad(pixels, ((0, 0), (1, 0))).tobytes())
    Path("a.png").write_bytes(png_file(50, 40, 8, 0, stream, cuts=range(len(stream))))
    assert np.array_equal(decode("a.png"), pixels)


def test_interlaced_at_every_small_size(pixtally):
    Path("in").mkdir()
    for side in range(1, 11):
        with open(f"in/{side}.png", "wb") as file:
            writer = png.Writer(side, 11 - side, greyscale=False, bitdepth=16, interlace=True)
            writer.write(file, noise((11 - side, side * 3), "u2").tolist())
    pixtally("convert", "in", "-o", "out/", "--format", "npy")
    for side in range(1, 11):
        assert np.array_equal(np.load(f"out/{side}.npy"), noise((11 - side, side, 3), "u2"))


@pytest.mark.parametrize("bits, key, values", [(2, 1, b"\x1b"), (8, 85, b"\0\x55\xaa\xff")])
def test_transparent_gray(decode, bits, key, values):
    before = chunk(b"tRNS", struct.pack(">H", key))
    Path("a.png").write_bytes(png_file(4, 1, bits, 0, zlib.compress(b"\0" + values), before=before))
    assert decode("a.png").tolist() == [[[0, 255], [85, 0], [170, 255], [255, 255]]]


def varied_pictures():
    """Between them they reach stored blocks, long codes, runs, far matches and cut rows."""
    photo = cv2.imread(str(IMAGES / "coffee.png"))
    skewed = np.random.default_rng(0).geometric(0.5, (300, 700)).astype("u1")
    yield from (photo, np.tile(photo[:90, :100], (3, 9, 1)), skewed, np.zeros((600, 900), "u1"))
    yield from (noise((3, 32767)), np.tile(noise((1, 32767)), (9, 1)), noise((70000, 1)) // 64)
    yield np.tile(noise((2, 40000, 4), "u2") // 16384, (1, 2, 1))
    yield np.where(noise((300, 301, 1)) < 3, noise((300, 301, 3)), 200).astype("u1")
    for channels in range(1, 5):
        for dtype in ("u1", "u2"):
            yield noise((1, 1, channels), dtype)
            yield (np.cumsum(noise((90, 411, channels)) // 64, axis=1) * 3).astype(dtype)


@pytest.mark.parametrize("compression", ["deflate", "none", "deflate:2"])
def test_written_files_are_accepted(pixtally, compression):
    Path("in").mkdir()
    pictures = [np.atleast_3d(picture) for picture in varied_pictures()]
    for index, picture in enumerate(pictures):
        np.save(f"in/{index}.npy", picture)
    pixtally("convert", "in", "-o", "out/", "--format", "png", "--compression", compression)
    subprocess.run(["pngcheck", "-q", *Path("out").iterdir()], check=True)
    for index, picture in enumerate(pictures):
        assert np.array_equal(by_libpng(f"out/{index}.png", picture.shape[2]), picture), index
        chunks = png_chunks(Path(f"out/{index}.png").read_bytes())
        zlib.decompress(b"".join(data for name, data in chunks if name == b"IDAT"))


@pytest.mark.parametrize("name", ["astronaut.png", "cell.png", "coffee.png"])
def test_size_is_near_imagemagicks(pixtally, name):
    pixtally("equalize", IMAGES / name, "-o", "ours.png", "--strip")
    subprocess.run(["convert", "ours.png", "-strip", "theirs.png"], check=True)
    assert np.array_equal(cv2.imread("ours.png"), cv2.imread("theirs.png"))
    assert Path("ours.png").stat().st_size <= 1.05 * Path("theirs.png").stat().st_size


ROWS = bytes(8 * 9)
STREAM = zlib.compress(ROWS)


def flip(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


@pytest.mark.parametrize("interlace", [0, 1])
@pytest.mark.parametrize("damage", ["crc", "adler", "no-adler", "short", "filter", "deflate"])
def test_damaged_image_data(refuse, interlace, damage):
    rows = bytes(79) if interlace else ROWS
    stream = zlib.compress(rows)
    stream = {
        "adler": flip(stream, len(stream) - 1),
        "no-adler": stream[:-4],
        "short": zlib.compress(rows[:-1]),
        "filter": zlib.compress(b"\5" + rows[1:]),
        "deflate": stream[:2] + b"\xff" * 20,
    }.get(damage, stream)
    data = png_file(8, 8, 8, 0, stream, interlace=interlace)
    assert "corrupt" in refuse(flip(data, len(data) - 13) if damage == "crc" else data)


def test_the_case_of_the_damaged_text(pixtally):
    data = (CASES / "text-crc.png").read_bytes()
    at = data.index(b"tEXt") - 4
    Path("clean.png").write_bytes(data[:at] + data[at + 15 :])
    pixtally("convert", CASES / "text-crc.png", "-o", "a.png")
    assert np.array_equal(Image.open("a.png"), Image.open("clean.png"))
    assert not Image.open("a.png").text


@pytest.mark.parametrize("interlace", [0, 1])
@pytest.mark.parametrize("side", ["before", "after"])
def test_a_damaged_chunk_is_left_out(pixtally, side, interlace):
    names = [b"tEXt", b"zTXt", b"iTXt", b"tIME", b"pHYs", b"bKGD", b"eXIf", b"prVt"]
    chunks = b"".join(flip(chunk(name, b"a\0\0\1b\0\0\1\1"), 10) for name in names)
    stream = zlib.compress(bytes(79)) if interlace else STREAM
    Path("a.png").write_bytes(png_file(8, 8, 8, 0, stream, interlace=interlace,
                                       **{side: chunks + chunk(b"tEXt", b"Sound\0text")}))
    pixtally("convert", "a.png", "-o", "b.png")
    assert Image.open("b.png").info == {"Sound": "text"} and not np.any(Image.open("b.png"))


@pytest.mark.parametrize("at", [6, 9], ids=["name", "data"])
@pytest.mark.parametrize("name", ["tRNS", "gAMA", "iCCP", "cICP"])
def test_a_damaged_chunk_that_the_pixels_need(refuse, name, at):
    damaged = flip(chunk(name.encode(), b"\0\1"), at)
    assert f"{name} chunk has a wrong CRC" in refuse(png_file(8, 8, 8, 0, STREAM, before=damaged))


def test_a_damaged_orientation(refuse):
    exif = Image.Exif()
    exif[274] = 6
    whole = chunk(b"eXIf", exif.tobytes()[6:])
    assert "orientation" in refuse(png_file(8, 8, 8, 0, STREAM, before=flip(whole, len(whole) - 1)))


@pytest.mark.parametrize("command", ["convert", "max-pool"])
def test_hdr_chunks_stay_together(pixtally, command):
    chunks = [(b"cICP", b"\x09\x10\0\1"), (b"mDCV", bytes(range(24))), (b"cLLI", bytes(range(8)))]
    before = b"".join(chunk(*parts) for parts in chunks)
    Path("a.png").write_bytes(png_file(8, 8, 8, 0, STREAM, before=before))
    pixtally(command, "a.png", "-o", "b.png")
    assert list(png_chunks(Path("b.png").read_bytes()))[1:4] == chunks


def test_in_place_other_chunks_stay(pixtally):
    kept = [(b"bKGD", b"\0\7"), (b"npTc", b"patches"), (b"tIME", b"\7\xe4\1\2\3\4\5")]
    stale = [(b"sBIT", b"\5"), (b"prVw", png_file(8, 8, 8, 0, STREAM))]
    before = b"".join(chunk(*parts) for parts in kept + stale)
    Path("a.png").write_bytes(png_file(8, 8, 8, 0, STREAM, before=before))
    for command, expected in [("convert", kept + stale), ("equalize", kept)]:
        pixtally(command, "a.png", "-o", "a.png")
        assert list(png_chunks(Path("a.png").read_bytes()))[1:-2] == expected


def test_in_place_a_chunk_that_depends_on_the_pixels(pixtally):
    data = png_file(8, 8, 8, 0, STREAM, after=chunk(b"mkTS", b"layers"))
    Path("a.png").write_bytes(data)
    assert "chunk mkTS" in pixtally("equalize", "a.png", "-o", "a.png", status=2).stderr
    assert Path("a.png").read_bytes() == data
    pixtally("equalize", "a.png", "-o", "a.png", "--strip")
    assert b"layers" not in Path("a.png").read_bytes()


@pytest.mark.parametrize("frames, apart", [(3, False), (2, True)])
def test_an_animation_loses_its_frames_only_if_asked(pixtally, refuse, decode, frames, apart):
    """With `apart`, the default image is not one of the frames."""
    first, *others = [Image.fromarray(noise((5, 6, 3), seed=seed)) for seed in range(frames)]
    first.save("a.png", save_all=True, append_images=others, default_image=apart)
    data = Path("a.png").read_bytes()
    assert "--page 0" in refuse(data) and "--page 0" in refuse(data, "--page", 1)
    for command in (["histogram"], ["compare", "a.png"], ["stack", "-o", "b.tif"]):
        assert "--page 0" in pixtally(*command, "a.png", status=2).stderr
    assert np.array_equal(decode("a.png", "--page", 0), first)
    assert "6 x 5" in pixtally("info", "a.png").stdout
