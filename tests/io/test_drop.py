"""--drop, from every format into every format. ExifTool is the judge."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from osgeo import gdal
from PIL import Image, ImageOps

import heif_files as heif
from image_files import chunk
from jpeg_files import coded_data, jpeg, photo, segment, with_segments
from paths import CASES

WRITTEN = ["jpg", "png", "tif", "webp", "avif"]
PICTURE = photo(size=(96, 64))
PREVIEW = jpeg(photo(size=(32, 24)))
PROFILE = Image.open(CASES / "look-profile.png").info["icc_profile"]
# Each value tells where it is stored.
TAGS = {
    "EXIF:Make": "Maker", "EXIF:DateTimeOriginal": "2024:05:06 07:08:09",
    "EXIF:Copyright": "Rights", "EXIF:GPSLatitude": "48.8583", "EXIF:GPSLatitudeRef": "N",
    "EXIF:GPSAreaInformation": "secret-gps", "EXIF:SerialNumber": "secret-exif-body",
    "EXIF:LensSerialNumber": "secret-exif-lens", "EXIF:OwnerName": "secret-exif-owner",
    "EXIF:Artist": "secret-exif-artist", "EXIF:ImageUniqueID": "secret-exif-id",
    "EXIF:UserComment": "secret-exif-comment", "EXIF:HostComputer": "secret-exif-host",
    "XMP-exif:GPSLongitude": "2.2945", "XMP-drone-dji:GPSLongtitude": "2.2945",
    "XMP-aux:SerialNumber": "secret-exif-copy", "XMP-photoshop:City": "secret-xmp-city",
    "XMP-iptcCore:Location": "secret-xmp-iptc", "XMP-mwg-rs:RegionName": "secret-xmp-face",
    "IPTC:City": "secret-iptc-city", "IPTC:By-line": "secret-iptc-author",
    "Comment": "secret-text", "ThumbnailImage<": "preview", "XMP-xmp:ThumbnailImage<": "preview",
}


def exiftool(*arguments, **options):
    return subprocess.check_output(["exiftool", "-q", "-m", *map(str, arguments)], **options)


def tags_by_file(folder):
    found = json.loads(exiftool("-j", "-G", "-a", "-u", "-b", "-n", "-ee", "-r", folder))
    return {tags.pop("SourceFile"): tags for tags in found}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """One photograph in each format, lying on its side, with all that ExifTool can put there."""
    folder = tmp_path_factory.mktemp("sources")
    (folder / "preview").write_bytes(PREVIEW)
    for suffix in WRITTEN[:4]:
        PICTURE.save(folder / f"{suffix}.{suffix}", icc_profile=PROFILE, quality=95)
    for suffix in ("avif", "heic"):
        item = heif.coded(np.array(PICTURE), suffix, heif.box("colr", b"prof" + PROFILE),
                          heif.box("irot", b"\3"),
                          heif.full_box("udes", b"en\0secret-text\0\0\0"))
        thumbnail = heif.Item("jpeg", PREVIEW, [heif.size(32, 24)], {"thmb": [1]})
        (folder / f"{suffix}.{suffix}").write_bytes(heif.container(item, thumbnail))
    names = sorted(path.name for path in folder.glob("*.*"))
    exiftool("-overwrite_original", "-EXIF:Orientation#=6",
             *(f"-{name}={value}" for name, value in TAGS.items()), *names, cwd=folder)
    return [folder / name for name in names]


@pytest.fixture
def convert_all(pixtally, sources):
    """Into each format, and in place. Gives the tags of each result."""

    def run(drop):
        for suffix in WRITTEN:
            pixtally("convert", *sources, "-o", "out/{stem}." + suffix, "--drop", drop)
        os.mkdir("out/own")
        copies = [shutil.copy(path, "out/own") for path in sources if path.suffix != ".heic"]
        pixtally("convert", *copies, "-o", "out/own/", "--drop", drop)
        results = tags_by_file("out")
        assert len(results) == 35
        return results

    return run


def everything_in(path, tags):
    return str(tags) + Path(path).read_bytes().decode("latin-1")


def as_shown(path):
    if path.endswith((".avif", ".tif")):
        subprocess.run(["vips", "autorot", path, "seen.ppm"], check=True)
        path = "seen.ppm"
    return np.array(ImageOps.exif_transpose(Image.open(path)))


def has_position(tags):
    return any("GPS" in name for name in tags)


def has_preview(path, tags):
    return (PREVIEW[-60:-20] in Path(path).read_bytes() or
            any("Thumbnail" in name or "Preview" in name for name in tags))


def test_exif_and_xmp_pass_between_all_formats(convert_all):
    for path, tags in convert_all("iptc").items():
        assert tags["EXIF:SerialNumber"] == "secret-exif-body", path
        assert tags["EXIF:GPSLatitude"] == pytest.approx(48.8583), path
        assert tags["XMP:City"] == "secret-xmp-city", path
        text = everything_in(path, tags)
        assert "secret-iptc" not in text and "secret-xmp-iptc" not in text, path


def test_private(convert_all, sources):
    for path, tags in tags_by_file(sources[0].parent).items():
        assert "." not in Path(path).name or (has_position(tags) and has_preview(path, tags))
    upright = np.rot90(PICTURE, -1).astype(int)
    for path, tags in convert_all("private").items():
        assert "secret" not in everything_in(path, tags), path
        assert not has_position(tags) and not has_preview(path, tags), path
        assert "Rights" in (tags.get("EXIF:Copyright"), tags.get("PNG:Copyright")), path
        assert tags["EXIF:Make"] == "Maker" and "EXIF:DateTimeOriginal" in tags, path
        assert "ICC_Profile:ProfileDescription" in tags, path
        assert np.abs(as_shown(path) - upright).mean() < 6, path


@pytest.mark.parametrize("drop, gone, stays", [
    ("gps", ["secret-gps", "GPS"], ["secret-exif-body", "secret-xmp-city"]),
    ("exif", ["secret-exif", "secret-gps", "Maker"], ["secret-xmp-city"]),
    (" XMP, text", ["secret-xmp", "secret-text", "XMP:"], ["secret-exif-body", "secret-gps"]),
])
def test_one_kind_goes_and_others_stay(convert_all, drop, gone, stays):
    for path, tags in convert_all(drop).items():
        text = everything_in(path, tags)
        assert [word for word in gone + stays if word in text] == stays, path


@pytest.mark.parametrize("drop", ["gps", "private"])
@pytest.mark.parametrize("in_place", [False, True])
def test_data_that_cannot_be_searched_goes(pixtally, drop, in_place):
    plain = jpeg(PICTURE)
    Path("a.jpg").write_bytes(with_segments(plain, segment(0xE5, b"secret")) + b"secret")
    PICTURE.save("a.png")
    data = Path("a.png").read_bytes()
    Path("a.png").write_bytes(data[:-12] + chunk(b"caBx", b"secret") + data[-12:] + b"secret")
    PICTURE.save("a.webp")
    data = Path("a.webp").read_bytes()[8:] + b"C2PA\6\0\0\0secret"
    Path("a.webp").write_bytes(b"RIFF" + len(data).to_bytes(4, "little") + data + b"secret")
    folder = Path("." if in_place else "out")
    pixtally("convert", "a.jpg", "a.png", "a.webp", "-o", f"{folder}/", "--drop", drop)
    for name in ("a.jpg", "a.png", "a.webp"):
        assert b"secret" not in (folder / name).read_bytes(), name
    assert coded_data((folder / "a.jpg").read_bytes()) == coded_data(plain)


@pytest.mark.parametrize("name", ["motion.jpg", "two-pictures.jpg"])
def test_a_video_or_second_picture_stays_behind(pixtally, name):
    pixtally("convert", CASES / name, "-o", "a.jpg", "--drop", "private")
    data = Path("a.jpg").read_bytes()
    assert data.count(b"\xff\xd8\xff") == 1 and data.endswith(b"\xff\xd9") and b"ftyp" not in data


@pytest.mark.parametrize("drop", ["gps", "private"])
def test_a_map_loses_its_place(pixtally, drop):
    for name in ("world.tif", "world.tfw"):
        shutil.copy(CASES / name, name)
    gdal.Translate("tagged.tif", "world.tif", outputSRS="EPSG:32633", noData=7)
    gdal.Translate("noted.png", "tagged.tif")
    pixtally("convert", "world.tif", "-o", "new.png", "--drop", drop)
    names = ["world.tif", "tagged.tif", "noted.png"]
    pixtally("convert", *names, "-o", "./", "--drop", drop)
    for name in [*names, "new.png"]:
        dataset = gdal.Open(name)
        assert not dataset.GetGeoTransform(can_return_null=True) and not dataset.GetProjection()
    assert gdal.Open("tagged.tif").GetRasterBand(1).GetNoDataValue() == 7


@pytest.mark.parametrize("drop", ["private", "text", "gps"])
def test_a_stack_loses_its_notes_and_keeps_its_axes(pixtally, drop):
    notes = {"axes": "ZCYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5,
             "Description": "secret latitude"}
    pixels = np.zeros((3, 2, 8, 8), "u2")
    tifffile.imwrite("a.ome.tif", pixels, metadata=notes)
    tifffile.imwrite("b.tif", pixels, metadata=notes, photometric="minisblack")
    tifffile.imwrite("c.tif", pixels, imagej=True,
                     metadata={"axes": "ZCYX", "Info": "secret GPSLatitude"})
    pixtally("convert", "a.ome.tif", "b.tif", "c.tif", "-o", "out/", "--drop", drop)
    for name in ("a.ome.tif", "b.tif", "c.tif"):
        assert b"secret" not in Path("out", name).read_bytes().replace(b"\0", b""), name
        with tifffile.TiffFile(f"out/{name}") as file:
            assert file.series[0].axes == "ZCYX", name
    assert b'PhysicalSizeX="0.5"' in Path("out/a.ome.tif").read_bytes()


def test_a_copyright_stays_wherever_it_was(pixtally):
    for name, tag in [("a.jpg", "IPTC:CopyrightNotice"), ("b.jpg", "XMP:Rights")]:
        PICTURE.save(name)
        exiftool(f"-{tag}=© A & B", "-IPTC:CodedCharacterSet=UTF8", name)
    pixtally("convert", "a.jpg", "b.jpg", "-o", "out/", "--format", "webp", "--drop", "private")
    notices = [(tags["EXIF:Copyright"], tags.get("EXIF:ImageDescription"))
               for tags in tags_by_file("out").values()]
    assert notices == [("© A & B", None)] * 2


def test_an_unknown_kind_is_refused(pixtally):
    done = pixtally("convert", CASES / "clean.jpg", "-o", "a.jpg", "--drop", "gps,faces", status=2)
    assert "'faces'" in done.stderr and "private" in done.stderr and not os.listdir()
