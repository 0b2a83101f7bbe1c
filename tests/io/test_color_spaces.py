"""A colour space that a file names without a profile, and descriptions that must not outlive it.
Profiles are judged by what Little CMS makes of them, against the standards' own arithmetic."""

import io
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms

import heif_files as heif
from image_files import chunk, noise, png_chunks, png_file
from jpeg_files import XMP_LABEL, coded_data, jpeg, segment, with_segments, xmp
from paths import CASES

COLORS = noise((64, 64, 3))
D65 = (0.3127, 0.329)
SRGB = [(0.64, 0.33), (0.30, 0.60), (0.15, 0.06)]
P3 = [(0.68, 0.32), (0.265, 0.69), (0.15, 0.06)]
ADOBE = [(0.64, 0.33), (0.21, 0.71), (0.15, 0.06)]
BT2020 = [(0.708, 0.292), (0.17, 0.797), (0.131, 0.046)]
HDR = [(b"cICP", b"\11\20\0\1"), (b"mDCV", bytes(range(24))),
       (b"cLLI", struct.pack(">II", 10000000, 4000000))]


def srgb_light(signal):
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def to_xyz(primaries):
    *corners, white = (np.array([x, y, 1 - x - y]) / y for x, y in (*primaries, D65))
    return np.transpose(corners) * np.linalg.solve(np.transpose(corners), white)


def assert_describes(path, primaries, light):
    profile = ImageCms.ImageCmsProfile(io.BytesIO(Image.open(path).info["icc_profile"]))
    shown = ImageCms.profileToProfile(Image.fromarray(COLORS), profile,
                                      ImageCms.createProfile("sRGB"), renderingIntent=1)
    expected = light(COLORS / 255) @ np.linalg.solve(to_xyz(SRGB), to_xyz(primaries)).T
    assert np.abs(srgb_light(np.array(shown) / 255) - expected.clip(0, 1)).max() < 0.012


def png_with(*chunks):
    rows = b"".join(b"\0" + row.tobytes() for row in COLORS)
    before = b"".join(chunk(*parts) for parts in chunks)
    Path("a.png").write_bytes(png_file(64, 64, 8, 2, zlib.compress(rows), before=before))


def gamma(encoding):
    return b"gAMA", struct.pack(">I", round(encoding * 1e5))


def chromaticities(primaries):
    return b"cHRM", struct.pack(">8I", *(round(n * 1e5) for xy in (D65, *primaries) for n in xy))


def color_chunks(path):
    return [parts for parts in png_chunks(Path(path).read_bytes())
            if parts[0] not in (b"IHDR", b"IDAT", b"IEND")]


def exif_tags(path, *names):
    return subprocess.check_output(["exiftool", "-s3", "-n", "-a", *names, path], text=True).split()


def save_adobe_rgb_jpeg():
    """As a camera writes it, and with the name that an editor adds."""
    name = xmp('xmlns:p="http://ns.adobe.com/photoshop/1.0/" p:ICCProfile="Adobe RGB (1998)"')
    Path("a.jpg").write_bytes(with_segments(jpeg(Image.fromarray(COLORS)),
                                            segment(0xE1, XMP_LABEL + name)))
    subprocess.run(["exiftool", "-q", "-n", "-EXIF:ColorSpace=65535", "-InteropIndex=R03",
                    "-EXIF:Gamma=2.2", "-EXIF:WhitePoint=0.313 0.329", "a.jpg"], check=True)


@pytest.mark.parametrize("chunks, primaries, light", [
    ([gamma(1)], SRGB, lambda signal: signal),
    ([gamma(1 / 1.8), chromaticities(ADOBE)], ADOBE, lambda signal: signal ** 1.8),
    ([chromaticities(P3)], P3, srgb_light),
    ([(b"cICP", b"\14\15\0\1"), gamma(1)], P3, srgb_light),
], ids=["gamma", "both", "chromaticities", "code points"])
def test_png_chunks_become_a_profile_elsewhere(pixtally, chunks, primaries, light):
    png_with(*chunks)
    for name in ("b.jpg", "b.tif", "b.webp", "b.png"):
        pixtally("convert", "a.png", "-o", name)
        if name != "b.png":
            assert_describes(name, primaries, light)
    assert color_chunks("b.png") == chunks


@pytest.mark.parametrize("chunks", [
    [gamma(0.45455), chromaticities(SRGB)], [(b"sRGB", b"\0"), gamma(1)], [(b"cICP", b"\1\15\0\1")],
    [gamma(0), (b"cHRM", bytes(32))]])
def test_srgb_and_nonsense_get_no_profile(pixtally, chunks):
    png_with(*chunks)
    pixtally("convert", "a.png", "-o", "b.jpg")
    assert "icc_profile" not in Image.open("b.jpg").info


@pytest.mark.parametrize("suffix", ["avif", "heic"])
def test_code_points_become_a_profile(pixtally, suffix):
    item = heif.coded(COLORS, suffix, b"")
    for points, primaries, light in [((12, 13), P3, srgb_light),
                                     ((9, 8), BT2020, lambda signal: signal)]:
        item.properties[-1] = heif.nclx(*points)
        Path("a").write_bytes(heif.container(item))
        pixtally("convert", "a", "-o", "b.png")
        assert_describes("b.png", primaries, light)


def test_a_camera_set_to_adobe_rgb(pixtally):
    save_adobe_rgb_jpeg()
    for name, *options in [["b.webp"], ["b.jpg", "--strip"], ["c.jpg", "--drop", "exif"]]:
        pixtally("convert", "a.jpg", "-o", name, *options)
        assert_describes(name, ADOBE, lambda signal: signal ** 2.2)
    assert coded_data(Path("b.jpg").read_bytes()) == coded_data(Path("a.jpg").read_bytes())
    pixtally("convert", "a.jpg", "-o", "d.jpg")
    assert Path("d.jpg").read_bytes() == Path("a.jpg").read_bytes()


@pytest.mark.parametrize("option, space", [("--drop=profile", "65535"), ("--profile=srgb", "1")])
def test_no_description_outlives_its_space(pixtally, option, space):
    save_adobe_rgb_jpeg()
    pixtally("convert", "a.jpg", "-o", "b.jpg", option)
    assert exif_tags("b.jpg", "-EXIF:ColorSpace", "-InteropIndex", "-EXIF:Gamma",
                     "-EXIF:WhitePoint", "-ICCProfileName") == [space]
    png_with(gamma(1), chromaticities(P3), (b"cICP", b"\14\10\0\1"))
    pixtally("convert", "a.png", "-o", "b.png", option)
    assert {name for name, _ in color_chunks("b.png")} <= {b"iCCP"}


@pytest.mark.parametrize("suffix", ["webp", "avif"])
def test_a_profile_passes_byte_for_byte(pixtally, suffix):
    profile = Image.open(CASES / "look-profile.png").info["icc_profile"]
    Image.fromarray(COLORS).save("a.png", icc_profile=profile)
    pixtally("convert", "a.png", "-o", f"b.{suffix}")
    subprocess.run(["vips", "copy", f"b.{suffix}", "theirs.png"], check=True)
    pixtally("convert", f"b.{suffix}", "-o", "ours.png")
    for name in ("theirs.png", "ours.png"):
        assert Image.open(name).info["icc_profile"] == profile
    pixtally("convert", f"b.{suffix}", "-o", f"c.{suffix}", "--drop", "profile")
    assert b"acsp" not in Path(f"c.{suffix}").read_bytes()


def test_hdr_passes_between_png_and_avif(pixtally):
    png_with(*HDR)
    pixtally("convert", "a.png", "-o", "b.avif", "--compression", "lossless")
    data, display = Path("b.avif").read_bytes(), HDR[1][1]
    assert b"nclx\0\11\0\20" in data and heif.box("clli", struct.pack(">HH", 1000, 400)) in data
    assert heif.box("mdcv", display[4:12] + display[:4] + display[12:]) in data
    pixtally("convert", "b.avif", "-o", "c.png")
    assert color_chunks("c.png") == HDR and np.array_equal(Image.open("c.png"), COLORS)
    assert "HDR" in pixtally("convert", "b.avif", "-o", "c.webp", status=2).stderr


def test_hdr_is_tone_mapped_on_request(pixtally):
    """BT.2408 puts a grey card at 26 nits, which is 38% in PQ, and paper at 203, which is 58%."""
    rows = b"\0" + np.repeat(np.array([0, 0.38, 0.58, 0.75]) * 65535, 3).astype(">u2").tobytes()
    Path("a.png").write_bytes(png_file(4, 1, 16, 2, zlib.compress(rows), before=chunk(*HDR[0])))
    pixtally("convert", "a.png", "-o", "b.png", "--profile", "srgb", "--depth", 8)
    black, card, paper, highlight = srgb_light(np.array(Image.open("b.png"))[0, :, 1] / 255)
    assert black == 0 and abs(card - 26 / 203) < 0.01 and 0.75 < paper < highlight < 1
