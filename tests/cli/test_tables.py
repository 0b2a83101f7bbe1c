"""Tables as CSV, JSON, NPY and plots."""

import csv
import io
import json
import math
import os
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from paths import IMAGES


def rows(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_every_format_holds_the_same_numbers(pixtally, picture, tmp_path):
    sums = picture("in.png", (5, 4, 3)).sum(axis=0)
    names = ["x", "red", "green", "blue"]
    expected = [[x, *map(int, sums[x])] for x in range(4)]
    printed = pixtally("sums", "in.png").stdout
    assert rows(printed) == [names] + [list(map(str, row)) for row in expected]
    for name in ("t.csv", "t.JSON", "t.npy"):
        assert pixtally("sums", "in.png", "-o", name).stdout == ""
    assert (tmp_path / "t.csv").read_text() == printed
    text = (tmp_path / "t.JSON").read_text()
    assert strict_json(text) == [dict(zip(names, row)) for row in expected]
    assert pixtally("sums", "in.png", "--format", "json").stdout == text
    array = np.load(tmp_path / "t.npy")
    assert array.dtype == np.int64 and array.tolist() == expected


def test_floats_read_back_exactly(pixtally, tmp_path):
    values = [0.1, 1 / 3, -2.0, 1e15, 2.0**53 + 2, 5e-324, 1.7e308, math.inf, -math.inf, math.nan]
    np.save(tmp_path / "in.npy", np.array([values]))
    german = {"LC_ALL": "de_DE.UTF-8"}
    printed = [row[1] for row in rows(pixtally("sums", "in.npy", env=german).stdout)[1:]]
    objects = strict_json(pixtally("sums", "in.npy", "--format", "json", env=german).stdout)
    pixtally("sums", "in.npy", "-o", "t.npy")
    for found in (printed, [row["gray"] for row in objects], np.load(tmp_path / "t.npy")[:, 1]):
        assert np.array_equal([float(value) for value in found], values, equal_nan=True)


@pytest.mark.parametrize("values, dtype", [([2**64 - 1, 3], "u8"), ([-(2**63), 2**63 - 1], "i8")])
def test_whole_numbers_keep_all_64_bits(pixtally, tmp_path, values, dtype):
    np.save(tmp_path / "in.npy", np.array([values], dtype))
    assert [int(row[1]) for row in rows(pixtally("sums", "in.npy").stdout)[1:]] == values
    pixtally("sums", "in.npy", "-o", "t.npy")
    assert np.load(tmp_path / "t.npy")[:, 1].tolist() == values


def test_files_and_pages_add_columns(pixtally, picture):
    one, book = picture("one.png", (3, 1)), picture("book.tif", (3, 1), pages=2)
    assert rows(pixtally("sums", "book.tif").stdout) == [
        ["page", "x", "gray"],
        *([str(page), "0", str(book[page].sum())] for page in (0, 1)),
    ]
    assert pixtally("sums", "book.tif", "--page", 1).stdout == f"x,gray\n0,{book[1].sum()}\n"
    assert rows(pixtally("sums", "one.png", "book.tif").stdout) == [
        ["file", "page", "x", "gray"],
        ["one.png", "0", "0", str(one.sum())],
        *(["book.tif", str(page), "0", str(book[page].sum())] for page in (0, 1)),
    ]


def test_grey_and_colour_inputs_share_one_header(pixtally, picture, tmp_path):
    gray, color = picture("a.png", (1, 1)).item(), picture("b.png", (1, 1, 3)).ravel().tolist()
    assert rows(pixtally("sums", "a.png", "b.png").stdout) == [
        ["file", "x", "gray", "red", "green", "blue"],
        ["a.png", "0", str(gray), "", "", ""],
        ["b.png", "0", "", *map(str, color)],
    ]
    pixtally("sums", "a.png", "b.png", "-o", "t.npy")
    expected = [[0, 0, gray] + [math.nan] * 3, [1, 0, math.nan, *color]]
    assert np.array_equal(np.load(tmp_path / "t.npy"), expected, equal_nan=True)


def test_long_tables_keep_the_order_of_the_inputs(pixtally, picture, tmp_path):
    widths = [150_000, 3, 40_000, 1, 90_000, 2]  # more than stays in memory
    images = [picture(f"in/{n}.npy", (1, width)) for n, width in enumerate(widths)]
    expected = [[n, x, v] for n, row in enumerate(images) for x, v in enumerate(row[0].tolist())]
    lines = pixtally("sums", "in", "--threads", 4).stdout.splitlines()
    assert lines[1:] == [f"in/{n}.npy,{x},{v}" for n, x, v in expected]
    objects = strict_json(pixtally("sums", "in", "--threads", 4, "--format", "json").stdout)
    assert [[row["x"], row["gray"]] for row in objects] == [row[1:] for row in expected]


def test_file_names_stay_text(pixtally, picture):
    formulas = ["=1+1.png", "+x.png", "-x.png", "@x.png", "\tx.png", " =x.png"]
    others = ['a,"b".png', "line\nbreak.png", "semi;colon.png", "é\\\x1b.png", "\udcff.png"]
    for name in formulas + others:
        picture(name, (1, 1))
    printed = pixtally("sums", "--", *formulas, *others, text=False).stdout
    names = [row[0] for row in rows(os.fsdecode(printed))[1:]]
    assert names == ["'" + name for name in formulas] + others
    printed = pixtally("sums", "--format", "json", "--", *formulas, *others, text=False).stdout
    names = [row["file"] for row in strict_json(printed.decode())]
    assert names == formulas + others[:-1] + ["\ufffd.png"]


def test_a_file_that_fails_half_way_leaves_no_rows(pixtally, picture, tmp_path):
    picture("good.png", (2, 1))
    picture("cut.tif", (200, 200), pages=2)
    os.truncate(tmp_path / "cut.tif", 70_000)
    assert pixtally("sums", "cut.tif", status=2).stdout == ""
    table = rows(pixtally("sums", "cut.tif", "good.png", status=2).stdout)
    assert [row[0] for row in table] == ["file", "good.png"] and table[0] == ["file", "x", "gray"]


def test_a_folder_gets_a_table_for_each_input(pixtally, picture, tree):
    image = picture("in/sub/a.png", (2, 1))
    pixtally("sums", "in", "-r", "-o", "out/")
    assert tree("out") == {"sub/a.csv": f"x,gray\n0,{image.sum()}\n".encode()}


def test_a_table_across_inputs_has_no_file_column(pixtally, picture):
    values = np.append(picture("a.png"), picture("b.tif", pages=2))
    table = rows(pixtally("histogram", "--across", "a.png", "b.tif").stdout)
    assert table[0] == ["bin", "gray"]
    assert [int(row[1]) for row in table[1:]] == np.bincount(values, minlength=256).tolist()


def test_tables_are_in_upright_coordinates(pixtally, picture, tmp_path):
    image, exif = picture("plain.png", (2, 3)), Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(image).save(tmp_path / "turned.tif", exif=exif)
    table = rows(pixtally("sums", "turned.tif").stdout)
    assert [int(row[1]) for row in table[1:]] == np.rot90(image, -1).sum(axis=0).tolist()


def test_a_count_is_bare_and_gives_way_to_other_output(pixtally, picture, pixels, tmp_path):
    bright = picture("in.png") > 128
    picture("other.png")
    line = ["cascade", "--stages", 1, "--threshold", 128, "in.png"]
    assert pixtally(*line).stdout == f"{bright.sum()}\n"
    assert pixtally(*line, "-o", "mask.png", "--points", "p.json").stdout == f"{bright.sum()}\n"
    assert np.array_equal(pixels("mask.png"), bright * 255)
    points = np.argwhere(bright).tolist()
    assert [[p["y"], p["x"]] for p in json.loads((tmp_path / "p.json").read_text())] == points
    printed = pixtally(*line, "--points", "-").stdout
    assert printed == "x,y\n" + "".join(f"{x},{y}\n" for y, x in points)
    assert pixtally(*line, "-o", "-", text=False).stdout == (tmp_path / "mask.png").read_bytes()
    assert rows(pixtally(*line, "other.png").stdout)[1] == ["in.png", str(bright.sum())]
    assert "standard output" in pixtally(*line, "-o", "-", "--points", "-", status=2).stderr


def test_an_empty_table_has_its_header(pixtally, picture, tmp_path):
    picture("in.png")
    line = ["cascade", "--stages", 1, "--threshold", 255, "in.png", "--points"]
    for name in ("p.csv", "p.json", "p.npy"):
        assert pixtally(*line, name).stdout == "0\n"
    assert (tmp_path / "p.csv").read_text() == "x,y\n"
    assert json.loads((tmp_path / "p.json").read_text()) == []
    assert np.load(tmp_path / "p.npy").shape == (0, 2)


def test_plots_name_their_series(pixtally, picture, pixels, tmp_path):
    picture("<a>&.png")
    picture("b.tif", pages=2)
    pixtally("histogram", "--cumulative", "<a>&.png", "b.tif", "-o", "plot.svg")
    words = " ".join(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
    assert all(label in words for label in ("<a>&.png", "b.tif, page 1", "bin", "cumulative"))
    pixtally("sums", "b.tif", "-o", "plot.png")
    assert pixels("plot.png").shape[1] > 300 and pixels("plot.png").std() > 0


def test_a_count_of_pixels_is_not_printed_beside_labels(pixtally):
    image = IMAGES / "hubble_deep_field.jpg"
    assert int(pixtally("cascade", "then", "max-pool", image, "-o", "a.png").stdout) > 0
    assert pixtally("cascade", "then", "label", image, "-o", "a.tif").stdout == ""
