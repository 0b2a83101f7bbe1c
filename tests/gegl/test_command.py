"""The `gegl` command, devices and their failures."""

import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gegl.host import FILTERS, IMAGE_FILTERS, SYSTEM_FOLDER
from gegl.host import aux_for, cli_result, picture, run_gegl, tilted_page
from paths import BUILD, ROOT


def through_gegl(folder, pixels, *chain, env=None):
    """Returns the 16-bit RGB that `gegl` wrote, and its log."""
    cv2.imwrite(str(folder / "in.png"), pixels[..., ::-1])
    log = run_gegl(folder, "in.png", "-o", "out.png", "--", *chain, env=env)
    result = cv2.imread(str(folder / "out.png"), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    return result[..., ::-1], log


def widened(pixels):
    return np.broadcast_to(pixels.astype("uint16") * 257, (*pixels.shape[:2], 3))


@pytest.mark.parametrize("name", IMAGE_FILTERS)
def test_gegl_gives_the_pixels_of_pixtally(name, pixtally, tmp_path):
    pixels, aux = picture(), aux_for(name)
    if name in ("despeckle", "even-lighting"):  # which have a note about a photograph
        pixels = np.uint8(tilted_page() > 128).repeat(3, axis=2) * 255
    chain = [f"pixtally:{name}"]
    if FILTERS[name].aux:
        cv2.imwrite(str(tmp_path / "aux.png"), aux[..., ::-1])
        chain += ["aux=[", "gegl:load", "path=aux.png", "]"]
    result, log = through_gegl(tmp_path, pixels, *chain)
    assert_array_equal(result, widened(cli_result(pixtally, tmp_path, name, pixels, aux)))
    assert log == ""


@pytest.mark.parametrize(
    "name, options",
    [
        ("max-pool", {"size": "3", "fill": "false"}),
        ("cascade", {"model": "skin"}),
        ("equalize", {"channels": "each", "nodata": "0"}),
    ],
)
def test_options_have_the_same_names(name, options, pixtally, tmp_path, device):
    words = [f"{key}={value}" for key, value in options.items()]
    env = {"PIXTALLY_DEVICE": device}
    result, log = through_gegl(tmp_path, picture(), f"pixtally:{name}", *words, env=env)
    assert_array_equal(result, widened(cli_result(pixtally, tmp_path, name, picture(), **options)))
    assert log == ""


def test_installed_alone_and_works_from_any_prefix(pixtally, tmp_path):
    words = ["meson", "install", "-C", BUILD, "--no-rebuild", "--quiet", "--destdir", tmp_path]
    subprocess.run(words, check=True)
    (folder,) = tmp_path.rglob("gegl-0.4")
    assert os.listdir(folder) == ["pixtally.so"]
    env = {"GEGL_PATH": f"{folder}:{SYSTEM_FOLDER}"}
    result, _ = through_gegl(tmp_path, picture(), "pixtally:equalize", env=env)
    assert_array_equal(result, widened(cli_result(pixtally, tmp_path, "equalize", picture())))


def test_a_named_device_that_fails_passes_the_input_through(tmp_path):
    env = {"PIXTALLY_DEVICE": "opencl", "PIXTALLY_FAULT": "launch:1+"}
    result, log = through_gegl(tmp_path, picture(), "pixtally:equalize", env=env)
    assert_array_equal(result, widened(picture()))
    assert log.count("Pixtally-WARNING") == 1 and "picture left unchanged" in log


def test_under_auto_a_failing_device_falls_back_with_one_message():
    env = {"PIXTALLY_AUTO": "eager", "PIXTALLY_FAULT": "launch:1+"}
    logged = subprocess.check_output(
        [sys.executable, "-m", "gegl.drag"], cwd=ROOT / "tests", env=os.environ | env, text=True
    ).splitlines()
    assert len(logged) == 1 and "CPU" in logged[0], logged


def test_gegl_may_end_while_the_device_is_starting(pixtally, tmp_path):
    env = {"PIXTALLY_AUTO": "eager"}
    result, log = through_gegl(tmp_path, picture(), "pixtally:equalize", env=env)
    assert_array_equal(result, widened(cli_result(pixtally, tmp_path, "equalize", picture())))
    assert log == ""
