"""`detect` and `redact` from file to file."""

import io
import struct

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps, PngImagePlugin

from detect.boxes import FACE, needs_models, ours, theirs
from paths import IMAGES

pytestmark = needs_models

ORIENTATION, GPS = 0x112, 0x8825


@pytest.fixture
def portrait():
    return np.asarray(Image.open(IMAGES / "astronaut.png").convert("RGB"))[:250, 110:340].copy()


def faces_in(pixels):
    return theirs(FACE, {"": cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)})[""]


def test_every_depth_gives_the_same_boxes(pixtally, tmp_path, portrait):
    opaque = np.dstack([portrait, np.full(portrait.shape[:2], 255, np.uint8)])
    forms = {
        "u16.npy": portrait.astype(np.uint16) * 257,
        "i16.npy": np.rint(portrait / 255 * 32767).astype(np.int16),
        "f32.npy": (portrait / 255).astype(np.float32),
        "u12.npy": np.rint(portrait / 255 * 4095).astype(np.uint16),
        "f255.npy": portrait.astype(np.float32),
        "rgba.npy": opaque,
        "gray.npy": cv2.cvtColor(portrait, cv2.COLOR_RGB2GRAY),
    }
    for name, pixels in forms.items():
        np.save(tmp_path / name, pixels)
    assert ours(pixtally, *forms) == dict.fromkeys(forms, faces_in(portrait))


@pytest.mark.parametrize("orientation", range(2, 9))
def test_searched_upright(pixtally, tmp_path, portrait, orientation):
    undo = {2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 4: "FLIP_TOP_BOTTOM", 5: "TRANSPOSE"}
    undo |= {6: "ROTATE_90", 7: "TRANSVERSE", 8: "ROTATE_270"}
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    stored = Image.fromarray(portrait).transpose(getattr(Image, undo[orientation]))
    stored.save(tmp_path / "turned.jpg", exif=exif, quality=95)
    upright = np.asarray(ImageOps.exif_transpose(Image.open(tmp_path / "turned.jpg")))
    boxes = faces_in(upright)
    assert ours(pixtally, "turned.jpg") == {"turned.jpg": boxes}

    pixtally("redact", "--style", "fill", "turned.jpg", "-o", "out.jpg")
    shown = np.asarray(ImageOps.exif_transpose(Image.open(tmp_path / "out.jpg")))
    x, y, width, height, _ = boxes[0]
    assert shown.shape == portrait.shape
    assert shown[y : y + height, x : x + width].mean() < 2


@pytest.mark.parametrize("style", ["pixelate", "fill", "outline"])
def test_styles(pixtally, tmp_path, portrait, device, style):
    np.save(tmp_path / "in.npy", portrait)
    options = ["--model", "frontalface_default", "--style", style]
    done = pixtally("redact", *options, "--device", device, "in.npy", "-o", "out.npy")
    assert done.stderr == ""
    result = np.load(tmp_path / "out.npy")
    ((x, y, size, _, _),) = faces_in(portrait)
    margin = round(size / 10)
    box = np.s_[y - margin : y + size + margin, x - margin : x + size + margin]
    expected = portrait.copy()
    inside = expected[box]
    if style == "fill":
        inside[:] = 0
    elif style == "outline":
        inside[:3] = inside[-3:] = inside[:, :3] = inside[:, -3:] = (255, 0, 0)
    else:
        edges = [len(inside) * i // 8 for i in range(9)]
        for rows in map(slice, edges, edges[1:]):
            for columns in map(slice, edges, edges[1:]):
                inside[rows, columns] = np.rint(inside[rows, columns].mean(axis=(0, 1)))
    assert np.array_equal(result, expected)


def test_names_each_file_without_a_find(pixtally, tmp_path, portrait):
    (tmp_path / "in").mkdir()
    Image.fromarray(portrait).save(tmp_path / "in" / "face.png")
    for name in ("wall.png", "wall-again.png"):
        Image.new("RGB", (90, 70), "gray").save(tmp_path / "in" / name)
    lines = sorted(pixtally("redact", "--if-none", "copy", "in", "-o", "out/").stderr.splitlines())
    assert len(lines) == 2 and all("found nothing" in line for line in lines)
    assert "wall-again.png" in lines[0] and "wall.png" in lines[1]
    assert Image.open(tmp_path / "out" / "wall.png").getcolors() == [(90 * 70, (128, 128, 128))]
    assert ours(pixtally, "in/wall.png") == {}


LATITUDE = struct.pack("<6I", 51234567, 1000000, 7654321, 1000000, 1357924, 1000000)


def private_exif(thumbnail):
    """A camera's make, a GPS directory, and a thumbnail in the second directory."""

    def directory(entries, following=0):
        rows = b"".join(struct.pack("<HHII", *entry) for entry in entries)
        return struct.pack("<H", len(entries)) + rows + struct.pack("<I", following)

    first = directory([(0x10F, 2, 4, int.from_bytes(b"Cam\0", "little")), (GPS, 4, 1, 38)], 80)
    place = directory([(2, 5, 3, 56)]) + LATITUDE
    second = directory([(0x201, 4, 1, 110), (0x202, 4, 1, len(thumbnail))])
    return b"Exif\0\0II*\0\x08\0\0\0" + first + place + second + thumbnail


@pytest.mark.parametrize("source", ["jpg", "png"])
@pytest.mark.parametrize("target", ["jpg", "png", "tif"])
@pytest.mark.parametrize("chain", [["redact"], ["redact", "then", "equalize"]], ids=len)
def test_thumbnail_and_place_are_dropped(pixtally, tmp_path, portrait, source, target, chain):
    small = io.BytesIO()
    Image.fromarray(portrait).resize((46, 50)).save(small, "JPEG")
    thumbnail = small.getvalue()
    Image.fromarray(portrait).save(tmp_path / f"in.{source}", exif=private_exif(thumbnail))
    assert Image.open(tmp_path / f"in.{source}").getexif().get_ifd(GPS)

    pixtally(*chain, f"in.{source}", "-o", f"out.{target}")
    written = (tmp_path / f"out.{target}").read_bytes()
    assert thumbnail[-60:] not in written and LATITUDE[:8] not in written
    assert not Image.open(tmp_path / f"out.{target}").getexif().get_ifd(GPS)


def test_other_filters_keep_the_place(pixtally, tmp_path, portrait):
    Image.fromarray(portrait).save(tmp_path / "in.jpg", exif=private_exif(b""))
    pixtally("equalize", "in.jpg", "-o", "out.jpg")
    assert Image.open(tmp_path / "out.jpg").getexif().get_ifd(GPS)


XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF><rdf:Description exif:GPSLatitude="51,14.07N">'
    b"<xmp:Thumbnails><xmpGImg:image>c2VjcmV0</xmpGImg:image></xmp:Thumbnails>"
    b"</rdf:Description></rdf:RDF></x:xmpmeta>"
)


@pytest.mark.parametrize("kind", ["jpg", "png", "tif"])
def test_xmp_place_and_thumbnail_are_dropped(pixtally, tmp_path, portrait, kind):
    source = tmp_path / f"in.{kind}"
    if kind == "tif":
        tifffile.imwrite(source, portrait, extratags=[(700, 1, len(XMP), XMP, True)])
    elif kind == "png":
        chunks = PngImagePlugin.PngInfo()
        chunks.add_itxt("XML:com.adobe.xmp", XMP.decode())
        Image.fromarray(portrait).save(source, pnginfo=chunks)
    else:
        body = b"http://ns.adobe.com/xap/1.0/\0" + XMP
        Image.fromarray(portrait).save(source)
        marker = b"\xff\xd8\xff\xe1" + struct.pack(">H", len(body) + 2)
        source.write_bytes(marker + body + source.read_bytes()[2:])
    assert XMP in source.read_bytes()
    pixtally("redact", source, "-o", f"out.{kind}")
    written = (tmp_path / f"out.{kind}").read_bytes()
    assert b"51,14.07N" not in written and b"c2VjcmV0" not in written
    assert "XML:com.adobe.xmp" not in Image.open(tmp_path / f"out.{kind}").info


def test_tiff_preview_is_dropped(pixtally, tmp_path, portrait):
    with tifffile.TiffWriter(tmp_path / "in.tif") as tiff:
        tiff.write(portrait, subifds=1)
        tiff.write(portrait[::5, ::5], subfiletype=1)
        tiff.write(portrait[::7, ::7], subfiletype=1)
    pixtally("redact", "in.tif", "-o", "out.tif")
    with tifffile.TiffFile(tmp_path / "out.tif") as tiff:
        assert len(tiff.pages) == 1 and not tiff.pages[0].subifds


def test_a_pyramid_is_made_anew_from_the_covered_picture(pixtally, tmp_path, portrait):
    with tifffile.TiffWriter(tmp_path / "in.tif") as tiff:
        tiff.write(portrait, subifds=1)
        tiff.write(portrait[::2, ::2], subfiletype=1)
        tiff.write(portrait[::4, ::4], subfiletype=1)
    pixtally("redact", "--style", "fill", "in.tif", "-o", "out.tif")
    with tifffile.TiffFile(tmp_path / "out.tif") as tiff:
        (page,) = tiff.pages
        levels = [page.asarray(), *(level.asarray() for level in page.pages)]
    assert len(levels) == 3 and not np.array_equal(levels[0], portrait)
    for larger, smaller in zip(levels, levels[1:]):
        height, width = (side // 2 for side in larger.shape[:2])
        blocks = larger[: 2 * height, : 2 * width].reshape(height, 2, width, 2, -1)
        assert np.abs(smaller[:height, :width] - blocks.mean(axis=(1, 3))).max() <= 0.5
