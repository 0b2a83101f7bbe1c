"""Place, no-data, masks, class codes and sidecars, as GDAL reads them from our outputs."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from gdal_files import UTM, gdal_info, gdal_mask, gdal_translate, nodata_tag
from image_files import noise
from paths import BUILD, CASES

PIXELS = noise((12, 18))


def write(path, pixels=PIXELS, tags=UTM, **options):
    tifffile.imwrite(path, pixels, extratags=tags, metadata=None, **options)


def copy_cases(*names):
    for name in names:
        shutil.copyfile(CASES / name, name)


def matrix(path):
    x0, xx, xy, y0, yx, yy = gdal_info(path)["geoTransform"]
    return np.array([[xx, xy, x0], [yx, yy, y0], [0, 0, 1]])


def point_keys():
    return (34735, "H", 16, (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 2, 3072, 0, 1, 32633))


TILTED = (34264, "d", 16, (8, 3, 0, 500000, 2, -9, 0, 4000000, 0, 0, 0, 0, 0, 0, 0, 1))
CROP_AND_POOL = ("crop", "--region", "5,3,12,8", "then", "max-pool", "--size", 4)


@pytest.mark.parametrize("tags", [UTM, [*UTM[:2], point_keys()], [TILTED, UTM[2]],
                                  [TILTED, point_keys()]])
def test_the_place_follows_cropping_and_pooling(pixtally, tags):
    write("a.tif", tags=tags)
    pixtally(*CROP_AND_POOL, "a.tif", "-o", "b.tif")
    assert matrix("b.tif") == pytest.approx(matrix("a.tif") @ [[4, 0, 5], [0, 4, 3], [0, 0, 1]],
                                            abs=1e-6)
    assert "UTM zone 33N" in gdal_info("b.tif")["coordinateSystem"]["wkt"]


def test_control_points_and_camera_models_follow(pixtally):
    ties = (0, 0, 0, 10, 50, 0, 9, 11, 0, 11, 49, 0, 17, 3, 0, 12, 50, 0)
    model = (0, 0, 6.5, 10.5, 50, 10, 0, 8, 12, *[1] * 83)
    write("a.tif", tags=[(33922, "d", 18, ties), UTM[2], (50844, "d", 92, model)])
    pixtally(*CROP_AND_POOL, "a.tif", "-o", "b.tif")
    info = gdal_info("b.tif")
    assert [(point["pixel"], point["line"], point["x"]) for point in info["gcps"]["gcpList"]] == [
        (-1.25, -0.75, 10), (1, 2, 11), (3, 0, 12)]
    keys = ("LINE_OFF", "SAMP_OFF", "LINE_SCALE", "SAMP_SCALE")
    assert [float(info["metadata"]["RPC"][key]) for key in keys] == [0.5, 1, 2, 3]


@pytest.mark.parametrize("orientation", range(2, 9))
def test_each_pixel_keeps_its_place_when_turned_upright(pixtally, orientation):
    numbers = np.arange(12 * 18, dtype="u1").reshape(12, 18)
    write("a.tif", numbers, [*UTM, (274, "H", 1, orientation)])
    pixtally("crop", "--region", "1,2,9,7", "a.tif", "-o", "b.tif")
    result, before, after = tifffile.imread("b.tif"), matrix("a.tif"), matrix("b.tif")
    assert result.shape == (7, 9) and result[0, 0] != numbers[2, 1]
    for (y, x), number in np.ndenumerate(result):
        assert after @ (x + 0.5, y + 0.5, 1) == pytest.approx(
            before @ (number % 18 + 0.5, number // 18 + 0.5, 1), abs=1e-6)


def test_a_world_file_places_the_output(pixtally):
    pixtally("equalize", CASES / "world.tif", "-o", "b.tif")
    assert gdal_info("b.tif")["geoTransform"] == [500000, 10, 0, 4000000, 0, -10]
    assert [path.name for path in Path().iterdir()] == ["b.tif"]


def test_gdals_xml_gives_place_system_and_nodata(pixtally):
    write("a.tif", tags=[*UTM, nodata_tag(7)])
    gdal_translate("a.tif", "plain.tif", "-co PROFILE=BASELINE")
    pixtally("convert", "plain.tif", "-o", "b.tif")
    info = gdal_info("b.tif")
    assert info["geoTransform"] == [500000, 10, 0, 4000000, 0, -20]
    assert info["bands"][0]["noDataValue"] == 7
    assert "UTM zone 33N" in info["coordinateSystem"]["wkt"]


@pytest.mark.parametrize("in_place", [True, False])
def test_nothing_beside_a_replaced_file_describes_the_old_pixels(pixtally, in_place):
    copy_cases("old-overview.tif", "old-overview.tif.ovr")
    assert "STATISTICS_MEAN" in str(gdal_info("old-overview.tif", "-stats -hist"))
    Path("old-overview.aux").write_text("\\relax")
    source = "old-overview.tif" if in_place else CASES / "old-overview.tif"
    pixtally("equalize", source, "-o", "old-overview.tif")
    text = str(gdal_info("old-overview.tif"))
    assert "'overviews'" not in text and "STATISTICS" not in text
    assert not any("Hist" in path.read_text() for path in Path().glob("*.xml"))
    assert Path("old-overview.aux").exists() and (CASES / "old-overview.tif.ovr").exists()


def test_the_sidecars_of_a_links_target(pixtally):
    copy_cases("world.tif", "world.tfw")
    shutil.copyfile(CASES / "old-overview.tif.ovr", "world.tif.ovr")
    Path("link.tif").symlink_to("world.tif")
    pixtally("max-pool", "link.tif", "-o", "link.tif")
    assert not Path("world.tif.ovr").exists()
    assert Path("world.tfw").read_text().split() == "20 0 0 -20 500010 3999990".split()


def test_overviews_stay_while_they_are_true(pixtally):
    copy_cases("old-overview.tif", "old-overview.tif.ovr")
    pixtally("convert", "old-overview.tif", "-o", "old-overview.tif", "--compression", "lzw")
    assert gdal_info("old-overview.tif")["bands"][0]["overviews"]


@pytest.mark.parametrize("world_file", ["YES", "NO"])
def test_the_sidecars_of_a_png_follow_it_in_place(pixtally, world_file):
    write("a.tif")
    gdal_translate("a.tif", "a.png", f"-co WORLDFILE={world_file}")
    if world_file == "YES":
        Path("a.png.aux.xml").unlink()
    pixtally(*CROP_AND_POOL, "a.png", "-o", "a.png")
    assert gdal_info("a.png")["geoTransform"] == [500050, 40, 0, 3999940, 0, -80]
    pixtally("convert", "a.png", "-o", "a.png", "--strip")
    assert "geoTransform" not in gdal_info("a.png")


@pytest.mark.parametrize("name", ["b.png", "b.JPEG"])
def test_a_picture_hands_its_world_file_on(pixtally, name):
    write("a.tif")
    gdal_translate("a.tif", "a.png", "-co WORLDFILE=YES")
    Path("a.png.aux.xml").unlink()
    pixtally(*CROP_AND_POOL, "a.png", "-o", name)
    assert gdal_info(name)["geoTransform"] == [500050, 40, 0, 3999940, 0, -80]
    pixtally("convert", "a.png", "-o", "stripped.png", "--strip")
    write("tagged.tif")
    pixtally("convert", "tagged.tif", "-o", "preview.png")
    assert not list(Path().glob("[sp]*w"))


def test_an_inputs_sidecar_is_left_alone(pixtally):
    copy_cases("world.tif", "world.tfw")
    write("world.tiff")
    pixtally("max-pool", "world.tif", "-o", "world.tiff")
    assert Path("world.tfw").read_bytes() == (CASES / "world.tfw").read_bytes()


def test_a_place_that_cannot_follow_is_not_left_to_lie(pixtally):
    write("a.tif", tags=[])
    Path("a.tab").write_text("!table\n!version 300\n")
    before = Path("a.tif").read_bytes()
    assert "a.tab" in pixtally("max-pool", "a.tif", "-o", "a.tif", status=2).stderr
    assert Path("a.tif").read_bytes() == before


def test_the_mask_of_the_case_file(pixtally):
    valid = gdal_mask(CASES / "masked.tif")
    pixtally("convert", CASES / "masked.tif", "-o", "b.tif")
    pixtally("convert", CASES / "masked.tif", "-o", "b.png")
    assert not valid.all() and np.array_equal(gdal_mask("b.tif"), valid)
    assert np.array_equal(np.array(Image.open("b.png"))[..., 3], valid * 255)


@pytest.mark.parametrize("dtype, compression", [("u1", "jpeg"), ("u2", "none"), ("i2", "lzw"),
                                                ("f4", "deflate"), ("f8", "none")])
def test_gdal_sees_a_mask_for_every_type(pixtally, dtype, compression):
    pixels, valid = noise((1900, 1203), dtype), noise((1900, 1203)) > 99
    with tifffile.TiffWriter("a.tif") as file:
        file.write(pixels, metadata=None)
        file.write(valid, subfiletype=4, photometric=4, metadata=None)
    pixtally("convert", "a.tif", "-o", "b.tif", "--compression", compression, "--memory", "8M")
    assert len(gdal_info("b.tif")["bands"]) == 1 and np.array_equal(gdal_mask("b.tif"), valid)
    pixtally("convert", "b.tif", "-o", "b.npy")
    assert np.array_equal(np.load("b.npy")[..., 1] > 0, valid)
    assert compression == "jpeg" or np.array_equal(np.load("b.npy")[..., 0], pixels)


def test_a_mask_beside_the_file_moves_into_it(pixtally, monkeypatch):
    monkeypatch.setenv("GDAL_TIFF_INTERNAL_MASK", "NO")
    gdal_translate(CASES / "masked.tif", "a.tif")
    assert Path("a.tif.msk").exists()
    valid = gdal_mask("a.tif")
    pixtally("crop", "--region", "1,2,60,40", "a.tif", "-o", "a.tif")
    assert not Path("a.tif.msk").exists() and np.array_equal(gdal_mask("a.tif"), valid[2:42, 1:61])


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("channels", [1, 3])
def test_nodata_is_transparent_in_png(pixtally, decode, dtype, channels):
    pixels = noise((12, 18, channels), dtype) % 2 + 6
    write("a.tif", pixels.squeeze(), [nodata_tag(7)])
    pixtally("convert", "a.tif", "-o", "b.png")
    alpha = (pixels != 7).any(axis=2) * np.iinfo(dtype).max
    assert np.array_equal(decode("b.png"), np.dstack([pixels, alpha]))
    assert np.array_equal(decode("a.tif"), pixels.squeeze())
    pixtally("convert", "a.tif", "-o", "b.png", "--nodata", "none")
    assert np.array_equal(decode("b.png"), pixels.squeeze())


@pytest.mark.parametrize("own, options, expected", [
    ([nodata_tag(7)], ["--nodata", "none"], None), ([nodata_tag(7)], ["--nodata", 9], 9),
    ([], ["--nodata", 9], 9), ([nodata_tag(7)], ["--strip"], 7),
])
def test_setting_nodata(pixtally, own, options, expected):
    write("a.tif", tags=own)
    pixtally("convert", "a.tif", "-o", "b.tif", *options)
    assert gdal_info("b.tif")["bands"][0].get("noDataValue") == expected


def test_class_codes_keep_their_palette_and_nodata(pixtally):
    source = CASES / "nodata-palette.tif"
    pixtally("convert", source, "-o", "b.tif")
    before, after = (gdal_info(path)["bands"] for path in (source, "b.tif"))
    assert len(after) == 1 and after[0]["noDataValue"] == 0
    assert after[0]["colorTable"] == before[0]["colorTable"]
    codes = tifffile.imread(source)
    assert np.array_equal(tifffile.imread("b.tif"), codes)
    pixtally("convert", source, "-o", "b.png")
    assert np.array_equal(Image.open("b.png"), np.array(before[0]["colorTable"]["entries"])[codes])


def test_eleven_bits_keep_their_values_and_their_white(pixtally):
    pixtally("convert", CASES / "eleven-bits.tif", "-o", "b.tif")
    with tifffile.TiffFile("b.tif") as file:
        assert (file.asarray() == (300, 400, 500, 600)).all()
        assert set(file.pages[0].tags[281].value) == {2047}
    assert gdal_info("b.tif", "-mm")["bands"][0]["computedMax"] == 300


@pytest.mark.parametrize("bits", [1, 4, 11, 12])
def test_white_scales_only_for_pictures(pixtally, decode, bits):
    top, full = 2**bits - 1, 255 if bits < 8 else 65535
    values = noise((12, 18), "u1" if bits < 8 else "u2") & top
    write("a.tif", values)
    gdal_translate("a.tif", "odd.tif", f"-co NBITS={bits}")
    pixtally("convert", "odd.tif", "-o", "b.tif")
    assert np.array_equal(tifffile.imread("b.tif"), values)
    for name in ("odd.tif", "b.tif"):
        pixtally("convert", name, "-o", "b.png")
        shown = np.atleast_3d(decode("b.png"))[..., 0]
        assert np.array_equal(shown, (values.astype(int) * full + top // 2) // top)


def test_alpha_of_an_odd_depth_is_still_opaque(pixtally, decode):
    pixels = np.array([[[100, 4095], [4095, 0]]], "u2")
    write("a.tif", pixels, photometric="minisblack", extrasamples=["unassalpha"])
    gdal_translate("a.tif", "odd.tif", "-co NBITS=12")
    assert decode("odd.tif").tolist() == [[[100, 65535], [4095, 0]]]


def test_stripping_keeps_the_scale_and_drops_the_place(pixtally):
    write("a.tif")
    gdal_translate("a.tif", "scaled.tif", "-a_scale 0.5 -mo OWNER=Ada")
    pixtally("convert", "scaled.tif", "-o", "b.tif", "--strip")
    info = gdal_info("b.tif")
    assert info["bands"][0]["scale"] == 0.5 and "geoTransform" not in info
    assert b"Ada" not in Path("b.tif").read_bytes()


def test_a_writer_without_a_reader_writes_the_meaning():
    def pool_in_memory():
        subprocess.run([BUILD / "tests" / "use_library", "memory", "max-pool", "a.tif", "b.tif"],
                       check=True)
        return gdal_info("b.tif")

    write("a.tif", tags=[*UTM, nodata_tag(7)])
    info = pool_in_memory()
    assert info["geoTransform"] == [500000, 20, 0, 4000000, 0, -40]
    assert info["bands"][0]["noDataValue"] == 7
    tifffile.imwrite("a.tif", PIXELS, imagej=True, resolution=(4, 4), metadata={"unit": "um"})
    tags = pool_in_memory()["metadata"][""]
    assert float(tags["TIFFTAG_XRESOLUTION"]) == 20000 and "cm" in tags["TIFFTAG_RESOLUTIONUNIT"]


def test_names_and_scales_go_with_picked_bands(pixtally):
    items = "".join(f'<Item name="DESCRIPTION" sample="{n}" role="description">B{n}</Item>'
                    f'<Item name="SCALE" sample="{n}" role="scale">{n + 2}</Item>'
                    for n in range(5))
    write("a.tif", noise((8, 6, 5)), [(42112, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>")],
          photometric="minisblack", planarconfig="contig")
    pixtally(*"select --channels 4,1,3,0 then select --channels 2,0 a.tif -o b.tif".split())
    assert [(band["description"], band["scale"]) for band in gdal_info("b.tif")["bands"]] == [
        ("B3", 5), ("B4", 6)]
