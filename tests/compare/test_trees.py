"""`compare` on two folders: verdicts, updates and the report's files."""

import json
import os
import re
import resource
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

STATUSES = {
    "same.png": "equal",
    "a/b/edit.png": "changed",
    "gone.png": "missing",
    "c/add.png": "new",
}


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def results_in(page):
    return json.loads(re.search(r'application/json">(.*?)</script>', page, re.S)[1])


def test_text(pixtally, trees, tmp_path):
    (tmp_path / "new/notes.txt").write_text("not an image")
    assert pixtally("compare", *trees, status=1).stdout.splitlines() == [
        "changed a/b/edit.png: 1 of 600 pixels differ (0.167%), within 7,5,1,1; "
        "largest difference 1, RMSE 0.02357, PSNR 80.68 dB",
        "missing gone.png",
        "new c/add.png",
        "4 images: 1 equal, 1 changed, 1 new, 1 missing",
    ]
    assert pixtally("compare", "old", "old").stdout == "3 images: 3 equal\n"
    assert pixtally("compare", "old", "new/same.png").stdout == "equal\n"


def test_json_junit_and_diffs(compare, trees, tmp_path):
    result = compare(*trees, "--junit", "out/junit.xml", "--diff", "diffs", status=1)
    assert {file["name"]: file["status"] for file in result["files"]} == STATUSES
    suite = ElementTree.parse(tmp_path / "out/junit.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["4", "3", "0"]
    failures = {case.get("name"): [f.get("type") for f in case.iter("failure")] for case in suite}
    assert failures == {name: [s] * (s != "equal") for name, s in STATUSES.items()}
    assert list(contents(tmp_path / "diffs")) == ["a/b/edit.png"]


@pytest.mark.parametrize("name", ["new/same.png", "new/c/add.png"])
def test_a_bad_file_is_named_the_rest_go_on_and_nothing_is_updated(pixtally, trees, tmp_path, name):
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-200])
    before = contents(tmp_path / "old")
    done = pixtally("compare", *trees, "--junit", "j.xml", "--update", status=2)
    assert name in done.stderr and "changed a/b/edit.png" in done.stdout
    assert len(ElementTree.parse(tmp_path / "j.xml").findall(".//error")) == 1
    assert contents(tmp_path / "old") == before


def test_finding_nothing_never_passes(pixtally, trees, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "no images" in pixtally("compare", "empty", "empty", status=2).stderr
    assert "3 missing" in pixtally("compare", "old", "empty", status=1).stdout
    assert "typo" in pixtally("compare", "old", "typo", status=2).stderr
    pixtally("compare", "old", "empty", "--update", "--prune", status=2)
    assert len(contents(tmp_path / "old")) == 3


def test_update_removes_only_on_request(pixtally, trees, tmp_path):
    old, new = (contents(tmp_path / tree) for tree in trees)
    (tmp_path / "old/a/b/edit.png").chmod(0o640)
    assert "--prune" in pixtally("compare", *trees, "--update", status=1).stderr
    assert contents(tmp_path / "old") == old | new
    assert (tmp_path / "old/a/b/edit.png").stat().st_mode & 0o777 == 0o640
    pixtally("compare", *trees, "--update", "--prune")
    assert contents(tmp_path / "old") == new == contents(tmp_path / "new")


def test_update_creates_what_is_absent_and_keeps_links(pixtally, trees, tmp_path):
    pixtally("compare", "fresh", "new", "--update")
    assert contents(tmp_path / "fresh") == contents(tmp_path / "new")
    pixtally("compare", "absent/same.png", "new/same.png", "--update")
    assert contents(tmp_path / "absent") == {"same.png": (tmp_path / "new/same.png").read_bytes()}
    pixtally("compare", "one/first.png", "old/same.png", "--update")
    (tmp_path / "link.png").symlink_to("one/first.png")
    pixtally("compare", "link.png", "new/a/b/edit.png", "--update")
    assert contents(tmp_path / "one") == {"first.png": (tmp_path / "new/a/b/edit.png").read_bytes()}


def test_a_failed_update_changes_nothing(pixtally, trees, save, tmp_path):
    save("new/z.npy", np.zeros((200, 200), np.uint8))
    before = contents(tmp_path / "old")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10000, 10000))

    done = pixtally("compare", *trees, "--update", preexec_fn=limit_files, status=2)
    assert "nothing was updated" in done.stderr and contents(tmp_path / "old") == before


def test_outputs_neither_replace_inputs_nor_become_them(pixtally, trees):
    for folder in "old/", "old/a", "new/a/b":
        assert "could replace" in pixtally("compare", *trees, "--diff", folder, status=2).stderr
    for _ in range(2):
        done = pixtally("compare", *trees, "--diff", "new/diffs", "--report", "new", status=1)
        assert "4 images" in done.stdout


def test_names_stay_text(pixtally, trees, tmp_path):
    names = ["<img src=x onerror=alert(1)>&\"'.png", "<!--\n\x1b\uffff.png", "</script>.png"]
    (tmp_path / "new/<").mkdir()
    for name in [*names, os.fsdecode(b"\xff.png")]:
        shutil.copy(tmp_path / "old/same.png", tmp_path / "new" / name)
    done = pixtally("compare", *trees, "--json", "--junit", "j.xml", "--report", "r", status=1)
    page = (tmp_path / "r/index.html").read_text()
    for result in json.loads(done.stdout), results_in(page):
        assert {*names, "\ufffd.png"} < {file["name"] for file in result["files"]}
    assert "<img src=x" not in page and "<!--" not in page
    cases = ElementTree.parse(tmp_path / "j.xml").iter("testcase")
    assert {names[0], "<!--\n\ufffd\ufffd.png"} < {case.get("name") for case in cases}
    assert "\x1b" not in pixtally("compare", *trees, status=1).stdout


def test_report_is_self_contained_and_drops_old_pictures(pixtally, trees, tmp_path):
    pixtally("compare", *trees, "--report", "r", status=1)
    assert not re.search("https?:|//[a-z]", (tmp_path / "r/index.html").read_text())
    pictures = tmp_path / "r/index-pictures"
    for side, tree in zip(("expected", "actual"), trees):
        view, image = pictures / f"0-{side}.png", tmp_path / tree / "a/b/edit.png"
        assert np.array_equal(Image.open(view), Image.open(image))
    (pictures / "mine.png").write_text("kept")
    pixtally("compare", "old", "old", "--report", "r")
    assert list(contents(pictures)) == ["mine.png"]


def test_report_stretches_dim_images_alike(pixtally, save, tmp_path):
    a, b = save("a.npy", np.uint16([[1000, 1051]])), save("b.npy", np.uint16([[1000, 1255]]))
    pixtally("compare", a, b, "--report", "r", status=1)
    views = (tmp_path / f"r/index-pictures/0-{side}.png" for side in ("expected", "actual"))
    assert [np.array(Image.open(view)).tolist() for view in views] == [[[0, 51]], [[0, 255]]]


def test_one_wrong_pixel_in_24_megapixels_is_seen(pixtally, save, tmp_path):
    image = np.full((4000, 6000), 255, np.uint8)
    save("a.npy", image)
    image[-1, -1] = 254
    pixtally("compare", "a.npy", save("b.npy", image), "--report", "r", status=1)
    for kind in ("thumbnail", "overview"):
        small = np.array(Image.open(tmp_path / f"r/index-pictures/0-{kind}.png"))
        assert max(small.shape) <= 512 and small[-1, -1, 0] == 255 > 3 * small[-1, -1, 1]
        assert (small[..., 0] > 64).sum() == 1
