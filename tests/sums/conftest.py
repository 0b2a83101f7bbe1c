"""What the tests of pooling, stacking and sums share."""

import subprocess

import pytest

from paths import PIXTALLY


@pytest.fixture
def peak_megabytes(tmp_path):
    """Runs the CLI on the CPU, and gives its peak of resident memory."""

    def run(*arguments):
        command = ["/usr/bin/time", "-f", "%M", PIXTALLY, *arguments, "--device", "cpu"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        return int(done.stderr.split()[-1]) / 1024

    return run
