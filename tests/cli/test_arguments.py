"""The command line: order, chains, pipes and mistakes."""

import io
import os
import subprocess

import numpy as np
import pytest
import tifffile
from PIL import Image

from paths import PIXTALLY


def pooled(image, size):
    height, width = image.shape
    return image.reshape(height // size, size, width // size, size).max(axis=(1, 3))


@pytest.mark.parametrize(
    "line",
    [
        "max-pool --size 3 in.png -o out.png",
        "max-pool -o out.png in.png --size=3",
        "--device cpu -qo out.png max-pool in.png --fill --size 3 --no-fill",
        "max-pool --size 2 --size 3 --output=out.png -- in.png",
        "convert in.png then max-pool --size 3 then max-pool --size 1 -o out.png",
    ],
)
def test_words_come_in_any_order(pixtally, picture, pixels, line):
    image = picture("in.png", (6, 9))
    done = pixtally(*line.split())
    assert (done.stdout, done.stderr) == ("", "")
    assert np.array_equal(pixels("out.png"), pooled(image, 3))


def test_an_option_belongs_to_the_command_before_it(pixtally, picture, pixels, device):
    image = picture("in.png", (12, 24))
    line = "max-pool --size 2 then max-pool --size 3 --fill in.png -o out.png --device"
    pixtally(*line.split(), device)
    assert np.array_equal(pixels("out.png"), np.kron(pooled(image, 6), np.ones((3, 3))))


@pytest.mark.parametrize(
    "line, message",
    [
        ("equalise in.png -o out.png", "did you mean 'equalize'"),
        ("frobnicate", "unknown command 'frobnicate'"),
        ("max-pool --sise 2 in.png -o out.png", "did you mean --size"),
        ("max-pool in.png -o out.png --size", "--size needs a value"),
        ("max-pool --size -o out.png in.png", "--size needs a value"),
        ("max-pool in.png -o --quiet", "--output needs a value"),
        ("max-pool --size 0 in.png -o out.png", "size"),
        ("max-pool --size 2.5 in.png -o out.png", "2.5"),
        ("max-pool --no-size in.png -o out.png", "unknown option --no-size"),
        ("max-pool then equalize --size 2 in.png -o out.png", "an option of max-pool"),
        ("--size 2 max-pool in.png -o out.png", "after its name"),
        ("max-pool equalize in.png -o out.png", "'then equalize'"),
        ("max-pool in.png -o out.png then", "a command must follow"),
        ("max-pool then info in.png", "not a filter"),
        ("histogram then max-pool in.png -o out.png", "histogram"),
        ("max-pool in.png -output", "unknown option -output"),
        ("max-pool in.png", "--output FILE"),
        ("max-pool -o out.png", "needs an input"),
        ("max-pool gone.png -o out.png", "gone.png"),
        ("max-pool in.png -o out.bmp", "out.bmp"),
        ("max-pool in.png -o gone/out.png", "gone"),
        ("max-pool in.png -o out.png --format gif", "'gif'"),
        ("max-pool in.png -o {name}.png", "unknown field {name}"),
        ("max-pool in.png -o out.png --device tpu", "tpu"),
        ("max-pool in.png -o out.png --threads many", "many"),
        ("max-pool in.png -o out.png --memory lots", "lots"),
        ("max-pool in.png -o out.png --limit-pixels 47", "limit-pixels"),
        ("max-pool in.png -o out.png --page 1", "page"),
        ("max-pool in.png -o out.png --quality 101", "from 1 to 100"),
        ("max-pool - - -o out/", "only once"),
        ("histogram in.png -o out.tif", "csv, json, npy"),
        ("histogram in.png --depth 16", "makes a table"),
        ("histogram in.png --strip", "is for an image"),
        ("histogram in.png -o in.png", "is an input"),
        ("max-pool in.png -o out.png --log in.png", "is an input"),
        ("max-pool in.png -o out.png --log out.png", "both be written"),
        ("equalize --mask gone.png in.png -o out.png", "--mask: gone.png"),
        ("info in.png --skip-existing", "does not apply"),
        ("devices in.png", "takes no input"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(pixtally, picture, tree, tmp_path, line, message):
    picture("in.png")
    (tmp_path / "out.png").write_text("old")
    before = tree(".")
    done = pixtally(*line.split(), status=2)
    assert message in done.stderr
    assert done.stderr.startswith("pixtally: ") and done.stderr.count("\n") == 1
    assert done.stdout == "" and tree(".") == before


def test_pipes_keep_the_format_unless_told(pixtally, picture, tmp_path):
    image = picture("in.png")
    png = (tmp_path / "in.png").read_bytes()
    same = pixtally("max-pool", "-", "-o", "-", input=png, text=False).stdout
    assert np.array_equal(Image.open(io.BytesIO(same), formats=["PNG"]), pooled(image, 2))
    array = pixtally("max-pool", "-", "-o", "-", "--format", "NPY", input=png, text=False).stdout
    assert np.array_equal(np.load(io.BytesIO(array)), pooled(image, 2))


def test_an_image_may_replace_its_input(pixtally, picture, pixels):
    image = picture("in.png")
    pixtally("max-pool", "in.png", "-o", "./in.png")
    assert np.array_equal(pixels("in.png"), pooled(image, 2))


def test_depth_applies_to_any_chain(pixtally, picture, tmp_path):
    image = picture("in.png")
    pixtally("--depth", "16", "max-pool", "in.png", "-o", "out.TIF")
    expected = pooled(image, 2).astype(np.uint16) * 257
    assert np.array_equal(tifffile.imread(tmp_path / "out.TIF"), expected)


def test_depth_goes_to_a_last_filter_that_has_it(pixtally, picture, tree):
    picture("in.tif", dtype=np.uint16)
    pixtally("stretch", "--depth", "8", "in.tif", "-o", "own/")
    done = pixtally("--depth", "8", "stretch", "in.tif", "-o", "shared/", "--verbose")
    assert tree("own") == tree("shared") and "convert" not in done.stderr


def test_verbose_names_the_device_of_each_step(pixtally, picture):
    picture("in.png")
    done = pixtally(*"equalize then max-pool in.png -o out.png --verbose --device cpu".split())
    for words in ("equalize on cpu", "max-pool on cpu", "decode", "transfer", "compute", "encode"):
        assert words in done.stderr


def test_the_option_overrides_the_variable(pixtally, picture):
    picture("in.png")
    line, env = ["max-pool", "in.png", "-o", "out.png"], {"PIXTALLY_DEVICE": "99"}
    assert "99" in pixtally(*line, env=env, status=2).stderr
    pixtally(*line, "--device", "cpu", env=env)


@pytest.mark.parametrize("line", ["--version", "info in.png", "sums in.png", "convert in.png -o -"])
@pytest.mark.parametrize("sink", ["full", "pipe", "closed"])
def test_lost_output_is_an_error(picture, tmp_path, line, sink):
    picture("in.png")
    reading, writing = os.pipe()
    os.close(reading)
    with open("/dev/full", "wb") as full, open(writing, "wb") as pipe:
        done = subprocess.run(
            [PIXTALLY, *line.split()],
            cwd=tmp_path,
            stdout=full if sink == "full" else pipe,
            stderr=subprocess.PIPE,
            preexec_fn=(lambda: os.close(1)) if sink == "closed" else None,
        )
    assert done.returncode == 2 and b"standard output" in done.stderr


def test_a_mask_lies_over_the_upright_picture(pixtally, picture, tree, tmp_path):
    image, exif = picture("plain.png", (4, 6)), Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(image).save(tmp_path / "turned.tif", exif=exif)
    Image.fromarray(np.rot90(image, -1)).save(tmp_path / "upright.tif")
    Image.fromarray(np.tri(6, 4, dtype=np.uint8)).save(tmp_path / "mask.png")
    pixtally("equalize", "--mask", "mask.png", "turned.tif", "upright.tif", "-o", "out/")
    turned, upright = (tifffile.imread(tmp_path / "out" / name) for name in tree("out"))
    assert turned.shape == (6, 4) and np.array_equal(turned, upright)
