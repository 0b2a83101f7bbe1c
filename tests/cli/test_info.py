"""`info` shows what an image means, as other readers see it."""

import json

import pytest
import tifffile
from osgeo import gdal

from paths import CASES


@pytest.fixture
def info(pixtally):
    def describe(name):
        text = pixtally("info", CASES / name).stdout
        return json.loads(pixtally("info", "--json", CASES / name).stdout), text

    return describe


@pytest.mark.parametrize("name", ["nodata-collar.tif", "nodata-palette.tif"])
def test_nodata(info, name):
    about, text = info(name)
    source = gdal.Open(str(CASES / name))
    expected = source.GetRasterBand(1).GetNoDataValue()
    assert about["nodata"] == expected and f"no-data {expected:g}" in text


def test_place(info):
    about, text = info("world.tif")
    assert tuple(about["place"]) == gdal.Open(str(CASES / "world.tif")).GetGeoTransform()
    assert about["pixel_size"] == [10, 10] and "place 500000 4000000" in text


@pytest.mark.parametrize("name", ["hyperstack.tif", "cells.ome.tif"])
def test_axes(info, name):
    about, text = info(name)
    with tifffile.TiffFile(CASES / name) as file:
        series = file.series[0]
    assert about["axes"] == series.axes and f"axes {series.axes}" in text
    assert tuple(axis["length"] for axis in about["stack_axes"]) == series.shape[:-2]


def test_white_level_and_profile(info):
    assert info("eleven-bits.tif")[0]["white_level"] == 2**11 - 1
    assert info("look-profile.png")[0]["profile_bytes"] > 128
    plain = info("look-plain.png")[0]
    assert not {"nodata", "white_level", "axes", "place", "profile_bytes"} & plain.keys()
