"""Sums and the integral image through the CLI, against math.fsum, NumPy and OpenCV."""

import math
import sys
from fractions import Fraction

import cv2
import numpy as np
import pytest

from oracles import read_image
from paths import IMAGES
from peaks import peak_bytes

LARGEST = sys.float_info.max


@pytest.fixture
def sums(pixtally, tmp_path):
    """The CSV's values, without the positions, row after row."""

    def run(pixels, *options, device="cpu", parse=float):
        np.save(tmp_path / "in.npy", pixels)
        lines = pixtally("sums", *options, "in.npy", "--device", device).stdout.split()
        return [parse(value) for line in lines[1:] for value in line.split(",")[1:]]

    return run


def test_a_tall_column_does_not_wrap(sums, device):
    assert sums(np.full((70000, 1), 65535, "u2"), device=device, parse=int) == [4587450000]


def test_order_does_not_show(sums, device):
    values = np.array([[1e16, 1, -1e16]])
    assert sums(values, "--axis", "rows", device=device) == [1]
    assert sums(values.T.copy(), device=device) == [1]


def test_ties_overflow_and_special_values(sums, device):
    cases = [
        ([1, 2**-53, 0, 0], 1),
        ([1, 2**-53, 2**-200, 2**-400], 1 + 2**-52),
        ([1 + 2**-52, 2**-53, -(2**-200), 2**-400], 1 + 2**-52),
        ([1e300, 1, 5e-324, -1e300], 1),
        ([LARGEST, LARGEST, -LARGEST, 0], LARGEST),
        ([LARGEST, 2.0**970, -5e-324, 0], LARGEST),
        ([LARGEST, 2.0**970, 0, 0], math.inf),
        ([LARGEST, LARGEST, -math.inf, 0], -math.inf),
        ([math.inf, -math.inf, 0, 0], math.nan),
        ([1, math.nan, math.inf, 0], math.nan),
        ([-0.0] * 4, 0),
    ]
    values, expected = np.array([case[0] for case in cases]), [repr(float(c[1])) for c in cases]
    assert list(map(repr, sums(values, "--axis", "rows", device=device))) == expected
    assert list(map(repr, sums(values.T.copy(), device=device))) == expected


@pytest.mark.parametrize(
    "dtype, low, high", [("f4", -20, 20), ("f4", -149, 120), ("f8", -70, 70), ("f8", -1074, 1000)]
)
def test_floats_equal_fsum(sums, device, dtype, low, high):
    random = np.random.default_rng(4)
    values = np.ldexp(random.normal(size=(600, 65)), random.integers(low, high, (600, 65)))
    values = random.permutation(np.concatenate([values, -values[:590]]).astype(dtype))
    expected = [math.fsum(column) for column in values.T.tolist()]
    assert sums(values, device=device) == expected
    if dtype == "f8" or device == "cpu":
        assert sums(values.T.copy(), "--axis", "rows", device=device) == expected


def test_a_photograph_and_its_headers(pixtally):
    pixels = read_image(IMAGES / "coffee.png")
    for axis, name, index in ("columns", "x", 0), ("rows", "y", 1):
        header, *lines = pixtally("sums", "--axis", axis, IMAGES / "coffee.png").stdout.split()
        assert header == f"{name},red,green,blue"
        totals = pixels.sum(index).tolist()
        assert lines == [",".join(map(str, [i, *row])) for i, row in enumerate(totals)]


def test_means_are_rounded_once(sums):
    values = np.random.default_rng(5).integers(-(2**60), 2**60, (7, 300))
    assert sums(values, "--mean") == [float(Fraction(sum(c), 7)) for c in values.T.tolist()]
    assert sums(np.array([[1, 2, 4]], "f4"), "--mean", "--axis", "rows") == [7 / 3]


def test_the_ends_of_64_bits_are_reached(sums):
    assert sums(np.array([[2**63], [2**63 - 1]], "u8"), parse=int) == [2**64 - 1]
    values = np.array([[-(2**63)], [-(2**63)], [2**63 - 1], [1]], "i8")
    assert sums(values, parse=int) == [-(2**63)]


@pytest.mark.parametrize(
    "command", ["sums", "sums --axis rows", "integral", "stack --reduce sum in.npy"]
)
def test_a_total_past_64_bits_is_an_error(pixtally, tmp_path, command):
    np.save(tmp_path / "in.npy", np.full((2, 2), 2**63, "u8"))
    done = pixtally(*command.split(), "in.npy", "-o", "out.npy", status=2)
    assert "64 bits" in done.stderr and not (tmp_path / "out.npy").exists()


def test_integral_equals_opencv(pixtally, tmp_path):
    pixtally("integral", IMAGES / "coffee.png", "-o", "out.npy")
    table = np.load(tmp_path / "out.npy")
    assert table.dtype == "u8"
    assert np.array_equal(table, cv2.integral(read_image(IMAGES / "coffee.png"))[1:, 1:])


def test_float_integral_adds_rows_first(pixtally, tmp_path, device):
    values = np.random.default_rng(6).lognormal(0, 10, (90, 70)).astype("f4")
    np.save(tmp_path / "in.npy", values)
    pixtally("integral", "in.npy", "-o", "out.npy", "--device", device)
    assert np.array_equal(np.load(tmp_path / "out.npy"), values.cumsum(1, "f8").cumsum(0))


def test_integral_of_one_row_is_a_prefix_sum(pixtally, tmp_path):
    np.save(tmp_path / "in.npy", np.array([[2**32 - 1, 2, 6]], "u4"))
    pixtally("integral", "in.npy", "-o", "out.npy")
    assert np.load(tmp_path / "out.npy").tolist() == [[4294967295, 4294967297, 4294967303]]


@pytest.mark.parametrize(
    "command, shape, dtype",
    [
        ("integral", (2, 50_000_000), "u1"),
        ("max-pool", (1, 2**30), "u1"),
        ("sums", (5, 1_000_000), "f8"),
    ],
)
def test_rows_past_the_budget_are_refused(pixtally, tmp_path, command, shape, dtype):
    np.lib.format.open_memmap(tmp_path / "in.npy", "w+", dtype, shape)
    done = pixtally(command, "in.npy", "-o", "out.npy", "--memory", "32M", status=2)
    assert "--memory" in done.stderr and not (tmp_path / "out.npy").exists()


@pytest.mark.unsanitized
def test_wide_range_column_sums_stay_near_the_budget(tmp_path, peak_megabytes):
    random = np.random.default_rng(14)
    values = np.ldexp(random.normal(size=(64, 70000)), random.integers(-900, 900, (64, 70000)))
    np.save(tmp_path / "in.npy", values)
    options = ["--memory", "32M", "--threads", "16"]
    assert peak_megabytes("sums", "in.npy", "-o", "out.csv", *options) < 64
    first = (tmp_path / "out.csv").read_text().split()[1]
    assert float(first.split(",")[1]) == math.fsum(values[:, 0])


@pytest.mark.unsanitized
def test_millions_of_columns_stay_near_the_memory_budget(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (2, 3_000_000), np.uint8)
    np.save(tmp_path / "in.npy", pixels)
    words = ["sums", tmp_path / "in.npy", "-o", tmp_path / "out.npy", "--memory", "32M"]
    assert peak_bytes(*words, "--device", "cpu") < 40 << 20
    assert np.array_equal(np.load(tmp_path / "out.npy")[:, 1], pixels.sum(axis=0))


@pytest.mark.parametrize("shape", [(2, 70001), (3, 22000, 3)])
def test_a_wide_short_image_is_summed_in_parts(pixtally, tmp_path, shape):
    pixels = np.random.default_rng(0).integers(1, 99, shape).astype(np.float32)
    pixels[0, 5::7] = np.nan
    np.save(tmp_path / "in.npy", pixels)
    pixtally("sums", "--mean", "in.npy", "-o", "out.npy", "--nodata", "nan")
    means = np.load(tmp_path / "out.npy")[:, 1:]
    assert np.allclose(means.reshape(shape[1:]), np.nanmean(pixels, axis=0))
