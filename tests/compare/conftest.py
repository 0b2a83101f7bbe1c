import json

import numpy as np
import pytest
import tifffile
from PIL import Image


@pytest.fixture
def save(tmp_path):
    """Writes an array as the format of the name's extension, and returns the name."""

    def write(name, pixels):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".npy":
            np.save(path, pixels)
        elif path.suffix == ".tif":
            tifffile.imwrite(path, pixels, photometric="minisblack")
        else:
            Image.fromarray(pixels).save(path)
        return name

    return write


@pytest.fixture
def compare(pixtally, save):
    """Compares two arrays or files, and returns the JSON."""

    def run(expected, actual, *options, status):
        names = [
            save(f"{side}.npy", image) if isinstance(image, np.ndarray) else image
            for side, image in (("expected", expected), ("actual", actual))
        ]
        result = json.loads(pixtally("compare", *names, "--json", *options, status=status).stdout)
        assert result["equal"] == (status == 0)
        return result

    return run


@pytest.fixture
def trees(save):
    """Folders `old` and `new`, with an equal, a changed, a new and a missing image."""
    image = np.random.default_rng(1).integers(0, 255, (20, 30, 3), np.uint8)
    for name in "old/same new/same old/a/b/edit old/gone new/c/add".split():
        save(f"{name}.png", image)
    image[5, 7, 1] += 1
    save("new/a/b/edit.png", image)
    return "old", "new"
