"""How operations treat a layer in any GEGL program: other operations below them, and alpha."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gegl.host import IMAGE_FILTERS, Graph, aux_for, cli_result, make_buffer, picture, tilted_page


def put_below(graph, operation):
    node = graph.root.create_child(operation)
    assert graph.node.get_producer("input", None).connect_to("output", node, "input")
    assert node.connect_to("output", graph.node, "input")


@pytest.mark.parametrize("below", ["gegl:exposure", "gegl:brightness-contrast"])
@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("name", IMAGE_FILTERS)
def test_an_operation_that_changes_nothing_does_not_change_ours(name, channels, below):
    pixels, aux = picture(channels), aux_for(name, channels)
    stacked = Graph(name, pixels, aux)
    put_below(stacked, below)
    assert_array_equal(stacked.render(pixels), Graph(name, pixels, aux).render(pixels))


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("name", ["cascade", "threshold", "label"])
def test_a_mask_keeps_the_alpha_of_its_layer(name, dtype):
    pixels = picture(4, dtype)
    assert_array_equal(Graph(name, pixels).render(pixels)[..., 3], pixels[..., 3])


@pytest.mark.parametrize("style", ["pixelate", "fill"])
def test_redact_leaves_erased_pixels_erased(style):
    pixels = picture(4)
    pixels[100:105, 70:100, 3] = 0
    result = Graph("redact", pixels, style=style).render(pixels)
    assert_array_equal(result[..., 3] == 0, pixels[..., 3] == 0)
    assert (result[100:105, 70:100, :3] != pixels[100:105, 70:100, :3]).any()


def test_a_failing_redact_shows_nothing(capfd):
    pixels = picture(4)
    result = Graph("redact", pixels, model="facez").render(pixels, chunk=(64, 64))
    assert_array_equal(result, pixels * [0, 0, 0, 1])
    assert capfd.readouterr().err.count("picture blacked out") == 1


def test_redact_also_blacks_out_what_is_painted_on_its_aux_pad():
    pixels, marks = picture(), np.zeros_like(picture(4))
    marks[150:160, 5:30, 3] = 255
    expected = Graph("redact", pixels).render(pixels).copy()
    expected[150:160, 5:30] = 0
    graph = Graph("redact", pixels)
    graph.feed("aux", "gegl:buffer-source", buffer=make_buffer(marks))
    assert_array_equal(graph.render(pixels), expected)


def test_a_straightened_page_keeps_its_size_and_centre(pixtally, tmp_path):
    page = tilted_page()
    grown = cli_result(pixtally, tmp_path, "deskew", page)
    top, left = ((grown.shape[axis] - page.shape[axis]) // 2 for axis in (0, 1))
    assert top > 0 and left > 0
    result = Graph("deskew", page, origin=(-9, 4)).render(page)
    assert_array_equal(result, grown[top:, left:][: page.shape[0], : page.shape[1]])


@pytest.mark.parametrize("bins", [0, 64])
def test_the_histogram_of_dim_data_fills_its_axis(bins):
    dim = np.random.default_rng(1).integers(100, 900, (300, 400, 4), "uint16")
    dim[..., 3] = 65535
    plot = Graph("histogram", dim, overlay=False, bins=bins).render(picture())
    assert (np.ptp(plot[40:200], axis=2) > 40).any(axis=0).mean() > 0.6
