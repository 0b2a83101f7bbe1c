"""Previews and places must not outlive what a filter has hidden. ExifTool is the judge."""

import base64
import json
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, PngImagePlugin

from jpeg_files import XMP_LABEL, jpeg, photo, segment, with_segments, xmp
from paths import CASES, IMAGES

FORMATS = ["jpg", "png", "tif"]
PICTURE = photo(size=(64, 48))
PREVIEW = jpeg(photo(size=(32, 24)))
ENCODED = base64.b64encode(PREVIEW).decode()
DC = 'xmlns:dc="http://purl.org/dc/elements/1.1/" '
THUMBNAILS = xmp(DC + 'xmlns:a="http://ns.adobe.com/xap/1.0/" dc:source="Kept"', (
    '<a:Thumbnails><rdf:Alt><rdf:li rdf:parseType="Resource" xmlns:i="http://ns.adobe.com/xap/1.0/'
    f'g/img/"><i:image>{ENCODED}</i:image></rdf:li></rdf:Alt></a:Thumbnails>'))


def tags_of_each(*paths):
    return json.loads(subprocess.check_output(["exiftool", "-j", "-G", "-a", "-u", "-b", *paths]))


def tags(path):
    return tags_of_each(path)[0]


def resource(number, data):
    return b"8BIM" + struct.pack(">HHI", number, 0, len(data)) + data + bytes(len(data) % 2)


def iptc(number, text):
    return struct.pack(">BBBH", 0x1C, 2, number, len(text)) + text


def photoshop(padding=0):
    head = struct.pack(">6I2H", 1, 32, 24, 96, 2304, len(PREVIEW), 24, 1)
    return (resource(0xBB7, bytes(padding)) + resource(0x40C, head + PREVIEW) +
            resource(0x404, iptc(25, b"Kept")))


def exif(maker_note=b"note", thumbnail=b"", raw=False):
    """Written out by hand, since Pillow writes no second directory."""
    def directory(entries, following):
        rows = b"".join(struct.pack("<HHII", *entry) for entry in entries)
        return struct.pack("<H", len(entries)) + rows + struct.pack("<I", following)

    maker_note = maker_note.ljust(8)
    note_at, second_at = 64, 64 + len(maker_note)
    first = directory([(271, 2, 5, 38), (34665, 4, 1, 46)], second_at if thumbnail else 0)
    start, size = (273, 279) if raw else (513, 514)
    second = directory([(start, 4, 1, second_at + 30), (size, 4, 1, len(thumbnail))], 0)
    return (b"II*\0\x08\0\0\0" + first + b"Kept\0\0\0\0" +
            directory([(37500, 7, len(maker_note), note_at)], 0) + maker_note +
            (second + thumbnail if thumbnail else b""))


def in_jpeg(*segments):
    return lambda: Path("in").write_bytes(with_segments(jpeg(PICTURE), *segments))


def in_png(kind, data):
    info = PngImagePlugin.PngInfo()
    info.add_text("Title", "Kept")
    info.add_text(f"Raw profile type {kind}", f"\n{kind}\n{len(data):8}\n{data.hex()}\n")
    return lambda: PICTURE.save("in", "PNG", pnginfo=info)


def in_tiff(tag, data):
    return lambda: tifffile.imwrite("in", np.array(PICTURE), software="Kept",
                                    extratags=[(tag, "B", len(data), data)])


KEPT = segment(0xFE, b"Kept")
SPLIT = photoshop(padding=65000)
EXTENSION = xmp(f'xmlns:GImage="http://ns.google.com/photos/1.0/image/" GImage:Data="{ENCODED}"')
HIDING_PLACES = {
    "EXIF": ("jpg", in_jpeg(segment(0xE1, b"Exif\0\0" + exif(thumbnail=PREVIEW)))),
    "EXIF raw": ("jpg", in_jpeg(segment(0xE1, b"Exif\0\0" + exif(b"", PREVIEW[99:], raw=True)))),
    "maker note": ("jpg", in_jpeg(segment(0xE1, b"Exif\0\0" + exif(b"Maker\0" + PREVIEW)))),
    "JFXX": ("jpg", in_jpeg(KEPT, segment(0xE0, b"JFXX\0\x10" + PREVIEW))),
    "FlashPix": ("jpg", in_jpeg(KEPT, segment(0xE2, b"FPXR\0" + PREVIEW[:300]),
                                segment(0xE2, b"FPXR\0" + PREVIEW[300:]))),
    "Photoshop": ("jpg", in_jpeg(KEPT, segment(0xED, b"Photoshop 3.0\0" + SPLIT[:65100]),
                                 segment(0xED, b"Photoshop 3.0\0" + SPLIT[65100:]))),
    "XMP": ("jpg", in_jpeg(segment(0xE1, XMP_LABEL + THUMBNAILS))),
    "broken XMP": ("jpg", in_jpeg(KEPT, segment(0xE1, XMP_LABEL + b"<a>&" + THUMBNAILS))),
    "extended XMP": ("jpg", in_jpeg(KEPT, segment(0xE1, b"http://ns.adobe.com/xmp/extension/\0" + (
        b"A" * 32 + struct.pack(">II", len(EXTENSION), 0) + EXTENSION)))),
    "PNG EXIF": ("png", in_png("exif", b"Exif\0\0" + exif(thumbnail=PREVIEW))),
    "PNG Photoshop": ("png", in_png("8bim", photoshop())),
    "PNG XMP": ("png", in_png("xmp", THUMBNAILS)),
    "TIFF Photoshop": ("tif", in_tiff(34377, photoshop())),
    "TIFF XMP": ("tif", in_tiff(700, THUMBNAILS)),
}


def has_preview(path):
    data = Path(path).read_bytes()
    if data.startswith(b"\x89PNG"):
        data += "".join(Image.open(path).text.values()).replace("\n", "").encode()
    part, encoded = PREVIEW[-60:-20], ENCODED[-60:-20].encode()
    return any(form in data for form in (part, encoded, part.hex().encode(),
                                         encoded.hex().encode()))


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_no_preview_survives_a_change(pixtally, place):
    own, make = HIDING_PLACES[place]
    make()
    assert has_preview("in")
    outputs = [(f"out.{name}", name) for name in FORMATS] + [("in", own)]
    for output, name in outputs:
        pixtally("mean-pool", "--size", 8, "--fill", "in", "-o", output, "--format", name)
        assert not has_preview(output), output
    found = tags("in")
    assert "Kept" in found.values() and not [key for key in found if "ThumbnailImage" in key]
    if "Photoshop" in place:
        assert found["IPTC:Keywords"] == "Kept"


def test_the_case_of_the_readable_thumbnail(pixtally):
    pixtally("mean-pool", "--size", 32, "--fill", CASES / "thumb-exif.jpg", "-o", "b.jpg")
    assert "EXIF:ThumbnailImage" in tags(CASES / "thumb-exif.jpg")
    assert "EXIF:ThumbnailImage" not in tags("b.jpg")
    assert Path("b.jpg").read_bytes().count(b"\xff\xd8\xff") == 1


def test_a_maker_note_stays_where_its_offsets_expect_it(pixtally):
    block = exif(b"Maker\0offsets", PREVIEW)
    in_jpeg(segment(0xE1, b"Exif\0\0" + block))()
    pixtally("equalize", "in", "-o", "b.jpg")
    assert Image.open("b.jpg").info["exif"][6:].index(b"Maker") == block.index(b"Maker")


def test_a_preview_that_is_still_true_stays(pixtally):
    HIDING_PLACES["EXIF"][1]()
    pixtally("convert", "in", "-o", "b.png")
    assert has_preview("b.png")


@pytest.mark.parametrize("text", ["<t:Orientation>6</t:Orientation><t:ImageWidth/><t:Make>A",
                                  "<b t:Orientation = '6'\nt:ImageWidth='64'/><t:Make>A"])
def test_xmp_is_edited_by_namespace(pixtally, text):
    note = "tiff:Orientation=&quot;6&quot; tiff:ImageWidth"
    packet = xmp(f'xmlns:t="http://ns.adobe.com/tiff/1.0/" {DC} dc:source="{note}"',
                 text + "</t:Make>")
    turned = Image.Exif()
    turned[274] = 6
    Path("a.jpg").write_bytes(with_segments(jpeg(PICTURE, exif=turned.tobytes()),
                                            segment(0xE1, XMP_LABEL + packet)))
    pixtally("convert", "a.jpg", "-o", "b.png")
    result = Image.open("b.png").text["XML:com.adobe.xmp"]
    assert note in result and "<t:Make>A</t:Make>" in result and "t:ImageWidth" not in result
    assert "<t:Orientation>1<" in result or "t:Orientation = '1'" in result


PLACES = ["-Comment=Harbour", "-EXIF:ImageDescription=Harbour", "-EXIF:Artist=Harbour",
          "-EXIF:Make=Harbour", "-EXIF:UserComment=Harbour", "-EXIF:SerialNumber=Harbour",
          "-EXIF:DateTimeOriginal=2020:01:02 03:04:05", "-GPSLatitude=51.5", "-XMP:City=Harbour",
          "-IPTC:City=Harbour", "-PNG:Description=Harbour"]
STRUCTURE = {"ImageWidth", "ImageHeight", "BitsPerSample", "Compression", "StripOffsets",
             "PhotometricInterpretation", "SamplesPerPixel", "RowsPerStrip", "StripByteCounts",
             "PlanarConfiguration", "SampleFormat", "BitDepth", "ColorType", "Filter", "Interlace",
             "JFIFVersion", "Orientation"}
ALLOWED = STRUCTURE | {"XResolution", "YResolution", "ResolutionUnit", "PixelsPerUnitX",
                       "PixelsPerUnitY", "PixelUnits", "ProfileName", "Copyright"}


@pytest.mark.parametrize("own, notice", [("jpg", "EXIF:Copyright"), ("jpg", "IPTC:CopyrightNotice"),
                                         ("png", "PNG:Copyright"), ("tif", "XMP:Rights")])
def test_after_redacting_only_profile_resolution_and_copyright_stay(pixtally, own, notice):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    portrait = Image.open(IMAGES / "astronaut.png").crop((140, 30, 320, 220))
    portrait.save(f"a.{own}", icc_profile=profile, dpi=(300, 300))
    subprocess.run(["exiftool", "-q", "-q", *PLACES, f"-{notice}=Ada & co", f"a.{own}"], check=True)
    assert Path(f"a.{own}").read_bytes().count(b"Harbour") >= 7
    outputs = [f"b.{name}" for name in FORMATS] + [f"a.{own}"]
    for output in outputs:
        pixtally("redact", f"a.{own}", "-o", output, "--device", "cpu")
    for output, listed in zip(outputs, tags_of_each(*outputs)):
        found = {key.split(":")[1]: value for key, value in listed.items()
                 if key.split(":")[0] not in ("SourceFile", "ExifTool", "File", "Composite",
                                              "ICC_Profile")}
        assert set(found) <= ALLOWED and found["Copyright"] == "Ada & co"
        assert b"Harbour" not in Path(output).read_bytes()
        with Image.open(output) as image:
            assert image.info["icc_profile"] == profile and round(image.info["dpi"][0]) == 300
