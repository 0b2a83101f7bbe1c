"""Small inputs, and the trees that batches make of them."""

import numpy as np
import pytest
import tifffile
from PIL import Image


@pytest.fixture
def picture(tmp_path):
    """Writes seeded noise, in the format of the name's extension, and returns its pixels."""
    random = np.random.default_rng(7)

    def write(name, shape=(6, 8), dtype=np.uint8, pages=0):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        pixels = random.integers(0, 256, (pages, *shape) if pages else shape).astype(dtype)
        if path.suffix.lower() == ".tif":
            with tifffile.TiffWriter(path) as file:
                for page in pixels if pages else [pixels]:
                    file.write(page, metadata=None)
        elif path.suffix == ".npy":
            np.save(path, pixels)
        else:
            Image.fromarray(pixels).save(path, "PNG")
        return pixels

    return write


@pytest.fixture
def tree(tmp_path):
    """The bytes of every file below a folder, hidden ones included, by relative path."""

    def read(folder):
        root = tmp_path / folder
        return {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}

    return read


@pytest.fixture
def pixels(tmp_path):
    return lambda name: np.asarray(Image.open(tmp_path / name))
