"""NPY against NumPy."""

from pathlib import Path

import numpy as np
import pytest

from image_files import noise, npy_file
from paths import CASES

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]


def test_every_type_order_and_endianness(pixtally):
    Path("in").mkdir()
    arrays = [
        np.array(noise(shape, name), dtype=endian + name, order=order)
        for name in TYPES for endian in "<>" for order in "CF"
        for shape in [(5, 7), (4, 6, 3), (10, 2, 9), (3, 4, 5, 2)]
    ]
    for index, array in enumerate(arrays):
        np.save(f"in/{index}.npy", array)
    pixtally("convert", "in", "-o", "out/")
    for index, array in enumerate(arrays):
        ours = np.load(f"out/{index}.npy")
        assert ours.dtype == np.dtype(array.dtype.str[1:].replace("f2", "f4"))
        assert np.array_equal(ours, array), (array.dtype, array.shape)


def test_every_half(decode):
    halves = np.arange(65536, dtype="u2").view("f2").reshape(256, 256)
    np.save("a.npy", halves)
    ours, theirs = decode("a.npy"), halves.astype("f4")
    assert np.array_equal(ours, theirs, equal_nan=True)
    assert np.array_equal(np.signbit(ours), np.signbit(theirs))


def test_large_fortran_array_in_little_memory(decode):
    array = np.asfortranarray(noise((1500, 1100, 3), "u2"))
    np.save("a.npy", array)
    assert np.array_equal(decode("a.npy", "--memory", "2M"), array)


def test_booleans_and_one_dimension(decode):
    np.save("a.npy", np.array([True, False, True]))
    assert decode("a.npy").tolist() == [[255, 0, 255]]


@pytest.mark.parametrize("version", [(2, 0), (3, 0)])
def test_later_versions(decode, version):
    with open("a.npy", "wb") as file:
        np.lib.format.write_array(file, noise((3, 4)), version)
    assert np.array_equal(decode("a.npy"), noise((3, 4)))


@pytest.mark.parametrize("descr, shape, cause", [
    ("'<c8'", "(1, 1)", "does not hold"),
    ("'|O'", "(1, 1)", "does not hold"),
    ("[('a', '<u1')]", "(1, 1)", "does not hold"),
    ("'|u1'", "(0, 4)", "empty"),
    ("'|u1'", "(1, 1, 1, 1, 1)", "dimensions"),
    ("'|u1'", "(-1, 4)", "corrupt"),
    ("'|u1'", "(1, 1, 70000)", "limit"),
    ("'|u1'", "(99999999999999999999999, 4)", "limit"),
])
def test_refusals(refuse, descr, shape, cause):
    header = f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}"
    assert cause in refuse(npy_file(header, bytes(16)))


@pytest.mark.parametrize("shape", [(5, 512, 512), (9, 4, 9), (2, 3, 6, 8), (2, 2, 2, 3, 3)])
def test_an_ambiguous_shape_is_refused(refuse, shape):
    np.save("a.npy", noise(shape))
    assert "--input-axes" in refuse(Path("a.npy").read_bytes())


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("letters, shape", [
    ("ZYX", (5, 6, 8)), ("CYX", (3, 6, 8)), ("YXC", (6, 8, 9)), ("YXC", (6, 8, 4)),
    ("ZCYX", (2, 3, 6, 8)), ("TZCYX", (2, 3, 4, 6, 8)), ("TZYXS", (2, 3, 6, 8, 3)),
])
def test_named_axes_are_pooled_and_read_back(pixtally, decode, letters, shape, order):
    expected = noise(shape, "u2")
    np.save("a.npy", np.array(expected, order=order))
    pixtally("max-pool", "a.npy", "-o", "b.npy", "--input-axes", letters)
    for axis in (letters.index("Y"), letters.index("X")):
        expected = np.maximum.reduceat(expected, range(0, shape[axis], 2), axis)
    assert np.array_equal(np.load("b.npy"), expected) and np.array_equal(decode("b.npy"), expected)


def test_axes_that_do_not_fit(refuse):
    np.save("a.npy", noise((6, 8)))
    assert "names 3 axes" in refuse(Path("a.npy").read_bytes(), "--input-axes", "ZYX")


def test_a_second_array_is_not_passed_over(refuse, pixtally):
    data = (CASES / "two.npy").read_bytes()
    assert "more than one array" in refuse(data)
    piped = pixtally("convert", "-", "-o", "b.npy", input=data, text=False, status=2)
    assert b"more than one array" in piped.stderr and not Path("b.npy").exists()


def test_a_volume_reads_back_as_slices(pixtally):
    Path("p.csv").write_text("x,y,z\n0,0,0\n1,1,1\n1,1,0.9\n")
    pixtally("accumulate", "p.csv", "--grid", "3x4x7", "-o", "a.npy")
    pixtally("stack", "a.npy", "-o", "b.npy")
    assert np.load("a.npy").shape == (7, 4, 3) and np.load("b.npy").shape == (4, 3)
