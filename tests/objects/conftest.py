"""Running the CLI on arrays, for images and for tables."""

import csv

import numpy as np
import pytest

from tones.conftest import filtered  # noqa: F401


@pytest.fixture
def table(pixtally):
    """The columns that a command prints, as numbers but for the names of files."""

    def run(command):
        header, *rows = csv.reader(pixtally(*command.split()).stdout.splitlines())
        return {
            name: np.array([row[i] for row in rows], str if name == "file" else float)
            for i, name in enumerate(header)
        }

    return run
