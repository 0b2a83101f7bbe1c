"""Measuring the command's memory."""

import subprocess

from paths import PIXTALLY


def peak_bytes(*arguments):
    """The peak resident size of a run that succeeds. A child of Python would start at its size."""
    line = ["time", "--format=%M", PIXTALLY, *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return int(done.stderr.split()[-1]) * 1024
