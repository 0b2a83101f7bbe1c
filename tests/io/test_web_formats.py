"""WebP, AVIF and HEIC. libvips and Pillow are the other side."""

import os
import struct
import subprocess
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

import heif_files as heif
from image_files import noise
from jpeg_files import photo
from paths import CASES

PICTURE = np.array(photo(size=(96, 64)))
ORIENTATIONS = range(1, 9)


def vips(source, target):
    subprocess.run(["vips", "autorot", source, target], check=True)


def read_png(path):
    pixels = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    return pixels[..., [2, 1, 0, 3][:pixels.shape[2]]] if pixels.ndim == 3 else pixels


def seen_by_vips(path):
    vips(path, "seen.png")
    return read_png("seen.png")


def error(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(float) - second).mean()


def save_turned(path, orientation):
    """Gives the upright picture."""
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(PICTURE).save(path, exif=exif, quality=98, subsampling=0)
    return np.array(ImageOps.exif_transpose(Image.open(path)))


@cache
def coded_picture(suffix):
    return heif.coded(PICTURE, suffix)


def picture_item(suffix, *properties, **more):
    item = coded_picture(suffix)
    return heif.Item(item.kind, item.data, [*item.properties, *properties], **more)


@pytest.mark.parametrize("suffix", ["webp", "avif"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_lossless_is_exact(pixtally, decode, suffix, channels):
    pixels = noise((19, 33, channels)).copy()
    if channels % 2 == 0:
        pixels[:5, :, -1] = 0  # The colours below it count too.
    np.save("a.npy", pixels)
    pixtally("convert", "a.npy", "-o", f"a.{suffix}", "--compression", "lossless")
    as_color = pixels[..., [0, 0, 0, 1][:channels + 2]] if channels < 3 else pixels
    assert np.array_equal(seen_by_vips(f"a.{suffix}"), as_color)
    assert np.array_equal(np.atleast_3d(decode(f"a.{suffix}")),
                          as_color if suffix == "webp" else pixels)


@pytest.mark.parametrize("suffix", ["webp", "avif"])
def test_quality_trades_size_for_error_and_spares_alpha(pixtally, suffix):
    pixels = np.dstack([PICTURE, noise(PICTURE.shape[:2]) | 1])
    Image.fromarray(pixels).save("a.png")
    sizes, errors = [], []
    for options in (["--quality", 20], [], ["--quality", 95]):
        pixtally("convert", "a.png", "-o", f"a.{suffix}", *options)
        seen = seen_by_vips(f"a.{suffix}")
        assert np.array_equal(seen[..., 3], pixels[..., 3])
        sizes.append(os.path.getsize(f"a.{suffix}"))
        errors.append(error(seen[..., :3], PICTURE))
    assert sizes[0] < sizes[1] < sizes[2] and errors[0] > errors[1] > errors[2]
    assert errors[1] < 5


@pytest.mark.parametrize("suffix", ["webp", "avif"])
def test_libvips_sees_every_orientation_upright(pixtally, suffix):
    upright = {number: save_turned(f"{number}.jpg", number) for number in ORIENTATIONS}
    pixtally("convert", *(f"{number}.jpg" for number in upright), "-o", "out/", "--format", suffix,
             "--compression", "lossless")
    for number, expected in upright.items():
        assert np.array_equal(seen_by_vips(f"out/{number}.{suffix}"), expected), number


def test_webp_is_turned_by_its_exif(pixtally):
    for number in ORIENTATIONS:
        save_turned("a.jpg", number)
        subprocess.run(["vips", "copy", "a.jpg", f"{number}.webp"], check=True)
    pixtally("convert", *(f"{number}.webp" for number in ORIENTATIONS), "-o", "{stem}.png")
    for number in ORIENTATIONS:
        expected = ImageOps.exif_transpose(Image.open(f"{number}.webp"))
        assert np.array_equal(ImageOps.exif_transpose(Image.open(f"{number}.png")), expected)
        assert expected.size == ((96, 64) if number < 5 else (64, 96))


@pytest.mark.parametrize("suffix", ["avif", "heic"])
def test_the_container_turns_a_picture_once(pixtally, suffix):
    """Phones repeat the turn in EXIF. A JPEG's viewer would apply that copy a second time."""
    exif = Image.Exif()
    exif[274] = 6
    Path(f"plain.{suffix}").write_bytes(heif.container(picture_item(suffix)))
    stored = seen_by_vips(f"plain.{suffix}")
    expected = {}
    for quarters in range(4):
        for axis in (None, 0, 1):
            turns = [heif.box("irot", bytes([quarters]))]
            turns += [] if axis is None else [heif.box("imir", bytes([axis]))]
            name = f"{quarters}-{axis}"
            Path(f"{name}.{suffix}").write_bytes(heif.container(
                picture_item(suffix, *turns), heif.exif_item(exif.tobytes()[6:], 1)))
            turned = np.rot90(stored, quarters)
            expected[name] = turned if axis is None else np.flip(turned, axis)
    sources = [f"{name}.{suffix}" for name in expected]
    for target in ("png", "jpg"):
        pixtally("convert", *sources, "-o", "{stem}." + target,
                 *(["--quality", 98] if target == "jpg" else []))
        for name, pixels in expected.items():
            shown = ImageOps.exif_transpose(Image.open(f"{name}.{target}"))
            assert error(np.array(shown), pixels) < 3, name


@pytest.mark.parametrize("name", ["a.webp", "a.webp[lossless]", "a.avif[effort=0]", "a.heic"])
def test_what_libvips_writes_with_alpha_and_odd_sides(decode, name):
    pixels = np.array(photo(size=(97, 65)))
    Image.fromarray(np.dstack([pixels, pixels[..., 0] | 64])).save("a.png")
    vips("a.png", name)
    name = name.split("[")[0]
    assert error(decode(name), seen_by_vips(name)) <= (0 if "webp" in name else 1.5)


@pytest.mark.parametrize("suffix", ["avif", "heic"])
@pytest.mark.parametrize("bits", [10, 12])
def test_deep_photographs_are_read_in_16_bits(pixtally, decode, suffix, bits):
    ramp = np.linspace(0, 65535, 1024).round().astype("u2")
    pixels = np.tile(ramp[None, :, None], (64, 1, 3))
    cv2.imwrite("a.png", pixels)
    if suffix == "heic":
        vips("a.png", f"a.heic[bitdepth={bits},Q=100]")
    else:  # Debian 12's libvips aborts at 10 bits.
        subprocess.run(f"avifenc -d {bits} -s 10 --min 0 --max 0 a.png a.avif".split(), check=True)
    decoded = decode(f"a.{suffix}")
    assert decoded.dtype == "u2" and error(decoded, pixels) < 100
    assert len(np.unique(decoded[..., 1])) > 700
    for target in ("b.jpg", "b.webp"):
        pixtally("convert", f"a.{suffix}", "-o", target)
        assert error(np.array(Image.open(target)), pixels / 257) < 1


def test_deep_samples_in_avif(pixtally, decode):
    twelve_bits = np.rint((noise((16, 24, 3), "u2") >> 4) * (65535 / 4095)).astype("u2")
    np.save("a.npy", twelve_bits)
    pixtally("convert", "a.npy", "-o", "a.avif", "--compression", "lossless")
    assert np.array_equal(decode("a.avif"), twelve_bits)
    assert np.array_equal(seen_by_vips("a.avif") >> 4, twelve_bits >> 4)
    np.save("b.npy", twelve_bits ^ 1)
    refusal = pixtally("convert", "b.npy", "-o", "b.avif", "--compression", "lossless", status=2)
    assert "at most 12 bits" in refusal.stderr and not Path("b.avif").exists()
    assert "--depth 8" in pixtally("convert", "b.npy", "-o", "b.webp", status=2).stderr


@pytest.mark.parametrize("suffix", ["avif", "heic"])
def test_a_phone_photograph_of_tiles_with_a_gain_map(decode, suffix):
    """The layout of iOS 18, which libheif itself refuses before version 1.18."""
    whole = np.array(photo(size=(128, 128)))
    tiles = [heif.coded(whole[y:y + 64, x:x + 64], suffix, hidden=True)
             for y in (0, 64) for x in (0, 64)]
    gain = heif.full_box("auxC", b"urn:com:apple:photo:2020:aux:hdrgainmap\0")
    Path("a").write_bytes(heif.container(
        heif.grid(2, 2, 120, 100, range(2, 6), heif.box("irot", b"\3")), *tiles,
        picture_item(suffix, references={"thmb": [1]}),
        picture_item(suffix, gain, references={"auxl": [1, 8]}),
        heif.Item("tmap", bytes(62), [heif.size(120, 100)], {"dimg": [1, 7]}),
        heif.exif_item(Image.Exif().tobytes()[6:], 1, 8)))
    assert error(decode("a"), np.rot90(whole[:100, :120], -1)) < 3


@pytest.mark.parametrize("suffix", ["avif", "heic"])
def test_alpha_turns_with_its_picture(decode, suffix):
    turn = heif.box("irot", b"\1")
    kind = ("urn:mpeg:mpegB:cicp:systems:auxiliary:alpha" if suffix == "avif"
            else "urn:mpeg:hevc:2015:auxid:1")
    alpha = picture_item(suffix, heif.full_box("auxC", kind.encode() + b"\0"), turn,
                         references={"auxl": [1]})
    Path("a").write_bytes(heif.container(picture_item(suffix, turn), alpha))
    luma = np.array(Image.fromarray(PICTURE).convert("L"))
    assert error(decode("a"), np.rot90(np.dstack([PICTURE, luma]))) < 3


@pytest.mark.parametrize("suffix", ["avif", "heic"])
def test_a_clean_aperture_crops(decode, suffix):
    aperture = heif.box("clap", struct.pack(">8i", 60, 1, 40, 1, -8, 1, 4, 1))
    Path("a").write_bytes(heif.container(picture_item(suffix, aperture, heif.box("irot", b"\1"))))
    assert error(decode("a"), np.rot90(PICTURE[16:56, 10:70])) < 3.5


@pytest.mark.parametrize("suffix", ["avif", "heic"])
def test_further_pictures_are_pages(pixtally, decode, suffix):
    items = picture_item(suffix), picture_item(suffix, heif.box("irot", b"\2"))
    Path("a").write_bytes(heif.container(*items))
    assert error(decode("a"), np.stack([PICTURE, np.rot90(PICTURE, 2)])) < 3
    assert "--page" in pixtally("convert", "a", "-o", "b.jpg", status=2).stderr
    pixtally("convert", "a", "-o", "b.avif", "--page", 1)
    assert error(decode("b.avif"), np.rot90(PICTURE, 2)) < 5
    stereo = heif.box("grpl", heif.full_box("ster", struct.pack(">4I", 9, 2, 1, 2)))
    Path("a").write_bytes(heif.container(*items, more=stereo))
    assert decode("a").shape == PICTURE.shape


@pytest.mark.parametrize("suffix", ["webp", "avif"])
def test_unchanged_pixels_keep_their_coded_data(pixtally, decode, suffix):
    save_turned("a.jpg", 1)
    vips("a.jpg", f"a.{suffix}[effort=0]")
    pixtally("convert", f"a.{suffix}", "-o", f"b.{suffix}")
    assert Path(f"b.{suffix}").read_bytes() == Path(f"a.{suffix}").read_bytes()
    pixtally("convert", f"b.{suffix}", "-o", f"b.{suffix}", "--strip")
    assert b"Exif" not in Path(f"b.{suffix}").read_bytes()
    assert np.array_equal(seen_by_vips(f"b.{suffix}"), seen_by_vips(f"a.{suffix}"))


@pytest.mark.parametrize("suffix", ["webp", "avif"])
def test_a_lossless_file_stays_lossless(pixtally, decode, suffix):
    np.save("a.npy", PICTURE)
    pixtally("convert", "a.npy", "-o", f"a.{suffix}", "--compression", "lossless")
    pixtally("crop", "--region", "3,5,40,30", f"a.{suffix}", "-o", f"a.{suffix}")
    assert np.array_equal(decode(f"a.{suffix}"), PICTURE[5:35, 3:43])


@pytest.mark.parametrize("suffix", ["webp", "avif"])
def test_a_mask_is_never_lossy_by_default(pixtally, decode, suffix):
    np.save("a.npy", PICTURE)
    for name in ("mask.npy", f"mask.{suffix}"):
        pixtally("threshold", "--value", 100, "a.npy", "-o", name, "--device", "cpu")
    assert np.array_equal(np.atleast_3d(decode(f"mask.{suffix}"))[..., 0], np.load("mask.npy"))


@pytest.mark.parametrize("suffix", ["webp", "avif"])
def test_bytes_depend_on_neither_threads_nor_memory_nor_pipes(pixtally, decode, suffix):
    photo(size=(400, 300)).save("a.png")
    files = {pixtally("convert", "a.png", "-o", "-", "--format", suffix, *options,
                      text=False).stdout
             for options in (["--threads", 1, "--memory", "1M"], ["--threads", 5])}
    assert len(files) == 1
    assert decode("-", input=files.pop(), text=False).shape == (300, 400, 3)


def test_an_avif_with_a_depth_map_is_not_replaced(pixtally):
    depth = heif.full_box("auxC", b"urn:mpeg:mpegB:cicp:systems:auxiliary:depth\0")
    data = heif.container(picture_item("avif"),
                          picture_item("avif", depth, references={"auxl": [1]}))
    Path("a.avif").write_bytes(data)
    assert "would be lost" in pixtally("equalize", "a.avif", "-o", "a.avif", status=2).stderr
    assert Path("a.avif").read_bytes() == data


def test_animations_are_refused(refuse, decode):
    frames = [Image.fromarray(PICTURE), Image.fromarray(255 - PICTURE)]
    frames[0].save("a.webp", save_all=True, append_images=frames[1:], lossless=True)
    for data, expected in [(Path("a.webp").read_bytes(), PICTURE),
                           ((CASES / "animation.avif").read_bytes(), np.full((16, 16, 3), 200))]:
        message = refuse(data)
        assert "animation" in message and "--page 0" in message
        assert np.array_equal(decode("bad", "--page", 0)[..., :3], expected)


@pytest.mark.parametrize("name", ["a.webp", "a.avif[effort=0]", "a.heic"])
def test_a_truncated_file_is_called_that(refuse, name):
    save_turned("a.jpg", 1)
    vips("a.jpg", name)
    data = Path(name.split("[")[0]).read_bytes()
    for length in (40, 200, len(data) // 2, len(data) - 2):
        assert "truncated" in refuse(data[:length]), length


@pytest.mark.parametrize("suffix", ["avif", "heic"])
def test_damage_and_excess_are_refused(refuse, suffix):
    item = picture_item(suffix)
    item.data = bytes(len(item.data))
    assert "corrupt" in refuse(heif.container(item))
    item.properties[1] = heif.size(100000, 100000)
    assert "--limit-pixels" in refuse(heif.container(item))


def test_what_cannot_be_written(pixtally):
    np.save("a.npy", np.zeros((1, 16384), "u1"))
    assert "16383" in pixtally("convert", "a.npy", "-o", "a.webp", status=2).stderr
    assert "only be read" in pixtally("convert", "a.npy", "-o", "a.heic", status=2).stderr
    assert os.listdir() == ["a.npy"]
