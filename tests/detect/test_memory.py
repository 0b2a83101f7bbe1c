"""Searches hold whole pictures, so a batch runs only as many as the budget has room for."""

import os

import numpy as np
import pytest
from PIL import Image

from peaks import peak_bytes


@pytest.mark.unsanitized
def test_the_searches_of_a_batch_take_turns(tmp_path):
    (tmp_path / "in").mkdir()
    Image.fromarray(np.zeros((7000, 8000), np.uint8)).save(tmp_path / "in/0.jpg")
    for name in "123":
        os.link(tmp_path / "in/0.jpg", tmp_path / f"in/{name}.jpg")
    options = ["--min-size", 2000, "--device", "cpu", "--threads", 4, "--memory", "64M"]
    assert peak_bytes("detect", tmp_path / "in", *options) < 1.5 * 64 * 2**20
