"""Every operation gives the command's pixels. The cases come from the descriptors."""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gegl import descriptors as d
from gegl.host import FILTERS, IMAGE_FILTERS, Graph, aux_for, cli_result, encoding, picture
from gegl.host import tilted_page

pytestmark = pytest.mark.parametrize("name", IMAGE_FILTERS)


@pytest.fixture
def command(pixtally, tmp_path, name):
    return partial(cli_result, pixtally, tmp_path, name)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_whole_in_chunks_and_two_at_once(command, name, channels, dtype):
    pixels, aux = picture(channels, dtype), aux_for(name, channels, dtype)
    expected = command(pixels, aux)
    assert_array_equal(Graph(name, pixels, aux).render(expected), expected)
    moved = Graph(name, pixels, aux, origin=(-133, -71))
    assert moved.box() == (-133, -71, expected.shape[1], expected.shape[0])
    assert_array_equal(moved.render(expected, chunk=(50, 37)), expected)

    other = pixels[::-1, 5:]
    graphs = [Graph(name, pixels, aux), Graph(name, other, aux)]
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda graph: graph.render(expected), graphs)
    assert_array_equal(first, expected)
    assert_array_equal(second, command(other, aux))


def variations(param):
    """Other values of a parameter: the command's text, and the properties that say the same."""
    key = param.key
    low, high = param.slider_minimum, param.slider_maximum
    low, high = (low, high) if low < high else (param.minimum, param.maximum)
    if param.type == d.BOOL:
        yield ("false", {key: False}) if param.initial == "true" else ("true", {key: True})
    elif param.type == d.CHOICE:
        yield from ((choice, {key: choice}) for choice in param.choices)
    elif param.type == d.TEXT:
        for choice in param.choices[:2]:
            yield choice, {key: choice}
            yield choice, {f"{key}-choice": choice}
    elif param.type == d.SIZE:
        sides = {f"{key}-x": 3, f"{key}-y": 5}
        yield ("3x5", sides) if param.initial else ("70x90", {key: "70x90"})
    elif param.type == d.RANGE:
        yield "20:200", {key: "20:200"}
    elif param.type == d.INT and param.initial:
        value = int(param.initial) + (1 if int(param.initial) < high else -1)
        yield str(value), {key: value}
    elif param.type == d.INT:
        yield "16", {key: 16 if param.minimum > 0 else "16"}
    elif param.type == d.REAL and param.initial:
        value = (3 * float(param.initial) + (low + high) / 2) / 4
        yield repr(value), {key: value}
    elif param.type == d.REAL:
        yield "0", {key: "0"}


def can_nest(command, pixels):
    """Few devices launch kernels themselves; without one, the operation passes its input on."""
    try:
        return command(pixels, strategy="nested") is not None
    except AssertionError as refusal:
        assert "device-side enqueue" in str(refusal)
        return False


def test_each_property_on_a_live_node(command, name):
    pixels, aux = picture(), aux_for(name)
    like = command(pixels, aux)
    for param in FILTERS[name].params:
        for text, properties in variations(param):
            graph = Graph(name, pixels, aux)
            graph.render(like)
            graph.set(**properties)
            refused = (name, text) == ("cascade", "nested") and not can_nest(command, pixels)
            expected = pixels if refused else command(pixels, aux, **{param.key: text})
            assert_array_equal(graph.render(expected), expected, f"{properties}")


def in_space(babl, space):
    """Makes the format, and returns its name."""
    library = ctypes.CDLL("libbabl-0.1.so.0")
    library.babl_space.restype = library.babl_format_with_space.restype = ctypes.c_void_p
    library.babl_get_name.restype = ctypes.c_char_p
    made = library.babl_format_with_space(
        babl.encode(), ctypes.c_void_p(library.babl_space(space.encode()))
    )
    return library.babl_get_name(ctypes.c_void_p(made)).decode()


@pytest.mark.parametrize("curve, space", [("", "sRGB"), ("~", "sRGB"), ("'", "ProPhoto")])
@pytest.mark.parametrize("channels, dtype", [(1, "uint8"), (3, "uint8"), (4, "uint16")])
def test_stored_values_in_any_curve_and_space(command, name, channels, dtype, curve, space):
    pixels, aux = picture(channels, dtype), aux_for(name, channels, dtype)
    expected = command(pixels, aux)
    graph = Graph(name, pixels, aux, babl=in_space(encoding(pixels, curve), space))
    result = graph.render(expected, babl=in_space(encoding(expected, curve), space))
    assert_array_equal(result, expected)


@pytest.mark.parametrize("dtype", ["float16", "uint32", "float64"])
def test_other_precisions(command, name, dtype):
    """They are filtered as they are where the filter takes them, and otherwise as floats."""
    pixels, aux = picture(4, dtype), aux_for(name, 4, dtype)
    # cascade takes every type only with a trained model.
    native = FILTERS[name].takes(dtype) and name != "cascade"
    scale = 2**32 - 1 if dtype == "uint32" else 1

    def as_filtered(array):
        return array if native or array is None else (array / scale).astype("float32")

    expected = command(as_filtered(pixels), as_filtered(aux))
    assert_array_equal(Graph(name, pixels, aux).render(expected), expected)


def test_a_change_anywhere_in_the_input_reaches_the_whole_result(command, name):
    pixels, aux = picture(), aux_for(name)
    graph = Graph(name, pixels, aux)
    graph.render(command(pixels, aux))
    changed = pixels.copy()
    changed[:100] //= 3
    graph.paint(changed[:100])
    expected = command(changed, aux)
    assert_array_equal(graph.render(expected, chunk=(64, 64)), expected)


def test_defaults_give_a_picture(command, name):
    pixels = picture()
    if name == "despeckle":
        pixels = np.uint8(pixels[..., :1] > 100).repeat(3, axis=2) * 255
    if name in ("enhance", "even-lighting"):  # which leave a good photograph alone
        pixels = pixels // 64 + 80
    if name == "deskew":
        pixels = tilted_page()
    result = Graph(name, pixels, aux_for(name)).render(pixels)
    assert result.shape == pixels.shape
    assert np.ptp(result) > 0 and (result != pixels).any()
