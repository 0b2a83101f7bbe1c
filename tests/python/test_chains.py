"""Chains, extra tables, models and jobs."""

import json
import pickle

import cv2
import numpy as np
import pytest
from PIL import ImageCms

import pixtally as pt
from oracles import max_pool, read_image
from paths import IMAGES

CELL = read_image(IMAGES / "cell.png")


def test_a_chain_with_keywords():
    chain = pt.Chain("equalize then max-pool", size=5)
    expected = max_pool(cv2.equalizeHist(CELL), 5)
    assert np.array_equal(chain(CELL), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(chain))(CELL, depth=16), expected * 257.0)
    assert np.array_equal(chain(CELL, size=2), max_pool(cv2.equalizeHist(CELL), 2))
    top = np.arange(660)[:, None].repeat(550, 1) < 330
    assert np.array_equal(chain(CELL, mask=top)[:66], max_pool(cv2.equalizeHist(CELL[:330]), 5))


def test_extra_tables():
    mask = pt.cascade(CELL, stages=1, threshold=200, points=True)
    y, x = np.nonzero(CELL > 200)
    points = mask.tables["points"]
    assert len(x) and np.array_equal(points["x"], x) and np.array_equal(points["y"], y)
    sums = pt.Chain("cascade --stages 1 --threshold 200 then sums", points=True)(CELL)
    assert sums["gray"].sum() == 255 * len(x) and np.array_equal(sums.tables["points"]["x"], x)


def test_a_table_serves_as_a_file():
    boxes = {name: np.array([n]) for name, n in dict(x=3, y=5, width=10, height=20).items()}
    expected = CELL.copy()
    expected[5:25, 3:13] = 0
    assert np.array_equal(pt.redact(CELL, boxes=boxes, style="fill", margin=0), expected)


def test_a_changed_file_is_read_again(tmp_path):
    for x in 0, 7:
        (tmp_path / "b.json").write_text(json.dumps([dict(x=x, y=0, width=1, height=1)]))
        covered = pt.redact(CELL, boxes=tmp_path / "b.json", style="fill", margin=0)
        assert np.flatnonzero(covered != CELL).tolist() == [x]


def test_a_changed_profile_is_read_again(tmp_path):
    path = tmp_path / "a.icc"
    path.write_bytes(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    assert pt.invert(CELL, profile=path).meaning.profile == path.read_bytes()
    path.write_text("no profile")
    with pytest.raises(pt.Error, match="not an ICC profile"):
        pt.invert(CELL, profile=path)


def test_a_job_writes_the_command_lines_bytes(pixtally, tmp_path):
    (tmp_path / "in/below").mkdir(parents=True)
    pt.write(tmp_path / "in/below/a.jpg", CELL[:64], quality=95)
    pixtally(*"clahe --clip-limit 3 in -o tool/ --recursive --format png".split())
    chain = pt.Chain("clahe", clip_limit=3)
    chain.run(tmp_path / "in", tmp_path / "ours", recursive=True, format="png")
    ours, theirs = (tmp_path / name / "below/a.png" for name in ("ours", "tool"))
    assert ours.read_bytes() == theirs.read_bytes()
    (tmp_path / "in/bad.png").write_text("no image")
    with pytest.raises(pt.Error, match="bad.png: "):
        chain.run([tmp_path / "in"], tmp_path / "again", recursive=True)
    assert (tmp_path / "again/below/a.jpg").exists()


def test_compare_takes_folders_and_updates(tmp_path):
    for folder, image in ("golden", CELL), ("made", CELL[::-1]):
        (tmp_path / folder).mkdir()
        pt.write(tmp_path / folder / "a.png", image)
    found = pt.compare(tmp_path / "golden", tmp_path / "made")
    assert not found.equal and found.counts["changed"] == 1 and found.files[0]["name"] == "a.png"
    assert pt.compare(tmp_path / "golden/a.png", CELL // 2, update=True)
    assert np.array_equal(read_image(tmp_path / "golden/a.png"), CELL // 2)


@pytest.mark.filterwarnings("error")
def test_training_from_lists_and_from_folders(pixtally, tmp_path):
    images = [CELL[300:364, 340:420], CELL[380:450, 440:500]]
    strokes = [(image > 120).astype(np.uint8) * 255 for image in images]
    for folder, arrays in ("sample", images), ("strokes", strokes):
        (tmp_path / folder).mkdir()
        for number, array in enumerate(arrays):
            pt.write(tmp_path / folder / f"{number}.png", array)
    pixtally("train", "sample", "--strokes", "strokes", "-o", "tool.json")
    model = pt.train(images, strokes=strokes)
    pt.write(tmp_path / "ours.json", model)
    assert (tmp_path / "ours.json").read_bytes() == (tmp_path / "tool.json").read_bytes()
    assert pt.train(tmp_path / "sample", strokes=tmp_path / "strokes") == model
    masks = [
        pt.cascade(images[0], model=each)
        for each in (model, json.loads(model), tmp_path / "ours.json")
    ]
    assert 0.1 < strokes[0].mean() / 255 < 0.9 and (masks[0] == strokes[0]).mean() > 0.97
    assert all(np.array_equal(pt.Chain("cascade", model=model)(images[0]), each) for each in masks)
