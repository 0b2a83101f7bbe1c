"""Finding models, and refusing broken ones with the place and the cause."""

import shutil

import pytest

from detect.boxes import FACE, INSTALLED, SMALL_MODELS, needs_models, ours
from paths import IMAGES

PICTURE = IMAGES / "microaneurysms.png"

# The model, a text in it and what replaces that, then the line and the cause.
FAULTS = [
    ("haar", "0 0 8 4 -1.", "3 0 8 4 -1.", 11, "feature 3 0 8 4 lies outside the 10 x 8 window"),
    ("haar", "0 0 8 4 -1.", "0 -1 8 4 -1.", 11, "outside"),
    ("haar", "4 1 4 2 -1.", "1 1 4 2 -1.", 12, "tilted feature 1 1 4 2 lies outside"),
    ("haar", "4 1 4 2 -1.", "4 3 4 2 -1.", 12, "outside"),
    ("haar", "0 0 8 4 -1.", "0 0 8 4", 11, "4 numbers instead of 5"),
    ("haar", "0 0 8 4 -1.", "0 0.5 8 4 1", 11, "whole number"),
    ("haar", "<_>0 0 8 4 -1.</_>", "<_>0 0 8 4 -1.</_>" * 3, 11, "at most 3 rectangles"),
    ("haar", "-1 -2 1 -0.01", "1 -2 1 -0.01", 7, "cycle"),
    ("haar", "0 1 0 1.5e-02", "0 -1 0 1.5e-02", 7, "leads to 1 of 2 nodes"),
    ("haar", "0 1 0 1.5e-02", "0 2 0 1.5e-02", 7, "child is 2"),
    ("haar", "-1 -2 1 -0.01", "-1 -3 1 -0.01", 7, "child is -3"),
    ("haar", "-1 -2 1 -0.01", "-1 -2 2 -0.01", 7, "feature is 2"),
    ("haar", "-1 -2 1 -0.01", "-1 -2 1", 7, "a node has 4"),
    ("haar", "-1 -2 1 -0.01", "-1 -2 1 0 " * 300, 7, "at most 255 nodes"),
    ("haar", "0.5 -1. 0.75", "0.5 -1.", 8, "2 numbers instead of 3"),
    ("haar", "0.5 -1. 0.75", "0.5 nan 1", 8, "'nan' is not a finite"),
    ("haar", "0.5 -1. 0.75", "0.5 1e39 1", 8, "'1e39' is not a finite"),
    ("haar", "-0.25", "-0,25", 6, "'-0,25'"),
    ("haar", "<width>10", "<width>100000", 4, "width is 100000"),
    ("haar", "<height>8", "<height>0", 4, "height is 0"),
    ("haar", "HAAR", "HOG", 3, "HAAR or LBP"),
    ("haar", "stageThreshold", "stageTreshold", 6, "has no <stageThreshold>"),
    ("haar", "</stages>", "</stage>", 9, "not valid XML"),
    ("haar", "</opencv_storage>\n", "", 13, "not valid XML"),
    ("haar", "opencv_storage", "svg", 2, "not an OpenCV cascade"),
    ("haar", "<stages>", "<a>" * 100000, 6, "nested too deeply"),
    ("haar", "?>", '?><!DOCTYPE a [<!ENTITY b "c">]>', 1, "DOCTYPE"),
    ("lbp", "0 0 2 2", "1 0 2 2", 10, "outside the 6 x 6 window"),
    ("lbp", "<_><rect>0 0 2 2</rect></_>", "", 10, "<features> is empty"),
    ("old", "<right_node>1", "<right_node>0", 6, "cycle"),
    ("old", "<right_node>1", "<right_node>2", 6, "child is 2"),
    ("old", "<left_val>-1.</left_val>", "<left_node>1</left_node>", 4, "cycle"),
    ("old", "<left_val>0.5</left_val>", "", 5, "has no <left_val>"),
    ("old", "10 8", "10", 3, "1 numbers instead of 2"),
]


@pytest.mark.parametrize("model, good, bad, line, cause", FAULTS, ids=range(len(FAULTS)))
def test_malformed_model(pixtally, tmp_path, model, good, bad, line, cause):
    text = (SMALL_MODELS / f"{model}.xml").read_text()
    assert good in text
    (tmp_path / "broken.xml").write_text(text.replace(good, bad))
    done = pixtally("detect", "--model", "broken.xml", PICTURE, status=2)
    assert f"broken.xml: line {line}: " in done.stderr
    assert cause in done.stderr
    assert done.stdout == ""


def test_what_is_no_model(pixtally, tmp_path):
    (tmp_path / "empty.xml").touch()
    with open(tmp_path / "huge.xml", "wb") as huge:
        huge.truncate(1 << 30)
    for model, cause in [
        ("./absent.xml", "No such file"),
        ("absent", "no model or file is named"),
        (tmp_path, "directory"),
        ("empty.xml", "not valid XML"),
        (PICTURE, "not valid XML"),
        ("huge.xml", "at most 64 MiB"),
    ]:
        message = pixtally("redact", "--model", model, PICTURE, "-o", "out.png", status=2).stderr
        assert str(model) in message and cause in message
        assert not (tmp_path / "out.png").exists()


@needs_models
def test_short_names(pixtally):
    listing = pixtally("list").stdout
    for path in INSTALLED:
        assert path.stem.replace("haarcascade_", "").replace("lbpcascade", "lbp") in listing
    face = ["--min-size", 80, IMAGES / "astronaut.png"]
    by_path = ours(pixtally, "--model", FACE, *face)
    assert by_path
    for name in ("frontalface_default", FACE.stem, FACE.name):
        assert ours(pixtally, "--model", name, *face) == by_path
    message = pixtally("detect", "--model", "frontalface_defualt", *face, status=2).stderr
    assert "did you mean 'frontalface_default'" in message


def test_model_path_comes_first(pixtally, tmp_path):
    (tmp_path / "mine").mkdir()
    for name in ("everything.xml", "haarcascade_eye.xml"):
        shutil.copy(SMALL_MODELS / "lbp.xml", tmp_path / "mine" / name)
    env = {"PIXTALLY_MODEL_PATH": f"/absent::{tmp_path / 'mine'}"}
    assert "everything" in pixtally("list", env=env).stdout
    search = ["--min-neighbors", 0, "--min-size", 50, PICTURE]
    expected = ours(pixtally, "--model", SMALL_MODELS / "lbp.xml", *search)
    assert expected
    for name in ("everything", "eye"):
        assert ours(pixtally, "--model", name, *search, env=env) == expected
