"""Grids that are larger than the memory budget, or than a device's largest buffer."""

import numpy as np
import pytest

from peaks import peak_bytes


@pytest.fixture
def points(tmp_path):
    """Rows of x, y, z and weight in points.csv, and the same without weights in plain.csv."""
    rows = np.random.default_rng(3).integers(-2, 66, (3000, 4)) / 64
    np.savetxt(tmp_path / "points.csv", rows, delimiter=",", header="x,y,z,weight", comments="")
    np.savetxt(tmp_path / "plain.csv", rows[:, :3], delimiter=",", header="x,y,z", comments="")
    return rows


def grid_options(shape):
    return ["--grid", "x".join(map(str, shape)), "--extent", ",".join(["0:1"] * len(shape))]


@pytest.mark.parametrize("shape", [(1024, 700), (128, 64, 80)])
@pytest.mark.parametrize("name", ["plain.csv", "points.csv"])
def test_parts_give_numpys_histogram(pixtally, points, tmp_path, device, shape, name):
    line = ["accumulate", name, *grid_options(shape), "-o", "out.npy", "--device", device]
    notes = pixtally(*line, "--memory", "1M").stderr
    weights = points[:, 3] if name == "points.csv" else None
    ranges = [(0, 1)] * len(shape)
    expected, _ = np.histogramdd(points[:, : len(shape)], shape, ranges, weights=weights)
    assert np.array_equal(np.load(tmp_path / "out.npy"), expected.T)
    assert notes.count("outside the extent") == 1


@pytest.mark.parametrize("shape", [(301, 500), (50, 40, 70)])
def test_gaussians_cross_the_parts(pixtally, points, tmp_path, device, shape):
    line = ["accumulate", "points.csv", *grid_options(shape), "--sigma", 1.2, "--threads", 3]
    pixtally(*line, "-o", "whole.npy", "--device", "cpu")
    pixtally(*line, "-o", "parts.npy", "--device", device, "--memory", "1M")
    assert (tmp_path / "parts.npy").read_bytes() == (tmp_path / "whole.npy").read_bytes()


@pytest.mark.unsanitized
def test_a_large_grid_stays_near_the_budget(points, tmp_path):
    line = ["accumulate", tmp_path / "points.csv", *grid_options((3000, 3000)), "--memory", "32M"]
    assert peak_bytes(*line, "-o", tmp_path / "out.npy") < 48 << 20


@pytest.mark.parametrize("source, grid", [("-", "999x999"), ("points.csv", "4000x4000")])
def test_a_grid_past_the_limit_is_refused_with_the_budget_that_does(
    pixtally, points, tmp_path, source, grid
):
    line = ["accumulate", source, "--grid", grid, "then", "max-pool", "--size", 8, "-o", "out.npy"]
    text = (tmp_path / "points.csv").read_text()
    message = pixtally(*line, "--memory", "1M", input=text, status=2).stderr
    assert not (tmp_path / "out.npy").exists()
    pixtally(*line, "--memory", message.split("at least ")[1].split(";")[0], input=text)
