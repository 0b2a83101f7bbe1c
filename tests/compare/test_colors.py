"""Colour descriptions: a difference where they display differently, and only there."""

import struct
from pathlib import Path

import pytest
from PIL import Image, ImageCms, PngImagePlugin

from paths import CASES

PROFILES = Path("/usr/share/color/icc/ghostscript")
PRIMARIES = struct.pack(">8I", 31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000)
WIDE = struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)
ADOBE = (PROFILES / "a98.icc").read_bytes()
# Those in one list display alike.
LOOKS = {
    "srgb": [
        {},
        {"icc": (PROFILES / "srgb.icc").read_bytes()},
        {"icc": ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()},
        {"sRGB": b"\0"},
        {"gAMA": struct.pack(">I", 45455), "cHRM": PRIMARIES},
        {"gAMA": struct.pack(">I", 45455)},
    ],
    "adobe": [{"icc": ADOBE}, {"icc": ADOBE[:24] + bytes([7, 208, 0, 1, 0, 1]) + ADOBE[30:]}],
    "romm": [{"icc": (PROFILES / "rommrgb.icc").read_bytes()}],
    "linear": [{"gAMA": struct.pack(">I", 100000)}],
    "wide": [{"gAMA": struct.pack(">I", 45455), "cHRM": WIDE}],
}


def write(path, description):
    chunks = PngImagePlugin.PngInfo()
    for name in description.keys() - {"icc"}:
        chunks.add(name.encode(), description[name])
    path.parent.mkdir(exist_ok=True)
    image = Image.new("RGB", (4, 4), (200, 60, 40))
    image.save(path, pnginfo=chunks, icc_profile=description.get("icc"))


def test_every_pair_of_descriptions(compare, tmp_path):
    described = [(look, each) for look, descriptions in LOOKS.items() for each in descriptions]
    alike = {}
    for i, (old_look, old) in enumerate(described):
        for j, (new_look, new) in enumerate(described):
            write(tmp_path / f"old/{i}-{j}.png", old), write(tmp_path / f"new/{i}-{j}.png", new)
            alike[f"{i}-{j}.png"] = old_look == new_look
    files = compare("old", "new", status=1)["files"]
    assert {file["name"]: file["equal"] for file in files} == alike
    compare("old", "new", "--ignore-profile", status=0)


@pytest.mark.parametrize("lenient", [[], ["--perceptual"], ["--allow", "100%"]])
def test_the_same_samples_in_another_color(compare, tmp_path, lenient):
    pair = CASES / "look-plain.png", CASES / "look-profile.png"
    result = compare(*pair, *lenient, "--report", "r", status=1)
    assert "profile" in result["reason"] and result["differing_pixels"] == 0
    view = Image.open(tmp_path / "r/index-pictures/0-actual.png")
    assert view.info["icc_profile"] == Image.open(pair[1]).info["icc_profile"]
