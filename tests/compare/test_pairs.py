"""`compare` on two files: measures against NumPy, and every way to pass falsely."""

import numpy as np
import pytest
import tifffile
from compare.drawings import bounds_of
from PIL import Image, ImageDraw

from paths import IMAGES

PHOTO = IMAGES / "coffee.png"
TYPES = "u1 i1 u2 i2 u4 i4 u8 i8 f4 f8".split()


@pytest.mark.parametrize("kind, channels", zip(TYPES * 2, [1, 2, 3, 4, 7, 3] * 4))
def test_measures_equal_numpy(compare, monkeypatch, kind, channels):
    random = np.random.default_rng(channels)
    shape, white = (2, 9, 1100, channels), 1
    if kind[0] == "f":
        a, b = random.random(shape).astype(kind)
    else:
        white = np.iinfo(kind).max
        a, b = random.integers(np.iinfo(kind).min, white, shape, kind, endpoint=True)
    b = np.where(random.random(a.shape) < 0.01, b, a)
    apart = abs(a.astype(object) - b.astype(object))
    counted = np.ones(a.shape[:2], bool)
    counted[2:5, 1000:] = counted[:, :3] = False
    differs = (apart > white / 3).any(axis=2) & counted
    options = "--tolerance", white / 3, "--ignore", "1000,2,500,3", "--ignore", "0,0,3,99"
    monkeypatch.setenv("PIXTALLY_SIMD", ("avx2", "avx512", "base")[channels % 3])
    result = compare(a, b, *options, status=1)
    rmse = np.sqrt((apart[counted].astype(float) ** 2).mean())
    assert result["differing_pixels"] == differs.sum() and result["pixels"] == counted.sum()
    assert result["bounds"] == bounds_of(differs)
    assert result["max_difference"] == float(apart[counted].max())
    assert result["rmse"] == pytest.approx(rmse, rel=1e-12)
    assert result["psnr"] == pytest.approx(20 * np.log10(float(white) / rmse), rel=1e-12)


def test_equal_images(pixtally, compare):
    result = compare(PHOTO, PHOTO, status=0)
    keys = "differing_pixels", "max_difference", "rmse", "psnr", "bounds"
    assert [result[key] for key in keys] == [0, 0, 0, None, None]
    assert pixtally("compare", PHOTO, PHOTO).stdout == "equal\n"


def test_alpha_counts(compare, save):
    opaque = np.full((8, 8, 4), 255, np.uint8)
    clear = opaque * np.uint8([1, 1, 1, 0])
    assert compare(save("a.png", opaque), save("b.png", clear), status=1)["differing_pixels"] == 64
    compare(save("rgb.png", opaque[..., :3]), "a.png", status=0)
    compare("rgb.png", "b.png", status=1)
    compare(save("hidden.png", 0 * clear), "b.png", status=1)


@pytest.mark.parametrize("shape", [(6, 6), (4, 16), (8, 7)])
def test_another_size_differs_whatever_is_allowed(compare, shape):
    a, b = np.zeros((8, 8), np.uint8), np.zeros(shape, np.uint8)
    result = compare(a, b, "--allow", "100%", "--tolerance", 255, status=1)
    assert result["reason"] == f"expected 8x8 pixels, got {shape[1]}x{shape[0]}"


@pytest.mark.parametrize("kind, value", [("u2", 1000), ("u4", 2**32 - 2), ("i8", 2**62)])
def test_off_by_one_differs_at_any_depth(compare, kind, value):
    a = np.full((3, 3), value, kind)
    assert compare(a, a + np.eye(3, dtype=kind), status=1)["max_difference"] == 1


def test_16_bit_png_off_by_one(compare, save):
    a = np.full((8, 8), 1000, np.uint16)
    compare(save("a.png", a), save("b.png", a + 1), status=1)


def test_encoding_does_not_count(compare, tmp_path):
    palette = Image.open(PHOTO).quantize(40)
    palette.save(tmp_path / "palette.png")
    palette.convert("RGB").save(tmp_path / "rgb.tif", compression="tiff_lzw")
    compare("palette.png", "rgb.tif", status=0)
    gray = np.arange(256, dtype=np.uint8).reshape(16, 16)
    for channels in ([gray, 255 + 0 * gray], [gray] * 3, [gray] * 3 + [255 + 0 * gray]):
        compare(gray, np.dstack(channels), status=0)
        compare(np.dstack(channels).astype("u2") * 257, gray, status=0)
        compare(gray, np.dstack(channels).astype("f4") / 255, status=0)
    compare(gray, np.dstack([gray, gray, gray | 1]), status=1)
    assert "channels" in compare(gray, np.dstack([gray] * 5), status=1)["reason"]


def test_depths_scale_to_the_deeper(compare):
    a = np.uint8([[0, 1, 255]])
    assert compare(a, np.uint16([[0, 258, 65535]]), status=1)["max_difference"] == 1
    compare(a, a.astype("u8") * (2**64 // 255), status=0)
    compare(a, a / 255, status=0)
    compare(np.int8([[-5]]), np.uint16([[0]]), status=1)
    compare(np.uint32([[2**32 - 2]]), np.float32([[1]]), status=1)
    compare(np.float32([[0.1]]), np.float64([[0.1]]), status=1)


def test_nan_equals_only_nan(compare):
    a = np.float32([[np.nan, np.inf, -0.0]])
    compare(a, np.float32([[-np.nan, np.inf, 0]]), status=0)
    result = compare(a, np.float32([[1, -np.inf, 0]]), "--tolerance", 1e300, status=1)
    assert (result["differing_pixels"], result["max_difference"]) == (2, "Infinity")


def test_limits_are_inclusive(compare):
    a = np.zeros((10, 100), np.uint8)
    b = a.copy()
    b[0, :3] = 5
    for passing, failing in ("--tolerance=5", "--tolerance=4.9"), ("--allow=3", "--allow=2"):
        compare(a, b, passing, status=0)
        compare(a, b, failing, status=1)
    compare(a, b, "--allow", "0.3%", status=0)
    compare(a, b, "--allow", "0.29%", status=1)


def test_every_page_counts(compare, save, tmp_path):
    pages = np.zeros((5, 6, 7), np.uint8)
    save("a.tif", pages)
    save("short.tif", pages[:2])
    pages[4, 1, 2] = 9
    result = compare("a.tif", save("b.tif", pages), "--diff", "d.png", status=1)
    assert (result["page"], result["bounds"]) == (4, [2, 1, 1, 1])
    assert Image.open(tmp_path / "d.png").getpixel((2, 1)) == (255, 0, 0)
    compare("a.tif", "b.tif", "--page", 3, status=0)
    assert compare("a.tif", "short.tif", status=1)["reason"] == "expected 5 pages, got 2"


def test_images_are_compared_upright(compare, tmp_path):
    stored = np.arange(12, dtype=np.uint8).reshape(3, 4)
    tifffile.imwrite(tmp_path / "turned.tif", stored, extratags=[(274, "H", 1, 6)])
    compare("turned.tif", np.rot90(stored, -1), status=0)
    compare("turned.tif", stored, status=1)


def disc(shift):
    image = Image.new("RGB", (1600, 1600), "white")
    ImageDraw.Draw(image).ellipse((200 + shift, 200, 1400 + shift, 1400), "navy")
    return np.array(image.reduce(8))


def test_antialiasing_is_forgiven_only_on_request_and_only_on_edges(compare):
    a, b = disc(0), disc(1)
    edge = compare(a, b, status=1)["differing_pixels"]
    assert compare(a, b, "--ignore-antialiasing", status=0)["antialiased_pixels"] == edge > 300
    y, x = np.argwhere((a[..., 0] > 100) & (a[..., 0] < 160))[40]
    b[y, x], b[100, 100], b[3, 3] = (255, 0, 0), (1, 1, 129), (128, 128, 128)
    assert compare(a, b, "--ignore-antialiasing", status=1)["differing_pixels"] == 3
    compare(a, disc(24), "--ignore-antialiasing", status=1)


def test_results_do_not_depend_on_bands_or_threads(compare):
    a, b = (np.tile(disc(shift), (3, 4, 1)) / 255 for shift in (0, 12))
    results = [
        compare(a, b, "--ignore-antialiasing", "--memory", memory, "--threads", threads, status=1)
        for memory, threads in (("1M", 3), ("4G", 1))
    ]
    assert results[0] == results[1]


def test_diff_marks_exactly_the_differing_pixels(compare, tmp_path):
    a = np.array(Image.open(PHOTO))
    changed = np.random.default_rng(1).random(a.shape[:2]) < 0.001
    compare(PHOTO, a ^ changed[..., None], "--diff", "d.png", "--ignore", "0,0,50,400", status=1)
    diff = np.array(Image.open(tmp_path / "d.png"))
    changed[:, :50] = False
    assert np.array_equal((diff == (255, 0, 0)).all(axis=2), changed)
    assert diff[~changed].max() < 128 and (diff[:, :50, 2] > diff[:, :50, 0]).all()


def test_standard_input(pixtally, tmp_path):
    data = (IMAGES / "text.png").read_bytes()
    pixtally("compare", IMAGES / "text.png", "-", input=data, text=False)
    pixtally("compare", "-", PHOTO, "--report", "r", input=data, text=False, status=1)
    assert Image.open(tmp_path / "r/index-pictures/0-expected.png").size == (448, 172)


def test_an_unreadable_file_is_an_error_even_against_itself(pixtally, tmp_path):
    (tmp_path / "cut.png").write_bytes(PHOTO.read_bytes()[:-3000])
    for other in ("cut.png", PHOTO, IMAGES / "text.png"):
        done = pixtally("compare", other, "cut.png", "--diff", "d.png", status=2)
        assert "cut.png" in done.stderr and not (tmp_path / "d.png").exists()


@pytest.mark.parametrize(
    "words, cause",
    [
        ("a.png", "two images"),
        ("a.png absent.png", "absent.png"),
        ("absent.png a.png", "absent.png"),
        ("- -", "only once"),
        ("a.png a.png --tolerance -1", "--tolerance"),
        ("a.png a.png --allow 1.5", "--allow"),
        ("a.png a.png --allow 101%", "--allow"),
        ("a.png a.png --ignore 1,2,3", "--ignore"),
        ("a.png a.png --ignore 1,2,0,4", "--ignore"),
        ("a.png a.png --diff ./a.png", "would replace"),
        ("a.png a.png --json --junit -", "only one"),
        ("a.png a.png --prune", "--update"),
        ("a.png - --update", "pipe"),
        ("b.tif a.png --update", "use convert"),
    ],
)
def test_refusals(pixtally, save, words, cause):
    save("a.png", np.zeros((2, 2), np.uint8))
    assert cause in pixtally("compare", *words.split(), status=2).stderr
