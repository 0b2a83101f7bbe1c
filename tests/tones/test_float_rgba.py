"""RGBA floats have a loop of their own, which must give the bits of the general one."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal


@pytest.mark.parametrize("name", ["clahe", "equalize"])
def test_every_vector_unit_gives_the_same_bits(name, pixtally, tmp_path):
    random = np.random.default_rng(21)
    pixels = random.random((24, 1100, 4), "float32") * 1.5 - 0.1
    pixels[2:4, ::3, :3] = pixels[2:4, ::3, :1]
    pixels[4, ::2, :3] = [0.0, -0.0, 0.0]
    pixels[5, 9, :3] = 3e38
    for row, odd in enumerate([np.nan, np.inf, -np.inf, 0, 1e-42], 6):
        pixels[row, 7, 1] = pixels[row, 600, 3] = odd
    np.save(tmp_path / "in.npy", pixels)
    for level in "base", "avx512":
        words = "--device", "cpu", "in.npy", "-o", f"{level}.npy"
        pixtally(name, *words, env={"PIXTALLY_SIMD": level})
    plain, best = (np.load(tmp_path / f"{x}.npy").view("uint32") for x in ("base", "avx512"))
    assert_array_equal(best, plain)
    assert (plain != pixels.view("uint32")).mean() > 0.5
