"""What the operations say about themselves, and how they meet odd input."""

import hashlib
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from gegl.host import FILTERS, IMAGE_FILTERS, PLOT_FILTERS, Gegl, Graph
from gegl.host import aux_for, choices, cli_result, picture
from gi.repository import GLib
from paths import IMAGES

NOTE = "pixtally:sample: u16 count=4 limit=-1 gain=0.5 level=-1 shape=1 edge=-1 round 5x6 0:0"


def key(name, which):
    return Gegl.Operation.get_key(f"pixtally:{name}", which)


def properties(name):
    return Gegl.Operation.list_properties(f"pixtally:{name}")


def stored_form():
    """One line for each thing that an XCF file or a script may hold."""
    for name in FILTERS:
        yield f"{name} version {key(name, 'op-version').split(':')[0]}"
        for spec in properties(name):
            if hasattr(spec, "enum_class"):
                for number, choice in enumerate(choices(spec)):
                    yield f"{name} {spec.name} {number}={choice}"
            else:
                yield f"{name} {spec.name} {spec.value_type.name}"


def test_stored_names_stay():
    stored = set((Path(__file__).parent / "stored_names.txt").read_text().splitlines())
    assert stored - set(stored_form()) == set(), "saved files would lose these"
    assert set(stored_form()) - stored == set(), "add these to stored_names.txt"


def test_the_operations_are_the_filters_for_layers():
    ours = {name for name in Gegl.list_operations() if name.startswith("pixtally:")}
    assert ours == {f"pixtally:{name}" for name in [*FILTERS, "sample"]}
    assert not {"integral", "stack", "accumulate", "detect"} & set(FILTERS)


@pytest.mark.parametrize("name", FILTERS)
def test_described_for_menus(name):
    assert key(name, "title") == FILTERS[name].title.decode()
    assert key(name, "description")
    assert key(name, "gimp:menu-path").rpartition("/")[0] == "<Image>/Filters/Pixtally"
    assert key(name, "gimp:menu-label") == key(name, "title") + "..."
    assert all(spec.nick and spec.blurb for spec in properties(name))


@pytest.mark.parametrize("name", FILTERS)
def test_dialogs_have_no_jargon_and_hide_expert_settings(name):
    jargon = "strategy|stages|typed|neighbors|lbp|luma|compatibility|otsu|sauvola|no-data"
    jargon += r"|--|json|\bbins?\b|percentile|opencl|haar|cascade|\bchain|sample|[A-Z]+[|:][A-Z]+"
    assert not re.search(jargon, key(name, "description"), re.IGNORECASE)
    for spec in properties(name):
        labels = [spec.nick, *(choices(spec, "value_name") if hasattr(spec, "enum_class") else [])]
        assert not re.search(jargon, " ".join([*labels, spec.blurb]), re.IGNORECASE)
        if spec.name in ("strategy", "stages", "compat", "nodata", "scale-factor", "model"):
            condition = Gegl.Operation.get_property_key(f"pixtally:{name}", spec.name, "visible")
            assert condition.startswith("show-expert")


@pytest.mark.parametrize("name", FILTERS)
def test_reference_hash(name, pixtally, tmp_path):
    if name in PLOT_FILTERS:
        assert key(name, "reference-hash") == "unstable"
        return
    graph = Graph(name)
    graph.node = Gegl.Node.new_from_xml(key(name, "reference-composition"), str(IMAGES))
    result = graph.render(picture(4))
    assert hashlib.md5(result.tobytes()).hexdigest() == key(name, "reference-hash")
    photo, aux = (np.asarray(Image.open(IMAGES / f)) for f in ("astronaut.png", "coffee.png"))
    expected = cli_result(pixtally, tmp_path, name, photo, aux if FILTERS[name].aux else None)
    assert_array_equal(result[..., :3], np.broadcast_to(expected, photo.shape))


@pytest.mark.parametrize("name", FILTERS)
def test_no_input_and_empty_input(name, capfd):
    like = picture(4)
    graph = Graph(name, aux=aux_for(name))
    for _ in range(2):
        assert graph.box()[2:] == (0, 0)
        assert not graph.render(like, box=(0, 0, 4, 4)).any()
        graph.feed("input", "gegl:buffer-source", buffer=Gegl.Buffer.new("Y' u8", 5, 5, 0, 0))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", FILTERS)
def test_an_infinite_plane_passes_through(name, capfd):
    graph = Graph(name, aux=aux_for(name))
    graph.feed("input", "gegl:color", value=Gegl.Color.new("#336699"))
    assert (graph.render(picture(), box=(-3, -3, 8, 8)) == (0x33, 0x66, 0x99)).all()
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", FILTERS)
def test_one_pixel(name, pixtally, tmp_path, capfd):
    pixel, aux = picture()[:1, :1], aux_for(name)
    graph = Graph(name, pixel, aux)
    assert graph.render(pixel).shape == pixel.shape
    assert "WARNING" not in capfd.readouterr().err
    if name in IMAGE_FILTERS:
        expected = cli_result(pixtally, tmp_path, name, pixel, aux)
        assert_array_equal(graph.render(expected), expected)


@pytest.mark.parametrize("babl", ["R'aG'aB'aA float", "CIE Lab float", "CMYK float"])
def test_other_models_are_filtered_as_straight_rgb(babl, pixtally, tmp_path):
    like = picture(4 if "A " in babl else 3, "float32")
    source = Graph("equalize", like).buffer
    area, none = source.get_extent(), Gegl.AbyssPolicy.NONE
    converted = np.frombuffer(source.get(area, 1, babl, none), "float32")
    graph = Graph("max-pool", converted.reshape(*like.shape[:2], -1), babl=babl)
    expected = cli_result(pixtally, tmp_path, "max-pool", like)
    visible = expected[..., -1] > 0.01
    assert np.abs(graph.render(expected) - expected)[visible].max() < 0.002


def test_a_missing_or_infinite_reference_is_logged_once(capfd):
    pixels = picture()
    graph = Graph("match-histogram", pixels)
    for _ in range(2):
        assert_array_equal(graph.render(pixels, chunk=(64, 64)), pixels)
        assert capfd.readouterr().err.count("needs a finite image as the reference") == 1
        graph.feed("aux", "gegl:color")
    graph.feed("aux", "gegl:buffer-source", buffer=Graph("equalize", pixels // 2).buffer)
    assert_array_equal(graph.render(pixels), pixels // 2)


def test_a_bad_value_passes_the_input_through_until_it_is_mended(capfd):
    pixels = picture()
    graph = Graph("cascade", pixels, model="/no/such/model.json")
    assert_array_equal(graph.render(pixels, chunk=(64, 64)), pixels)
    assert capfd.readouterr().err.count("/no/such/model.json") == 1
    graph.set(model="skin")
    assert set(np.unique(graph.render(pixels))) == {0, 255}


def test_redact_does_not_search_again_for_another_style():
    details = []
    level = GLib.LogLevelFlags.LEVEL_DEBUG
    handler = GLib.log_set_handler("Pixtally", level, lambda _, __, text: details.append(text))
    pixels = picture()[1:]
    graph = Graph("redact", pixels)
    hits = []
    for change in ({}, {"style": "fill"}, {"margin": 30.0}, {"scale_factor": 1.2}):
        graph.set(**change)
        details.clear()
        assert (graph.render(pixels) != pixels).any()
        hits.append(any("same picture and search" in text for text in details))
    GLib.log_remove_handler("Pixtally", handler)
    assert hits == [False, True, True, False]


def test_a_plugin_filter_runs_once_for_all_chunks(capfd):
    pixels = picture()
    assert not Graph("sample", pixels).render(pixels, chunk=(32, 32)).any()
    assert capfd.readouterr().err.count(NOTE) == 1


def test_each_kind_of_parameter_arrives(capfd):
    graph = Graph("sample", picture(), count=70000, limit=8, gain=1.25, level="-2.5", span="1:2")
    graph.set(shape="round", edge="round", brush="my own", cell_y=9)
    graph.render(picture())
    told = "count=70000 limit=8 gain=1.25 level=-2.5 shape=0 edge=0 my own 5x9 1:2"
    assert told in capfd.readouterr().err
    graph.set(limit=0, level="", edge="none", brush_choice="square", span="")
    graph.render(picture())
    assert "limit=-1 gain=1.25 level=-1 shape=0 edge=-1 square 5x9 0:0" in capfd.readouterr().err
    assert "hidden" not in [spec.name for spec in properties("sample")]


def test_a_failure_in_mid_run_leaves_no_trace(capfd):
    pixels = picture()
    graph = Graph("sample", pixels, fail=True)
    assert_array_equal(graph.render(pixels, chunk=(32, 32)), pixels)
    assert capfd.readouterr().err.count("failed as asked") == 1
    graph.set(fail=False)
    assert not graph.render(pixels).any()


def test_a_large_layer_goes_through_in_bands(pixtally, tmp_path):
    pixels = np.tile(picture(), (14, 14, 1))
    expected = cli_result(pixtally, tmp_path, "clahe", pixels)
    assert np.array_equal(Graph("clahe", pixels, origin=(-999, -1)).render(expected), expected)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("name", PLOT_FILTERS)
def test_plots_are_drawn_over_the_picture_or_in_its_place(name, channels, dtype):
    pixels, like = picture(channels, dtype), picture(4)
    alone = Graph(name, pixels, overlay=False).render(like)
    assert (alone[..., 3] == 255).all()
    assert 0.5 < (alone == 255).all(axis=2).mean() < 0.99
    over = Graph(name, pixels).render(like)
    assert_array_equal(Graph(name, pixels, origin=(-50, -9)).render(like, chunk=(50, 37)), over)
    white = 1 if dtype == "float32" else np.iinfo(dtype).max
    dimmed = pixels[20:-20, :, 0] / white * 127
    assert 0.3 < (np.abs(over[20:-20, :, 0] - dimmed) < 1).mean() < 0.99


@pytest.mark.parametrize("axis", ["columns", "rows"])
def test_a_profile_lines_up_with_the_picture(axis):
    """A dark line makes a dip in the curve, in a picture that is drawn in several pieces."""
    pixels = np.full((1500, 1500, 1), 60, "uint8")
    pixels[:, 1420] = 0
    if axis == "columns":
        across_the_dip = Graph("sums", pixels).render(pixels)[700, 200:1440, 0]
    else:
        result = Graph("sums", pixels.transpose(1, 0, 2), axis=axis).render(pixels)
        across_the_dip = result[200:1440, 700, 0]
    assert abs(np.flatnonzero(across_the_dip > 200).mean() + 200 - 1420) < 1
