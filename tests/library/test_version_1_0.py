"""Programs and plugins that were compiled against version 1.0 run unchanged."""

import os
import subprocess

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from oracles import max_pool, read_image
from paths import IMAGES, ROOT

RELEASE = "b346d93"


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    command = ["git", "-C", ROOT, "archive", RELEASE, "common/include", "examples"]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        pytest.skip("this copy lacks the history with version 1.0")
    subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)
    return folder


@pytest.fixture
def build(installed, release, tmp_path):
    def compile_old(source, name, *options):
        installed.compile(source, tmp_path / name, f"-I{release}/common/include", *options)
        return tmp_path / name

    return compile_old


def test_the_example(build, release, tmp_path):
    program = build(release / "examples/equalize.c", "example")
    printed = subprocess.check_output([program, IMAGES / "cell.png", tmp_path / "o.png"])
    expected = max_pool(cv2.equalizeHist(read_image(IMAGES / "cell.png")), 2)
    assert printed == b"128 255\n" and np.array_equal(read_image(tmp_path / "o.png"), expected)


def test_a_program_with_its_own_frames(build, tmp_path):
    program = build(ROOT / "tests/library/released/pages.c", "pages")
    pages = np.random.default_rng(1).integers(0, 256, (3, 5, 7), np.uint8)
    tifffile.imwrite(tmp_path / "in.tif", pages, photometric="minisblack", resolution=(300, 300))
    printed = subprocess.check_output([program, "in.tif", "out.tif"], cwd=tmp_path, text=True)
    assert int(printed) == (pages > 99).sum()
    with tifffile.TiffFile(tmp_path / "out.tif") as file:
        assert np.array_equal(file.asarray(), pages)
        across, unit = file.pages[2].tags["XResolution"].value
        assert across / unit == 300

    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.open(IMAGES / "coffee.png").save(tmp_path / "in.png", icc_profile=profile)
    subprocess.check_output([program, "in.png", "out.png"], cwd=tmp_path)
    assert Image.open(tmp_path / "out.png").info["icc_profile"] == profile


@pytest.mark.parametrize("name", ["solarize", "resize", "crop", "select"])
def test_a_plugin_keeps_its_name(installed, build, release, device, tmp_path, name):
    source = (release / "examples/plugin/solarize.c").read_text()
    (tmp_path / "old.c").write_text(source.replace('.name = "solarize"', f'.name = "{name}"'))
    build(tmp_path / "old.c", "old.so", "-shared", "-fPIC", "-fvisibility=hidden")

    def tool(*words):
        env = {**os.environ, "PIXTALLY_PLUGIN_PATH": str(tmp_path)}
        command = [installed.prefix / "bin/pixtally", *words]
        done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    files = [IMAGES / "coffee.png", "-o", "o.png", "--device", device]
    tool(name, "--level", "99", "then", "max-pool", *files)
    pixels = read_image(IMAGES / "coffee.png")
    expected = max_pool(np.where(pixels > 99, 255 - pixels, pixels), 2)
    assert np.array_equal(read_image(tmp_path / "o.png"), expected)
    assert tool("list", "--names").split().count(name) == 1
