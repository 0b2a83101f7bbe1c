"""rotate and flip, on files."""

import numpy as np
import pytest
import tifffile
from osgeo import gdal
from PIL import Image, ImageOps
from PIL.TiffImagePlugin import IFDRational
from scipy import ndimage

from gdal_files import UTM, gdal_info, gdal_mask, nodata_tag
from paths import CASES, IMAGES

EXACT = {
    "rotate --angle 90": lambda pixels: np.rot90(pixels, -1),
    "rotate --angle 180": lambda pixels: np.rot90(pixels, 2),
    "rotate --angle -90": np.rot90,
    "flip --axis horizontal": np.fliplr,
    "flip --axis vertical": np.flipud,
}


@pytest.mark.parametrize("work", EXACT)
def test_the_upright_picture_is_turned(pixtally, tmp_path, work):
    upright = np.asarray(ImageOps.exif_transpose(Image.open(CASES / "sideways.jpg")))
    pixtally(*work.split(), CASES / "sideways.jpg", "-o", "out.tif")
    result = ImageOps.exif_transpose(Image.open(tmp_path / "out.tif"))
    assert np.array_equal(result, EXACT[work](upright))


def test_any_angle_is_as_in_scipy(pixtally, tmp_path):
    pixels = np.asarray(Image.open(IMAGES / "text.png"))
    words = "rotate --angle 30 --kernel linear --background white -o out.png".split()
    pixtally(*words, IMAGES / "text.png")
    result = np.asarray(Image.open(tmp_path / "out.png"))
    matrix = np.array([[np.sqrt(3), -1], [1, np.sqrt(3)]]) / 2
    offset = (np.array(pixels.shape) - 1) / 2 - matrix @ (np.array(result.shape) - 1) / 2
    expected = ndimage.affine_transform(
        pixels, matrix, offset, result.shape, float, order=1, mode="grid-constant", cval=255
    )
    assert abs(result - expected).max() < 0.51


@pytest.mark.parametrize("work", [*EXACT, "rotate --angle 20"])
def test_a_spot_keeps_its_place_on_the_map(pixtally, tmp_path, work):
    pixels = np.full((30, 40), 100, np.float32)
    pixels[7:10, 11:14] = 200
    tifffile.imwrite(tmp_path / "in.tif", pixels, extratags=[*UTM, nodata_tag(-1)])
    pixtally(*work.split(), "in.tif", "-o", "out.tif")
    valid = gdal_mask(tmp_path / "out.tif")
    row, column = ndimage.center_of_mass((tifffile.imread(tmp_path / "out.tif") - 100) * valid)
    place = gdal_info(tmp_path / "out.tif")["geoTransform"]
    spot = gdal.ApplyGeoTransform(place, column + 0.5, row + 0.5)
    assert spot == pytest.approx([5e5 + 12.5 * 10, 4e6 - 8.5 * 20], abs=0.5)
    assert valid.sum() == pytest.approx(pixels.size, abs=10)


def test_resolution_turns_too(pixtally, tmp_path):
    Image.open(IMAGES / "text.png").save(tmp_path / "in.tif", dpi=(300, 150))
    pixtally("rotate", "--angle", 270, "in.tif", "-o", "out.tif")
    assert Image.open(tmp_path / "out.tif").info["dpi"] == (150, 300)


def test_the_focal_planes_resolution_turns_too(pixtally, tmp_path):
    exif_directory, across, down = 0x8769, 0xA20E, 0xA20F
    exif = Image.Exif()
    exif[exif_directory] = {across: IFDRational(4000), down: IFDRational(3000)}
    Image.new("RGB", (8, 4)).save(tmp_path / "in.jpg", exif=exif)
    pixtally(*"rotate --angle 90 then resize --exact 2x8 in.jpg -o out.jpg".split())
    fields = Image.open(tmp_path / "out.jpg").getexif().get_ifd(exif_directory)
    assert (fields[across], fields[down]) == (1500, 4000)
