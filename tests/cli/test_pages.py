"""Joining inputs into the pages of one file, and writing each page to a file of its own."""

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from oracles import max_pool
from paths import IMAGES


def noise(seed, *shape):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def write_pages(path, pages):
    path.parent.mkdir(exist_ok=True)
    with tifffile.TiffWriter(path) as file:
        for page in pages:
            file.write(page, metadata=None)


def pages_of(path):
    with tifffile.TiffFile(path) as file:
        return [page.asarray() for page in file.pages]


def same_pages(actual, expected):
    return len(actual) == len(expected) and all(map(np.array_equal, actual, expected))


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_folder_is_joined_in_reading_order_with_each_page_s_resolution(pixtally, tmp_path):
    pages = [noise(0, 20, 30), noise(1, 24, 18, 3), noise(2, 8, 8), noise(3, 10, 12)]
    write_pages(tmp_path / "in/p9.tif", pages[2:])
    Image.fromarray(pages[0]).save(tmp_path / "in/p1.png", dpi=(300, 300))
    Image.fromarray(pages[1]).save(tmp_path / "in/p2.tif", dpi=(600, 200))
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(pages[0]).save(tmp_path / "in/p10.png", exif=exif)
    pixtally("max-pool", "in", "--join", "-o", "book.tif")
    upright = [*pages, np.rot90(pages[0], -1)]
    assert same_pages(pages_of(tmp_path / "book.tif"), [max_pool(page, 2) for page in upright])
    with Image.open(tmp_path / "book.tif") as book:
        assert book.info["dpi"] == pytest.approx((150, 150), abs=0.1)
        book.seek(1)
        assert book.info["dpi"] == pytest.approx((300, 100))


def test_named_files_are_joined_as_named(pixtally, tmp_path):
    for name in "ab":
        Image.fromarray(noise(ord(name), 5, 7)).save(tmp_path / f"{name}.png")
    pixtally("convert", "b.png", "a.png", "--join", "-o", "both.npy")
    both = np.load(tmp_path / "both.npy")
    assert same_pages(both, [noise(ord(name), 5, 7, 1) for name in "ba"])


@pytest.mark.parametrize(
    "words, cause",
    [
        ("convert in --join -o out/", "one file"),
        ("convert in --join -o out.png", "holds one image"),
        ("convert in --join -o in/a.tif", "is an input"),
        ("convert in --join -o out.tif --shard 0/2", "cannot split"),
        ("sums in --join", "is for an image"),
        ("convert in -o out.tif", "--join"),
        ("convert in -o out/{page}.png", "would both be written"),
        ("convert in -o out/{stem}{page}.png", "{stem}-{page}"),
        ("sums in -o {stem}-{page}.csv", "column for the page"),
        ("equalize in --mask m{page}.png -o out/", "as many pages"),
    ],
)
def test_refusals(pixtally, tree, tmp_path, words, cause):
    for name in "ab":
        write_pages(tmp_path / f"in/{name}.tif", [noise(0, 4, 4)] * 2)
    before = tree(".")
    assert cause in pixtally(*words.split(), status=2).stderr
    assert tree(".") == before


def test_a_book_that_lacks_a_page_is_not_written(pixtally, tmp_path):
    write_pages(tmp_path / "in/a.tif", [noise(0, 4, 4)])
    (tmp_path / "in/b.png").write_bytes((IMAGES / "text.png").read_bytes()[:5000])
    assert "b.png" in pixtally("convert", "in", "--join", "-o", "book.tif", status=2).stderr
    assert not (tmp_path / "book.tif").exists()


def test_splitting_and_joining_give_the_pages_back(pixtally, tmp_path):
    pages = [noise(n, 6 + n, 9) for n in range(12)]
    write_pages(tmp_path / "in/a.tif", pages)
    write_pages(tmp_path / "in/{page}.tif", pages[:1])
    pixtally("convert", "in", "-o", "out/{stem}-{page}.png")
    expected = ["{page}-0.png", *map("a-{}.png".format, range(12))]
    assert names_in(tmp_path / "out") == sorted(expected)
    assert np.array_equal(cv2.imread(str(tmp_path / "out/a-11.png"), 0), pages[11])
    pixtally("convert", "out", "--join", "-o", "back.tif")
    assert same_pages(pages_of(tmp_path / "back.tif"), [*pages, pages[0]])


@pytest.mark.parametrize(
    "words, expected",
    [
        ("convert a.tif --page 2 -o out/{page}.npy", {"2": 2}),
        ("convert a.tif b.tif --join -o out/{page}.npy", {"0": 0, "1": 1, "2": 2, "3": 3}),
        ("stack --reduce max a.tif b.tif -o out/{page}.npy", {"0": 3}),
        ("convert a.tif b.tif -o out/{page}/ --format npy",
         {"0/a": 0, "0/b": 3, "1/a": 1, "2/a": 2}),
    ],
)
def test_which_number_a_page_gets(pixtally, tmp_path, words, expected):
    write_pages(tmp_path / "a.tif", [np.full((2, 2), n, np.uint8) for n in range(3)])
    write_pages(tmp_path / "b.tif", [np.full((2, 2), 3, np.uint8)])
    pixtally(*words.split())
    out = tmp_path / "out"
    made = {str(p.relative_to(out))[:-4]: np.load(p).max() for p in out.rglob("*.npy")}
    assert made == expected


def test_a_slice_keeps_its_pixel_size_and_is_no_stack(pixtally, tmp_path):
    stack = noise(0, 3, 2, 8, 9)
    metadata = {"axes": "ZCYX", "unit": "um"}
    tifffile.imwrite(tmp_path / "a.tif", stack, imagej=True, resolution=(4, 4), metadata=metadata)
    pixtally("convert", "a.tif", "-o", "{page}.tif")
    with tifffile.TiffFile(tmp_path / "3.tif") as file:
        assert np.array_equal(file.asarray(), stack[1, 1])
        assert file.pages[0].resolution == (4, 4) and file.imagej_metadata["unit"] == "um"


@pytest.mark.parametrize("name", ["p0.tif", "p2.tif"])
def test_no_page_replaces_an_input(pixtally, tree, tmp_path, name):
    write_pages(tmp_path / name, [noise(n, 4, 4) for n in range(3)])
    before = tree(".")
    assert "is an input" in pixtally("convert", name, "-o", "p{page}.tif", status=2).stderr
    assert tree(".") == before


def test_resuming_writes_the_missing_pages_and_takes_none_for_an_input(pixtally, tree, tmp_path):
    write_pages(tmp_path / "in/a.tif", [noise(n, 4, 4) for n in range(4)])
    words = ["convert", "in", "-o", "{dir}/{stem}-{page}.png", "--skip-existing"]
    pixtally(*words)
    whole, kept = tree("in"), (tmp_path / "in/a-1.png").stat().st_ino
    (tmp_path / "in/a-3.png").unlink()
    pixtally(*words)
    assert tree("in") == whole and (tmp_path / "in/a-1.png").stat().st_ino == kept


def test_a_file_that_redact_refuses_leaves_no_page(pixtally, tmp_path):
    write_pages(tmp_path / "a.tif", [np.zeros((40, 40), np.uint8)] * 3)
    pixtally("redact", "--model", "frontalface_default", "a.tif", "-o", "{page}.png", status=2)
    assert names_in(tmp_path) == ["a.tif"]


@pytest.mark.parametrize("pages, label", [
    ([noise(1, 2, 2)], "b.tif: crop"),
    ([noise(1, 8, 8), noise(2, 2, 2)], "b.tif: page 1: crop"),
])
def test_an_error_names_the_page_within_its_own_file(pixtally, tmp_path, pages, label):
    write_pages(tmp_path / "a.tif", [noise(0, 8, 8)] * 2)
    write_pages(tmp_path / "b.tif", pages)
    done = pixtally(*"crop --region 0,0,4,4 a.tif b.tif --join -o c.tif".split(), status=2)
    assert done.stderr.startswith(f"pixtally: {label}")
