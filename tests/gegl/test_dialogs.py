"""While a dialog is open: CLAHE keeps its statistics, never for other pixels; and messages."""

import ctypes

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gegl.host import Graph, cli_result, encoding, make_buffer, picture
from gi.repository import GLib


@pytest.fixture
def recalls():
    """Has an entry for each run that counted nothing."""
    found = []

    def listen(_domain, _level, text):
        found.extend([text] * ("same picture and tiles" in text))

    handler = GLib.log_set_handler("Pixtally", GLib.LogLevelFlags.LEVEL_DEBUG, listen)
    yield found
    GLib.log_remove_handler("Pixtally", handler)


def set_data(node, key, value):
    """As the plug-in for GIMP 2.10 does, which Python's bindings do not offer."""
    set_pointer = ctypes.CDLL("libgobject-2.0.so.0").g_object_set_data
    set_pointer.argtypes = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p]
    set_pointer(hash(node), key, hash(value))


@pytest.mark.parametrize(
    "channels, dtype", [(3, "uint8"), (1, "uint16"), (4, "float32"), (3, "float64")]
)
def test_each_move_gives_what_the_command_does(channels, dtype, recalls, pixtally, tmp_path):
    pixels = picture(channels, dtype)
    if dtype.startswith("float"):
        pixels[..., :3] += 3 * (dtype == "float64")
        pixels[50, 50, :3] = 1e6
    graph, options = Graph("clahe", pixels), {}
    moves = [
        ({}, {}, False),
        ({"clip_limit": 4.0}, {"clip-limit": 4}, True),
        ({"tiles_x": 3}, {"tiles": "3x8"}, False),
        ({"bins": 64}, {"bins": 64}, False),
        ({"range": "0.25:200"}, {"range": "0.25:200"}, False),
        ({"channels": "each"}, {"channels": "each"}, False),
        ({"nodata": "0"}, {"nodata": 0}, False),
        ({"clip_limit": 1.5}, {"clip-limit": 1.5}, dtype != "float64"),
    ]
    for properties, words, is_recalled in moves:
        graph.set(**properties)
        options |= words
        recalls.clear()
        expected = cli_result(pixtally, tmp_path, "clahe", pixels, **options)
        assert_array_equal(graph.render(pixels), expected, str(options))
        assert bool(recalls) == is_recalled, options


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize("way", ["painted", "unannounced", "replaced"])
def test_a_changed_input_never_gets_old_statistics(way, dtype, recalls, pixtally, tmp_path):
    pixels = picture(4, dtype)
    graph = Graph("clahe", pixels)
    graph.render(pixels)
    pixels[100:, :, :3] = pixels[100:, :, :3] / 3
    if way == "replaced":
        graph.node.get_producer("input", None).set_property("buffer", make_buffer(pixels))
    else:
        if way == "unannounced":
            graph.buffer.freeze_changed()
        graph.buffer.set(graph.buffer.get_extent(), encoding(pixels), pixels.tobytes())
    graph.set(clip_limit=3.0)
    expected = cli_result(pixtally, tmp_path, "clahe", pixels, **{"clip-limit": 3})
    assert_array_equal(graph.render(pixels), expected)
    assert recalls or way != "unannounced", "only the hash can have noticed"


def test_a_changed_selection_never_gets_old_statistics(pixtally, tmp_path):
    pixels = picture()
    graph = Graph("clahe", pixels)
    for limit, hole in (2.5, np.s_[20:90, 20:90]), (3.0, np.s_[90:160, 60:170]):
        selected = np.full_like(pixels[..., :1], 255)
        selected[hole] = 0
        selection = make_buffer(selected, babl="Y u8")
        set_data(graph.node, b"pixtally-selection", selection)
        graph.set(clip_limit=limit)
        np.save(tmp_path / "mask.npy", selected)
        options = {"clip-limit": limit, "mask": "mask.npy"}
        expected = cli_result(pixtally, tmp_path, "clahe", pixels, **options)
        assert_array_equal(graph.render(pixels), expected)


@pytest.mark.parametrize(
    "name, properties, said",
    [
        ("stretch", {"low": 60.0, "high": 40.0}, '"Black point (%)" (60) must be below "White'),
        ("clahe", {"compat": "opencv", "bins": 9}, '"Match another program: OpenCV" has its own'),
        ("clahe", {"range": "tiles"}, "Local Contrast (CLAHE): \"Tonal range\" must be"),
        ("clahe", {"range": "tiles"}, "not 'tiles'"),
        ("despeckle", {}, 'left as it is; use "Automatic Threshold" first'),
    ],
)
def test_a_dialog_gets_messages_in_its_own_words(name, properties, said, capfd):
    graph = Graph(name, picture(), **properties)
    set_data(graph.node, b"pixtally-dialog", graph.node)
    graph.render(picture())
    assert said in capfd.readouterr().err


def test_a_float_layer_that_threads_share(recalls, pixtally, tmp_path):
    pixels = np.tile(picture(4, "float32"), (3, 6, 1))
    graph = Graph("clahe", pixels, origin=(-70, 33))
    graph.render(pixels)
    graph.set(clip_limit=3.0)
    expected = cli_result(pixtally, tmp_path, "clahe", pixels, **{"clip-limit": 3})
    assert np.array_equal(graph.render(pixels), expected) and recalls
