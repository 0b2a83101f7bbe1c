"""gray and invert, on files."""

import io

import numpy as np
import tifffile
from PIL import Image, ImageCms

from gdal_files import UTM, gdal_mask, nodata_tag
from paths import CASES, IMAGES


def test_invert_goes_by_the_stated_white(pixtally, tmp_path):
    pixtally("invert", CASES / "eleven-bits.tif", "-o", "out.npy")
    assert (np.load(tmp_path / "out.npy") == 2047 - np.array([300, 400, 500, 600])).all()


def test_no_valid_pixel_becomes_no_data(pixtally, tmp_path):
    pixels = np.uint8([[[0, 0, 0], [255, 255, 255], [0, 0, 1], [9, 9, 9]]])
    tifffile.imwrite(tmp_path / "in.tif", pixels, extratags=[*UTM, nodata_tag(0)])
    pixtally(*"gray in.tif -o gray.tif".split())
    assert tifffile.imread(tmp_path / "gray.tif").tolist() == [[0, 255, 1, 9]]
    pixtally(*"gray then invert in.tif -o both.tif".split())
    assert tifffile.imread(tmp_path / "both.tif").tolist() == [[0, 1, 254, 246]]
    assert gdal_mask(tmp_path / "both.tif").tolist() == [[False, True, True, True]]


def test_an_inverted_mask_is_still_written_without_loss(pixtally, tmp_path):
    pixtally("threshold", "then", "invert", CASES / "clean.jpg", "-o", "out/")
    assert set(np.unique(Image.open(tmp_path / "out/clean.png").convert("L"))) == {0, 255}


def test_gray_takes_inks_and_refuses_bands(pixtally, tmp_path):
    pixtally("gray", CASES / "press-cyan.jpg", "-o", "out.tif")
    luma = 0.587 * 151 + 0.114 * 218
    assert abs(tifffile.imread(tmp_path / "out.tif") - luma).max() < 1.5
    done = pixtally("gray", CASES / "six-bands.tif", "-o", "bands.tif", status=2)
    assert "select --channels" in done.stderr


def test_gray_leaves_a_gray_jpeg_as_it_is(pixtally, tmp_path):
    Image.open(IMAGES / "text.png").save(tmp_path / "in.jpg", quality=60)
    pixtally(*"gray in.jpg -o out.jpg".split())
    assert np.array_equal(Image.open(tmp_path / "out.jpg"), Image.open(tmp_path / "in.jpg"))


def test_gray_is_as_bright_as_its_source(pixtally, tmp_path):
    """The first parameter of a profile's curve is its gamma."""
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
    data = srgb.tobytes()
    at = data.index(b"para") + 12
    for name, profile in {"srgb": data, "light": data[:at] + b"\0\1" + data[at + 2 :]}.items():
        Image.new("RGB", (4, 4), (99, 99, 99)).save(tmp_path / f"{name}.png", icc_profile=profile)
    pixtally(*"gray srgb.png light.png -o out/".split())
    assert "icc_profile" not in Image.open(tmp_path / "out/srgb.png").info
    shown = []
    for image in map(Image.open, (tmp_path / "light.png", tmp_path / "out/light.png")):
        profile = io.BytesIO(image.info["icc_profile"])
        shown.append(ImageCms.profileToProfile(image, profile, srgb, outputMode="RGB").load()[0, 0])
    assert shown[0][1] > 120 and abs(np.subtract(*shown)).max() <= 1
