"""What a JPEG keeps of the JPEG that it was made from."""

import io
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from jpeg_files import XMP_LABEL, coded_data, jpeg, photo, segment, with_segments, xmp
from paths import CASES

SMALL = photo(size=(96, 64))
GAIN_MAP = with_segments(jpeg(SMALL), segment(0xE1, XMP_LABEL + xmp(
    'xmlns:g="http://ns.adobe.com/hdr-gain-map/1.0/" g:Version="1.0" '
    'xmlns:dc="http://purl.org/dc/elements/1.1/" dc:format="kept"',
    '<C:Directory xmlns:C="http://ns.google.com/photos/1.0/container/">GainMap</C:Directory>',
))) + jpeg(SMALL.convert("L"))
WITH_MORE = {"video": (CASES / "motion.jpg").read_bytes(), "gain map": GAIN_MAP,
             "two pictures": (CASES / "two-pictures.jpg").read_bytes()}


def oriented(orientation):
    exif = Image.Exif()
    exif[274], exif[271] = orientation, "Pinhole"
    return exif.tobytes()


@pytest.mark.parametrize("output", ["a.jpg", "b.jpg"])
@pytest.mark.parametrize("data", [jpeg(SMALL, quality=100, exif=oriented(6)), *WITH_MORE.values()],
                         ids=["sideways", *WITH_MORE])
def test_unchanged_pixels_keep_the_file(pixtally, data, output):
    Path("a.jpg").write_bytes(data)
    pixtally("convert", "a.jpg", "-o", output)
    assert Path(output).read_bytes() == data


def test_through_a_pipe(pixtally):
    data = WITH_MORE["video"]
    assert pixtally("convert", "-", "-o", "-", "--format", "jpg", input=data,
                    text=False).stdout == data


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"subsampling": 1, "quality": 30}])
def test_stripping_is_lossless(pixtally, options):
    plain = jpeg(SMALL, exif=oriented(1), **options)
    late_comment = plain[:-2] + segment(0xFE, b"Harbour") + plain[-2:]
    Path("a.jpg").write_bytes(with_segments(late_comment, segment(0xE5, b"Harbour")) + b"Harbour")
    pixtally("convert", "a.jpg", "-o", "a.jpg", "--strip")
    data = Path("a.jpg").read_bytes()
    assert coded_data(data) == coded_data(plain)
    assert b"Pinhole" not in data and b"Harbour" not in data


def test_stripping_keeps_components_that_are_not_ycbcr(pixtally):
    adobe = segment(0xEE, b"Adobe\0d" + bytes(5))
    Path("a.jpg").write_bytes(b"\xff\xd8" + adobe + coded_data(jpeg(SMALL)))
    pixtally("convert", "a.jpg", "-o", "b.jpg", "--strip")
    assert np.array_equal(Image.open("b.jpg"), Image.open("a.jpg"))


@pytest.mark.parametrize("orientation", range(2, 9))
@pytest.mark.parametrize("options", [{"subsampling": 1}, {"subsampling": 2, "progressive": True}])
def test_stripping_turns_the_coefficients(pixtally, orientation, options):
    SMALL.save("a.jpg", exif=oriented(orientation), quality=40, **options)
    pixtally("convert", "a.jpg", "-o", "b.jpg", "--strip")
    ours, original = Image.open("b.jpg"), Image.open("a.jpg")
    assert sorted(ours.quantization[0]) == sorted(original.quantization[0]) and not ours.getexif()
    # The decoder rounds along rows and columns differently.
    assert np.abs(np.array(ours, int) - ImageOps.exif_transpose(original)).max() <= 3


@pytest.mark.parametrize("size", [(96, 61), (91, 64)])
def test_stripping_turns_partial_blocks_too(pixtally, size):
    photo(size=size).save("a.jpg", exif=oriented(6), quality=100)
    upright = ImageOps.exif_transpose(Image.open("a.jpg"))
    pixtally("convert", "a.jpg", "-o", "a.jpg", "--strip")
    assert np.abs(np.array(Image.open("a.jpg"), int) - upright).mean() < 1


def steps(data):
    return np.array(list(Image.open(io.BytesIO(data)).quantization.values()))


def test_a_given_quality_is_used(pixtally):
    SMALL.save("a.jpg", quality=100)
    pixtally("convert", "a.jpg", "-o", "a.jpg", "--quality", 90)
    assert np.array_equal(steps(Path("a.jpg").read_bytes()), steps(jpeg(SMALL, quality=90)))


@pytest.mark.parametrize("quality, expected", [(100, 100), (96, 96), (60, 90)])
def test_in_place_the_quality_does_not_fall(pixtally, quality, expected):
    SMALL.save("a.jpg", quality=quality)
    pixtally("equalize", "a.jpg", "-o", "a.jpg")
    assert np.array_equal(steps(Path("a.jpg").read_bytes()), steps(jpeg(SMALL, quality=expected)))


@pytest.mark.parametrize("name", WITH_MORE)
@pytest.mark.parametrize("command", [["equalize"], ["convert", "--strip"]], ids=" ".join)
def test_in_place_nothing_that_follows_is_lost(pixtally, name, command):
    Path("a.jpg").write_bytes(WITH_MORE[name])
    message = pixtally(*command, "a.jpg", "-o", "a.jpg", status=2).stderr
    assert ("whose video" if name == "video" else "whose further pictures") in message
    assert Path("a.jpg").read_bytes() == WITH_MORE[name]


@pytest.mark.parametrize("name", WITH_MORE)
@pytest.mark.parametrize("command, output",
                         [("equalize", "b.jpg"), ("convert", "b.png"), ("convert", "b.tif")])
def test_what_is_gone_is_not_announced(pixtally, name, command, output):
    Path("a.jpg").write_bytes(WITH_MORE[name])
    pixtally(command, "a.jpg", "-o", output)
    data = Path(output).read_bytes()
    for word in (b"MicroVideo", b"ftyp", b"g:Version", b"GainMap", b"MPF\0"):
        assert word not in data
    assert (b'dc:format="kept"' in data) == (name == "gain map")
    assert data.count(b"\xff\xd8\xff") == (output == "b.jpg")


def test_in_place_a_listed_preview_goes(pixtally):
    data = WITH_MORE["two pictures"]
    second = struct.pack("<II", 0, 668)
    assert data.count(second) == 1
    Path("a.jpg").write_bytes(data.replace(second, struct.pack("<II", 0x010001, 668)))
    pixtally("equalize", "a.jpg", "-o", "a.jpg")
    assert Path("a.jpg").read_bytes().count(b"\xff\xd8\xff") == 1


def test_in_place_unknown_data_stays(pixtally):
    unknown = segment(0xE6, b"Maker\0settings")
    Path("a.jpg").write_bytes(with_segments(jpeg(SMALL), unknown) + b"trailing notes")
    shutil.copy("a.jpg", "b.jpg")
    pixtally("equalize", "a.jpg", "-o", "a.jpg")
    data = Path("a.jpg").read_bytes()
    assert unknown in data and data.endswith(b"\xff\xd9trailing notes")
    pixtally("equalize", "b.jpg", "-o", "c.jpg")
    assert np.array_equal(Image.open("a.jpg"), Image.open("c.jpg"))


def test_damage_is_not_copied(refuse):
    data = jpeg(photo())
    assert "corrupt" in refuse(data[:5000] + data[9000:], output="out.jpg")
