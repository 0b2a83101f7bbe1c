"""A descriptor that is a chain of others."""

import os
import subprocess

import cv2
import numpy as np
import pytest

from oracles import max_pool, read_image
from paths import IMAGES, ROOT

SOURCE = (ROOT / "examples/plugin/preview.c").read_text()
CELL = IMAGES / "cell.png"


@pytest.fixture
def tool(installed, tmp_path):
    def run(source, *words):
        (tmp_path / "p.c").write_text(source)
        installed.compile(tmp_path / "p.c", tmp_path / "p.so", "-shared", "-fPIC")
        env = {**os.environ, "PIXTALLY_PLUGIN_PATH": str(tmp_path)}
        command = [installed.prefix / "bin/pixtally", *words]
        return subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_its_parts_run_within_a_chain(tool, device, tmp_path):
    words = "preview --shrink 5 then sums --axis rows --verbose --device".split()
    done = tool(SOURCE, *words, device, CELL, "-o", "o.npy")
    expected = max_pool(cv2.equalizeHist(read_image(CELL)), 5).sum(axis=1)
    assert np.array_equal(np.load(tmp_path / "o.npy")[:, 1], expected), done.stderr
    assert "preview on" in done.stderr and "max-pool on" not in done.stderr


def test_its_parts_get_each_inputs_own_mask(tool, pixtally, tmp_path):
    cell = read_image(CELL)
    for folder in "in", "masks":
        (tmp_path / folder).mkdir()
    for name, level in ("a.png", 60), ("b.png", 90):
        cv2.imwrite(str(tmp_path / "in" / name), cell)
        cv2.imwrite(str(tmp_path / "masks" / name), (cell > level).astype(np.uint8))
    assert tool(SOURCE, "preview", "--mask", "masks/", "in", "-o", "whole/").returncode == 0
    pixtally(*"equalize --mask masks/ then max-pool --size 4 in -o parts/".split())
    a, b = (read_image(tmp_path / "whole" / name) for name in ("a.png", "b.png"))
    assert np.array_equal(b, read_image(tmp_path / "parts/b.png")) and not np.array_equal(a, b)


@pytest.mark.parametrize(
    "part, cause", [("preview", "composed at most"), ("stack", "what its flags say")]
)
def test_faulty_parts_are_refused(tool, part, cause):
    done = tool(SOURCE.replace('"equalize"', f'"{part}"'), "preview", CELL, "-o", "o.png")
    assert done.returncode == 2 and cause in done.stderr
