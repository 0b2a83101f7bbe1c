"""These tests import the package from the build folder."""

import os
import subprocess
import sys

import pytest

from paths import BUILD

PACKAGES = BUILD / "bindings" / "python"
sys.path.insert(0, str(PACKAGES))

if os.environ.get("PIXTALLY_SANITIZER"):
    collect_ignore_glob = ["*"]  # A sanitized build has no Python package.


@pytest.fixture
def python(tmp_path):
    """Runs another interpreter that has the package, in the test's folder."""

    def run(*arguments, status=0, **env):
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": str(PACKAGES), "OPENBLAS_NUM_THREADS": "1", **env},
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run
