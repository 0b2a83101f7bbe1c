"""The cascade command, against a NumPy oracle and on real pictures."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from paths import HARNESS, IMAGES

VERSION_1 = Path(__file__).with_name("version1.json")
PORTRAIT = IMAGES / "astronaut.png"


def luma(image):
    red, green, blue = np.moveaxis(image[..., :3].astype(np.int64), -1, 0)
    return (9798 * red + 19235 * green + 3735 * blue + 16384) >> 15


def survivors(model, image):
    """The mask after each stage, for an integer RGB image."""
    planes = {"luma": luma(image)}
    for number, name in enumerate(("red", "green", "blue")):
        planes[number] = planes[name] = image[..., number].astype(np.int64)
    y, x = np.indices(image.shape[:2])
    alive = np.ones(y.shape, bool)
    for stage in model["stages"]:
        weights = [tap.get("weight", 1) for tap in stage["taps"]]
        kind = np.int64 if all(weight == int(weight) for weight in weights) else np.float32
        total = np.zeros(y.shape, kind)
        for tap, weight in zip(stage["taps"], weights):
            rows = np.clip(y + tap.get("dy", 0), 0, y.max())
            columns = np.clip(x + tap.get("dx", 0), 0, x.max())
            total += kind(weight) * planes[tap.get("channel", 0)][rows, columns].astype(kind)
        scale = np.iinfo(image.dtype).max / model["white"]
        alive = alive & (total.astype(np.float64) > stage["threshold"] * scale)
        yield alive


@pytest.fixture
def mask_of(pixtally, tmp_path):
    def run(image, *options, **more):
        if isinstance(image, np.ndarray):
            np.save(tmp_path / "in.npy", image)
            image = "in.npy"
        done = pixtally("cascade", *options, image, "-o", "mask.npy", **more)
        mask = np.load(tmp_path / "mask.npy")
        assert mask.dtype == np.uint8 and np.isin(mask, (0, 255)).all()
        assert int(done.stdout.split()[-1]) == np.count_nonzero(mask)
        return mask > 0

    return run


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)], ids=["8-bit", "16-bit"])
def test_version_1_model_still_gives_its_mask_points_and_stats(mask_of, tmp_path, scale):
    image = np.asarray(Image.open(PORTRAIT))[:200, 100:400].astype(scale.dtype) * scale
    expected = list(survivors(json.loads(VERSION_1.read_text()), image))
    assert 0 < expected[-1].sum() < expected[-2].sum()
    mask = mask_of(image, "--model", VERSION_1, "--points", "p.csv", "--stats", "s.csv")
    assert np.array_equal(mask, expected[-1])
    points = [f"{x},{y}" for y, x in np.argwhere(mask)]
    assert (tmp_path / "p.csv").read_text().splitlines() == ["x,y", *points]
    stats = [f"{stage},{alive.sum()}" for stage, alive in enumerate(expected, 1)]
    assert (tmp_path / "s.csv").read_text().splitlines() == ["stage,survivors", *stats]


def test_no_survivors_give_a_header_alone(mask_of, tmp_path):
    assert not mask_of(np.zeros((9, 9), np.uint8), "--points", "p.csv").any()
    assert (tmp_path / "p.csv").read_text() == "x,y\n"


def test_a_sum_must_be_strictly_above_its_threshold(mask_of):
    row = np.array([[99, 100, 101]], np.uint8)
    mask = mask_of(row, "--stages", 1, "--threshold", 100, "--model", "overridden.json")
    assert mask.tolist() == [[False, False, True]]


def test_the_longest_growing_cascade(mask_of):
    image = np.full((80, 80), 101, np.uint8)
    assert mask_of(image, "--stages", 4096, "--threshold", 100.999).all()


def test_a_threshold_alone_is_pointed_out(pixtally):
    assert "without --stages" in pixtally("cascade", "--threshold", 9, PORTRAIT).stderr


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize(
    "dtype, white", [("uint8", 255), ("uint16", 65535), ("int16", 32767), ("float32", 1)]
)
def test_spots_finds_beads_but_no_areas_or_edges(mask_of, dtype, white, channels):
    y, x = np.indices((100, 160))
    beads = (np.hypot(x - 20, y - 20) < 1) | (np.hypot(x - 50, y - 60) < 4)
    gray = np.where(beads | (x > 110), 0.8, 0.1) * white
    assert np.array_equal(mask_of(np.dstack([gray] * channels).astype(dtype)), beads)


def test_spots_on_the_star_field(mask_of):
    image = np.asarray(Image.open(IMAGES / "hubble_deep_field.jpg"))
    mask, brightness = mask_of(image), luma(image)
    assert 0.01 < mask.mean() < 0.06
    assert mask[brightness > 200].mean() > 0.6
    assert not mask[brightness < 50].any()


def test_skin_on_the_portrait(mask_of):
    mask = mask_of(PORTRAIT, "--model", "skin")
    forehead, cheek = mask[75:88, 200:220], mask[115:130, 192:208]
    suit, wall = mask[300:330, 60:120], mask[20:120, 290:340]
    assert forehead.mean() > 0.9 and cheek.mean() > 0.9
    assert suit.mean() < 0.05 and wall.mean() < 0.05


def test_list_names_the_presets(pixtally):
    listed = pixtally("list").stdout
    assert "spots" in listed and "skin" in listed


def one_tap(tap):
    return '{"stages": [{"threshold": 1, "taps": [{}]}, {"threshold": 1, "taps": [%s]}]}' % tap


BAD_MODELS = [
    ("", "line 1"),
    ('{"stages": [\n  {"threshold": 1,, }]}', "line 2, column 19"),
    ("[" * 100000, "depth"),
    ("[]", "expected an object"),
    ("{}", '"stages" is missing'),
    ('{"stages": []}', "not empty"),
    ('{"stages": [], "stages": []}', "duplicate"),
    ('{"version": 3, "novelty": 1}', "has version 3"),
    ('{"white": 0, "stages": []}', '"white" is 0'),
    ('{"stages": [{"treshold": 1}]}', 'stage 1: unknown key "treshold"; did you mean "threshold"'),
    ('{"stages": [{"taps": [{}]}]}', 'stage 1: "threshold" is missing'),
    ('{"stages": [{"threshold": "1", "taps": [{}]}]}', '"threshold" must be a number'),
    ('{"stages": [{"threshold": 1e999, "taps": [{}]}]}', "overflow"),
    ('{"stages": [%s]}' % ",".join(["{}"] * 5000), "5000 stages"),
    (" " * (5 << 20), "at most 4 MiB"),
    (one_tap(""), 'stage 2: "taps" must be an array that is not empty'),
    (one_tap("{}," * 70000 + "{}"), "70001 taps"),
    (one_tap('{}, {"dz": 1}'), 'stage 2, tap 2: unknown key "dz"'),
    (one_tap('{"dx": 0.5}'), '"dx" must be a whole number'),
    (one_tap('{"dy": 4294967296}'), '"dy" is 4294967296'),
    (one_tap('{"dx": 1500}'), "at most 1024 pixels away"),
    (one_tap('{"channel": -1}'), '"channel" is -1'),
    (one_tap('{"channel": 1}'), "stage 2, tap 1: there is no channel 1"),
    (one_tap('{"channel": "red"}'), "no red channel: the image is grey"),
    (one_tap('{"channel": "hue"}'), 'unknown channel "hue"'),
    (one_tap('{"weight": 1e39}'), '"weight" is'),
    (one_tap('{"weight": 1e10}'), "cannot be summed exactly"),
]


@pytest.mark.parametrize("text, cause", BAD_MODELS, ids=[cause for _, cause in BAD_MODELS])
def test_a_bad_model_is_refused_with_place_and_cause(pixtally, tmp_path, text, cause):
    (tmp_path / "bad.json").write_text(text)
    (tmp_path / "out.png").write_text("old")
    np.save(tmp_path / "in.npy", np.zeros((2, 2000), np.uint8))
    message = pixtally("cascade", "--model", "bad.json", "in.npy", "-o", "out.png", status=2).stderr
    assert "bad.json" in message and cause in message
    assert (tmp_path / "out.png").read_text() == "old"


@pytest.mark.parametrize("model, cause", [("spot", "preset spots"), (".", "directory")])
def test_a_missing_model_is_refused(pixtally, model, cause):
    assert cause in pixtally("cascade", "--model", model, PORTRAIT, status=2).stderr


def test_nested_is_refused_on_the_c_back_end(pixtally):
    done = pixtally("cascade", "--strategy", "nested", "--device", "cpu", PORTRAIT, status=2)
    assert "enqueue" in done.stderr


@pytest.mark.optional
def test_nested_on_intels_cpu_runtime(mask_of):
    vendors = os.environ.get("PIXTALLY_INTEL_VENDORS")
    if not vendors:
        pytest.skip("set PIXTALLY_INTEL_VENDORS to the etc/OpenCL/vendors of Intel's CPU runtime")
    env = {"OCL_ICD_VENDORS": vendors}
    # The runtime may need the newer C++ library beside it, and libtiff loads the system's first.
    if (newer := Path(vendors).parents[2] / "lib/libstdc++.so.6").exists():
        env["LD_PRELOAD"] = str(newer)
    growing = ["--stages", 64, "--threshold", 120]
    nested = mask_of(PORTRAIT, *growing, "--strategy", "nested", "--device", "opencl", env=env)
    assert nested.any() and np.array_equal(nested, mask_of(PORTRAIT, *growing, "--device", "cpu"))
    # These checks add `nested` to the other strategies wherever the device has it.
    command = [HARNESS, "--device", "opencl", "cascade"]
    subprocess.run(command, env={**os.environ, **env}, check=True, timeout=600)


STARS = luma(np.asarray(Image.open(IMAGES / "hubble_deep_field.jpg"))[:300, :400]).astype(np.uint8)


@pytest.mark.parametrize("scale", [np.uint16(16), np.int16(64), np.float32(1)], ids=repr)
def test_a_preset_finds_an_unstated_white_level(mask_of, scale):
    expected = mask_of(STARS)
    assert expected.any() and np.array_equal(mask_of(STARS.astype(scale.dtype) * scale), expected)


def test_deep_noise_stays_dark(mask_of):
    assert not mask_of(np.random.default_rng(1).integers(0, 256, (99, 99), np.uint16)).any()


def test_a_model_file_takes_white_from_the_type(mask_of, tmp_path):
    model = {"white": 255, "stages": [{"threshold": 10, "taps": [{}]}]}
    (tmp_path / "m.json").write_text(json.dumps(model))
    row = np.array([[2570, 2571]], np.uint16)
    assert mask_of(row, "--model", "m.json").tolist() == [[False, True]]


@pytest.mark.parametrize("strategy", ["tiled", "direct"])
def test_no_data_is_never_selected(mask_of, tmp_path, device, strategy):
    pixels = np.random.default_rng(2).integers(254, 256, (70, 150, 3), np.uint8)
    tifffile.imwrite(tmp_path / "in.tif", pixels, extratags=[(42113, "s", 0, "255", True)])
    mask = mask_of("in.tif", "--stages", 30, "--strategy", strategy, "--device", device)
    assert np.array_equal(mask, (pixels != 255).any(axis=2))


def test_no_data_does_not_set_the_white_level(mask_of, tmp_path):
    pixels = STARS.astype(np.uint16) * 16
    pixels[:20] = 65535
    tifffile.imwrite(tmp_path / "in.tif", pixels, extratags=[(42113, "s", 0, "65535", True)])
    mask = mask_of("in.tif")
    assert not mask[:20].any() and np.array_equal(mask[30:], mask_of(STARS)[30:])


def test_a_tile_past_the_budget_is_refused(pixtally, tmp_path):
    (tmp_path / "far.json").write_text(one_tap('{"dx": 1024, "dy": 1024}'))
    np.save(tmp_path / "in.npy", np.zeros((1100, 1100), np.uint8))
    options = ["--model", "far.json", "--device", "cpu", "in.npy", "--memory"]
    assert "--memory" in pixtally("cascade", *options, "8M", status=2).stderr
    assert pixtally("cascade", *options, "64M").stdout.split()[-1] == "0"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_model_as_windows_saves_it(pixtally, tmp_path, encoding):
    model = {"stages": [{"threshold": 100, "taps": [{}]}]}
    (tmp_path / "m.json").write_text(json.dumps(model, indent=1), encoding, newline="\r\n")
    np.save(tmp_path / "in.npy", np.array([[100, 101]], "u1"))
    pixtally("cascade", "--model", "m.json", "in.npy", "-o", "out.npy")
    assert np.load(tmp_path / "out.npy").tolist() == [[0, 255]]
