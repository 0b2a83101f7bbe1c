"""Faults that other tools have had, and what bad options get."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from paths import IMAGES

TONE_FILTERS = ["equalize", "clahe", "stretch", "match-histogram"]


def row(values, dtype="u1"):
    return np.array([values], dtype)


def needs_of(command, image):
    return {"reference": image[::-1, ::2]} if command == "match-histogram" else {}


def dim_16_bits():
    values = np.random.default_rng(3).normal(1500, 300, (400, 500))
    return np.clip(values, 431, 2966).astype("u2")


def test_8_bit_rounding(filtered, device):
    result = filtered(row([10, 10, 10, 10, 20, 20, 30, 200]), "equalize", device)
    assert result.tolist() == [[0, 0, 0, 0, 128, 128, 191, 255]]


def test_16_bits_span_the_range(filtered, device):
    result = filtered(row([1000, 1001, 1002, 1003], "u2"), "equalize", device)
    assert result.tolist() == [[0, 21845, 43690, 65535]]


def test_signed_and_float_span_their_ranges(filtered):
    assert filtered(row([-5, 0, 9], "i2"), "equalize").tolist() == [[-32768, 0, 32767]]
    assert filtered(row([-5, 0, 9], "f4"), "equalize").tolist() == [[0, 0.5, 1]]
    assert filtered(row([-5, 2, 9], "f4"), "stretch").tolist() == [[0, pytest.approx(0.5), 1]]


def test_16_bits_are_not_posterized(filtered, device):
    image = dim_16_bits()
    common = np.bincount(image.ravel())[image] > image.size / 65535
    result = filtered(image, "equalize", device)
    assert len(np.unique(result[common])) == len(np.unique(image[common])) > 1500


def test_clahe_keeps_fine_levels(filtered):
    result = filtered(dim_16_bits(), "clahe --tiles 1")
    assert len(np.unique(result)) > 1500
    assert (result.min(), result.max()) == (0, 65535)


def test_clahe_does_not_brighten_16_bits(filtered, device):
    image = np.full((200, 200), 30000, "u2")
    assert_array_equal(filtered(image, "clahe --tiles 1x1", device), image)


@pytest.mark.parametrize("name", ["astronaut.png", "cell.png", "clock_motion.png"])
def test_clahe_does_not_depend_on_depth(filtered, name):
    image = cv2.imread(str(IMAGES / name), cv2.IMREAD_GRAYSCALE)
    deep = filtered(image * np.uint16(257), "clahe --range 0:65535")
    assert np.abs(deep / 257 - filtered(image, "clahe")).max() <= 4


@pytest.mark.parametrize("command", ["equalize", "clahe", "stretch"])
@pytest.mark.parametrize("dtype", ["u2", "i2", "f4"])
def test_a_flat_image_is_unchanged(filtered, command, dtype):
    image = np.full((9, 7, 3), 77, dtype)
    assert_array_equal(filtered(image, command), image)


def test_nodata_and_masks_are_obeyed(filtered):
    image = row([0, 0, 10, 20])
    assert filtered(image, "equalize --nodata 0").tolist() == [[0, 0, 1, 255]]
    assert filtered(image, "equalize", mask=row([0, 0, 1, 9])).tolist() == [[0, 0, 0, 255]]


@pytest.mark.parametrize("command", TONE_FILTERS)
def test_alpha_and_hidden_colours_stay(filtered, command):
    image = np.array([[[9, 8, 7, 0], [40, 50, 60, 128], [90, 80, 70, 255]]], "u1")
    result = filtered(image, command, **needs_of(command, image))
    assert result[0, :, 3].tolist() == [0, 128, 255]
    assert result[0, 0].tolist() == [9, 8, 7, 0]
    assert not np.array_equal(result, image)


def test_counts_are_not_floats(counted, device):
    header, rows = counted(np.zeros((4097, 4097), "u1"), device=device)
    assert header == "bin,gray"
    assert rows[:2].tolist() == [[0, 16785409], [1, 0]]


def test_cumulative_counts(counted, device):
    _, rows = counted(row(np.repeat(range(5), [2, 6, 1, 3, 7])), "--cumulative", device)
    assert rows[:, 1].tolist() == [2, 8, 9, 12] + [19] * 252


def test_convert_scales_by_the_maxima(filtered):
    assert filtered(row([0, 1, 255]), "convert --depth 16").tolist() == [[0, 257, 65535]]
    assert filtered(row([128, 129, 65535], "u2"), "convert --depth 8").tolist() == [[0, 1, 255]]
    floats = row([-1, np.nan, 0.5, np.inf], "f8")
    assert filtered(floats, "convert --depth 8 --clamp").tolist() == [[0, 0, 128, 255]]
    gray_alpha = np.array([[[10, 0], [10, 51], [10, 255]]], "u1")
    assert filtered(gray_alpha, "convert --flatten").tolist() == [[255, 206, 10]]


@pytest.mark.parametrize(
    "command, message",
    [
        ("equalize --mask wide.npy gray.npy", "must be the same size"),
        ("equalize --across gray.npy float.npy", "unlike the first"),
        ("stretch --low 60 --high 40 gray.npy", "must be below --high"),
        ("clahe --compat opencv float.npy", "not floats"),
        ("clahe --compat opencv --bins 64 gray.npy", "leave out --bins"),
        ("clahe --bins 65536 --tiles 100 gray.npy", "fewer tiles"),
        ("histogram --range 300:400 gray.npy", "holds no value"),
        ("histogram --range 0:1e99 float.npy", "32-bit float"),
        ("match-histogram gray.npy", "reference"),
        ("match-histogram --reference double.npy gray.npy", "--depth float"),
        ("match-histogram --reference long.npy gray.npy", "stretch the reference"),
        ("clahe --tiles 65x2 gray.npy", "finer than the image"),
        ("clahe --tiles 64 --bins 4096 --memory 64M gray.npy", "more than --memory"),
        ("convert --depth 8 float.npy", "stretch --depth 8"),
        ("convert --depth 16 long.npy", "--clamp"),
        ("match-histogram --nodata 1 --reference wide.npy gray.npy", "no pixel to match"),
    ],
)
def test_mistakes_are_explained(pixtally, tmp_path, command, message):
    for name, dtype in {"gray": "u1", "float": "f4", "double": "f8", "long": "i8"}.items():
        np.save(tmp_path / name, row([1, 2, 3], dtype))
    np.save(tmp_path / "wide", row([1, 1, 1, 1]))
    output = "out/" if "--across" in command else "out.npy"
    assert message in pixtally(*command.split(), "-o", output, status=2).stderr
    assert not list(tmp_path.glob("out*.npy")) + list(tmp_path.glob("out/*"))


@pytest.mark.parametrize(
    "command, message",
    [("equalize --nodata -9999", "leaves nothing out"), ("stretch", "nothing is stretched")],
)
def test_options_without_effect_are_noted(pixtally, tmp_path, command, message):
    np.save(tmp_path / "in.npy", row([5] * 999 + [200]))
    assert message in pixtally(*command.split(), "in.npy", "-o", "out.npy").stderr


@pytest.mark.parametrize("command", ["equalize", "clahe"])
def test_float_colours_far_past_white_are_noted(pixtally, tmp_path, command):
    np.save(tmp_path / "in.npy", np.array([[[200, 90, 30], [20, 40, 60]]], "f4"))
    files = ["in.npy", "-o", "out.npy"]
    assert pixtally(command, "--channels", "luma", *files).stderr.count("colours are clamped") == 1
    assert not pixtally(command, "--channels", "each", *files).stderr
    assert not pixtally(command, *files).stderr
