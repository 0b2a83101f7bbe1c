"""Plots, as the command writes them."""

import os
import re
import resource
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from PIL import Image

from peaks import peak_bytes
from paths import IMAGES, PIXTALLY

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def profile(pixtally, tmp_path):
    """Plots one row of values. Returns the labels with their places, and the curve's pieces."""

    def plot(values):
        np.save(tmp_path / "row.npy", np.array([values], "float64"))
        pixtally("sums", "row.npy", "-o", "plot.svg")
        root = ElementTree.parse(tmp_path / "plot.svg").getroot()
        labels = [(t.text, numbers(t.get("transform"))) for t in root.iter(SVG + "text")]
        curves = [p.get("d") for p in root.iter(SVG + "path") if p.get("stroke-width") not in "13"]
        return labels, [numbers(piece).reshape(-1, 2) for piece in "".join(curves).split("M")[1:]]

    return plot


def numbers(text):
    assert "nan" not in text and "inf" not in text
    return np.array(re.findall(r"[-\d.]+", text), float)


def test_points_lie_at_their_ticks(profile):
    labels, (curve,) = profile([100, 300, 200, 500, 400])
    at = dict(reversed(labels))  # a 0 is on both axes, and the x axis comes first
    points = curve[1:]
    assert np.allclose(points[:, 0], [at[x][0] for x in "01234"], atol=0.02)
    heights = [at[y][1] for y in ("100", "300", "200", "500", "400")]
    assert np.ptp(points[:, 1] - heights) < 0.03 and abs(points[0, 1] - heights[0]) < 6
    assert {"x", "gray"} <= set(at)


def test_nan_and_infinity_leave_gaps(profile):
    _, pieces = profile([1, 2, np.nan, 3, np.inf, 4, 5])
    assert [len(set(piece[:, 0])) for piece in pieces] == [2, 1, 2]


@pytest.mark.parametrize("values", [[7], [0, 0], [-1.7e308, 1.7e308], [5e-324, 0], [1, 1 + 1e-13]])
def test_extreme_values_stay_on_the_page(profile, values):
    labels, (curve,) = profile(values)
    assert (curve > 0).all() and (curve < (800, 450)).all()
    assert not any("nan" in text or "inf" in text for text, _ in labels)


def test_a_spike_survives_among_many_points(profile):
    values = np.zeros(300_000)
    values[123_457] = 9
    _, (curve,) = profile(values)
    assert len(curve) < 5000 and np.ptp(curve[:, 1]) > 300


def test_file_names_stay_text(pixtally, tmp_path):
    names = ["<script>&é.png", os.fsdecode(b"bad\xff\x01.png")]
    for name in names:
        (tmp_path / name).symlink_to(IMAGES / "text.png")
    pixtally("histogram", *names, "-o", "plot.svg")
    pixtally("histogram", *names, "-o", "plot.png")
    root = ElementTree.parse(tmp_path / "plot.svg").getroot()
    assert {element.tag for element in root} == {SVG + tag for tag in ("rect", "path", "text")}
    assert {"<script>&é.png", "bad??.png"} <= {t.text for t in root.iter(SVG + "text")}


def test_png_has_each_channel_in_its_colour(pixtally, tmp_path):
    pixtally("histogram", IMAGES / "coffee.png", "-o", "plot.png")
    pixels = np.asarray(Image.open(tmp_path / "plot.png"), int)
    for channel in range(3):
        others = np.delete(pixels, channel, axis=2).max(axis=2)
        assert (pixels[..., channel] - others > 50).sum() > 500


def test_the_command_starts_without_cairo():
    assert "cairo" not in subprocess.check_output(["ldd", PIXTALLY], text=True)


def test_a_spike_and_a_gap_keep_their_places_among_very_many_points(profile):
    values = np.zeros(1_000_000)
    values[250_000], values[600_000:700_000] = 9, np.nan
    labels, (left, right) = profile(values)
    at = dict(reversed(labels))
    places = [left[left[:, 1].argmin(), 0], left[-1, 0], right[0, 0]]
    expected = at["0"][0] + np.array([0.25, 0.6, 0.7]) * 2.5 * (at["400000"][0] - at["0"][0])
    assert np.allclose(places, expected, atol=1) and np.ptp(left[:, 1]) > 300


def test_many_curves_are_drawn_as_their_range_and_mean(pixtally, tmp_path):
    pages = np.tile(np.array([[[100, 200, 100]]], np.uint16), (100, 1, 1))
    pages[80], pages[90] = [0, 200, 0], [200, 10200, 200]
    tifffile.imwrite(tmp_path / "pages.tif", pages, photometric="minisblack", metadata=None)
    pixtally("sums", "pages.tif", "-o", "plot.svg")
    root = ElementTree.parse(tmp_path / "plot.svg").getroot()
    at = {t.text: numbers(t.get("transform")) for t in root.iter(SVG + "text")}
    assert {"mean of all 100", "range of all 100"} <= set(at)
    assert len(list(root.iter(SVG + "path"))) < 20

    def values(path):
        heights = numbers(path.get("d"))[1::2] + 4  # a label's baseline is below its tick
        return (heights - at["2000"][1]) / (at["4000"][1] - at["2000"][1]) * 2000 + 2000

    (band,) = [p for p in root.iter(SVG + "path") if p.get("fill") != "none"]
    (mean,) = [p for p in root.iter(SVG + "path") if p.get("stroke-width") == "2"]
    assert np.allclose(values(band), [200, 10200, 200, 0, 200, 0], atol=2)
    assert np.allclose(values(mean)[1:], pages.mean(axis=0)[0], atol=2)


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "command, shape", [("histogram", (100, 8, 8)), ("sums --axis rows", (3_000_000, 1))]
)
def test_a_large_plot_stays_near_the_memory_budget(tmp_path, command, shape):
    pixels = np.random.default_rng(1).integers(0, 65536, shape, np.uint16)
    tifffile.imwrite(tmp_path / "in.tif", pixels, photometric="minisblack", metadata=None)
    line = [*command.split(), tmp_path / "in.tif", "-o", tmp_path / "plot.svg", "--memory", "32M"]
    assert peak_bytes(*line) < 48 << 20


@pytest.mark.unsanitized
@pytest.mark.parametrize("device", ["cpu", "opencl"])
@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
def test_a_low_memory_limit_is_never_a_signal(pixtally, device, limit):
    statuses = set()
    for megabytes in [*range(32, 128, 4), 200, 300, 500] if device == "cpu" else [100, 300, 600]:
        line = ["histogram", IMAGES / "text.png", "-o", "plot.png", "--device", device]
        limits = (megabytes << 20,) * 2
        done = pixtally(*line, status=(0, 2), preexec_fn=lambda: resource.setrlimit(limit, limits))
        assert done.returncode == 0 or "memory" in done.stderr
        statuses.add(done.returncode)
    assert statuses == ({0, 2} if device == "cpu" else {2})
