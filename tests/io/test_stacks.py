"""Axes, pixel size and channel colours of stacks, as tifffile reads them from our outputs."""

import itertools
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from PIL import Image

from image_files import noise
from paths import CASES


def series(path, index=0):
    with tifffile.TiffFile(path) as file:
        return file.series[index].axes, file.series[index].asarray()


def imagej(path):
    with tifffile.TiffFile(path) as file:
        return file.imagej_metadata


def ome(path, name):
    with tifffile.TiffFile(path) as file:
        root = ElementTree.fromstring(file.ome_metadata)
    return [element.attrib for element in root.findall(f".//{{*}}{name}")]


def describe(path, text):
    with tifffile.TiffFile(path, mode="r+b") as file:
        file.pages[0].tags[270].overwrite(text.encode())


def pooled(array):
    *stack, height, width = array.shape
    return array.reshape(*stack, height // 2, 2, width // 2, 2).max(axis=(-3, -1))


def test_pooling_the_ome_case(pixtally):
    pixtally("mean-pool", CASES / "cells.ome.tif", "-o", "b.ome.tif")
    axes, array = series("b.ome.tif")
    (pixels,) = ome("b.ome.tif", "Pixels")
    assert (axes, array.shape) == ("ZCYX", (3, 2, 4, 4))
    assert float(pixels["PhysicalSizeX"]) == float(pixels["PhysicalSizeY"]) == 1
    told = subprocess.run(["exiftool", "-s3", "-XResolution", "-ResolutionUnit", "-BitsPerSample",
                           "b.ome.tif"], capture_output=True, text=True, check=True)
    assert told.stdout.split() == ["10000", "cm", "16"]


@pytest.mark.parametrize("kind, order", [
    ({"imagej": True}, "TZC"), ({}, "CTZ"),
    *(({"ome": True}, "".join(order)) for order in itertools.permutations("TZC")),
])
def test_axes_survive_pooling(pixtally, kind, order):
    array = noise((2, 3, 5, 6, 8), "u2")
    tifffile.imwrite("a.tif", array, photometric="minisblack", metadata={"axes": order + "YX"},
                     **kind)
    pixtally("max-pool", "a.tif", "-o", "b.tif")
    pixtally("max-pool", "a.tif", "-o", "c.tif", "--strip")
    for name in ("b.tif", "c.tif"):
        axes, result = series(name)
        assert axes == order + "YX" and np.array_equal(result, pooled(array))


def test_ome_planes_in_another_order_than_it_names(pixtally):
    pages = noise((6, 4, 4))
    tifffile.imwrite("a.tif", pages.reshape(3, 2, 4, 4), ome=True, photometric="minisblack",
                     metadata={"axes": "ZCYX"})
    planes = "".join(f'<TiffData IFD="{3 * c + z}" FirstC="{c}" FirstZ="{z}"/>'
                     for z in range(3) for c in range(2))
    describe("a.tif", re.sub("<TiffData[^>]*>", planes, tifffile.tiffcomment("a.tif")))
    pixtally("convert", "a.tif", "-o", "b.tif", "--strip")
    axes, result = series("b.tif")
    assert axes == "CZYX" and np.array_equal(result, pages.reshape(2, 3, 4, 4))


@pytest.mark.parametrize("second_shape", [(3, 2, 4, 6), (5, 2, 8, 2)])
def test_several_ome_images(pixtally, second_shape):
    arrays = [noise((3, 2, 4, 6)), noise(second_shape, seed=1)]
    with tifffile.TiffWriter("a.tif", ome=True) as file:
        for name, array in zip("AB", arrays):
            file.write(array, photometric="minisblack", metadata={"axes": "ZCYX", "Name": name})
    pixtally("max-pool", "a.tif", "-o", "b.tif")
    assert [image["Name"] for image in ome("b.tif", "Image")] == ["A", "B"]
    for index, array in enumerate(arrays):
        axes, result = series("b.tif", index)
        assert axes == "ZCYX" and np.array_equal(result, pooled(array))
    pixtally("convert", "a.tif", "--page", 7, "-o", "c.tif")
    assert [image["Name"] for image in ome("c.tif", "Image")] == ["B"]
    assert np.array_equal(tifffile.imread("c.tif"), arrays[1][0, 1])


def test_ome_names_no_other_file(pixtally, decode):
    pixtally("equalize", CASES / "self.ome.tif", "-o", "b.ome.tif")
    assert b"self.ome.tif" not in Path("b.ome.tif").read_bytes() and ome("b.ome.tif", "Pixels")
    assert np.array_equal(tifffile.imread("b.ome.tif"), decode("b.ome.tif"))


def test_one_file_of_an_ome_set(pixtally):
    array = noise((3, 4, 6))
    tifffile.imwrite("a.tif", array, photometric="minisblack", metadata=None, description="x")
    parts = "".join(f'<TiffData FirstC="{c}" IFD="0" PlaneCount="3"><UUID FileName="{name}.tif">'
                    f'urn:uuid:{c}</UUID></TiffData>' for c, name in enumerate(["other", "a"]))
    describe("a.tif", '<OME xmlns="o" UUID="urn:uuid:1"><Image ID="Image:0"><Pixels Type="uint8" '
             'DimensionOrder="XYZCT" SizeX="6" SizeY="4" SizeZ="3" SizeC="2" SizeT="1">'
             f'<Channel Name="DAPI"/><Channel Name="GFP"/>{parts}</Pixels></Image></OME>')
    pixtally("convert", "a.tif", "-o", "b.tif")
    axes, result = series("b.tif")
    assert axes == "ZYX" and np.array_equal(result, array) and not ome("b.tif", "UUID")
    assert [channel["Name"] for channel in ome("b.tif", "Channel")] == ["GFP"]
    assert "other files" in pixtally("convert", "a.tif", "-o", "a.tif", status=2).stderr


LUTS = [noise((3, 256), seed=seed) for seed in range(3)]


def write_colored_stacks():
    array = noise((4, 3, 6, 8), "u2")
    tifffile.imwrite("ij.tif", array, imagej=True, byteorder=">", resolution=(2, 2), metadata={
        "axes": "ZCYX", "unit": "um", "spacing": 1.5, "LUTs": LUTS, "Ranges": (0, 1, 2, 3, 4, 5),
        "Labels": list("abcdefghijkl"), "mode": "composite", "xorigin": 7, "yorigin": 5})
    tifffile.imwrite("ome.tif", array, ome=True, photometric="minisblack", metadata={
        "axes": "ZCYX", "Channel": {"Name": ["DAPI", "GFP", "A<&>"]}, "PhysicalSizeX": 500,
        "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.25, "PhysicalSizeZ": 2})
    return array


def test_luts_survive_new_values(pixtally):
    pixtally("equalize", CASES / "hyperstack.tif", "-o", "b.tif")
    assert np.array_equal(imagej("b.tif")["LUTs"], imagej(CASES / "hyperstack.tif")["LUTs"])
    assert series("b.tif")[0] == "ZCYX" and imagej("b.tif")["mode"] == "composite"


def test_calibration_follows_cropping_and_pooling(pixtally):
    write_colored_stacks()
    for name in ("ij.tif", "ome.tif"):
        pixtally("crop", "--region", "1,2,6,4", "then", "max-pool", name, "-o", name)
    facts = imagej("ij.tif")
    assert [facts[key] for key in ("unit", "spacing", "xorigin", "yorigin")] == ["um", 1.5, 3, 1.5]
    assert np.array_equal(facts["LUTs"], LUTS) and facts["Labels"] == list("abcdefghijkl")
    assert Image.open("ij.tif").tag_v2[282] == 1
    (pixels,) = ome("ome.tif", "Pixels")
    assert [float(pixels[f"PhysicalSize{axis}"]) for axis in "XY"] == pytest.approx([1000, 500])
    assert pixels["PhysicalSizeYUnit"] == "nm"


def test_one_page_keeps_its_own_channel(pixtally):
    write_colored_stacks()
    for name in ("ij.tif", "ome.tif"):
        pixtally("convert", "--page", 5, name, "-o", f"one-{name}")
    facts = imagej("one-ij.tif")
    assert np.array_equal(np.squeeze(facts["LUTs"]), LUTS[2])
    assert (facts["Ranges"], facts["Labels"]) == ((4, 5), "f")
    assert [channel["Name"] for channel in ome("one-ome.tif", "Channel")] == ["A<&>"]


@pytest.mark.parametrize("chain, channels, axes", [
    ("select --channels 2,0", [2, 0], "ZCYX"), ("select --channels 2,0,1", [2, 0, 1], "ZCYX"),
    ("select --channels 1 --z 1:2", [1], "ZYX"), ("stack", [0, 1, 2], "CYX"),
    ("stack then select --channels 2", [2], "YX"), ("select --channels 1 then stack", [1], "YX"),
    ("stack --along c", [], "ZYX"),
])
def test_colours_and_names_go_with_their_channels(pixtally, chain, channels, axes):
    write_colored_stacks()
    for name in ("ij.tif", "ome.tif"):
        pixtally(*chain.split(), name, "-o", f"new-{name}")
        assert series(f"new-{name}")[0] == axes
    facts = imagej("new-ij.tif")
    assert np.array_equal(np.ravel(facts.get("LUTs", [])), np.ravel([LUTS[c] for c in channels]))
    assert facts.get("spacing") == (1.5 if "Z" in axes else None) and facts["unit"] == "um"
    names = [channel["Name"] for channel in ome("new-ome.tif", "Channel") if "Name" in channel]
    assert names == [["DAPI", "GFP", "A<&>"][c] for c in channels]


def test_a_display_lut_colours_only_pictures(pixtally, decode):
    source = CASES / "display-lut.tif"
    assert (decode(source) == 10).all() and decode(source).ndim == 2
    for name in ("b.tif", "b.png"):
        pixtally("convert", source, "-o", name)
        assert np.array_equal(Image.open(name).convert("RGB"), Image.open(source).convert("RGB"))
    assert np.array_equal(decode("b.tif"), decode(source))


def test_an_inverted_lut_changes_no_value(pixtally, decode):
    array = noise((5, 6))
    tifffile.imwrite("a.tif", array, photometric="miniswhite", metadata=None,
                     description="ImageJ=1.53t\n")
    pixtally("convert", "a.tif", "-o", "b.tif")
    pixtally("convert", "b.tif", "-o", "b.png")
    assert np.array_equal(decode("b.tif"), array) and np.array_equal(decode("b.png"), 255 - array)


def test_a_planar_shape_does_not_scramble_the_result(pixtally):
    pixtally("convert", CASES / "planar.tif", "-o", "b.tif")
    assert np.array_equal(tifffile.imread("b.tif"),
                          np.moveaxis(tifffile.imread(CASES / "planar.tif"), 0, 2))


def test_pages_without_directories(pixtally):
    pixtally("convert", CASES / "one-directory.tif", "-o", "b.tif")
    with tifffile.TiffFile("b.tif") as file:
        assert len(file.pages) == 5
        assert np.array_equal(file.asarray(), tifffile.imread(CASES / "one-directory.tif"))


def test_a_stack_that_lacks_pages_is_refused(refuse, decode):
    assert "declares 5 images" in refuse((CASES / "zero-tail.tif").read_bytes())
    assert decode("bad", "--page", 0).shape == (16, 16)
    assert "declares 5" in refuse((CASES / "one-directory.tif").read_bytes()[:-2000])
    for kind in ({"ome": True}, {}):
        tifffile.imwrite("a.tif", noise((5, 6, 8)), **kind)
        subprocess.run(["tiffcp", "a.tif,0,1,2", "three.tif"], check=True, capture_output=True)
        assert "declares 5 images" in refuse(Path("three.tif").read_bytes())


def test_a_page_that_another_program_took_out(decode):
    tifffile.imwrite("a.tif", noise((5, 2, 2)), imagej=True)
    subprocess.run(["tiffcp", "a.tif,0", "one.tif"], check=True, capture_output=True)
    assert np.array_equal(decode("one.tif"), noise((5, 2, 2))[0])


def test_naming_the_axes_of_plain_pages(pixtally, refuse):
    pages = noise((6, 5, 7))
    tifffile.imwrite("a.tif", pages, metadata=None, description="Dish 4")
    for letters, shape in [("TYX", (6,)), ("ZC2YX", (3, 2)), ("C2ZYX", (2, 3))]:
        pixtally("convert", "a.tif", "-o", "b.tif", "--input-axes", letters)
        axes, result = series("b.tif")
        assert axes == letters.replace("2", "") and result.shape[:-2] == shape
        assert "Dish 4" in tifffile.tiffcomment("b.tif")
    data = Path("a.tif").read_bytes()
    assert "give lengths" in refuse(data, "--input-axes", "ZCYX")
    assert "6 pages" in refuse(data, "--input-axes", "ZC4YX")
    assert "'XYZ'" in refuse(data, "--input-axes", "XYZ")


def test_an_array_carries_a_stacks_axes(pixtally):
    pixtally("convert", CASES / "hyperstack.tif", "-o", "b.npy")
    pixtally("convert", "b.npy", "-o", "c.tif")
    assert np.load("b.npy").shape == (6, 8, 8, 1) and series("c.tif")[0] == "ZCYX"
    assert np.array_equal(series("c.tif")[1], series(CASES / "hyperstack.tif")[1])


def test_stacking_several_hyperstacks_keeps_their_channels(pixtally):
    write_colored_stacks()
    Path("twin.tif").write_bytes(Path("ij.tif").read_bytes())
    pixtally("stack", "ij.tif", "twin.tif", "-o", "b.tif")
    assert series("b.tif")[0] == "CYX" and np.array_equal(imagej("b.tif")["LUTs"], LUTS)


def test_channels_are_picked_by_their_ome_names(pixtally, tmp_path):
    planes = np.arange(6, dtype="u2").reshape(2, 3, 1, 1) * np.ones((5, 7), "u2")
    names = {"axes": "ZCYX", "Channel": {"Name": ["DAPI", "Alexa 488", "red"]}}
    tifffile.imwrite(tmp_path / "a.ome.tif", planes, photometric="minisblack", metadata=names)
    pixtally("select", "--channels", "red,dapi,Alexa 488", "a.ome.tif", "-o", "b.ome.tif")
    assert np.array_equal(tifffile.imread(tmp_path / "b.ome.tif"), planes[:, [2, 0, 1]])
    pixtally(*"stack --reduce max then select --channels DAPI b.ome.tif -o c.tif".split())
    assert np.array_equal(tifffile.imread(tmp_path / "c.tif"), planes[:, 0].max(axis=0))
    said = pixtally("select", "--channels", "GFP", "a.ome.tif", "-o", "d.tif", status=2).stderr
    assert "the stack has 0 to 2, or DAPI,Alexa 488,red" in said
