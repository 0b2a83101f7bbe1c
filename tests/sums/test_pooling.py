"""Pooling and stacking through the CLI, against NumPy and OpenCV."""

import cv2
import numpy as np
import pytest
import tifffile

from oracles import max_pool, read_image
from paths import IMAGES

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"]


@pytest.fixture
def apply(pixtally, tmp_path):
    def run(pixels, *command, device="cpu"):
        np.save(tmp_path / "in.npy", pixels)
        pixtally(*command, "in.npy", "-o", "out.npy", "--device", device)
        return np.load(tmp_path / "out.npy")

    return run


def test_blocks_start_at_the_top_left(apply, device):
    pixels = np.arange(10, 251, 10, dtype="u1").reshape(5, 5)
    pooled = apply(pixels, "max-pool", device=device)
    assert pooled.tolist() == [[70, 90, 100], [170, 190, 200], [220, 240, 250]]


def test_a_lone_pixel_survives(apply, device):
    pixels = np.zeros((5, 5), "u1")
    pixels[4, 4] = 255
    chain = "max-pool then max-pool then max-pool".split()
    assert apply(pixels, *chain, device=device).tolist() == [[255]]


def test_means_round_to_even(apply):
    pixels = np.array([[0, 1, 1, 2, -1, -2, -1, 0]], "i2")
    assert apply(pixels, "mean-pool").tolist() == [[0, 2, -2, 0]]


def test_transparent_colour_counts_only_alone(apply):
    pixels = np.array([[[250, 0], [10, 255], [250, 0], [30, 0]]], "u1")
    assert apply(pixels, "max-pool").tolist() == [[[10, 255], [250, 0]]]
    assert apply(pixels, "mean-pool").tolist() == [[[10, 128], [140, 0]]]


def test_nan_counts_only_alone_and_zeros_are_ordered(apply):
    pixels = np.array([[np.nan, -3, -np.nan, np.nan, 0.0, -0.0]], "f4")
    for command, zero in ("max-pool", 0.0), ("min-pool", -0.0), ("mean-pool", 0.0):
        assert apply(pixels, command).tobytes() == np.array([-3, np.nan, zero], "f4").tobytes()


@pytest.mark.parametrize("dtype", TYPES)
def test_every_type_with_many_channels(apply, dtype):
    pixels = np.random.default_rng(1).integers(-100, 100, (21, 33, 7)).astype(dtype)
    blocks = pixels.reshape(7, 3, 11, 3, 7)
    for command, expected in ("max-pool", blocks.max((1, 3))), ("min-pool", blocks.min((1, 3))):
        pooled = apply(pixels, command, "--size", 3)
        assert pooled.dtype == dtype and np.array_equal(pooled, expected)


def test_a_photograph(pixtally, tmp_path, device):
    source = IMAGES / "coffee.png"
    pixtally("max-pool", "--fill", source, "-o", "out.png", "--device", device)
    expected = max_pool(read_image(source), 2).repeat(2, 0).repeat(2, 1)
    assert np.array_equal(read_image(tmp_path / "out.png"), expected)


def test_mean_pool_equals_area_resizing(apply):
    pixels = read_image(IMAGES / "coffee.png")
    expected = cv2.resize(pixels, None, fx=0.2, fy=0.2, interpolation=cv2.INTER_AREA)
    assert np.array_equal(apply(pixels, "mean-pool", "--size", 5), expected)


@pytest.mark.parametrize("fill", [[], ["--fill"]])
def test_blocks_too_tall_to_hold(apply, device, fill):
    pixels = np.random.default_rng(2).random((2100, 2100), "f4")
    expected = max_pool(pixels, 2050)
    if fill:
        expected = expected.repeat([2050, 50], 0).repeat([2050, 50], 1)
    command = ["max-pool", "--size", 2050, "--memory", "16M", *fill]
    assert np.array_equal(apply(pixels, *command, device=device), expected)


def test_a_size_of_zero_is_refused(pixtally, tmp_path):
    done = pixtally("max-pool", "--size", 0, IMAGES / "text.png", "-o", "out.png", status=2)
    assert "size" in done.stderr and not (tmp_path / "out.png").exists()


@pytest.mark.parametrize(
    "reduce, fold, dtype",
    [
        ("sum", lambda frames: frames.sum(0), "u8"),
        ("mean", lambda frames: np.rint(frames.mean(0)), "u2"),
        ("max", lambda frames: frames.max(0), "u2"),
        ("min", lambda frames: frames.min(0), "u2"),
    ],
)
def test_stack_folds_pages_and_files(pixtally, tmp_path, reduce, fold, dtype):
    frames = np.random.default_rng(3).integers(0, 65536, (6, 19, 23), "u2")
    tifffile.imwrite(tmp_path / "pages.tif", frames[:5], photometric="minisblack")
    np.save(tmp_path / "last.npy", frames[5])
    pixtally("stack", "--reduce", reduce, "pages.tif", "last.npy", "-o", "out.npy")
    result = np.load(tmp_path / "out.npy")
    assert result.dtype == dtype and np.array_equal(result, fold(frames))


def test_stack_names_a_frame_of_another_size(pixtally, tmp_path):
    done = pixtally("stack", IMAGES / "text.png", IMAGES / "cell.png", "-o", "out.png", status=2)
    assert "cell.png" in done.stderr and not (tmp_path / "out.png").exists()
