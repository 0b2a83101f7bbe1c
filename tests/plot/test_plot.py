"""Plots, as the command writes them."""

import os
import re
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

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
