"""Layouts, shapes, types and values; and what an array's samples mean."""

import copy
import pickle
import tracemalloc

import cv2
import numpy as np
import pytest
import tifffile
from osgeo import gdal
from PIL import Image

import pixtally as pt
from paths import CASES, IMAGES

RANDOM = np.random.default_rng(20)
BLOCK = RANDOM.integers(0, 60000, (24, 32, 3), np.uint16)
GRAY = RANDOM.integers(0, 200, (24, 32), np.uint8)


def block_maxima(array):
    height, width, *channels = array.shape
    return array.reshape(height // 2, 2, width // 2, 2, *channels).max(axis=(1, 3))


def misaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


LAYOUTS = {
    "crop": lambda a: a[2:20, 4:18],
    "every other row": lambda a: a[::2],
    "every other column": lambda a: a[:, ::2],
    "upside down": lambda a: a[::-1],
    "mirrored": lambda a: a[:, ::-1],
    "channels reversed": lambda a: a[..., ::-1],
    "one channel": lambda a: a[..., 1],
    "transposed": lambda a: a.swapaxes(0, 1),
    "fortran": np.asfortranarray,
    "big-endian": lambda a: a.astype(">u2"),
    "big-endian floats": lambda a: a.astype(">f4")[::-1, 2:],
    "half floats": lambda a: (a / 60000).astype("f2"),
    "broadcast": lambda a: np.broadcast_to(a[0], a.shape),
    "misaligned and read-only": misaligned,
    "field of a record": lambda a: np.rec.fromarrays([a[..., 0], GRAY])["f0"],
    "matrix": lambda a: a[..., 0].view(np.matrix),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_any_layout(name):
    array = LAYOUTS[name](BLOCK)
    before = np.array(array)
    result = pt.max_pool(array)
    assert np.array_equal(result, block_maxima(before)) and np.array_equal(array, before)
    assert result.dtype.isnative and result.flags.c_contiguous and result.flags.writeable


def test_sides_of_one():
    for array in BLOCK[:1], BLOCK[3:4, ::-1], BLOCK[:, :1], BLOCK[::-1][:1], BLOCK[:1, :1, 0]:
        assert np.array_equal(pt.convert(array), array)


def test_rows_are_read_where_they_are():
    large = np.ones((2, 1000, 1000), np.uint8)
    for array, axes in (large[0], None), (large[0, ::2, 100:900], None), (large[:, 5:, 7:], "ZYX"):
        tracemalloc.start()
        table = pt.sums(array, input_axes=axes)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert table["gray"].sum() == array.size and peak < array.size / 3


def test_booleans_are_black_and_white():
    assert np.array_equal(pt.convert(GRAY > 99), (GRAY > 99) * 255)
    assert np.array_equal(pt.sums(GRAY, mask=GRAY > 99)["gray"], (GRAY * (GRAY > 99)).sum(axis=0))


def test_stacks_keep_their_axes():
    stack = RANDOM.integers(0, 999, (5, 2, 8, 12), np.uint16)
    pooled = pt.max_pool(stack, input_axes="ZCYX")
    assert pooled.shape == (5, 2, 4, 6) and np.array_equal(pooled[3, 1], block_maxima(stack[3, 1]))
    assert np.array_equal(pt.stack(pooled, reduce="max"), pooled.max(axis=0))
    assert np.array_equal(pt.select(pooled, z=(1, 3), channels=[1]), pooled[1:4, 1])
    table = pt.sums(stack, input_axes="ZCYX", mask=stack > 500, axis="rows")
    assert np.array_equal(table["gray"], (stack * (stack > 500)).sum(axis=3).ravel())
    assert np.array_equal(table["page"], np.arange(10).repeat(8))


def test_a_list_is_folded():
    path = IMAGES / "cell.png"
    cell = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    total = pt.stack([cell[::-1], path, Image.open(path)], reduce="sum")
    assert np.array_equal(total, cell[::-1] + 2 * cell.astype(int))


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA", "CMYK", "YCbCr"])
def test_pillow_images_give_their_colours(mode):
    image = Image.open(IMAGES / "coffee.png").reduce(8).convert(mode)
    shown = image.convert({"1": "L", "L": "L", "RGBA": "RGBA"}.get(mode, "RGB"))
    assert np.array_equal(pt.convert(image), np.asarray(shown))


def test_points(tmp_path):
    x, y, weight = RANDOM.integers(0, 6, (3, 500))
    expected = np.histogram2d(y, x, [range(7), range(9)], weights=weight)[0]
    rows = np.column_stack([x, y, weight])
    np.savetxt(tmp_path / "p.csv", rows, delimiter=",")
    named = {"Y": y, "X": x.astype(">f4"), "weight": list(weight), "name": ["a"] * 500}
    records = np.rec.fromarrays([weight, x, y], names="weight,x,y")
    for points in rows, rows[::-1].astype(float), named, records, tmp_path / "p.csv":
        assert np.array_equal(pt.accumulate(points, grid=(8, 6)), expected)
    volume = pt.accumulate(rows, grid=(3, 2, 6), extent=[(0, 6), (0, 6), (0, 6)])
    assert volume.shape == (6, 2, 3) and volume.meaning.axes == "ZYX" and volume.sum() == 500


WRONG = [
    (lambda: pt.equalize(np.zeros(9, np.uint8)), r"shape \(9,\)"),
    (lambda: pt.equalize(np.zeros((0, 4), np.uint8)), r"shape \(0, 4\).* empty"),
    (lambda: pt.equalize(np.zeros((5, 64, 64), np.uint8)), r"\(5, 64, 64\).*`input_axes`"),
    (lambda: pt.equalize(np.zeros((2,) * 5, np.uint8)), "5 dimensions"),
    (lambda: pt.equalize(GRAY, input_axes="ZYX"), "names 3 axes"),
    (lambda: pt.equalize(GRAY.astype(complex)), "not complex128"),
    (lambda: pt.equalize(GRAY.astype(object)), "not object"),
    (lambda: pt.equalize(GRAY.astype("U3")), "not <U3"),
    (lambda: pt.equalize(None), "not NoneType"),
    (lambda: pt.equalize([GRAY, GRAY]), "not a list"),
    (lambda: pt.equalize(np.ma.masked_less(GRAY, 9)), "masked array"),
    (lambda: pt.equalize(GRAY, mask=GRAY[:5]), "mask.* 32 ?x ?5"),
    (lambda: pt.equalize(GRAY, mask=3), "`mask`.* not int"),
    (lambda: pt.equalize(GRAY, channels="hue"), "`channels` must be one of .* not 'hue'"),
    (lambda: pt.equalize(GRAY, device="abacus"), "unknown device 'abacus'"),
    (lambda: pt.equalize(GRAY, quality=5), "no option `quality`"),
    (lambda: pt.clahe(GRAY, cliplimit=2), "did you mean `clip_limit`"),
    (lambda: pt.clahe(GRAY, clip_limit=-1), "`clip_limit` must be .* not '-1'"),
    (lambda: pt.clahe(GRAY, clip_limit=np.nan), "`clip_limit` must be .* not 'nan'"),
    (lambda: pt.clahe(GRAY, clip_limit=[2]), "`clip_limit` cannot be .* list"),
    (lambda: pt.clahe(GRAY, tiles=(2, 2, 2)), "`tiles` must be"),
    (lambda: pt.max_pool(GRAY, size=2.5), "`size` must be a whole number"),
    (lambda: pt.max_pool(GRAY, size=True), "`size` cannot be True"),
    (lambda: pt.cascade(GRAY, model="spots\0"), "null character"),
    (lambda: pt.cascade(GRAY, points="points.csv"), "`points` takes True"),
    (lambda: pt.crop(GRAY), "needs `region`"),
    (lambda: pt.stack([]), "no images"),
    (lambda: pt.stack([GRAY, BLOCK[None].repeat(2, 0)]), "image 1 is a stack"),
    (lambda: pt.accumulate({"x": [1, 2], "y": [1]}, grid=4), "one length"),
    (lambda: pt.accumulate(np.zeros(4), grid=4), r"not shape \(4,\)"),
    (lambda: pt.Chain("clahe then equalise"), "equalize"),
    (lambda: pt.Chain("max-pool then min-pool", size=3), "several filters have `size`"),
    (lambda: pt.read("no such.png"), "no such.png"),
    (lambda: pt.write(GRAY, "swapped.png"), "must be a path"),
    (lambda: pt.compare(GRAY, GRAY, tolerence=1), "did you mean `tolerance`"),
    (lambda: pt.compare(GRAY, "no such.png"), "no such.png"),
    (lambda: pt.compare(GRAY, GRAY, update=True), "needs a path"),
]


@pytest.mark.parametrize("call, cause", WRONG, ids=[cause for _, cause in WRONG])
def test_an_error_names_what_is_wrong(call, cause):
    with pytest.raises(pt.Error, match=cause):
        call()


def test_a_note_is_a_warning_at_the_callers_line():
    with pytest.warns(pt.Note, match="`threshold` has no effect") as notes:
        pt.cascade(GRAY, threshold=3)
    assert notes[0].filename == __file__


def test_a_file_keeps_its_meaning_through_arrays():
    assert pt.mean_pool(pt.read(CASES / "nodata-block.tif")).item() == 102
    assert pt.stack(pt.read(CASES / "hyperstack.tif"))[:, 0, 0].tolist() == [100, 3000]
    cells = pt.mean_pool(pt.read(CASES / "cells.ome.tif")).meaning
    assert (cells.axes, cells.transform[0], cells.unit) == ("ZCYX", 1.0, "um")
    assert pt.read(CASES / "press-cyan.jpg")[0, 0].tolist() == [0, 151, 218]
    assert pt.read(CASES / "sideways.jpg").shape == (320, 256, 3)


def test_parts_and_copies_keep_what_stays_true():
    scene = pt.read(CASES / "eleven-bits.tif")
    for same in scene.copy(), copy.deepcopy(scene), scene.astype("f4"), scene[...]:
        assert same.meaning == scene.meaning
    assert pickle.loads(pickle.dumps(scene)).meaning == scene.meaning
    assert scene[2:, 3:].meaning == pt.crop(scene, region=(3, 2, 5, 6)).meaning
    assert scene[::-1].meaning == pt.flip(scene, axis="vertical").meaning
    assert (scene[..., 1].meaning.axes, scene[..., 1].meaning.white) == ("YX", 2047)
    assert scene[[0, 2]].meaning == pt.Meaning(white=2047)
    assert scene.astype("u1").meaning == pt.Meaning()
    assert type(scene * 2) is np.ndarray and type(scene.mean()) is np.float64
    assert pt.read(CASES / "hyperstack.tif")[:, 1].meaning.axes == "ZYX"


def test_written_files_have_the_meaning(tmp_path):
    pt.write(tmp_path / "o.png", pt.read(CASES / "look-profile.png"))
    profile = Image.open(CASES / "look-profile.png").info["icc_profile"]
    assert Image.open(tmp_path / "o.png").info["icc_profile"] == profile
    pt.write(tmp_path / "o.png", pt.Array(np.uint16([[0, 4095]]), pt.Meaning(white=4095)), depth=8)
    assert np.asarray(Image.open(tmp_path / "o.png")).tolist() == [[0, 255]]
    pt.write(tmp_path / "o.tif", pt.read(CASES / "nodata-collar.tif"))
    with tifffile.TiffFile(tmp_path / "o.tif") as file:
        assert file.pages[0].nodata == -9999
    stack = tifffile.imread(CASES / "hyperstack.tif")
    for name, load in ("o.tif", tifffile.imread), ("o.npy", np.load):
        pt.write(tmp_path / name, pt.read(CASES / "hyperstack.tif"))
        assert np.array_equal(load(tmp_path / name), stack)


@pytest.mark.parametrize("epsg", [32633, 27700, 4326])
def test_a_map_keeps_its_place(tmp_path, epsg):
    made = gdal.GetDriverByName("GTiff").Create(str(tmp_path / "in.tif"), 8, 8)
    made.SetGeoTransform([10, 0.5, 0, 50, 0, -0.5])
    made.SetProjection(f"EPSG:{epsg}")
    del made
    pt.write(tmp_path / "o.tif", pt.mean_pool(pt.read(tmp_path / "in.tif")[2:, 4:]))
    written = gdal.Open(str(tmp_path / "o.tif"))
    assert written.GetGeoTransform() == (12, 1, 0, 49, 0, -1)
    assert written.GetSpatialRef().GetAuthorityCode(None) == str(epsg)


def test_a_refused_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "é {stem}.png"
    pt.write(path, GRAY, compression=9)
    with pytest.raises(pt.UnsupportedError, match="PNG cannot hold f32"):
        pt.write(path, GRAY.astype("f4"))
    assert np.array_equal(Image.open(path), GRAY) and list(tmp_path.iterdir()) == [path]


def test_pages_of_different_sizes(tmp_path):
    pages = [Image.fromarray(GRAY), Image.fromarray(GRAY[:9]).convert("RGB")]
    pages[0].save(tmp_path / "p.tif", save_all=True, append_images=pages[1:])
    with pytest.raises(pt.Error, match="page 1 differs"):
        pt.read(tmp_path / "p.tif")
    assert np.array_equal(pt.read(tmp_path / "p.tif", page=1), pages[1])
    table = pt.sums(tmp_path / "p.tif")
    assert np.array_equal(table["red"][32:], GRAY[:9].sum(axis=0)) and np.isnan(table["red"][0])
