"""What relies on GIMP 3's internals: stacked filters, the selection, messages, and merging."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gegl import gimp3
from gegl.gimp3 import read, write
from gegl.host import cli_result, picture

pytestmark = gimp3.MARKS

FACE = np.s_[40:110, 50:120]


@pytest.fixture
def gimp(tmp_path):
    write(tmp_path / "in.png", picture())
    return lambda script: gimp3.run_python(tmp_path, script)


def distance(first, second):
    return np.abs(first[..., :3].astype(int) - second[..., :3]).max()


def test_a_merged_redact_stays_covered(gimp, tmp_path):
    gimp(
        """
        changes = {
            "rotated": lambda image: image.rotate(Gimp.RotationType.DEGREES180),
            "cropped": lambda image: image.crop(85, 171, 0, 0),
            "scaled": lambda image: image.scale(18, 17),
        }
        for name, change in changes.items():
            image, layer = load("in.png")
            apply(layer, "pixtally:redact", merge=True, style="fill")
            change(image)
            export(image, f"{name}.png")
        """
    )
    assert not read(tmp_path / "rotated.png")[::-1, ::-1][FACE][..., :3].any()
    assert not read(tmp_path / "cropped.png")[FACE][..., :3].any()
    assert read(tmp_path / "scaled.png")[5:10, 6:11, :3].max() < 16


def test_redact_tells_gimp_of_trouble_and_a_failure_shows_nothing(gimp, tmp_path):
    write(tmp_path / "empty.png", picture(name="coffee.png")[:60])
    log = gimp(
        """
        for name, model in ("in", "facez"), ("empty", "faces"):
            image, layer = load(f"{name}.png")
            apply(layer, "pixtally:redact", merge=True, model=model)
            export(image, f"{name}-out.png")
        """
    )
    messages = [line for line in log.splitlines() if line.startswith("GEGL-Warning")]
    assert len(messages) == 2 and "facez" in messages[0] and "found nothing" in messages[1], log
    assert not read(tmp_path / "in-out.png")[..., :3].any()
    assert distance(read(tmp_path / "empty-out.png"), read(tmp_path / "empty.png")) == 0


@pytest.mark.parametrize("channels, dtype", [(3, "uint8"), (1, "uint16")])
def test_stacked_filters_give_what_merged_ones_do(gimp, pixtally, tmp_path, channels, dtype):
    pixels = picture(channels, dtype)
    write(tmp_path / "in.png", pixels)
    gimp(
        """
        for below, above in ("gegl:exposure", "equalize"), ("pixtally:stretch", "clahe"):
            image, layer = load("in.png")
            apply(layer, below)
            apply(layer, f"pixtally:{above}")
            export(image, f"{above}.png")
        """
    )
    stretched = cli_result(pixtally, tmp_path, "stretch", pixels)
    for name, below in ("equalize", pixels), ("clahe", stretched):
        expected = cli_result(pixtally, tmp_path, name, below)
        result = read(tmp_path / f"{name}.png")[..., :channels]
        assert distance(result, expected) <= np.iinfo(dtype).max / 255, name


def test_only_selected_pixels_count(gimp, pixtally, tmp_path):
    gimp(
        """
        Gimp.context_set_antialias(False)
        for name in "equalize", "stretch", "threshold":
            for way in "merged", "kept", "stacked":
                image, layer = load("in.png")
                image.resize(200, 200, 13, 7)
                if way == "stacked":
                    apply(layer, "gegl:exposure")
                if name == "stretch":
                    Gimp.context_set_sample_threshold(0.3)
                    image.select_color(Ops.REPLACE, layer, Gegl.Color.new("black"))
                else:
                    image.select_ellipse(Ops.REPLACE, 40, 30, 110, 120)
                export_channel(image.get_selection(), f"{name}.raw")
                apply(layer, f"pixtally:{name}", merge=way == "merged")
                export(image, f"{name}-{way}.png")
        """
    )
    pixels, on_layer = picture(), np.s_[7:178, 13:192]
    for name in "equalize", "stretch", "threshold":
        mask = np.fromfile(tmp_path / f"{name}.raw", "uint8").reshape(200, 200)[on_layer] > 0
        expected = pixels.copy()
        expected[mask] = cli_result(pixtally, tmp_path, name, pixels[mask][None])[0]
        assert distance(expected, pixels) > 30
        for way in "merged", "kept", "stacked":
            result = read(tmp_path / f"{name}-{way}.png")[on_layer]
            assert distance(result, expected) == 0, (name, way)


def test_clahe_on_a_selection_is_the_same_after_reopening(gimp, pixtally, tmp_path):
    gimp(
        """
        image, layer = load("in.png")
        image.select_rectangle(Ops.REPLACE, 30, 20, 100, 90)
        apply(layer, "pixtally:clahe")
        Gimp.Selection.none(image)
        export(image, "before.png")
        save(image, "saved.xcf")
        export(load("saved.xcf")[0], "after.png")
        """
    )
    expected = picture()
    expected[20:110, 30:130] = cli_result(pixtally, tmp_path, "clahe", expected[20:110, 30:130])
    assert distance(read(tmp_path / "before.png"), expected) == 0
    assert distance(read(tmp_path / "after.png"), expected) == 0


def test_erased_pixels_stay_erased(gimp, tmp_path):
    gimp(
        """
        for name, values in ("cascade", {"model": "skin"}), ("redact", {"style": "fill"}):
            image, layer = load("in.png")
            layer.add_alpha()
            image.select_rectangle(Ops.REPLACE, 70, 100, 30, 12)
            layer.edit_clear()
            Gimp.Selection.none(image)
            apply(layer, f"pixtally:{name}", merge=name == "redact", **values)
            export(image, f"{name}.png")
        """
    )
    alpha = np.full(picture().shape[:2], 255)
    alpha[100:112, 70:100] = 0
    for name in "cascade", "redact":
        assert_array_equal(read(tmp_path / f"{name}.png")[..., 3], alpha, name)
    assert not read(tmp_path / "redact.png")[40:100, 50:120, :3].any()


def test_the_histogram_of_dim_data_fills_its_axis(gimp, tmp_path):
    dim = np.random.default_rng(1).integers(100, 900, (300, 400, 2), "uint16")
    write(tmp_path / "in.png", dim[..., 0])
    gimp(
        """
        image, layer = load("in.png")
        image.convert_rgb()
        layer.add_alpha()
        apply(layer, "pixtally:histogram", overlay=False)
        export(image, "plot.png")
        """
    )
    curve = np.ptp(read(tmp_path / "plot.png")[80:200, :, :3], axis=2) > 10000
    assert curve.any(axis=0).mean() > 0.6
