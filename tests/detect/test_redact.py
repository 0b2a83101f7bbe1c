"""`redact` fails closed, applies a table of boxes, and keeps no-data true."""

import json

import numpy as np
import pytest
import tifffile
from PIL import Image

from detect.boxes import needs_models
from paths import CASES, IMAGES

HEAD = np.asarray(Image.open(IMAGES / "astronaut.png").convert("RGB"))[20:200, 130:320]
WALL = np.full_like(HEAD, 128)
FILL = ["--style", "fill", "--margin", 0]
GDAL_NODATA = 42113


@needs_models
def test_a_file_without_a_find_is_not_written(pixtally, tmp_path):
    (tmp_path / "in").mkdir()
    Image.fromarray(HEAD).save(tmp_path / "in/face.png")
    Image.fromarray(WALL).save(tmp_path / "in/wall.png")
    message = pixtally("redact", "in", "-o", "out/", status=2).stderr
    assert "wall.png" in message and "--if-none copy" in message and "face.png" not in message
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["face.png"]


@needs_models
def test_one_find_by_any_step_on_any_page_is_enough(pixtally, tmp_path):
    plates = ["redact", "--model", "russian_plate_number"]
    tifffile.imwrite(tmp_path / "in.tif", np.stack([WALL, HEAD, WALL]), metadata=None)
    pixtally(*plates, "then", *plates, "in.tif", "-o", "out.tif", status=2)
    assert not (tmp_path / "out.tif").exists()
    pixtally(*plates, "then", "redact", *FILL, "then", *plates, "in.tif", "-o", "out.tif")
    pages = tifffile.imread(tmp_path / "out.tif")
    assert (pages[[0, 2]] == 128).all() and not pages[1, 60:130, 60:130].any()


@needs_models
@pytest.mark.parametrize("table", ["boxes.csv", "boxes.json"])
def test_the_table_of_detect_gives_the_result_of_a_search(pixtally, tmp_path, table):
    names = {"=a,b.tif": [HEAD[:, ::-1]], "two.tif": [WALL, HEAD]}
    for name, pages in names.items():
        tifffile.imwrite(tmp_path / name, np.stack(pages), metadata=None)
    pixtally("detect", "--model", "faces", *names, "-o", table)
    pixtally("redact", *names, "-o", "searched/")
    pixtally("redact", "--boxes", table, *names, "-o", "listed/")
    for name in names:
        listed = tifffile.imread(tmp_path / "listed" / name)
        assert np.array_equal(listed, tifffile.imread(tmp_path / "searched" / name))
        assert not np.array_equal(listed, tifffile.imread(tmp_path / name))


@pytest.fixture
def apply_table(pixtally, tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("in/é.png", "é.png"):
        Image.new("L", (40, 30), 200).save(tmp_path / name)

    def run(table, status=0, image="in/é.png"):
        (tmp_path / "t.csv").write_bytes(table if isinstance(table, bytes) else table.encode())
        done = pixtally("redact", *FILL, "--boxes", "t.csv", image, "-o", "o.png", status=status)
        assert (tmp_path / "o.png").exists() == (status == 0)
        return done.stderr if status else np.asarray(Image.open(tmp_path / "o.png"))

    return run


TABLES = {
    "plain": "file,x,y,width,height,neighbors\nin/é.png,3,4,10,12,40\né.png,0,0,9,9,5\n",
    "excel": "\ufefffile;x;y;width;height\r\n\"in/é.png\";3;4;10,0;12\r\n;;;;\r\n",
    "utf-16": "file\tx\ty\twidth\theight\r\nin/é.png\t3\t4\t10\t12\r\n".encode("utf-16"),
    "reordered": "Height, Width ,note,Y,X\n12,10,\"a, \"\"b\"\"\nc\",4,3",
    "title": "sep=;\nFaces to hide\n\nx;y;width;height\r3;4;10;12\r",
    "pages": "page,x,y,width,height\n0,3,4,10,12\n1,20,20,5,5\n",
    "fractions": "x,y,width,height\n3.5,4.25,9.1,11.5\n",
    "windows": "file,x,y,width,height\n.\\in\\é.png,3,4,10,12\n",
    "json": json.dumps([{"file": "./in/é.png", "x": 3, "y": 4, "width": 10, "height": 12}]),
}


@pytest.mark.parametrize("form", TABLES)
def test_tables_as_users_save_them(apply_table, form):
    expected = np.full((30, 40), 200)
    expected[4:16, 3:13] = 0
    assert np.array_equal(apply_table(TABLES[form]), expected)


BAD_TABLES = {
    "": "no line names the columns",
    "x,y,width\n1,2,3\n": "no line names the columns",
    "x,y,width,height,x\n1,2,3,4,5\n": "two columns are named x",
    "x,y,width,height\n1,2,3,4\n1,2,3\n": "line 3: height is missing",
    "x,y,width,height\n1,2,3,4,5\n": "more cells",
    "x,y,width,height\n1,two,3,4\n": "y is 'two'",
    "x;y;width;height\n1.024;2;3;4\n": "thousands",
    "x,y,width,height\n1,2,0,4\n": "at least 1 pixel",
    "x,y,width,height\n40,2,3,4\n": "outside the 40 x 30",
    'x,y,width,height,note\n1,2,3,4,"a\n5,6,7,8,b\n': "never closed",
    "file,x,y,width,height\n,1,2,3,4\n": "file is missing",
    "file,x,y,width,height\né.png,1,2,3,4\n": "found nothing",
    '[{"x": 1, "y": 2, "width": 3}]': "row 1: height is missing",
}


@pytest.mark.parametrize("table", BAD_TABLES, ids=BAD_TABLES.values())
def test_a_bad_table_is_refused_with_its_cause(apply_table, table):
    message = apply_table(table, status=2)
    assert "t.csv" in message and BAD_TABLES[table] in message


@pytest.mark.parametrize("style, value", [("pixelate", 100), ("fill", 1)])
def test_no_data_stays_and_nothing_else_becomes_it(pixtally, tmp_path, style, value):
    pixels = np.full((32, 32, 3), 100, np.uint8)
    pixels[::2, ::2] = 0
    tifffile.imwrite(tmp_path / "in.tif", pixels, extratags=[(GDAL_NODATA, "s", 0, "0", True)])
    (tmp_path / "t.csv").write_text("x,y,width,height\n0,0,32,32\n")
    pixtally("redact", "--style", style, "--boxes", "t.csv", "in.tif", "-o", "out.tif")
    with tifffile.TiffFile(tmp_path / "out.tif") as tiff:
        assert tiff.pages[0].tags[GDAL_NODATA].value == "0"
        assert np.array_equal(tiff.asarray(), np.where(pixels, value, 0))


@pytest.mark.parametrize("style", ["pixelate", "fill"])
def test_a_mask_stays_as_it_is(pixtally, tmp_path, style):
    source = CASES / "masked.tif"
    (tmp_path / "t.csv").write_text("x,y,width,height\n-3,-3,9999,9999\n")
    pixtally("redact", "--style", style, "--boxes", "t.csv", source, "-o", "out.png")
    with tifffile.TiffFile(source) as tiff:
        valid = tiff.pages[1].asarray() > 0
    assert valid.any() and not valid.all()
    assert np.array_equal(np.asarray(Image.open(tmp_path / "out.png"))[..., -1], valid * 255)
