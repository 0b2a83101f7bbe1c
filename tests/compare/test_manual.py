"""The manual's meson example, as written, passes and then catches a change."""

import os
import re
import shutil
import subprocess

from paths import IMAGES, PIXTALLY, ROOT

PREAMBLE = "project('demo')\nrenderer = find_program('cp')\n"
COMMAND = "(test -d build || meson setup build) && meson test -C build --print-errorlogs"


def test_example(tmp_path):
    manual = (ROOT / "docs" / "regression.md").read_text()
    example = re.search("```meson\n(.*?)```", manual, re.S)[1]
    (tmp_path / "meson.build").write_text(PREAMBLE + example)
    (tmp_path / "golden").mkdir()
    shutil.copy(IMAGES / "text.png", tmp_path / "golden/logo.png")
    env = os.environ | {"PATH": f"{PIXTALLY.parent}{os.pathsep}{os.environ['PATH']}"}
    for image, passes in ("text.png", True), ("cell.png", False):
        shutil.copy(IMAGES / image, tmp_path / "logo.scene")
        done = subprocess.run(
            COMMAND, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert (done.returncode == 0) == passes, done.stdout
    assert "expected 448x172 pixels, got 550x660" in done.stdout
