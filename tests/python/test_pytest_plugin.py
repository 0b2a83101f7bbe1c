"""A user's tests with `assert_image`, run by a pytest of their own."""

import re
import shlex

import numpy as np
import pytest

from oracles import read_image

TESTS = """
import io, os
import numpy as np, pytest
from PIL import Image

PICTURE = np.arange(600, dtype=np.uint8).reshape(10, 20, 3) // 2
PICTURE[2, 3] += int(os.environ["CHANGE"])

@pytest.mark.parametrize("label", ["a/b", "a:b", "../..", "é <b>", "x" * 300], ids=str)
def test_names(assert_image, label):
    image, mask = PICTURE + sum(label.encode()) % 99, np.zeros((10, 20), bool)
    image[9], mask[9] = os.environ["CHANGE"], True
    assert_image(image, ignore_mask=mask)

class TestKinds:
    def test_all(self, assert_image, tmp_path):
        image, data = Image.fromarray(PICTURE), io.BytesIO()
        image.save(data, "png")
        image.save(tmp_path / "made.png")
        assert_image(image, tolerance=9)
        assert_image(data.getvalue(), tolerance=9)
        assert_image(tmp_path / "made.png", "path", ignore=(3, 2, 1, 1))
        assert_image(PICTURE / 255, name="floats", allow=1)

def test_expected_failure(assert_image, request):
    if not request.config.getoption("update_images"):
        with pytest.raises(AssertionError):
            assert_image(PICTURE)
"""


@pytest.fixture
def run_tests(python, tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\n")
    (tmp_path / "test_user.py").write_text(TESTS)

    def run(*words, status=0, change=0):
        plugins = "-p pixtally.pytest_plugin -p no:cacheprovider --basetemp scratch".split()
        env = {"CHANGE": str(change), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        return python("-m", "pytest", "-q", *plugins, *words, status=status, **env).stdout

    return run


def goldens(tmp_path):
    return {path.name: path.read_bytes() for path in (tmp_path / "golden/test_user").iterdir()}


def test_from_missing_to_accepted_to_changed(run_tests, tmp_path):
    report = tmp_path / "image-report/index.html"
    said = run_tests("--image-report", "first", status=1)
    assert "6 failed, 1 passed" in said and "there is no golden image" in said
    assert (tmp_path / "first/index.html").exists() and not (tmp_path / "golden").exists()

    assert run_tests("--update-images").count("accepted golden/test_user/") == 9
    accepted = goldens(tmp_path)
    kinds = {f"TestKinds.test_all{end}" for end in (".png", "-2.png", "-path.png", "-floats.tif")}
    assert len(accepted) == 9 and kinds < set(accepted)
    stored = read_image(tmp_path / "golden/test_user/TestKinds.test_all.png")
    assert np.array_equal(stored, np.arange(600, dtype=np.uint8).reshape(10, 20, 3) // 2)
    assert "7 passed" in run_tests() and not report.exists()

    said = run_tests("-p", "xdist.plugin", "-n", 2, status=1, change=5)
    assert "5 failed, 2 passed" in said and "1 of 180 pixels differ" in said
    assert said.count(f"report: {report}") == 1 and goldens(tmp_path) == accepted
    page = report.read_text()
    assert set(re.findall(r'"name": "golden/test_user/([^"]*)', page)) == set(accepted) - kinds
    assert re.findall(r'"differing_pixels": (\d+)', page) == ["1"] * 5

    command, choice = (re.search(f'"{key}": "([^"]*)', page)[1] for key in ("command", "selector"))
    words = shlex.split(f"{command} {choice}")
    assert "4 failed, 3 passed" in run_tests(*words[1:], status=1, change=5)
    changed = [name for name, data in goldens(tmp_path).items() if data != accepted[name]]
    assert words[0] == "pytest" and changed == [words[-1].removeprefix("golden/test_user/")]


FIGURE = """
import os
from matplotlib.figure import Figure

def test_plot(assert_image):
    figure = Figure((2, 1))
    figure.figimage([[0, 1, 2 + int(os.environ["CHANGE"])]])
    assert_image(figure)
"""


def test_a_matplotlib_figure(run_tests, tmp_path):
    (tmp_path / "test_user.py").write_text(FIGURE)
    run_tests("--update-images")
    assert read_image(tmp_path / "golden/test_user/test_plot.png").shape == (100, 200, 4)
    assert "1 of 20000 pixels differ" in run_tests(status=1, change=5)
