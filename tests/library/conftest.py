import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from paths import BUILD


@dataclass
class Installed:
    prefix: Path
    libdir: Path

    def flags(self):
        command = ["pkg-config", f"--define-variable=prefix={self.prefix}", "--cflags", "--libs"]
        env = {**os.environ, "PKG_CONFIG_PATH": str(self.libdir / "pkgconfig")}
        sanitizer = os.environ.get("PIXTALLY_SANITIZER")
        flags = subprocess.check_output([*command, "pixtally"], env=env, text=True).split()
        return flags + ([f"-fsanitize={sanitizer}"] if sanitizer else [])

    def compile(self, source, output, *options):
        warnings = ["-std=c11", "-Wall", "-Wextra", "-Werror"]
        compiler = os.environ.get("CC", "cc")
        subprocess.check_call([compiler, *warnings, *options, source, "-o", output, *self.flags()])


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The build, installed and then moved: nothing may remember the prefix."""
    stage = tmp_path_factory.mktemp("stage")
    install = ["meson", "install", "-C", BUILD, "--no-rebuild", "--quiet", "--destdir", stage]
    subprocess.check_call(install)
    listed = json.loads((BUILD / "meson-info" / "intro-buildoptions.json").read_text())
    options = {option["name"]: option["value"] for option in listed}
    prefix = tmp_path_factory.mktemp("moved") / "prefix"
    (stage / options["prefix"].lstrip("/")).rename(prefix)
    return Installed(prefix, prefix / options["libdir"])
