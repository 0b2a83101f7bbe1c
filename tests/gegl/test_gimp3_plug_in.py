"""Select by Strokes, Redact Faces and Measure, from scripts in real GIMP 3."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from gegl import gimp3
from gegl.gimp3 import read, write
from gegl.host import picture

pytestmark = gimp3.MARKS


def discs():
    """Three red discs and two blue ones of the same luma, on noise; and where the red are."""
    y, x = np.mgrid[:150, :220]
    pixels = np.random.default_rng(2).normal(50, 5, (150, 220, 3))
    red, blue = (
        np.any([np.hypot(x - cx, y - cy) < 16 for cx, cy in centres], axis=0)
        for centres in ([(40, 40), (110, 110), (180, 40)], [(110, 40), (40, 110)])
    )
    pixels[red] += 150, 60, 40
    pixels[blue] += 40, 100, 140
    return pixels.astype("uint8"), red


def read_mask(path):
    return np.fromfile(path, "uint8").reshape(150, 220)


def test_strokes_select_and_the_exported_model_gives_the_same_mask(pixtally, tmp_path):
    pixels, red = discs()
    write(tmp_path / "in.png", pixels)
    gimp3.run_python(
        tmp_path,
        """
        image, layer = load("in.png")
        assert "Paint white" in call("select-by-strokes", image, layer)
        assert "no model" in call("export-model", image, layer, file="never.json")
        strokes = add_layer(image, "My marks")
        paint(strokes, "white", 7, 30, 40, 50, 40)
        paint(strokes, "white", 7, 110, 100, 110, 120)
        assert isinstance(call("select-by-strokes", image, strokes), str)
        paint(strokes, "black", 7, 5, 75, 215, 75)
        assert call("select-by-strokes", image, strokes) >= 3

        Gimp.Selection.none(image)
        paint(strokes, "black", 7, 65, 40, 155, 40)
        paint(strokes, "black", 7, 40, 62, 40, 145)
        assert call("select-by-strokes", image, strokes) >= 3
        export_channel(image.get_selection(), "selection.raw")
        assert call("select-by-strokes", image, strokes, result="mask", min_area=100) == 3
        assert call("select-by-strokes", image, strokes, result="mask") >= 3
        export_channel(layer.get_mask(), "mask.raw")
        assert not image.get_channels() and image.get_selected_layers() == [strokes]
        save(image, "saved.xcf")
        assert call("export-model", *load("saved.xcf"), file="model.json") is None
        """,
    )
    pixtally("cascade", "--model", "model.json", "in.png", "-o", "cli.png")
    expected = read(tmp_path / "cli.png")[..., 0]
    assert_array_equal(read_mask(tmp_path / "selection.raw"), expected)
    assert_array_equal(read_mask(tmp_path / "mask.raw"), expected)
    assert ((expected > 0) & red).sum() / ((expected > 0) | red).sum() > 0.7


def test_redact_covers_the_selection_as_the_user_leaves_it(tmp_path):
    pixels = picture(4)
    pixels[..., 3] = 255
    pixels[100:105, 70:100, 3] = 0
    write(tmp_path / "in.png", pixels)
    gimp3.run_python(
        tmp_path,
        """
        image, layer = load("in.png")
        image.resize(200, 200, 13, 7)
        assert call("select-faces", image, layer) == 1
        image.select_rectangle(Ops.ADD, 160, 150, 25, 20)
        image.select_rectangle(Ops.SUBTRACT, 0, 0, 200, 50)
        export_channel(image.get_selection(), "selection.raw")
        assert call("redact-faces", image, layer, style="fill") is None
        assert not layer.get_filters() and not layer.get_lock_alpha()
        export(image, "edited.png")

        image, layer = load("in.png")
        apply(layer, "pixtally:invert")
        apply(layer, "pixtally:invert")
        assert call("redact-faces", image, layer) is None
        export(image, "found.png")

        image, layer = load("in.png")
        layer.fill(Gimp.FillType.WHITE)
        assert "No face" in call("redact-faces", image, layer)
        """,
    )
    on_layer = np.s_[7:178, 13:192]
    selected = np.fromfile(tmp_path / "selection.raw", "uint8").reshape(200, 200)[on_layer] > 0
    assert selected[45:110, 50:120].all() and selected[150, 160] and not selected[:43].any()
    expected = pixels.copy()
    expected[selected, :3] = 0
    assert_array_equal(read(tmp_path / "edited.png")[on_layer], expected)
    face = read(tmp_path / "found.png")[40:100, 50:120]
    assert len(np.unique(face.reshape(-1, 4), axis=0)) <= 64


def test_redact_covers_each_layer_of_a_group_and_its_masks(tmp_path):
    write(tmp_path / "in.png", picture())
    gimp3.run_python(
        tmp_path,
        """
        image, layer = load("in.png")
        group = Gimp.GroupLayer.new(image, "Group")
        image.insert_layer(group, None, 0)
        image.reorder_item(layer, group, 0)
        hidden, faint = layer.copy(), layer.copy()
        for copy in hidden, faint:
            image.insert_layer(copy, group, 0)
        hidden.set_visible(False)
        faint.add_mask(faint.create_mask(Gimp.AddMaskType.COPY))
        faint.remove_mask(Gimp.MaskApplyMode.APPLY)
        for masked in layer, group:
            masked.add_mask(masked.create_mask(Gimp.AddMaskType.COPY))

        group.set_mode(Gimp.LayerMode.PASS_THROUGH)
        image.flip(Gimp.OrientationType.HORIZONTAL)
        export(image, "mirrored.png")
        image.flip(Gimp.OrientationType.HORIZONTAL)
        hidden.set_lock_content(True)
        assert "Unlock" in call("redact-faces", image, group)
        hidden.set_lock_content(False)
        assert call("redact-faces", image, group, style="fill") is None
        export(image, "group.png")
        layer.set_visible(False)
        export(image, "faint.png")
        export_channel(hidden, "hidden.raw")
        """,
    )
    face = np.s_[40:110, 50:120]
    for name in "group", "faint":
        result = read(tmp_path / f"{name}.png")
        assert not result[face][..., :3].any() and result[140:, :, :3].any()
        assert set(np.unique(result[face][..., 3])) <= {0, 255}
    assert not np.fromfile(tmp_path / "hidden.raw", "uint8").reshape(171, 179)[face].any()


@pytest.mark.parametrize("precision", ["U8_NON_LINEAR", "HALF_NON_LINEAR"])
def test_measure_saves_numbers(tmp_path, precision):
    pixels, _ = discs()
    write(tmp_path / "in.png", pixels)
    gimp3.run_python(
        tmp_path,
        f"""
        image, layer = load("in.png")
        if image.get_precision() != Gimp.Precision.{precision}:
            image.convert_precision(Gimp.Precision.{precision})
        assert call("measure", image, add_layer(image, "Strokes"), file="all.csv") == 5
        image.select_rectangle(Ops.REPLACE, 10, 20, 50, 40)
        image.select_rectangle(Ops.ADD, 100, 90, 30, 30)
        for what in "objects", "histogram", "columns":
            assert call("measure", image, layer, what=what, file=what + ".csv") > 0
        """,
    )

    def table(name):
        return np.genfromtxt(tmp_path / f"{name}.csv", delimiter=",", names=True)

    labels, _ = ndimage.label(pixels.sum(axis=2) > 270)
    assert_array_equal(table("all")["area"], np.bincount(labels.ravel())[1:])
    red = pixels[..., 0] / (1 if precision.startswith("U8") else 255)
    assert_array_equal(table("objects")["area"], [2000, 900])
    means = red[20:60, 10:60].mean(), red[90:120, 100:130].mean()
    assert_allclose(table("objects")["red_mean"], means, rtol=2e-3)
    assert table("histogram")["red"].sum() == 2900
    assert_allclose(table("columns")["red"][10:60], red[20:60, 10:60].mean(axis=0), rtol=2e-3)
