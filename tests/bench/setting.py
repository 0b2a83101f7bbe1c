"""Where the suite finds its programs: in the build folder, or in a bundle."""

import os
import platform
import re
import shutil
import tempfile
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUNDLED = (HERE.parent / "bin").is_dir()
ROOT = HERE.parent if BUNDLED else HERE.parent.parent
BUILD = Path(os.environ.get("PIXTALLY_BUILD", ROOT / "build"))
IMAGES = ROOT / "testimages"
MODELS = ROOT / "models" if BUNDLED else Path("/usr/share/opencv4")
PIXTALLY = ROOT / "bin/pixtally" if BUNDLED else BUILD / "cli/pixtally"
HARNESS = ROOT / "bin/pixtally-check" if BUNDLED else BUILD / "tests/pixtally-check"
PEERS = ROOT / "bin" if BUNDLED else BUILD / "peers"


class Absent(Exception):
    """A peer that is not installed."""


def program(name, variable=None):
    found = os.environ.get(variable or "") or shutil.which(
        name, path=f"{PEERS}{os.pathsep}{os.environ['PATH']}"
    )
    if not found:
        raise Absent(name)
    return found


@cache
def temporary_folder():
    return tempfile.TemporaryDirectory(prefix="pixtally-bench-")


def scratch():
    return Path(temporary_folder().name)


def results():
    folder = scratch() / "results"
    folder.mkdir(exist_ok=True)
    return folder


def processor():
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{name[1] if name else platform.machine()}, {len(os.sched_getaffinity(0))} cores"
