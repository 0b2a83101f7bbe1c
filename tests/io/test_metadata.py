"""What is carried from file to file, read back with Pillow and tifffile."""

import itertools
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

from image_files import chunk, noise, png_chunks, png_file
from paths import CASES

FORMATS = ["png", "tif", "jpg"]
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
ORIENTATION, MAKE, EXIF, GPS, TAKEN, MAKER_NOTE, WIDTH = 274, 271, 34665, 34853, 36867, 37500, 40962
PICTURE = Image.fromarray(noise((24, 40, 3)))


def camera_exif(orientation=1):
    exif = Image.Exif()
    exif[ORIENTATION], exif[MAKE] = orientation, "Pinhole"
    exif[EXIF] = {TAKEN: "2020:01:02 03:04:05", WIDTH: 40, MAKER_NOTE: b"secret"}
    exif[GPS] = {1: "N", 2: (51.0, 30.0, 12.5)}
    # Pillow gives the note the type BYTE, where the standard has UNDEFINED.
    return exif.tobytes().replace(b"\x92\x7c\0\1", b"\x92\x7c\0\7")


@pytest.mark.parametrize("first, second", list(itertools.product(FORMATS, repeat=2)))
def test_carried_between_formats(pixtally, first, second):
    PICTURE.save("a.jpg", icc_profile=PROFILE, dpi=(300, 150), exif=camera_exif())
    pixtally("convert", "a.jpg", "-o", f"b.{first}")
    pixtally("equalize", f"b.{first}", "-o", f"c.{second}")
    with Image.open(f"c.{second}") as image:
        exif = image.getexif()
        assert image.info["icc_profile"] == PROFILE
        assert [float(dpi) for dpi in image.info["dpi"]] == pytest.approx([300, 150], abs=0.02)
        assert exif[MAKE] == "Pinhole" and exif.get_ifd(EXIF)[TAKEN] == "2020:01:02 03:04:05"
        assert exif.get_ifd(GPS)[2] == (51, 30, 12.5)
    done = subprocess.run(["identify", "-regard-warnings", f"c.{second}"], capture_output=True)
    assert done.returncode == 0 and not done.stderr


@pytest.mark.parametrize("name", FORMATS)
def test_strip(pixtally, name):
    PICTURE.save("a.jpg", icc_profile=PROFILE, dpi=(300, 300), exif=camera_exif(6), comment="Hello")
    pixtally("convert", "a.jpg", "-o", f"b.{name}", "--strip")
    data = Path(f"b.{name}").read_bytes()
    assert b"Pinhole" not in data and b"Hello" not in data
    with Image.open(f"b.{name}") as image:
        assert "icc_profile" not in image.info and image.size == (24, 40)


def test_untouched_exif_keeps_its_bytes_and_a_long_profile_its_parts(pixtally):
    profile = PROFILE + noise(150000).tobytes()
    PICTURE.save("a.jpg", exif=camera_exif(6), icc_profile=profile)
    pixtally("equalize", "a.jpg", "-o", "b.jpg")
    with Image.open("b.jpg") as image:
        assert (image.info["exif"], image.info["icc_profile"]) == (camera_exif(6), profile)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_picture_never_turns(pixtally, decode, orientation):
    PICTURE.save("a.jpg", exif=camera_exif(orientation), dpi=(300, 150))
    stored, upright = np.array(Image.open("a.jpg")), ImageOps.exif_transpose(Image.open("a.jpg"))
    assert np.array_equal(decode("a.jpg"), upright)
    pixtally("convert", "a.jpg", "-o", "b.png")
    with Image.open("b.png") as image:
        assert np.array_equal(image, upright) and image.getexif()[ORIENTATION] == 1
        assert round(image.info["dpi"][0]) == (150 if orientation >= 5 else 300)
    pixtally("convert", "a.jpg", "-o", "b.tif")
    with tifffile.TiffFile("b.tif") as file:
        assert file.pages[0].tags[ORIENTATION].value == orientation
        assert np.array_equal(file.asarray(), stored)
    assert np.array_equal(decode("b.tif"), upright)


@pytest.mark.parametrize("orientation, turns", [(3, 2), (6, -1), (8, 1)])
def test_turning_more_than_fits_in_memory(decode, orientation, turns):
    pixels = noise((1900, 1700, 3))
    tifffile.imwrite("a.tif", pixels, extratags=[(ORIENTATION, "H", 1, orientation, True)])
    assert np.array_equal(decode("a.tif", "--memory", "2M"), np.rot90(pixels, turns))


def test_text(pixtally):
    texts = {"Title": "Café", "Author": "Ада", "Sample": "B7", "Long": "word " * 500,
             "XML:com.adobe.xmp": "<x:xmpmeta/>"}
    info = PngImagePlugin.PngInfo()
    for key, value in texts.items():
        info.add_text(key, value, zip=key in ("Author", "Long"))
    PICTURE.save("a.png", pnginfo=info)
    for name in FORMATS:
        pixtally("convert", "a.png", "-o", f"b.{name}")
    assert Image.open("b.png").text == texts
    subprocess.run(["pngcheck", "-q", "b.png"], check=True)
    with tifffile.TiffFile("b.tif") as file:
        tags = file.pages[0].tags
        assert (tags["DocumentName"].value, tags["Artist"].value) == ("Café", "Ада")
        assert "Sample: B7" in tags["ImageDescription"].value and tags[700].value == b"<x:xmpmeta/>"
    assert ("COM", b"Sample: B7") in Image.open("b.jpg").applist
    pixtally("convert", "b.tif", "-o", "c.png")
    assert Image.open("c.png").text["Author"] == "Ада"


def test_png_chunks_on_either_side_of_the_pixels(pixtally):
    gamma, text, exif = (b"gAMA", b"\0\0\xb1\x8f"), (b"tEXt", b"Note\0late"), camera_exif(6)[6:]
    Path("a.png").write_bytes(png_file(2, 1, 8, 0, zlib.compress(b"\0\1\2"), before=chunk(*gamma),
                                       after=chunk(*text) + chunk(b"eXIf", exif)))
    pixtally("convert", "a.png", "-o", "b.png")
    assert {gamma, text, (b"eXIf", exif)} <= set(png_chunks(Path("b.png").read_bytes()))


def test_exif_as_hexadecimal_text(decode):
    exif = camera_exif(6)
    info = PngImagePlugin.PngInfo()
    info.add_text("Raw profile type exif", f"\nexif\n{len(exif):8}\n{exif.hex()}\n", zip=True)
    PICTURE.save("a.png", pnginfo=info)
    assert np.array_equal(decode("a.png"), np.rot90(PICTURE, -1))


def test_damaged_exif_costs_no_pixels(decode):
    PICTURE.save("a.jpg", exif=b"Exif\0\0II*\0\xff\xff\xff\x7f")
    assert decode("a.jpg").shape == (24, 40, 3)


def test_pooling_corrects_sizes(pixtally):
    PICTURE.save("a.jpg", dpi=(300, 300), exif=camera_exif())
    pixtally("max-pool", "--size", 4, "a.jpg", "-o", "b.jpg")
    with Image.open("b.jpg") as image:
        assert image.info["dpi"] == (75, 75) and image.getexif().get_ifd(EXIF)[WIDTH] == 10
    pixtally("max-pool", "--size", 4, "--fill", "a.jpg", "-o", "b.jpg")
    assert Image.open("b.jpg").info["dpi"] == (300, 300)


def test_a_mask_has_no_profile(pixtally):
    PICTURE.save("a.png", icc_profile=PROFILE)
    pixtally("cascade", "--stages", 1, "--threshold", 99, "a.png", "-o", "b.png")
    assert "icc_profile" not in Image.open("b.png").info


def test_redacting_drops_place_and_previews(pixtally):
    PICTURE.save("a.jpg", exif=camera_exif() + b"thumbnail")
    pixtally("redact", "--if-none", "copy", "a.jpg", "-o", "b.jpg", "--device", "cpu")
    exif = Image.open("b.jpg").getexif()
    assert MAKE not in exif and GPS not in exif
    assert not any(word in Path("b.jpg").read_bytes() for word in (b"thumbnail", b"secret"))


GDAL = ('<GDALMetadata><Item name="STATISTICS_MEAN" sample="0">5</Item><Item name="SITE">a</Item>'
        '<Item name="SCALE" sample="0" role="scale">2</Item></GDALMetadata>')


def geo_tags(pixtally, raster_type, *command):
    keys = (1, 1, 0, 2, 1025, 0, 1, raster_type, 3072, 0, 1, 32633)
    matrix = (30, 1, 0, 5000, 2, -30, 0, 9000, 0, 0, 0, 0, 0, 0, 0, 1)
    tifffile.imwrite("a.tif", noise((9, 9), "u2"), byteorder=">", extratags=[
        (33550, "d", 3, (30, 20, 0)), (33922, "d", 6, (0, 0, 0, 5000, 9000, 0)),
        (34264, "d", 16, matrix), (34735, "H", 12, keys), (42112, "s", 0, GDAL),
        (42113, "s", 0, "0")])
    pixtally(*command, "a.tif", "-o", "b.tif")
    with tifffile.TiffFile("b.tif") as file:
        tags = {tag.code: tag.value for tag in file.pages[0].tags}
    assert tags[34735] == keys
    return tags


def test_geotiff_values(pixtally):
    tags = geo_tags(pixtally, 1, "convert")
    assert (tags[33550], tags[42112], tags[42113]) == ((30, 20, 0), GDAL, "0")
    tags = geo_tags(pixtally, 1, "equalize")
    assert tags[42112] == '<GDALMetadata><Item name="SITE">a</Item></GDALMetadata>'
    assert geo_tags(pixtally, 1, "convert", "--depth", 8)[42113] == "0"


@pytest.mark.parametrize("raster_type, origin, matrix_origin", [
    (1, (5000, 9000), (5000, 9000)),
    (2, (5030, 8980), (5031, 8972)),  # A point stands for the centre of its block.
])
def test_geotiff_pooled(pixtally, raster_type, origin, matrix_origin):
    tags = geo_tags(pixtally, raster_type, "mean-pool", "--size", 3)
    assert tags[33550] == (90, 60, 0) and tags[33922] == (0, 0, 0, *origin, 0)
    assert np.ravel(tags[34264])[:8].tolist() == [90, 3, 0, matrix_origin[0],
                                                  6, -90, 0, matrix_origin[1]]


def test_imagej(pixtally):
    stack = noise((2, 3, 8, 8), "u2")
    tifffile.imwrite("a.tif", stack, imagej=True, byteorder=">", resolution=(2.5, 2.5), metadata={
        "axes": "ZCYX", "unit": "um", "min": 3, "max": 9, "Info": "Größe",
        "Ranges": (1.0, 2.0) * 3})

    def after(*command):
        pixtally(*command, "a.tif", "-o", "b.tif")
        with tifffile.TiffFile("b.tif") as file:
            return file.imagej_metadata, file.asarray().shape, file.pages[0].tags[282].value

    facts, shape, resolution = after("convert")
    assert (facts["Info"], facts["Ranges"][:2], facts["max"]) == ("Größe", (1, 2), 9)
    assert (shape, resolution) == (stack.shape, (5, 2))
    facts, shape, resolution = after("max-pool", "then", "equalize")
    assert (facts["unit"], shape, resolution) == ("um", (2, 3, 4, 4), (5, 4)) and "max" not in facts
    facts, shape, _ = after("convert", "--page", 1)
    assert "images" not in facts and facts["unit"] == "um" and shape == (8, 8)


def test_a_shape_follows_the_pixels(pixtally):
    tifffile.imwrite("a.tif", noise((2, 5, 8, 8)), photometric="minisblack")
    pixtally("convert", "a.tif", "-o", "b.tif")
    assert tifffile.imread("b.tif").shape == (2, 5, 8, 8)
    pixtally("max-pool", "a.tif", "-o", "b.tif")
    assert tifffile.imread("b.tif").shape == (2, 5, 4, 4)


@pytest.mark.parametrize("kind", [{}, {"imagej": True}, {"ome": True}])
def test_a_stack_description_does_not_come_back_false_through_png(pixtally, kind):
    tifffile.imwrite("a.tif", noise((8, 8)), resolution=(3.1, 3.1), **kind)
    pixtally("convert", "a.tif", "-o", "b.png")
    pixtally("max-pool", "b.png", "-o", "c.tif")
    with tifffile.TiffFile("c.tif") as file:
        assert not file.pages[0].description


def test_pooling_corrects_adobes_copies(pixtally):
    xmp = (b'<x tiff:ImageWidth="40" tiff:Make="A"><exif:PixelYDimension>24</exif:PixelYDimension>'
           b"<tiff:XResolution>300/1</tiff:XResolution></x>")

    def resources(dpi):
        return b"8BIM\3\xed\0\0" + struct.pack(">IIHHIHH", 16, dpi << 16, 1, 1, dpi << 16, 1, 1)

    tifffile.imwrite("a.tif", noise((24, 40)), extratags=[
        (700, "B", len(xmp), xmp), (34377, "B", 28, resources(300))])
    pixtally("convert", "a.tif", "-o", "b.tif")
    assert xmp in Path("b.tif").read_bytes() and resources(300) in Path("b.tif").read_bytes()
    pixtally("max-pool", "a.tif", "-o", "b.tif")
    assert resources(150) in Path("b.tif").read_bytes()
    with tifffile.TiffFile("b.tif") as file:
        assert file.pages[0].tags[700].value.split() == [b"<x", b'tiff:Make="A">', b"</x>"]
    PICTURE.save("a.jpg")
    data = Path("a.jpg").read_bytes()
    segment = b"\xff\xed\0\x2cPhotoshop 3.0\0" + resources(300)
    Path("a.jpg").write_bytes(data[:20] + segment + data[20:])
    pixtally("max-pool", "a.jpg", "-o", "b.jpg")
    assert Image.open("b.jpg").info["photoshop"][1005]["YResolution"] == 150


@pytest.mark.parametrize("dpi", [37.5, 254000])
def test_a_resolution_that_jfif_cannot_hold(pixtally, dpi):
    PICTURE.save("a.tif", dpi=(dpi, dpi))
    pixtally("convert", "a.tif", "-o", "b.jpg")
    pixtally("convert", "b.jpg", "-o", "c.tif")
    assert Image.open("c.tif").info["dpi"] == (dpi, dpi)


def test_iptc_from_a_big_endian_file(pixtally):
    pixtally("convert", CASES / "iptc-big-endian.tif", "-o", "b.tif")
    told = subprocess.run(["exiftool", "-s3", "-Keywords", "b.tif"], capture_output=True, text=True)
    assert told.stdout == "harbour\n"


def wide_profile():
    """sRGB's, with a purer red."""
    at = PROFILE.index(b"rXYZ") + 4
    at = struct.unpack_from(">I", PROFILE, at)[0] + 8
    return PROFILE[:at] + struct.pack(">3i", 33759, 15807, -69) + PROFILE[at + 12 :]


@pytest.mark.parametrize("name", FORMATS)
def test_a_profile_that_is_not_srgb_goes_only_when_named(pixtally, name):
    PICTURE.save("a.jpg", icc_profile=wide_profile(), exif=camera_exif())
    pixtally("convert", "a.jpg", "-o", f"b.{name}", "--strip")
    assert Image.open(f"b.{name}").info["icc_profile"] == wide_profile()
    pixtally("convert", "a.jpg", "-o", f"b.{name}", "--drop", "profile")
    with Image.open(f"b.{name}") as image:
        assert "icc_profile" not in image.info and image.getexif()[MAKE] == "Pinhole"
    done = pixtally("convert", "a.jpg", "-o", f"b.{name}", "--drop", "profile,hat", status=2)
    assert "'hat'" in done.stderr


@pytest.mark.parametrize("name, data, stays", [
    (b"gAMA", b"\0\0\xb1\x8f", False), (b"gAMA", b"\0\1\x86\xa0", True),
    (b"cICP", b"\1\15\0\1", False), (b"cICP", b"\11\20\0\1", True),
])
def test_stripping_keeps_colour_chunks_that_are_not_srgb(pixtally, name, data, stays):
    Path("a.png").write_bytes(png_file(1, 1, 8, 2, zlib.compress(bytes(4)),
                                       before=chunk(name, data)))
    pixtally("convert", "a.png", "-o", "b.png", "--strip")
    assert ((name, data) in png_chunks(Path("b.png").read_bytes())) == stays


@pytest.mark.parametrize("name", ["b.tif", "b.jpg"])
def test_hdr_is_refused_where_it_cannot_be_named(pixtally, name):
    Path("a.png").write_bytes(png_file(1, 1, 8, 2, zlib.compress(bytes(4)),
                                       before=chunk(b"cICP", b"\11\20\0\1")))
    assert "HDR" in pixtally("convert", "a.png", "-o", name, status=2).stderr
    assert not Path(name).exists()
    pixtally("convert", "a.png", "-o", name, "--drop", "profile")
