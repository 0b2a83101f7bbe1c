"""The mock loader, whose variables mock_loader.c lists, and a host program of the library."""

import os
import subprocess

import pytest

from paths import BUILD

FOLDER = BUILD / "tests" / "devices"


@pytest.fixture(scope="session")
def mock():
    """Returns the environment for the mock: `kernel_limit=64` stands for MOCK_KERNEL_LIMIT."""
    real = subprocess.check_output(["cc", "-print-file-name=libOpenCL.so.1"], text=True).strip()

    def environment(as_system_loader=False, **settings):
        env = {f"MOCK_{key.upper()}": str(value) for key, value in settings.items()}
        if as_system_loader:
            env["LD_LIBRARY_PATH"] = str(FOLDER)
        else:
            env["PIXTALLY_OPENCL_LIBRARY"] = str(FOLDER / "libOpenCL.so.1")
        return {**env, "MOCK_LOADER": real, "MOCK_TRACE": "1"}

    return environment


@pytest.fixture
def host():
    def run(device, *words, env=None):
        env = {**os.environ, "PIXTALLY_DEVICE": device, **(env or {})}
        line = [FOLDER / "host", *map(str, words)]
        done = subprocess.run(line, env=env, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        return done

    return run
