"""crop, on files."""

import numpy as np
import pytest
from osgeo import gdal, osr
from PIL import Image, ImageOps

from paths import CASES, IMAGES

gdal.UseExceptions()


@pytest.mark.parametrize("extension", ["png", "tif"])
def test_the_region_is_measured_on_the_upright_picture(pixtally, device, tmp_path, extension):
    words = ["crop", "--region", "31,7,100,60", "--device", device]
    pixtally(*words, CASES / "sideways.jpg", "-o", f"o.{extension}")
    expected = ImageOps.exif_transpose(Image.open(CASES / "sideways.jpg")).crop((31, 7, 131, 67))
    upright = ImageOps.exif_transpose(Image.open(tmp_path / f"o.{extension}"))
    assert np.array_equal(upright, expected)


@pytest.mark.parametrize("kind", ["Area", "Point"])
@pytest.mark.parametrize("place", [(5e5, 10, 0, 4e6, 0, -10), (5e5, 8, 6, 4e6, 6, -8)])
def test_the_place_moves_as_gdal_moves_it(pixtally, tmp_path, place, kind):
    source = gdal.GetDriverByName("GTiff").Create(str(tmp_path / "in.tif"), 40, 30)
    source.SetGeoTransform(place)
    system = osr.SpatialReference()
    system.ImportFromEPSG(32633)
    source.SetSpatialRef(system)
    source.SetMetadataItem("AREA_OR_POINT", kind)
    source.GetRasterBand(1).SetNoDataValue(7)
    source = None
    pixtally(*"crop --region 5,9,20,12 then max-pool --size 4 in.tif -o out.tif".split())
    window = {"srcWin": [5, 9, 20, 12], "width": 5, "height": 3}
    expected = gdal.Translate("", str(tmp_path / "in.tif"), format="MEM", **window)
    result = gdal.Open(str(tmp_path / "out.tif"))
    assert result.GetGeoTransform() == pytest.approx(expected.GetGeoTransform(), abs=1e-6)
    assert result.GetSpatialRef().IsSame(system) and result.GetRasterBand(1).GetNoDataValue() == 7


def test_resolution_stays(pixtally, tmp_path):
    Image.open(IMAGES / "text.png").save(tmp_path / "in.tif", dpi=(300, 150))
    pixtally("crop", "--region", "1,2,30,40", "in.tif", "-o", "out.tif")
    assert Image.open(tmp_path / "out.tif").info["dpi"] == (300, 150)


@pytest.mark.parametrize(
    "region, message",
    [("0,0,601,4", "600 x 400"), ("599,399,1,2", "outside"), ("1,2,3", "X,Y,WIDTH,HEIGHT")]
    + [(text, "X,Y,WIDTH,HEIGHT") for text in ("-1,0,3,3", "0,0,0,3", "1.5,0,3,3")]
    + [(f"{2**63 - 1},0,{2**63 - 1},3", "outside")],
)
def test_a_bad_region_is_refused(pixtally, tmp_path, region, message):
    done = pixtally("crop", "--region", region, IMAGES / "coffee.png", "-o", "o.png", status=2)
    assert message in done.stderr and not list(tmp_path.iterdir())


def test_damage_below_the_region_is_seen(pixtally, tmp_path):
    (tmp_path / "cut.png").write_bytes((IMAGES / "coffee.png").read_bytes()[:-5000])
    done = pixtally(*"crop --region 0,0,5,5 cut.png -o o.png --memory 1M".split(), status=2)
    assert "truncated" in done.stderr
