"""Real GIMP 3, in the Debian 13 root that PIXTALLY_TRIXIE names. Entering it takes root."""

import os
import shutil
import subprocess
import textwrap
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest

from gegl.host import user_environment
from paths import BUILD, ROOT

TRIXIE = os.environ.get("PIXTALLY_TRIXIE")
MARKS = [
    pytest.mark.optional,
    pytest.mark.skipif(not TRIXIE, reason="set PIXTALLY_TRIXIE to a Debian 13 root with GIMP 3"),
]

# The mounts last only as long as the command.
ENTER = """mount --bind "$1" "$0/home" && mount --bind "$2" "$0/mnt" &&
mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" && shift 2 &&
exec chroot "$0" env -i -C /mnt HOME=/home PATH=/usr/bin "$@"
"""


@cache
def home():
    """It is kept, as GIMP's first start in a home is slow."""
    folder = BUILD / f"gimp3-home-{os.environ.get('PYTEST_XDIST_WORKER', 'main')}"
    folder.mkdir(exist_ok=True)
    subprocess.run(ROOT / "tools" / "gimp-install", env=user_environment(folder), check=True)
    return folder


def run(folder, interpreter, script):
    """Returns what GIMP logged."""
    words = ["unshare", "-m", "sh", "-c", ENTER, TRIXIE, home(), folder]
    words += ["gimp-console", "-i", "-f", f"--batch-interpreter={interpreter}"]
    words += ["-b", script, "--quit"]
    done = subprocess.run(words, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def run_python(folder, script):
    """The script can use all of gimp3_scripting.py."""
    shutil.copy(Path(__file__).parent / "gimp3_scripting.py", folder)
    start = "exec(open('gimp3_scripting.py').read(), globals())\n"
    return run(folder, "python-fu-eval", start + textwrap.dedent(script))


def swapped(pixels):
    """Between our order of channels and OpenCV's."""
    return pixels[..., [2, 1, 0, 3][: pixels.shape[2]]] if pixels.shape[2] > 2 else pixels


def write(path, pixels):
    cv2.imwrite(str(path), swapped(np.atleast_3d(pixels)))


def read(path):
    return swapped(np.atleast_3d(cv2.imread(str(path), cv2.IMREAD_UNCHANGED)))
