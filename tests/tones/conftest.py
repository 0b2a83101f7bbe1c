"""Running the CLI on arrays."""

import numpy as np
import pytest


@pytest.fixture
def filtered(pixtally, tmp_path):
    """The array that a command makes of another. Keywords are options that name an image."""

    def run(image, command, device="cpu", **images):
        options = []
        for key, value in images.items():
            np.save(tmp_path / f"{key}.npy", value)
            options += [f"--{key}", f"{key}.npy"]
        np.save(tmp_path / "in.npy", image)
        pixtally(*command.split(), *options, "--device", device, "in.npy", "-o", "out.npy")
        return np.load(tmp_path / "out.npy")

    return run


@pytest.fixture
def counted(pixtally, tmp_path):
    """An array's histogram: the header, and a row of numbers for each bin."""

    def run(image, options="", device="cpu"):
        np.save(tmp_path / "in.npy", image)
        done = pixtally("histogram", *options.split(), "--device", device, "in.npy")
        header, *rows = done.stdout.splitlines()
        return header, np.array([row.split(",") for row in rows], dtype=float)

    return run
