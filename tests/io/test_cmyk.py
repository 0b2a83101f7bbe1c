"""CMYK by its profile, against Pillow's use of Little CMS."""

import io
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from image_files import noise
from paths import CASES

PROFILE = Image.open(CASES / "press-cyan.jpg").info["icc_profile"]
INKS = noise((30, 300, 4))


def by_profile(inks, flags=0):
    return np.array(ImageCms.profileToProfile(
        Image.frombytes("CMYK", inks.shape[1::-1], inks.tobytes()), io.BytesIO(PROFILE),
        ImageCms.createProfile("sRGB"), outputMode="RGB", flags=flags))


def write_tiff(pixels, profile=PROFILE):
    tifffile.imwrite("a.tif", pixels, photometric="separated", planarconfig="contig",
                     extrasamples=[2] * (pixels.shape[2] - 4),
                     extratags=[(34675, 7, len(profile), profile)])


@pytest.mark.parametrize("name", ["png", "jpg"])
def test_press_cyan(pixtally, name):
    pixtally("convert", CASES / "press-cyan.jpg", "-o", f"a.{name}")
    with Image.open(f"a.{name}") as image:
        assert np.abs(np.array(image, int) - [0, 151, 218]).max() <= (2 if name == "jpg" else 0)
        assert "icc_profile" not in image.info


def test_eight_bits(decode):
    write_tiff(INKS)
    assert np.array_equal(decode("a.tif"), by_profile(INKS))


@pytest.mark.parametrize("dtype, white", [("u1", 255), ("u2", 65535), ("u4", 2**32 - 1), ("f4", 1)])
def test_any_type_with_alpha(decode, dtype, white):
    pixels = (np.dstack([INKS, noise((30, 300), seed=2)]) * (white / 255)).astype(dtype)
    write_tiff(pixels)
    ours, no_optimizing = decode("a.tif"), 0x100
    expected = by_profile(INKS, 0 if dtype == "u1" else no_optimizing)
    assert np.abs(ours[..., :3] * (255 / white) - expected).max() <= 1
    assert ours.dtype == dtype and np.array_equal(ours[..., 3], pixels[..., 4])


def test_tiff_keeps_inks_and_profile(pixtally):
    write_tiff(INKS)
    pixtally("convert", "a.tif", "-o", "b.tif")
    with Image.open("b.tif") as image:
        assert np.array_equal(image, INKS) and image.info["icc_profile"] == PROFILE


def test_a_damaged_profile_counts_as_none(decode):
    write_tiff(INKS, PROFILE[:100])
    plain = (255 - INKS[..., :3].astype(int)) * (255 - INKS[..., 3:].astype(int)) / 255
    assert np.abs(decode("a.tif") - plain).max() <= 0.5


def test_inks_are_not_lost_in_place_unless_asked(pixtally):
    original = (CASES / "press-cyan.jpg").read_bytes()
    Path("a.jpg").write_bytes(original)
    refusal = pixtally("convert", "a.jpg", "-o", "a.jpg", "--strip", status=2).stderr
    assert "CMYK" in refusal and Path("a.jpg").read_bytes() == original
    pixtally("convert", "a.jpg", "-o", "a.jpg", "--profile", "srgb")
    assert Image.open("a.jpg").mode == "RGB"
    write_tiff(INKS)
    pixtally("flip", "a.tif", "-o", "a.tif")
    assert np.array_equal(tifffile.imread("a.tif"), INKS[:, ::-1])


def test_lab_is_not_replaced_by_rgb(pixtally):
    tifffile.imwrite("a.tif", noise((4, 4, 3)), photometric="cielab")
    original = Path("a.tif").read_bytes()
    assert "Lab colours" in pixtally("flip", "a.tif", "-o", "a.tif", status=2).stderr
    assert Path("a.tif").read_bytes() == original
