"""A C program gets what the command line gets: the same bytes, or the same refusal."""

import itertools
import json
import random
import shlex
import shutil
import subprocess

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from paths import BUILD, CASES, IMAGES, PIXTALLY

FILTERS = json.loads(subprocess.check_output([PIXTALLY, "list", "--json"]))
# Descriptors cannot say what a sensible value is for what has no default.
NEEDED = {"crop region": "3,5,60,40", "accumulate grid": "12x9", "select channels": "0"}
NEEDED |= {"resize fit": "50", "rotate angle": "30"}
# Photographs are no labels.
BEFORE = {"measure": ["threshold", "then"]}
PICTURES = [f"turned{n}.jpg" for n in range(1, 9)] + ["turned.tif", "turned.png", "inks.tif"]
PICTURES += ["inks.jpg", "pages.tif", "deep.tif", "alpha.png"]


@pytest.fixture
def library(tmp_path):
    def run(*words):
        program = BUILD / "tests" / "use_library"
        return subprocess.run([program, *words], cwd=tmp_path, capture_output=True, text=True)

    return run


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """A face in every orientation and several encodings, all 120 x 144 when upright."""
    folder = tmp_path_factory.mktemp("inputs")
    face = Image.open(IMAGES / "astronaut.png").crop((125, 20, 325, 260)).resize((120, 144))
    way = Image.Transpose
    stored = [None, way.FLIP_LEFT_RIGHT, way.ROTATE_180, way.FLIP_TOP_BOTTOM, way.TRANSPOSE]
    stored += [way.ROTATE_90, way.TRANSVERSE, way.ROTATE_270]
    names = {f"turned{n}.jpg": n for n in range(1, 9)} | {"turned.tif": 6, "turned.png": 8}
    for name, orientation in names.items():
        exif, turn = Image.Exif(), stored[orientation - 1]
        exif[0x0112] = orientation
        (face if turn is None else face.transpose(turn)).save(folder / name, exif=exif)
    for name in "inks.tif", "inks.jpg":
        face.convert("CMYK").save(folder / name)
    face.save(folder / "pages.tif", save_all=True, append_images=[face.rotate(3)] * 2)
    tifffile.imwrite(folder / "deep.tif", np.asarray(face).astype(np.uint16) * 257)
    face.convert("LA").save(folder / "alpha.png")
    Image.fromarray(np.tri(144, 120, dtype=np.uint8) * 255).save(folder / "side.png")
    (folder / "points.csv").write_text("x,y\n1,2\n3,4\n3,4\n")
    return folder


def own_options(about, inputs, with_images):
    for option in about["options"]:
        if value := NEEDED.get(f"{about['name']} {option['name']}"):
            yield from (f"--{option['name']}", value)
        elif option["type"] == "image" and (with_images or option["required"]):
            yield from (f"--{option['name']}", str(inputs / "side.png"))


def cases_for(about):
    """Every input with every format, and each shared option with several of those."""
    reads_points = any(option["type"] == "points" for option in about["options"])
    formats = ["png", "tif", "jpg", "npy"] if about["image"] else ["csv", "json", "npy"]
    extras = [[], [], ["--page", "0"], ["--page", "2"]]
    if about["image"]:
        extras += [["--depth", "8", "--flatten"], ["--depth", "16"], ["--strip"]]
    pairs = list(itertools.product(["points.csv"] * 4 if reads_points else PICTURES, formats))
    seeded = random.Random(about["name"])
    seeded.shuffle(pairs)
    for (name, extension), extra in zip(pairs, itertools.cycle(extras)):
        yield name, extension, extra, seeded.random() < 0.5
    if not reads_points:
        yield "pages.tif", formats[0], ["--page", "2"], True


@pytest.mark.parametrize("about", FILTERS, ids=lambda about: about["name"])
def test_every_filter_writes_the_same_bytes(pixtally, library, inputs, tmp_path, about):
    outcomes = []
    for name, extension, extra, with_images in cases_for(about):
        words = [about["name"], *own_options(about, inputs, with_images), *extra]
        words[:0] = BEFORE.get(about["name"], [])
        ours, theirs = tmp_path / f"library.{extension}", tmp_path / f"tool.{extension}"
        tool = pixtally(*words, inputs / name, "-o", theirs, status=(0, 2))
        done = library("files", shlex.join(words), inputs / name, ours)
        assert done.returncode == tool.returncode, (words, name, done.stderr, tool.stderr)
        assert "--" not in done.stderr and "pixtally" not in done.stderr.replace(str(inputs), "")
        if done.returncode == 0:
            assert ours.read_bytes() == theirs.read_bytes(), (words, name, extension)
        outcomes.append(done.returncode == 0)
    assert sum(outcomes) >= len(outcomes) / 4


@pytest.mark.parametrize("extension", ["jpg", "png", "tif"])
def test_redact_covers_a_sideways_face(library, tmp_path, extension):
    chain = "redact --style fill --margin 0"
    assert library("files", chain, CASES / "sideways.jpg", f"o.{extension}").returncode == 0
    before = ImageOps.exif_transpose(Image.open(CASES / "sideways.jpg")).convert("L")
    after = ImageOps.exif_transpose(Image.open(tmp_path / f"o.{extension}")).convert("L")

    model = cv2.CascadeClassifier(
        "/usr/share/opencv4/haarcascades/haarcascade_frontalface_default.xml"
    )
    x, y, width, height = max(model.detectMultiScale(np.asarray(before)), key=lambda box: box[2])
    inner = np.s_[y + height // 5 : y + height * 4 // 5, x + width // 5 : x + width * 4 // 5]
    assert np.asarray(before)[inner].mean() > 100 and np.asarray(after)[inner].max() < 16


def test_options_that_name_files_or_pages_work_in_memory(pixtally, library, inputs, tmp_path):
    words = ["equalize", "--mask", str(inputs / "side.png"), "--depth", "8"]
    pixtally(*words, inputs / "deep.tif", "-o", "tool.npy")
    assert library("memory", shlex.join(words), inputs / "deep.tif", "o.npy").returncode == 0
    assert np.array_equal(np.load(tmp_path / "o.npy"), np.load(tmp_path / "tool.npy"))
    done = library("memory", "convert --page 1", inputs / "deep.tif", "o.npy")
    assert "there is no page 1" in done.stderr
    done = library("memory", "convert --input-axes YXC", inputs / "deep.tif", "o.npy")
    assert "`input-axes` is for a file" in done.stderr
    np.save(tmp_path / "gap.npy", np.int16([[4, -1], [6, 8]]))
    assert library("memory", "--nodata -1 mean-pool", "gap.npy", "o.npy").returncode == 0
    assert np.load(tmp_path / "o.npy").item() == 6


def test_an_image_in_memory_keeps_its_meaning(library, tmp_path):
    done = library("memory", "mean-pool", CASES / "nodata-block.tif", "o.tif")
    assert done.returncode == 0, done.stderr
    with tifffile.TiffFile(tmp_path / "o.tif") as file:
        assert file.pages[0].nodata == -9999 and file.asarray().flat[0] == 102


def test_a_job_and_a_comparison_are_the_same(pixtally, library, inputs, tmp_path):
    (tmp_path / "in").mkdir()
    for name in PICTURES:
        shutil.copy(inputs / name, tmp_path / "in")
    pixtally("max-pool", "in", "-o", "tool/")
    assert library("job", "max-pool", "in", "output", "library/").returncode == 0
    for name in PICTURES:
        assert (tmp_path / "library" / name).read_bytes() == (tmp_path / "tool" / name).read_bytes()
    pixtally("min-pool", "in/deep.tif", "-o", "tool/")
    tool = pixtally("compare", "tool", "library", "--json", "--tolerance", 3, status=1)
    assert library("compare", "tool", "library", "tolerance", "3").stdout == tool.stdout
    assert json.loads(tool.stdout)["counts"]["changed"] == 1
    assert "`tolerance` must be" in library("compare", "tool", "in", "tolerance", "x").stderr
    assert "unknown option `outptu`" in library("job", "max-pool", "in", "outptu", "o/").stderr
