"""Formats that are refused by name, and libraries that are loaded on first use."""

import io
import re
from pathlib import Path

import pytest
from PIL import Image

from paths import CASES, IMAGES


def saved_as(name):
    file = io.BytesIO()
    Image.new("RGB", (9, 9)).save(file, name)
    return file.getvalue()


@pytest.mark.parametrize("name, data", [
    ("GIF", saved_as("GIF")), ("BMP", saved_as("BMP")),
    ("JPEG 2000", saved_as("JPEG2000")), ("Netpbm", saved_as("PPM")), ("PDF", saved_as("PDF")),
], ids=lambda value: value if isinstance(value, str) else "")
def test_other_formats_are_named(refuse, name, data):
    assert f"bad: {name} cannot be read" in refuse(data)


@pytest.mark.parametrize("data", [b"BMW and other makes of car\n", b"RIFF\0\0\0\0WAVEfmt ",
                                  b"\0\0\0\x10ftypmp42\0\0\0\0heic"])
def test_other_files_are_not(refuse, data):
    assert "bad: not a PNG" in refuse(data)


def loaded(pixtally, *arguments):
    log = pixtally(*arguments, env={"LD_DEBUG": "files"}).stderr
    return dict(re.findall(r"file=(lib(?:tiff|lcms2|webp|avif|heif))(\.so[.\d]*)", log))


def test_heavy_libraries_load_only_for_their_work(pixtally):
    assert not loaded(pixtally, "--version")
    assert not loaded(pixtally, "equalize", IMAGES / "cell.png", "-o", "a.jpg", "--device", "cpu")
    assert set(loaded(pixtally, "convert", "a.jpg", "-o", "a.tif")) - {"libwebp"} == {"libtiff"}
    assert set(loaded(pixtally, "convert", "a.jpg", "-o", "a.webp")) == {"libwebp"}


@pytest.mark.parametrize("library, title, source, output", [
    ("libtiff", "libtiff", CASES / "planar.tif", "a.png"),
    ("libtiff", "libtiff", CASES / "clean.jpg", "a.tif"),
    ("liblcms2", "Little CMS", CASES / "press-cyan.jpg", "a.png"),
    ("libwebp", "libwebp", CASES / "clean.jpg", "a.webp"),
    ("libavif", "libavif", CASES / "clean.jpg", "a.avif"),
    ("libheif", "libheif", CASES / "phone.heic", "a.png"),
])
def test_a_library_that_cannot_be_loaded_is_named(pixtally, library, title, source, output):
    soname = library + loaded(pixtally, "convert", source, "-o", output)[library]
    Path(output).unlink()
    Path(soname).write_text("This is no library.")
    broken = {"LD_LIBRARY_PATH": str(Path.cwd())}
    message = pixtally("convert", source, "-o", output, env=broken, status=2).stderr
    assert f"needs {title}" in message and soname in message and not Path(output).exists()
    pixtally("convert", CASES / "clean.jpg", "-o", "b.png", env=broken)
