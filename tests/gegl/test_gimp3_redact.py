"""No face comes back in real GIMP 3, even where `redact` is not merged."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gegl import gimp3
from gegl.gimp3 import read, write
from gegl.host import cli_result, picture

pytestmark = gimp3.MARKS

FACE = np.s_[40:110, 50:120]

# Each edit is also made to a picture that is red just where the face is.
EDITS = """
Gegl.init(None)
plain = {}

def load(name, load_file=load):
    if name.endswith(".xcf"):
        return load_file(name)
    if name not in plain:
        plain[name] = load_file(name)[0]
    image = plain[name].duplicate()
    return image, image.get_layers()[0]

def export(image, name):
    "Quicker than through GIMP's plug-in."
    graph, visible = Gegl.Node(), Gimp.Layer.new_from_visible(image, image, "visible")
    source, sink = map(graph.create_child, ["gegl:buffer-source", "gegl:png-save"])
    source.set_property("buffer", visible.get_buffer())
    sink.set_property("path", name)
    sink.set_property("bitdepth", 8)
    source.link(sink)
    sink.process()

def turn(image, angle):
    for layer in image.get_layers():
        layer.transform_rotate(angle, True, 0, 0)
    image.resize_to_layers()

def add_border(image):
    image.resize(260, 200, 70, 11)
    for layer in image.get_layers():
        layer.resize_to_image_size()

def shear(image):
    for layer in image.get_layers():
        layer.transform_shear(Gimp.OrientationType.HORIZONTAL, 150)
    image.resize_to_layers()

quarter = lambda image: image.rotate(Gimp.RotationType.DEGREES90)
crop = lambda image: image.crop(90, 150, 85, 9)
EDITS = {
    "upside-down": [lambda image: image.rotate(Gimp.RotationType.DEGREES180)],
    "flipped": [lambda image: image.flip(Gimp.OrientationType.VERTICAL)],
    "cropped": [crop],
    "scaled": [lambda image: image.scale(36, 34)],
    "tilted": [lambda image: turn(image, 1.0)],
    "bordered": [add_border],
    "all": [crop, quarter, lambda image: image.scale(100, 50)],
    "sheared": [shear],
}

def edit_all(make, prefix):
    "Each way out gets an image of its own, which has never been drawn."
    def edited(steps):
        image = make()
        for step in steps:
            step(image)
        return image

    for name, steps in EDITS.items():
        export(edited(steps), f"{prefix}-{name}.png")
        if prefix != "face":
            export(edited(steps).duplicate(), f"{prefix}-{name}-copy.png")
            save(edited(steps), "edited.xcf")
            export(load("edited.xcf")[0], f"{prefix}-{name}-reopened.png")

edit_all(lambda: load("face.png")[0], "face")

def grouped():
    image, layer = load("in.png")
    group = Gimp.GroupLayer.new(image, "Group")
    image.insert_layer(group, None, 0)
    image.reorder_item(layer, group, 0)
    return image, group

def redacted(image, layer):
    apply(layer, "pixtally:redact", style="fill", model="frontalface_default")
    assert len(layer.get_filters()) >= 1
    return image
"""


@pytest.fixture
def gimp(tmp_path):
    face = np.zeros_like(picture())
    face[FACE] = 255, 0, 0
    write(tmp_path / "face.png", face)
    write(tmp_path / "in.png", picture())
    shutil.copy(Path(__file__).parent / "redact.xcf", tmp_path)
    return lambda script: gimp3.run_python(tmp_path, EDITS + script)


def check_edits(folder, prefix, blacked_out):
    faces = sorted(folder.glob("face-*.png"))
    assert len(faces) == 8
    for path in faces:
        name, face = path.stem[5:], read(path)
        is_face = (face[..., 0] > 200) & (face[..., 1] < 50) & (face[..., 3] > 200)
        assert is_face.any()
        for way in "", "-copy", "-reopened":
            result = read(folder / f"{prefix}-{name}{way}.png")
            shown = result[..., :3].max(axis=2) * (result[..., 3] > 0)
            assert not shown[is_face].any(), name + way
            if blacked_out is not None:
                assert shown.any() != (name in blacked_out), name + way


def test_a_file_of_the_first_release_opens_unchanged_and_stays_covered(gimp, pixtally, tmp_path):
    """redact.xcf was saved with that release: never make it anew."""
    log = gimp(
        """
image, layer = load("redact.xcf")
export(image, "opened.png")
(effect,) = layer.get_filters()
effect.delete()
export(image, "bare.png")
edit_all(lambda: load("redact.xcf")[0], "old")
"""
    )
    options = {"style": "fill", "model": "frontalface_default"}
    expected = cli_result(pixtally, tmp_path, "redact", picture(), **options)
    assert_array_equal(read(tmp_path / "opened.png")[..., :3], expected)
    assert_array_equal(read(tmp_path / "bare.png")[..., :3], picture())
    check_edits(tmp_path, "old", ["sheared"])
    assert "cannot be found again" in log and "GEGL-CRITICAL" not in log


def test_a_script_may_append_it_above_another_filter(gimp, tmp_path):
    """Only that filter makes the face one that can be found."""
    gimp(
        """
def make():
    image, layer = load("in.png")
    layer.invert(False)
    apply(layer, "gegl:invert-gamma")
    return redacted(image, layer)
edit_all(make, "appended")
"""
    )
    check_edits(tmp_path, "appended", ["sheared"])


def test_on_a_selection(gimp, tmp_path):
    gimp(
        """
def make():
    image, layer = load("in.png")
    image.select_rectangle(Ops.REPLACE, 15, 5, 145, 140)
    redacted(image, layer)
    Gimp.Selection.none(image)
    return image
export(make(), "unedited.png")
edit_all(make, "selected")
image = make()
image.get_layers()[0].set_offsets(60, 0)
export(image.duplicate(), "moved.png")
"""
    )
    assert not read(tmp_path / "moved.png")[40:110, 110:, :3].any()
    result = read(tmp_path / "unedited.png")[..., :3]
    assert not result[FACE].any() and (result == picture()).mean() > 0.5
    check_edits(tmp_path, "selected", None)


@pytest.mark.parametrize("mode", ["NORMAL", "PASS_THROUGH"])
def test_on_a_group(gimp, tmp_path, mode):
    gimp(
        f"""
def make():
    image, group = grouped()
    group.set_mode(Gimp.LayerMode.{mode})
    return redacted(image, group)
export(make(), "unedited.png")
edit_all(make, "group")
"""
    )
    result = read(tmp_path / "unedited.png")[..., :3]
    assert not result[FACE].any() and (result == picture()).mean() > 0.5
    check_edits(tmp_path, "group", None)


def test_on_a_layer_with_a_mask(gimp, tmp_path):
    gimp(
        """
def make():
    image, layer = load("in.png")
    layer.add_mask(layer.create_mask(Gimp.AddMaskType.WHITE))
    return redacted(image, layer)
edit_all(make, "masked")
"""
    )
    check_edits(tmp_path, "masked", ["sheared"])


def test_painting_and_other_settings_leave_the_covers_as_they_are(gimp, pixtally, tmp_path):
    gimp(
        """
image, layer = load("in.png")
apply(layer, "pixtally:redact", margin=40.0)
export(image, "wide.png")
(effect,) = layer.get_filters()
set_all(effect.get_config(), {"margin": 10.0})
effect.update()
export(image, "narrow.png")
paint(layer, "white", 3, 2, 168)
export(image, "painted.png")
"""
    )
    expected = cli_result(pixtally, tmp_path, "redact", picture())
    assert_array_equal(read(tmp_path / "narrow.png")[..., :3], expected)
    assert_array_equal(read(tmp_path / "painted.png")[:160, :, :3], expected[:160])
