"""resize, on files and beside Pillow."""

import random
import struct

import numpy as np
import pytest
import tifffile
from osgeo import gdal
from PIL import Image, ImageOps

from gdal_files import UTM, gdal_info, gdal_mask, nodata_tag
from paths import CASES, IMAGES
from peaks import peak_bytes

COFFEE = IMAGES / "coffee.png"
KERNELS = {
    "lanczos3": Image.LANCZOS,
    "cubic": Image.BICUBIC,
    "linear": Image.BILINEAR,
    "area": Image.BOX,
    "nearest": Image.NEAREST,
}
ORIENTATION, EXIF_GROUP, EXIF_WIDTH, EXIF_HEIGHT = 0x0112, 0x8769, 0xA002, 0xA003


def in_floats(pixels, operation):
    planes = np.moveaxis(np.atleast_3d(pixels), 2, 0).astype(np.float32)
    return np.dstack([operation(Image.fromarray(plane)) for plane in planes]).squeeze()


@pytest.fixture
def resized(pixtally, tmp_path):
    def run(pixels, options, *more):
        np.save(tmp_path / "in.npy", pixels)
        pixtally("resize", *options.split(), *more, "in.npy", "-o", "out.npy")
        return np.load(tmp_path / "out.npy")

    return run


# On OpenCL the parity checks hold many more cases to the same bits.
@pytest.mark.parametrize("device, rounds", [("cpu", 6), ("opencl", 1)])
@pytest.mark.parametrize("kernel", KERNELS)
def test_within_a_level_of_pillow_on_seeded_sizes(resized, kernel, device, rounds):
    seeded = random.Random(kernel)
    for turn in range(rounds):
        width, height, *size = (seeded.randint(5, 400) for _ in range(4))
        shape = (height, width, 3) if turn % 2 == 0 else (height, width)
        # Black and white noise gives the largest overshoots and rounding errors.
        pixels = np.random.default_rng(turn).integers(0, 2, shape, np.uint8) * np.uint8(255)
        expected = in_floats(pixels, lambda plane: plane.resize(size, KERNELS[kernel]))
        options = f"--exact {size[0]}x{size[1]} --kernel {kernel} --device {device}"
        assert abs(resized(pixels, options) - np.clip(expected, 0, 255)).max() < 0.65, options
        if turn < 2:
            assert abs(resized(pixels.astype("f4"), options) - expected).max() < 1e-3, options


def test_nearest_breaks_ties_as_pillow_does(resized):
    pixels = np.arange(600 * 420, dtype=np.int32).reshape(420, 600)
    expected = Image.fromarray(pixels).resize((250, 150), Image.NEAREST)
    assert np.array_equal(resized(pixels, "--exact 250x150 --kernel nearest"), expected)


@pytest.mark.parametrize(
    "options, size",
    [
        ("--fit 100", (100, 67)),
        ("--fit 500x50", (75, 50)),
        ("--fit 1000", (600, 400)),
        ("--fit 900 --enlarge", (900, 600)),
        ("--fit 1", (1, 1)),
        ("--cover 700", (700, 700)),
        ("--pad 700x90", (700, 90)),
        ("--exact 31", (31, 31)),
        ("--width 601", (601, 401)),
        ("--height 33", (50, 33)),
        ("--scale 0.333", (200, 133)),
        ("--scale 0.0001", (1, 1)),
    ],
)
def test_sizes(resized, options, size):
    result = resized(np.full((400, 600), 77, np.uint8), options)
    assert result.shape == size[::-1] and result.max() == 77
    assert "pad" in options or result.min() == 77


@pytest.mark.parametrize("size", [(100, 100), (301, 57)])
def test_cover_crops_about_the_centre(resized, size):
    pixels = np.asarray(Image.open(COFFEE))
    expected = in_floats(pixels, lambda plane: ImageOps.fit(plane, size, Image.LANCZOS))
    assert abs(resized(pixels, "--cover %dx%d" % size) - np.clip(expected, 0, 255)).max() < 1


@pytest.mark.parametrize(
    "background, corner, inside",
    [
        ([], 0, 77),
        (["white"], 255, 77),
        (["200"], 200, 77),
        (["#fc0"], [255, 204, 0], [77, 77, 77]),
        (["255, 204, 0"], [255, 204, 0], [77, 77, 77]),
        (["transparent"], [0, 0], [77, 255]),
    ],
)
def test_pad_lays_the_picture_on_its_background(resized, background, corner, inside):
    words = ["--background", *background] if background else []
    result = resized(np.full((20, 30), 77, np.uint8), "--pad 50x41", *words)
    expected = np.full(result.shape, corner)
    expected[10:30, 10:40] = inside
    assert np.array_equal(result, expected)


@pytest.mark.parametrize(
    "options, message",
    [
        ("", "give one of --fit"),
        ("--fit 5 --scale 2", "only one of"),
        ("--width 5 --height 5", "--exact WxH"),
        ("--fit 0", "--fit"),
        ("--scale 0", "--scale"),
        ("--fit 5 --background red", "goes with --pad"),
        ("--pad 5 --background reddish", "reddish"),
        ("--pad 5 --background 1,2", "2 samples"),
        ("--exact 1000000000", "row"),
        ("--exact 1x900000000 --memory 64M", "--memory"),
    ],
)
def test_bad_options_are_refused(pixtally, tmp_path, options, message):
    done = pixtally("resize", *options.split(), COFFEE, "-o", "o.tif", status=2)
    assert message in done.stderr and not list(tmp_path.iterdir())


def test_hidden_colours_do_not_bleed(resized):
    pixels = np.zeros((40, 40, 4), np.uint8)
    pixels[:, :21], pixels[:, 21:] = (250, 10, 20, 255), (0, 255, 0, 0)
    result = resized(pixels, "--scale 0.3")
    alpha = in_floats(pixels[..., 3], lambda plane: plane.resize((12, 12), Image.LANCZOS))
    assert abs(result[..., 3] - np.clip(alpha, 0, 255)).max() < 0.51
    assert (result[result[..., 3] > 0][:, :3] == (250, 10, 20)).all()


@pytest.mark.parametrize("kind, nodata", [("i2", -9999), ("f4", np.nan), ("u1", 0)])
def test_no_data_has_no_weight_and_the_place_follows(pixtally, tmp_path, kind, nodata):
    pixels = np.full((60, 90), 102, kind)
    pixels[:, :30] = pixels[20, 50] = nodata
    tifffile.imwrite(tmp_path / "in.tif", pixels, extratags=[*UTM, nodata_tag(nodata)])
    pixtally(*"resize --pad 30x26 in.tif -o out.tif".split())
    valid = np.zeros((26, 30), bool)
    valid[3:23, 10:] = True
    assert np.array_equal(gdal_mask(tmp_path / "out.tif"), valid)
    assert tifffile.imread(tmp_path / "out.tif")[valid] == pytest.approx(102, rel=1e-6)
    assert gdal_info(tmp_path / "out.tif")["geoTransform"] == [5e5, 30, 0, 4e6 + 180, 0, -60]


def test_class_maps_and_labels_keep_their_codes(pixtally, resized, tmp_path):
    labels = np.random.default_rng(1).integers(0, 3, (30, 40), np.uint32) * np.uint32(10**9 + 1)
    assert np.array_equal(resized(labels, "--scale 0.5"), labels[1::2, 1::2])
    pixtally("resize", "--scale", 3, CASES / "nodata-palette.tif", "-o", "out.tif")
    before, after = gdal.Open(f"{CASES}/nodata-palette.tif"), gdal.Open(f"{tmp_path}/out.tif")
    assert np.array_equal(after.ReadAsArray(), before.ReadAsArray().repeat(3, 0).repeat(3, 1))
    assert after.GetRasterBand(1).GetColorTable()


def test_a_stack_keeps_its_axes_and_its_extent(pixtally, tmp_path):
    about = {"axes": "ZCYX", "unit": "um", "spacing": 3}
    stack = np.arange(6, dtype=np.uint16).reshape(3, 2, 1, 1) * np.full((20, 40), 1000, np.uint16)
    tifffile.imwrite(tmp_path / "in.tif", stack, imagej=True, resolution=(4, 4), metadata=about)
    pixtally(*"resize --width 10 in.tif -o out.tif".split())
    with tifffile.TiffFile(tmp_path / "out.tif") as result:
        assert np.array_equal(result.asarray(), stack[..., :5, :10])
        assert result.pages[0].resolution == (1, 1) and result.imagej_metadata["spacing"] == 3


def save_turned(path, orientation, size=(595, 397)):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    exif[EXIF_GROUP] = {EXIF_WIDTH: size[0], EXIF_HEIGHT: size[1]}
    Image.open(COFFEE).crop((0, 0, *size)).save(path, exif=exif, dpi=(300, 300), quality=95)
    return np.asarray(ImageOps.exif_transpose(Image.open(path)))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_upright_picture_is_resized(pixtally, resized, tmp_path, orientation):
    expected = resized(save_turned(tmp_path / "in.jpg", orientation), "--width 49")
    for budget in ("1M", "64M"):
        pixtally(*"resize --width 49 in.jpg -o o.png --memory".split(), budget)
        assert np.array_equal(Image.open(tmp_path / "o.png"), expected)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_draft_is_pillows(pixtally, tmp_path, orientation):
    """The sides are no multiples of 8, so the draft's last pixels reach past the picture."""
    save_turned(tmp_path / "in.jpg", orientation)
    pixtally(*"resize --fit 60 --draft in.jpg -o o.png".split())
    stored = Image.open(tmp_path / "in.jpg")
    _, box = stored.draft("RGB", (60, 40))
    pixels = in_floats(stored, lambda plane: plane.resize((60, 40), Image.LANCZOS, box))
    expected = Image.fromarray(np.clip(pixels.round(), 0, 255).astype(np.uint8))
    expected.info["exif"] = stored.info["exif"]
    result = np.asarray(Image.open(tmp_path / "o.png"), int)
    assert stored.size == (75, 50) and abs(result - ImageOps.exif_transpose(expected)).max() <= 1


@pytest.mark.parametrize("draft", [[], ["--draft"]])
def test_exif_and_resolution_describe_the_result(pixtally, tmp_path, draft):
    save_turned(tmp_path / "in.jpg", 6, (600, 400))
    pixtally("resize", "--fit", 150, *draft, "in.jpg", "-o", "out.jpg")
    result = Image.open(tmp_path / "out.jpg")
    tags = result.getexif().get_ifd(EXIF_GROUP)
    assert result.size == (tags[EXIF_WIDTH], tags[EXIF_HEIGHT]) == (100, 150)
    assert result.getexif().get(ORIENTATION, 1) == 1 and result.info["dpi"] == (75, 75)


def test_photoshops_copy_of_the_resolution_follows(pixtally, tmp_path):
    resource = b"8BIM\x03\xed\0\0" + struct.pack(">IIHHIHH", 16, 300 << 16, 1, 1, 300 << 16, 1, 1)
    segment = b"Photoshop 3.0\0" + resource
    header = b"\xff\xed" + struct.pack(">H", len(segment) + 2)
    Image.open(COFFEE).save(tmp_path / "in.jpg", dpi=(300, 300), extra=header + segment)
    pixtally(*"resize --exact 400x800 in.jpg -o out.jpg".split())
    copy = Image.open(tmp_path / "out.jpg").info["photoshop"][0x3ED]
    assert (copy["XResolution"], copy["YResolution"]) == (200, 600)


def test_a_draft_of_a_pipe_or_of_joined_files_is_that_of_a_file(pixtally, tmp_path):
    save_turned(tmp_path / "in.jpg", 1)
    (tmp_path / "twin.jpg").write_bytes(data := (tmp_path / "in.jpg").read_bytes())
    words = "resize --scale 0.2 --draft".split()
    pixtally(*words, "in.jpg", "-o", "file.tif")
    pixtally(*words, "-", "-o", "pipe.tif", input=data, text=False)
    pixtally(*words, "in.jpg", "twin.jpg", "--join", "-o", "both.tif")
    expected = tifffile.imread(tmp_path / "file.tif")
    assert expected.shape == (79, 119, 3)
    assert np.array_equal(tifffile.imread(tmp_path / "pipe.tif"), expected)
    assert np.array_equal(tifffile.imread(tmp_path / "both.tif", key=1), expected)


def test_a_draft_changes_no_other_format(resized):
    pixels = np.asarray(Image.open(COFFEE))
    assert np.array_equal(resized(pixels, "--fit 50 --draft"), resized(pixels, "--fit 50"))


def test_a_jpeg_that_fits_is_not_coded_again(pixtally, tmp_path):
    pixtally("resize", "--fit", 1600, CASES / "clean.jpg", "-o", "out.jpg")
    assert np.array_equal(Image.open(tmp_path / "out.jpg"), Image.open(CASES / "clean.jpg"))


@pytest.mark.optional
@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "work",
    ["resize --fit 1600", "resize --fit 3", "resize --cover 300 --kernel nearest", "gray", "invert"]
    + ["resize --scale 1.1", "crop --region 9,9,29000,29000", "flip", "flip --axis vertical"]
    + ["rotate --angle 90", "rotate --angle 3"],
)
def test_30000_pixels_a_side_stay_within_the_budget(tmp_path, work):
    shape = (30000, 30000, 3) if "--fit" in work or work == "gray" else (30000, 30000)
    np.lib.format.open_memmap(tmp_path / "sparse.npy", "w+", np.uint8, shape)
    words = [*work.split(), tmp_path / "sparse.npy", "-o", "/dev/null", "--format", "npy"]
    peak = peak_bytes(*words, "--memory", "128M", "--device", "cpu")
    print(f"{work} peaked at {peak / 1e6:.0f} MB")
    assert peak < 256e6
