"""A stranger's use of an installed copy: the tool, a program of their own, a plugin."""

import os
import subprocess

import cv2
import numpy as np
import pytest

from oracles import max_pool, read_image
from paths import IMAGES, ROOT

CELL = IMAGES / "cell.png"
PLUGIN = ROOT / "examples/plugin/solarize.c"


def run(*command, status=0, **env):
    clean = {key: value for key, value in os.environ.items() if key != "LD_LIBRARY_PATH"}
    done = subprocess.run(command, env={**clean, **env}, capture_output=True, text=True, cwd="/")
    assert done.returncode == status, done.stderr
    return done


def gegl_path(installed):
    system = run("pkg-config", "--variable=pluginsdir", "gegl-0.4").stdout.strip()
    return f"{installed.libdir / 'gegl-0.4'}:{system}"


def test_the_tool_runs(installed, tmp_path):
    run(installed.prefix / "bin/pixtally", "equalize", CELL, "-o", tmp_path / "o.png")
    expected = cv2.equalizeHist(read_image(CELL))
    assert np.array_equal(read_image(tmp_path / "o.png"), expected)
    assert (installed.prefix / "share/man/man1/pixtally.1").stat().st_size
    assert len(list((installed.libdir / "gegl-0.4").iterdir())) == 1


def test_the_example_builds_with_pkg_config(installed, device, tmp_path):
    installed.compile(ROOT / "examples/equalize.c", tmp_path / "example")
    done = run(tmp_path / "example", CELL, tmp_path / "o.png", PIXTALLY_DEVICE=device)
    assert (done.stdout, done.stderr) == ("128 255\n", "")
    expected = max_pool(cv2.equalizeHist(read_image(CELL)), 2)
    assert np.array_equal(read_image(tmp_path / "o.png"), expected)


@pytest.fixture(scope="session")
def plugins(installed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    installed.compile(PLUGIN, folder / "solarize.so", "-shared", "-fPIC", "-fvisibility=hidden")
    return str(folder)


def solarized(level):
    pixels = read_image(IMAGES / "coffee.png")
    return np.where(pixels > level, 255 - pixels, pixels)


def test_a_plugin_joins_the_tool(installed, plugins, device, tmp_path):
    def tool(*words):
        return run(installed.prefix / "bin/pixtally", *words, PIXTALLY_PLUGIN_PATH=plugins).stdout

    files = [IMAGES / "coffee.png", "-o", tmp_path / "o.png"]
    tool("solarize", "--level", "99", "then", "max-pool", "--device", device, *files)
    assert np.array_equal(read_image(tmp_path / "o.png"), max_pool(solarized(99), 2))
    assert "Invert the bright tones" in tool("--help")
    assert "--level" in tool("solarize", "--help")


@pytest.mark.unsanitized
def test_a_plugin_joins_gegl(installed, plugins, tmp_path):
    save = ["gegl:png-save", f"path={tmp_path}/o.png", "bitdepth=8"]
    run(
        *("gegl", IMAGES / "coffee.png", "-o", "/dev/null", "--", "pixtally:solarize", "level=99"),
        *save,
        GEGL_PATH=gegl_path(installed),
        PIXTALLY_PLUGIN_PATH=plugins,
    )
    assert np.array_equal(read_image(tmp_path / "o.png")[..., :3], solarized(99))


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("PT_PLUGIN(", "#undef PT_PLUGIN_VERSION\n#define PT_PLUGIN_VERSION 7\nPT_PLUGIN(", "7"),
        ('.name = "solarize"', '.name = "equalize"', "named equalize already"),
        ("{&level, ", "{&level, &level, ", "two parameters have the key level"),
        ('"127"', '"999"', "level must be"),
        ("PT_PLUGIN(&solarize)", "const void *unused = &solarize", "no pt_plugin_entry"),
    ],
)
def test_a_faulty_plugin_is_refused_by_name(installed, old, new, cause, tmp_path):
    (tmp_path / "faulty.c").write_text(PLUGIN.read_text().replace(old, new))
    installed.compile(tmp_path / "faulty.c", tmp_path / "faulty.so", "-shared", "-fPIC")
    done = run(installed.prefix / "bin/pixtally", "list", PIXTALLY_PLUGIN_PATH=str(tmp_path))
    assert "faulty.so refused" in done.stderr and cause in done.stderr
    assert "solarize" not in done.stdout and "equalize" in done.stdout
