"""--drop in place on what phones write: HEIC, and JPEG with a gain map or a video."""

import io
import json
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import heif_files as heif
from heif_files import box, full_box
from jpeg_files import XMP_LABEL, coded_data, jpeg, photo, segment, with_segments, xmp

PICTURE = photo(size=(96, 64))
GPS_XMP = 'xmlns:exif="http://ns.adobe.com/exif/1.0/" exif:GPSLatitude="48,51.5N" '
CITY_XMP = 'xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" photoshop:City="owner-city" '
GAIN_XMP = 'xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0" '
FRAMES = b"coded frames " * 9


def exif_block():
    """With a place, a serial number, and Apple's note of an identifier and the HDR headroom."""
    note = b"Apple iOS\0\0\1MM\0\2" + struct.pack(">HHIIHHIII", 0x20, 2, 12, 52, 0x21, 10, 1, 44, 0)
    exif = Image.Exif()
    exif[271], exif[274] = "Apple", 6
    note += struct.pack(">ii", 3, 2) + b"place-in-it\0"
    exif[0x8769] = {0xA431: "owner-serial", 0x927C: note}
    exif[0x8825] = {1: "N", 2: (48.0, 51.0, 30.0), 28: b"place-name"}
    return exif.tobytes()


def video(handler=b"vide"):
    track = box("trak", box("mdia", full_box("hdlr", bytes(4) + handler + bytes(13))))
    place = box("udta", struct.pack(">I4sHH", 30, b"\xa9xyz", 18, 0) + b"+48.8583+002.2945/")
    start = box("ftyp", b"mp42\0\0\0\0mp42") + box("mdat", FRAMES)
    movie = box("moov", full_box("mvhd", bytes(96)) + place + track)
    return start + box("uuid", b"place-in-a-box!!") + movie


def samsung_trailer(blocks):
    data = [struct.pack("<HHI", 0, kind, len(name)) + name + body for kind, name, body in blocks]
    directory = b"SEFH" + struct.pack("<II", 107, len(blocks))
    for number, (kind, _, _) in enumerate(blocks):
        directory += struct.pack("<HHII", 0, kind, sum(map(len, data[number:])), len(data[number]))
    return b"".join(data) + directory + struct.pack("<I", len(directory)) + b"SEFT"


def ultra_hdr(after=b""):
    """A picture, its gain map and whatever follows. Both pictures have the place."""
    gain_map = with_segments(jpeg(PICTURE.convert("L"), exif=exif_block()), segment(
        0xE1, XMP_LABEL + xmp(GAIN_XMP + 'hdrgm:GainMapMax="2.5" ' + GPS_XMP + CITY_XMP)))
    packet = xmp(
        GAIN_XMP + GPS_XMP + CITY_XMP + 'xmlns:Camera="http://ns.google.com/photos/1.0/camera/" '
        'Camera:MotionPhoto="1" xmlns:Container="http://ns.google.com/photos/1.0/container/" '
        'xmlns:Item="http://ns.google.com/photos/1.0/container/item/"',
        '<Container:Directory><rdf:Seq><rdf:li rdf:parseType="Resource"><Container:Item '
        f'Item:Semantic="GainMap" Item:Length="{len(gain_map)}"/></rdf:li></rdf:Seq>'
        '</Container:Directory><photoshop:Credit>owner-name</photoshop:Credit>')

    def first(size):
        index = b"MM\0*" + struct.pack(">IHHHIIHHIII", 8, 2, 0xB001, 4, 1, 2, 0xB002, 7, 32, 38, 0)
        index += struct.pack(">8I", 0x30000, size, 0, 0, 0, len(gain_map), max(size - 10, 0), 0)
        rest = with_segments(jpeg(PICTURE, exif=exif_block()), segment(0xE1, XMP_LABEL + packet))
        return rest[:2] + segment(0xE2, b"MPF\0" + index) + rest[2:]

    return first(len(first(0))) + gain_map + after


def drop_in_place(pixtally, name, data, word):
    Path("in").mkdir()
    Path("in", name).write_bytes(data)
    pixtally("convert", "in", "-o", "in/", "--drop", word)
    assert [path.name for path in Path("in").iterdir()] == [name]
    result = Path("in", name).read_bytes()
    assert b"place-" not in result and b"GPSLatitude" not in result and b"+48.85" not in result
    assert (b"owner-" in result) == (word == "gps")
    words = "exiftool -j -a -b -n -ee3 -G4".split()
    tags = json.loads(subprocess.check_output([*words, f"in/{name}"]))[0]
    tags = {key.split(":")[-1]: value for key, value in tags.items()}
    assert not [key for key in tags if "GPS" in key or key in ("Warning", "Error")]
    return result, tags


@pytest.mark.parametrize("word", ["gps", "private"])
def test_a_gain_map_and_a_video_stay_without_their_metadata(pixtally, word):
    data = ultra_hdr(video())
    result, tags = drop_in_place(pixtally, "a.jpg", data, word)
    assert (tags["Orientation"], tags["MotionPhoto"], tags["GainMapMax"]) == (6, 1, 2.5)
    assert tags["HDRHeadroom"] == 1.5
    assert result[-len(video()) :].startswith(video()[: 28 + len(FRAMES)])
    starts = subprocess.check_output("exiftool -a -s3 -MPImageStart in/a.jpg".split())
    start = max(map(int, starts.split()))
    assert start + tags["DirectoryItemLength"] == len(result) - len(video())
    for ours, picture in (result, PICTURE), (result[start:], PICTURE.convert("L")):
        assert coded_data(jpeg(picture)) in ours
        assert np.array_equal(Image.open(io.BytesIO(ours)), Image.open(io.BytesIO(jpeg(picture))))


def test_samsungs_blocks_still_lead_to_the_video(pixtally):
    trailer = samsung_trailer([(0xA01, b"Image_UTC_Data", b"1700000000000"),
                               (0xBA1, b"PhotoEditor_Re_Edit_Data", b"/place-path/a.jpg"),
                               (0xA30, b"MotionPhoto_Data", video())])
    result, tags = drop_in_place(pixtally, "a.jpg", jpeg(PICTURE) + trailer, "private")
    assert tags["EmbeddedVideoType"] == "MotionPhoto_Data" and tags["TimeStamp"].startswith("2023")
    assert FRAMES in result


def test_cmyk_keeps_its_inks(pixtally):
    data = jpeg(PICTURE.convert("CMYK"), exif=exif_block())
    result, _ = drop_in_place(pixtally, "a.jpg", data, "private")
    assert np.array_equal(Image.open(io.BytesIO(result)), Image.open(io.BytesIO(data)))


@pytest.mark.parametrize(
    "suffix, word", [("heic", "gps"), ("heic", "private"), ("avif", "private")]
)
def test_items_stay_but_for_the_thumbnail(pixtally, suffix, word):
    pixels = np.array(PICTURE)
    kind = full_box("auxC", b"urn:com:apple:photo:2020:aux:hdrgainmap\0")
    tile = heif.coded(pixels, suffix, hidden=True)
    gain_map = heif.coded(pixels // 2, suffix, kind, references={"auxl": [1]}, hidden=True)
    thumbnail = heif.coded(pixels[::-1], suffix, references={"thmb": [1]})
    apple = 'xmlns:HDRGainMap="http://ns.apple.com/HDRGainMap/1.0/" '
    apple += 'HDRGainMap:HDRGainMapVersion="7" '
    title = full_box("udes", b"en\0place-title\0\0\0")
    groups = box("grpl", full_box("altr", struct.pack(">4I", 99, 2, 1, 4)))
    data = heif.container(
        heif.grid(1, 1, 96, 64, [3], box("irot", b"\3"), title),
        thumbnail, tile, gain_map, heif.exif_item(exif_block()[6:], 1),
        heif.xmp_item(xmp(GPS_XMP + CITY_XMP), 1), heif.xmp_item(xmp(apple + GPS_XMP), 4),
        heif.Item("uri ", b"place-unknown"), more=groups)
    result, tags = drop_in_place(pixtally, f"a.{suffix}", data, word)
    assert tile.data in result and gain_map.data in result and thumbnail.data not in result
    assert (tags["HDRGainMapVersion"], tags["HDRHeadroom"], tags["Make"]) == (7, 1.5, "Apple")
    assert heif.first_box(result, "altr")[-12:] == struct.pack(">3I", 2, 1, 3)
    Path(f"old.{suffix}").write_bytes(data)
    for source, target in (f"old.{suffix}", "old.ppm"), (f"in/a.{suffix}", "new.ppm"):
        subprocess.run(["vips", "copy", source, f"{target}[strip]"], check=True)
    assert Path("old.ppm").read_bytes() == Path("new.ppm").read_bytes()


@pytest.mark.parametrize("after", [video(b"camm"), video()[:-9]], ids=["route", "cut off"])
def test_a_video_that_cannot_be_cleaned_is_refused(pixtally, after):
    Path("a.jpg").write_bytes(ultra_hdr(after))
    said = pixtally("convert", "a.jpg", "-o", "a.jpg", "--drop", "gps", status=2).stderr
    assert "its video" in said and "write to another folder" in said
    assert Path("a.jpg").read_bytes() == ultra_hdr(after)


def test_a_separate_video_is_not_taken_for_cleaned(pixtally):
    Path("in").mkdir()
    Path("in/a.jpg").write_bytes(jpeg(PICTURE))
    Path("in/a.mov").write_bytes(video())
    assert "keep their metadata" in pixtally("convert", "in", "-o", "in/", "--drop", "gps").stderr
