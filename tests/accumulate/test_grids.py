"""`accumulate` from file to file, against NumPy."""

import math
import os
import subprocess

import numpy as np
import pytest
import tifffile

from paths import IMAGES, PIXTALLY


@pytest.fixture
def accumulate(pixtally, tmp_path):
    """Runs on the named columns, if there are any, and returns the grid."""

    def run(*options, **columns):
        if columns:
            table = np.column_stack(list(columns.values()))
            header = ",".join(columns)
            np.savetxt(tmp_path / "in.csv", table, "%.17g", ",", header=header, comments="")
        run.done = pixtally("accumulate", *options, *["in.csv"] * bool(columns), "-o", "out.npy")
        return np.load(tmp_path / "out.npy")

    return run


def test_counts_equal_numpy_also_on_edges(accumulate, device):
    x, y = np.random.default_rng(1).integers(-10, 111, (2, 20000)) / 100
    grid = accumulate("--grid", "10x7", "--extent", "0:1,0.2:0.9", "--device", device, x=x, y=y)
    expected = np.histogram2d(y, x, (7, 10), ((0.2, 0.9), (0, 1)))[0]
    assert grid.dtype == np.float64 and np.array_equal(grid, expected)
    assert f"{20000 - int(expected.sum())} of 20000 points are outside" in accumulate.done.stderr


def test_weighted_volume_equals_numpy(accumulate, device):
    random = np.random.default_rng(2)
    x, y, z = random.random((3, 20000)) * [[9], [6], [5]]
    weight = random.integers(-(2**40), 2**40, 20000)
    grid = accumulate("--grid", "9x6x5", "--device", device, weight=weight, z=z, x=x, y=y)
    bins = [np.arange(size + 1) for size in (5, 6, 9)]
    assert np.array_equal(grid, np.histogramdd((z, y, x), bins, weights=weight)[0])
    assert accumulate.done.stderr == ""


def test_weights_neither_wrap_nor_vanish(accumulate, device):
    weight = [40000, 40000, 1, 1e-10, 1e300, 1e-300] + [0.1] * 1000
    x = [0, 0, 1, 2, 3, 4] + [5] * 1000
    grid = accumulate("--grid", "6x1", "--device", device, x=x, y=np.zeros(1006), weight=weight)
    assert grid.tolist() == [[80000, 1, 1e-10, 1e300, 1e-300, math.fsum([0.1] * 1000)]]


def gaussian(position, size, sigma):
    radius = math.ceil(4 * sigma)
    cells = np.arange(-radius, radius + 1) + min(int(position), size - 1)
    taps = np.exp(-0.5 * ((cells + 0.5 - position) / sigma) ** 2)
    shares = np.zeros(size + 2 * radius)
    shares[cells + radius] = taps / taps.sum()
    return shares[radius:-radius]


def test_gaussian_is_right_in_every_cell(accumulate, device):
    random = np.random.default_rng(3)
    x, y = random.random((2, 40)) * [[61], [37]]
    weight = 10.0 ** random.integers(-15, 15, 40)
    options = "--grid", "61x37", "--sigma", 1.3, "--device", device
    grid = accumulate(*options, x=x, y=y, weight=weight)
    expected = sum(
        w * np.outer(gaussian(b, 37, 1.3), gaussian(a, 61, 1.3)) for a, b, w in zip(x, y, weight)
    )
    np.testing.assert_allclose(grid, expected, rtol=1e-12, atol=0)


def test_a_vanishing_sigma_keeps_the_weight(accumulate):
    grid = accumulate("--grid", "3x1", "--sigma", 1e-200, x=[0.3, 2], y=[0.5, 0.5])
    assert grid.tolist() == [[1, 0.5, 0.5]]


def test_a_volume_of_one_slice_keeps_its_axis(accumulate):
    assert accumulate("--grid", "3x2x1", x=[0], y=[0], z=[0]).shape == (1, 2, 3)


def test_a_volume_is_a_tiff_of_pages(accumulate, pixtally, tmp_path):
    grid = accumulate("--grid", "5x2x3", x=[4, 1], y=[1, 0], z=[2, 0])
    pixtally("accumulate", "--grid", "5x2x3", "in.csv", "-o", "out.tif")
    assert grid[2, 1, 4] == 1 and np.array_equal(tifffile.imread(tmp_path / "out.tif"), grid)


def test_reads_the_points_of_cascade(pixtally, tmp_path):
    pixtally("cascade", IMAGES / "hubble_deep_field.jpg", "--points", "p.csv", "-o", "mask.npy")
    mask = np.load(tmp_path / "mask.npy")
    pixtally("accumulate", "p.csv", "--grid", "{1}x{0}".format(*mask.shape), "-o", "out.npy")
    assert mask.any() and np.array_equal(np.load(tmp_path / "out.npy"), mask / 255)


def test_term_over_particles(accumulate):
    k, j, i = np.indices((32, 32, 32))
    grid = accumulate("--particles", 16, "--grid", "32x32x32", "--term", "p*i*j*k")
    assert np.array_equal(grid, 120 * i * j * k)


def test_term_adds_columns_in_particle_order(accumulate):
    mass, x = np.random.default_rng(4).normal(size=(2, 40000))
    term = "Mass/(1+(i-x)^2) - -j**2*(x<=0) + p%7/2/4 + 1/2"
    grid = accumulate("--grid", "3x2", "--term", term, x=x, mass=mass)
    j, i, p = np.indices((2, 3, 40000))
    terms = mass / (1 + (i - x) ** 2) - -(j**2) * (x <= 0) + p % 7 / 2 / 4 + 1 / 2
    assert np.array_equal(grid, np.cumsum(terms, axis=2)[..., -1])


def test_term_functions(accumulate):
    same = "sqrt exp log log2 log10 sin cos tan asin acos atan tanh erf floor ceil".split()
    cases = {f"{name}(0.3)": getattr(math, name)(0.3) for name in same}
    cases |= {"abs(-2)": 2, "round(2.5)": 2, "min(1,2)": 1, "max(1,2)": 2, "pow(2,0.5)": 2**0.5}
    cases |= {"atan2(1,2)": math.atan2(1, 2), "hypot(3,4)": 5, "pi": math.pi, "2^3^2": 512}
    cases |= {"2^-1": 0.5, "-2^2": -4, "1+1>=2": 1, "1!=1": 0}
    term = "+".join(f"(i=={n})*({case})" for n, case in enumerate(cases))
    grid = accumulate("--particles", 1, "--grid", f"{len(cases)}x1", "--term", term)
    np.testing.assert_allclose(grid[0], list(cases.values()), rtol=1e-14)


@pytest.mark.parametrize(
    "options, cause",
    [
        ("p.csv", "grid"),
        ("--grid 4x4", "point"),
        ("p.csv --grid 4x4x4", "no column named z"),
        ("p.csv --grid 4x4 --extent 0:1,0:1,0:1", "2 axes"),
        ("p.csv --grid 4x4 --extent 1e18:1.000000000000001e18,0:1", "too narrow"),
        ("p.csv --grid 4x4 --extent=-1e308:1e308,0:1", "too wide"),
        ("p.csv --grid 9999x9999x9999", "2^32 cells"),
        ("--grid 4x4 --particles 3", "needs --term"),
        ("p.csv --grid 4x4 --particles 3 --term 1", "not both"),
        ("p.csv --grid 4x4 --sigma 1 --term 1", "do not apply"),
        ("p.csv --grid 4x4 --term mass", "no column named mass"),
        ("p.csv --grid 4x4 --term p", "both an index and a column"),
        ("--grid 4x4 --particles 3 --term x", "no name x"),
        ("--grid 4x4 --particles 3 --term p --device cpu", "OpenCL"),
        ("--grid 4x4 --particles 3 --term 1;}", "operator at character 2"),
        ("--grid 4x4 --particles 3 --term printf(1)", "no function printf"),
        ("--grid 4x4 --particles 3 --term 1/*2*/", "at character 3"),
        ("--grid 4x4 --particles 3 --term min(1)", "second argument"),
        ("--grid 4x4 --particles 3 --term (1", ") at the end"),
        ("--grid 4x4 --particles 3 --term 1e999", "finite"),
        ("--grid 4x4 --particles 3 --term 1<i<3", "do not chain"),
        pytest.param("--grid 4x4 --particles 3 --term " + "(" * 9999, "too deeply", id="deep"),
        pytest.param("--grid 4x4 --particles 3 --term 1" + "+1" * 9999, "too long", id="long"),
    ],
)
def test_refusals(pixtally, tmp_path, options, cause):
    (tmp_path / "p.csv").write_text("x,y,p\n1,2,3\n")
    assert cause in pixtally("accumulate", *options.split(), "-o", "out.npy", status=2).stderr
    assert not (tmp_path / "out.npy").exists()


@pytest.mark.skipif(
    os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") > 6e10, reason="the grid would fit"
)
def test_a_grid_beyond_memory_is_refused(pixtally):
    options = "--grid 1600x1600x1600 --sigma 1 --device cpu - -o out.npy".split()
    assert "fewer cells" in pixtally("accumulate", *options, input="1,1,1\n", status=2).stderr


def peak_bytes(tmp_path, block, repeats):
    command = [PIXTALLY, "accumulate", "-", "--grid", "256x256x256", "-o", tmp_path / "out.npy"]
    with subprocess.Popen([*command, "--device", "cpu"], stdin=subprocess.PIPE) as process:
        process.stdin.write(b"x,y,z,weight\n")
        for _ in range(repeats):
            process.stdin.write(block)
        process.stdin.close()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss * 1024


@pytest.mark.optional
def test_memory_does_not_grow_with_1e8_points(tmp_path):
    points = np.random.default_rng(5).integers(0, 256, (10**5, 3))
    block = "".join(f"{x},{y},{z},0.5\n" for x, y, z in points).encode()
    few, many = (peak_bytes(tmp_path, block, repeats) for repeats in (10, 1000))
    assert many < few + 2**23 and many < 256**3 * 16 + 2**26
    expected = np.zeros((256, 256, 256))
    np.add.at(expected, tuple(points.T[::-1]), 500)
    assert np.array_equal(np.load(tmp_path / "out.npy"), expected)
