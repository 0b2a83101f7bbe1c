"""The manual's meson and pytest examples, as written, pass and then catch a change."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from paths import IMAGES, PIXTALLY, ROOT

PREAMBLES = {
    "meson": "project('demo')\nrenderer = find_program('cp')\n",
    "python": "import shutil\nrender_logo = lambda path: shutil.copy('logo.scene', path)\n",
}
FILES = {"meson": "meson.build", "python": "test_logo.py"}
COMMANDS = {
    "meson": "(test -d build || meson setup build) && meson test -C build --print-errorlogs",
    "python": f"{sys.executable} -m pytest -p no:cacheprovider --basetemp scratch test_logo.py",
}


@pytest.mark.parametrize("language", FILES)
def test_example(tmp_path, language):
    manual = (ROOT / "docs" / "regression.md").read_text()
    example = re.search(f"```{language}\n(.*?)```", manual, re.S)[1]
    (tmp_path / FILES[language]).write_text(PREAMBLES[language] + example)
    (tmp_path / "golden").mkdir()
    shutil.copy(IMAGES / "text.png", tmp_path / "golden/logo.png")
    env = os.environ | {"PATH": f"{PIXTALLY.parent}{os.pathsep}{os.environ['PATH']}"}
    for image, passes in ("text.png", True), ("cell.png", False):
        shutil.copy(IMAGES / image, tmp_path / "logo.scene")
        done = subprocess.run(
            COMMANDS[language], shell=True, cwd=tmp_path, env=env, capture_output=True, text=True
        )
        assert (done.returncode == 0) == passes, done.stdout
    assert "expected 448x172 pixels, got 550x660" in done.stdout
