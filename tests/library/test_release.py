"""Each way of getting Pixtally works away from the checkout. They build the last commit afresh."""

import os
import shutil
import subprocess

import cv2
import numpy as np
import pytest

from oracles import read_image
from paths import IMAGES, ROOT

pytestmark = [pytest.mark.optional, pytest.mark.unsanitized]

MAIN_JOB = """
pixtally equalize cell.png -o cli.png
gegl cell.png -o /dev/null -- pixtally:equalize gegl:png-save path=gegl.png bitdepth=8
"""


def shell(script, folder, *before, **env):
    command = [*before, "sh", "-ec", script]
    done = subprocess.run(command, cwd=folder, env={**os.environ, **env}, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()[-3000:]
    return done.stdout.decode()


def check_main_job(folder):
    expected = cv2.equalizeHist(read_image(IMAGES / "cell.png"))
    for name in ("cli.png", "gegl.png"):
        assert np.array_equal(np.atleast_3d(read_image(folder / name))[..., 0], expected)


def test_a_subproject_from_a_git_url(tmp_path):
    (tmp_path / "subprojects").mkdir()
    (tmp_path / "subprojects/pixtally.wrap").write_text(
        f"[wrap-git]\nurl = file://{ROOT}\nrevision = HEAD\n"
        "[provide]\ndependency_names = pixtally\n"
    )
    (tmp_path / "meson.build").write_text(
        "project('user', 'c')\n"
        "executable('user', 'equalize.c', dependencies: dependency('pixtally'))\n"
    )
    shutil.copy(ROOT / "examples/equalize.c", tmp_path)
    shutil.copy(IMAGES / "cell.png", tmp_path)
    setup = f"meson setup b --force-fallback-for pixtally --prefix {tmp_path}/p --libdir lib"
    shell(f"{setup} && meson install -C b", tmp_path)
    assert shell("b/user", tmp_path) == "128 255\n"
    paths = f"export PATH={tmp_path}/p/bin:$PATH GEGL_PATH={tmp_path}/p/lib/gegl-0.4:"
    system = "$(pkg-config --variable=pluginsdir gegl-0.4)"
    shell(f"rm -rf b subprojects; {paths}{system}{MAIN_JOB}", tmp_path)
    check_main_job(tmp_path)


def test_the_source_archive_builds_without_gegl(tmp_path):
    shell(f"git clone -q {ROOT} c && meson setup c/build c", tmp_path)
    shell("meson dist -C c/build --no-tests && tar -xf c/build/meson-dist/*.tar.xz", tmp_path)
    options = f"-Dgegl=disabled -Dgimp=disabled -Dtests=false --prefix {tmp_path}/p"
    shell(f"meson setup b pixtally-* {options} && meson install -C b && rm -rf b c", tmp_path)
    assert shell("p/bin/pixtally --version", tmp_path).startswith("pixtally ")
    assert not list((tmp_path / "p").rglob("gegl-0.4"))


def test_the_packages_in_a_clean_root(tmp_path):
    if os.geteuid() != 0 or not shutil.which("debootstrap"):
        pytest.skip("it needs root and debootstrap")
    root = tmp_path / "root"
    release = shell(". /etc/os-release; echo $VERSION_CODENAME", tmp_path).strip()
    mirror = "apt-get indextargets --format '$(REPO_URI)' \"Codename: %s\" | head -n 1" % release
    shell(f'debootstrap --variant=minbase {release} root "$({mirror})"', tmp_path)
    shell(f"{ROOT}/tools/package root/job", tmp_path)
    shutil.copy(IMAGES / "cell.png", root / "job")
    install = "apt-get install -y --no-install-recommends ./pixtally_*.deb ./pixtally-gegl_*.deb"
    shell(
        f"mount -t proc proc /proc; cd /job; apt-get update; {install} ./libpixtally1_*.deb gegl\n"
        f"test -z \"$(command -v cc gcc clang)\"{MAIN_JOB}",
        tmp_path,
        *("unshare", "-m", "chroot", root),
        DEBIAN_FRONTEND="noninteractive",
    )
    check_main_job(root / "job")
    shutil.rmtree(root)
