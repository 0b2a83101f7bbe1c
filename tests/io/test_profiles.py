"""--profile, against the arithmetic of the colour spaces and against Pillow."""

import io
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from image_files import noise

# From linear RGB to XYZ under the ICC's D50.
SRGB = np.array([[0.43604, 0.38511, 0.14305], [0.22248, 0.71690, 0.06061],
                 [0.01392, 0.09707, 0.71391]])
ADOBE = np.array([[0.60974, 0.20528, 0.14919], [0.31111, 0.62567, 0.06322],
                  [0.01947, 0.06087, 0.74457]])
GAMMA = 563 / 256
COLORS = noise((20, 300, 3))
PRESS = Path("/usr/share/color/icc/ghostscript/default_cmyk.icc").read_bytes()


def make_profile(matrix=None):
    """Of version 2, with one gamma; grey without a matrix."""

    def fixed(numbers):
        return struct.pack(">3i", *np.rint(np.multiply(numbers, 65536)).astype(int))

    white, curve = fixed([0.9642, 1, 0.8249]), b"curv" + struct.pack(">4xIH2x", 1, 563)
    tags = {b"wtpt": b"XYZ \0\0\0\0" + white}
    if matrix is None:
        tags[b"kTRC"] = curve
    else:
        for name, column in zip((b"r", b"g", b"b"), matrix.T):
            tags |= {name + b"XYZ": b"XYZ \0\0\0\0" + fixed(column), name + b"TRC": curve}
    table, data, start = b"", b"", 132 + 12 * len(tags)
    for name, tag in tags.items():
        table += name + struct.pack(">II", start + len(data), len(tag))
        data += tag
    space = b"GRAY" if matrix is None else b"RGB "
    header = struct.pack(">I4xI4s4s4s12x4s28x12s48xI", start + len(data), 0x02100000, b"mntr",
                         space, b"XYZ ", b"acsp", white, len(tags))
    return header + table + data


WIDE, GRAY = make_profile(ADOBE), make_profile()


def encode_srgb(linear):
    linear = np.clip(linear, 0, 1)
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def decode_srgb(shares):
    return np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)


def wide_as_srgb(shares):
    return encode_srgb(shares**GAMMA @ (np.linalg.inv(SRGB) @ ADOBE).T)


def write_tiff(pixels, profile=WIDE, tags=()):
    tifffile.imwrite("a.tif", pixels, photometric="rgb", planarconfig="contig",
                     extrasamples=[2] * (pixels.shape[2] - 3),
                     extratags=[(34675, 7, len(profile), profile), *tags])


def by_pillow(image, source, target, mode):
    profiles = (io.BytesIO(p) if p else ImageCms.createProfile("sRGB") for p in (source, target))
    return np.array(ImageCms.profileToProfile(image, *profiles, outputMode=mode), int)


@pytest.mark.parametrize("dtype, white", [("u1", 255), ("u2", 65535), ("i2", 32767), ("f4", 1)])
def test_any_type_with_alpha(decode, dtype, white):
    pixels = (np.dstack([COLORS, noise((20, 300), seed=2)]) * (white / 255)).astype(dtype)
    write_tiff(pixels)
    ours = decode("a.tif", "--profile", "srgb")
    error = np.abs(ours[..., :3] / white - wide_as_srgb(pixels[..., :3] / white)).max()
    assert error * 255 < (1 if dtype == "u1" else 0.3)
    assert ours.dtype == dtype and np.array_equal(ours[..., 3], pixels[..., 3])


def test_on_a_device_and_after_a_filter(pixtally, device):
    write_tiff(COLORS)
    pixtally("crop", "--region", "3,1,290,17", "a.tif", "-o", "b.png", "--profile", "sRGB",
             "--device", device)
    assert np.array_equal(Image.open("b.png"),
                          by_pillow(Image.fromarray(COLORS[1:18, 3:293]), WIDE, None, "RGB"))


@pytest.mark.parametrize("name", ["b.png", "b.jpg", "b.tif"])
def test_the_result_says_that_it_is_srgb(pixtally, name):
    write_tiff(COLORS)
    pixtally("convert", "a.tif", "-o", name, "--profile", "srgb")
    stated = Image.open(name).info["icc_profile"]
    assert np.abs(by_pillow(Image.fromarray(COLORS), stated, None, "RGB") - COLORS).max() <= 1
    assert stated[24:36] == struct.pack(">6H", 2020, 1, 1, 0, 0, 0)


def test_a_picture_without_a_profile_is_srgb(pixtally):
    Path("wide.icc").write_bytes(WIDE)
    Image.fromarray(COLORS).save("a.png")
    pixtally("convert", "a.png", "-o", "b.tif", "--profile", "wide.icc", "--depth", "16")
    linear = decode_srgb(COLORS / 255) @ (np.linalg.inv(ADOBE) @ SRGB).T
    assert np.abs((tifffile.imread("b.tif") / 65535) ** GAMMA - linear).max() < 2e-4
    assert tifffile.TiffFile("b.tif").pages[0].tags[34675].value == WIDE


def test_colours_change_before_bits_are_lost(decode):
    deep = noise((20, 300, 3), "u2")
    write_tiff(deep)
    ours = decode("a.tif", "--profile", "srgb", "--depth", "8")
    assert np.abs(ours - 255 * wide_as_srgb(deep / 65535)).max() < 0.8


def test_the_option_of_convert_applies_where_that_stands(pixtally):
    write_tiff(COLORS)
    pixtally("convert", "--profile", "srgb", "then", "sums", "--axis", "rows", "a.tif",
             "-o", "s.npy")
    expected = by_pillow(Image.fromarray(COLORS), WIDE, None, "RGB").sum(axis=1)
    assert np.array_equal(np.load("s.npy")[:, 1:], expected)


def test_gray_stays_gray(pixtally):
    ramp = np.arange(256, dtype="u1").reshape(16, 16)
    Image.fromarray(ramp).save("a.png", icc_profile=GRAY)
    pixtally("convert", "a.png", "-o", "b.png", "--profile", "srgb")
    with Image.open("b.png") as image:
        assert np.abs(np.array(image) - 255 * encode_srgb((ramp / 255) ** GAMMA)).max() <= 1
        assert "icc_profile" not in image.info


def test_to_and_from_inks(pixtally):
    Path("press.icc").write_bytes(PRESS)
    Path("wide.icc").write_bytes(WIDE)
    Image.fromarray(COLORS).save("a.png")
    pixtally("convert", "a.png", "-o", "inks.tif", "--profile", "press.icc")
    inks = Image.open("inks.tif")
    assert np.array_equal(inks, by_pillow(Image.fromarray(COLORS), None, PRESS, "CMYK"))
    # A press has colours that sRGB lacks, so the way to another profile must not lead through it.
    for name in ("b.tif", "b.png"):
        pixtally("convert", "inks.tif", "-o", name, "--profile", "wide.icc")
        assert np.array_equal(Image.open(name), by_pillow(inks, PRESS, WIDE, "RGB"))


def test_inks_without_a_profile(pixtally):
    inks = noise((9, 30, 4))
    tifffile.imwrite("a.tif", inks, photometric="separated", planarconfig="contig")
    pixtally("convert", "a.tif", "-o", "b.tif", "--profile", "srgb")
    expected = (255 - inks[..., :3]) * (1 - inks[..., 3:] / 255)
    assert np.abs(tifffile.imread("b.tif") - expected).max() <= 0.6


@pytest.mark.parametrize("profile", [None, ImageCms.ImageCmsProfile(
    ImageCms.createProfile("sRGB")).tobytes()], ids=["untagged", "tagged"])
def test_a_jpeg_in_srgb_is_not_coded_again(pixtally, profile):
    Image.fromarray(COLORS).save("a.jpg", icc_profile=profile, quality=60)
    pixtally("convert", "a.jpg", "-o", "b.jpg", "--profile", "srgb")
    assert np.array_equal(Image.open("a.jpg"), Image.open("b.jpg"))
    assert Image.open("b.jpg").info.get("icc_profile") == profile


def test_missing_pixels_stay_missing_and_no_others_go(pixtally):
    pixels = np.array([[[255] * 3, [255, 254, 255], [0] * 3, [1, 0, 1]]], "u1")
    write_tiff(pixels, tags=[(42113, "s", 0, "0")])
    pixtally("convert", "a.tif", "-o", "b.tif", "--profile", "srgb")
    ours = tifffile.imread("b.tif")
    assert ours.any(axis=2).tolist() == [[True, True, False, True]]
    assert np.abs(ours - 255 * wide_as_srgb(pixels / 255)).max() <= 1


@pytest.mark.parametrize("words, cause", [
    ("a.tif -o b.png --profile none.icc", "none.icc"),
    ("a.tif -o b.png --profile a.tif", "not an ICC profile"),
    ("a.tif -o b.png --profile cut.icc", "damaged"),
    ("cut.tif -o b.png --profile srgb", "own profile is damaged"),
    ("bands.npy --input-axes YXC -o b.tif --profile srgb", "select three"),
    ("bright.tif -o b.tif --profile srgb", "outside 0 to 1"),
    ("a.tif -o wide.icc --format png --profile wide.icc", "wide.icc"),
])
def test_refusals(pixtally, words, cause):
    Path("wide.icc").write_bytes(WIDE)
    Path("cut.icc").write_bytes(WIDE[:200])
    np.save("bands.npy", noise((8, 8, 6)))
    for name, pixels, profile in [("cut.tif", COLORS, WIDE[:200]),
                                  ("bright.tif", COLORS.astype("f4"), WIDE),
                                  ("a.tif", COLORS, WIDE)]:
        write_tiff(pixels, profile)
        Path("a.tif").rename(name)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cause in pixtally("convert", *words.split(), status=2).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("name", ["b.jpg", "b.webp"])
def test_16_bits_in_a_named_colour_space_need_no_depth(pixtally, name):
    deep = np.full((16, 16, 3), (50000, 30000, 10000), "u2")
    tifffile.imwrite("tagged.tif", deep, extratags=[(34675, 7, len(WIDE), WIDE)])
    tifffile.imwrite("plain.tif", deep)
    for words in (["tagged.tif"], ["tagged.tif", "--drop", "profile"],
                  ["plain.tif", "--profile", "srgb", "--strip"]):
        pixtally("convert", *words, "-o", name)
        assert np.abs(np.asarray(Image.open(name)) - deep / 257).max() <= 3
    for words in (["plain.tif", "-o", name],
                  ["tagged.tif", "-o", "b.webp", "--compression", "lossless"],
                  ["tagged.tif", "-o", "tagged.tif", "--compression", "jpeg"]):
        assert "--depth 8" in pixtally("convert", *words, status=2).stderr


@pytest.mark.parametrize("work", ["resize --pad 40", "rotate --angle 45"])
@pytest.mark.parametrize("mode, profile, code, tolerance", [
    ("RGB", WIDE, (0x66, 0x99, 0xcc), 1),
    ("L", GRAY, (0x20, 0x20, 0x20), 1),
    ("CMYK", PRESS, (0x66, 0x99, 0xcc), 6),
], ids=["rgb", "gray", "cmyk"])
def test_a_background_looks_the_same_under_any_profile(pixtally, work, mode, profile, code,
                                                       tolerance):
    Image.new(mode, (40, 20)).save("a.tif", icc_profile=profile)
    pixtally(*work.split(), "--background", "#" + bytes(code).hex(), "a.tif", "-o", "b.tif")
    shown = ImageCms.profileToProfile(Image.open("b.tif"), io.BytesIO(profile),
                                      ImageCms.createProfile("sRGB"), outputMode="RGB")
    assert np.abs(np.subtract(shown.getpixel((0, 0)), code)).max() <= tolerance


@pytest.mark.parametrize("work", ["resize --pad 60x60", "rotate --angle 30"])
def test_a_grey_picture_keeps_its_tones_on_a_colour(pixtally, work):
    Image.new("L", (40, 20), 30).save("a.png", icc_profile=GRAY)
    words = [*work.split(), "--background", "#301870", "a.png", "-o"]
    pixtally(*words, "b.png")
    pixtally(*words, "srgb.png", "--profile", "srgb")
    kept = Image.open("b.png")
    converted = np.array(Image.open("srgb.png"))
    for shown in by_pillow(kept, kept.info["icc_profile"], None, "RGB"), converted:
        middle = shown[shown.shape[0] // 2, shown.shape[1] // 2]
        assert np.allclose(middle, 255 * encode_srgb((30 / 255) ** GAMMA), atol=1)
        assert np.allclose(shown[0, 0], (0x30, 0x18, 0x70), atol=1)


def test_a_grey_avif_has_its_levels_and_its_grey_profile(pixtally):
    """libvips reads such a file as RGB and then ignores the profile, so libavif is the judge."""
    Image.fromarray(COLORS[..., 0]).save("a.png", icc_profile=GRAY)
    pixtally("convert", "a.png", "-o", "a.avif", "--compression", "lossless")
    subprocess.run(["avifdec", "a.avif", "b.png"], check=True, stdout=subprocess.DEVNULL)
    assert Image.open("b.png").info["icc_profile"] == GRAY
    assert np.array_equal(Image.open("b.png"), COLORS[..., 0])


def test_a_batch_reads_its_profile_once(pixtally):
    """A pipe would be empty the second time."""
    Path("wide.icc").write_bytes(WIDE)
    for name in "a.png", "b.png":
        Image.fromarray(COLORS).save(name)
    command = ["invert", "a.png", "b.png", "--profile"]
    pixtally(*command, "wide.icc", "-o", "file/")
    pixtally(*command, "/dev/stdin", "-o", "pipe/", input=WIDE, text=False)
    for name in "a.png", "b.png":
        assert Image.open(f"pipe/{name}").info["icc_profile"] == WIDE
        assert Path("pipe", name).read_bytes() == Path("file", name).read_bytes()
