"""Pyramids beside libvips, and the sizes of files."""

import os
import subprocess
from functools import partial

import numpy as np
from PIL import Image

import timing
from inputs import Data, large_file, large_photograph
from rows import figure, same, versus
from setting import IMAGES, PIXTALLY, ROOT, results, scratch
from whole_commands import usage, vips_programs


def check_pyramid(path):
    exact = large_photograph().reshape(2000, 2, 3000, 2, 3).mean(axis=(1, 3), dtype="f4")
    with Image.open(path) as file:
        same(file, large_photograph())
        file.seek(1)
        assert np.abs(np.array(file) - exact).max() <= 1 and file.n_frames == 6


def pyramid_row(device):
    source, result = large_file("tif"), results() / "pyramid.tif"
    words = ["convert", source, "-o", result, "--pyramid", "mean", "--compression", "deflate"]
    time = timing.command(PIXTALLY, *words, "--device", device, seconds=1)
    check_pyramid(result)
    sizes = {"ours": result.stat().st_size}

    def vips(name, *options):
        newest = vips_programs()["newest libvips"]()
        layout = ["--tile", "--pyramid", "--tile-width=256", "--tile-height=256"]
        words = [newest, "tiffsave", source, result, *layout, "--compression=deflate", *options]
        time = timing.command(*words, seconds=1)
        check_pyramid(result)
        sizes[name] = result.stat().st_size
        return time

    peers = {"newest libvips": partial(vips, "libvips"),
             "at level 1": partial(vips, "at level 1", "--level=1")}
    row = versus("24 MP TIFF to a tiled, deflated pyramid", time, peers, 5)
    return {**row, "MB": "; ".join(f"{name} {figure(size / 1e6)}" for name, size in sizes.items())}


def pyramids(device):
    yield partial(pyramid_row, device)


def pyramid_memory(device):
    source, result = scratch() / "huge.tif", scratch() / "pyramid.tif"

    def row(options):
        if not source.exists():
            strip = Data(width=30000, height=1000).array()
            header = {"descr": "|u1", "fortran_order": False, "shape": (30000, 30000)}
            words = [PIXTALLY, "convert", "-", "-o", source, "--compression", "deflate"]
            with subprocess.Popen(words, stdin=subprocess.PIPE) as writer:
                np.lib.format.write_array_header_1_0(writer.stdin, header)
                for _ in range(30):
                    writer.stdin.write(strip.tobytes())
            source.with_suffix(".tfw").write_text("10\n0\n0\n-10\n500000\n4000000\n")
        words = ["convert", source, "-o", result, *options.split(), "--memory", "128M"]
        used = usage(*words, "--device", device)
        assert "30000 x 30000" in timing.call(PIXTALLY, "info", result)
        result.unlink()
        return {"Options of `convert`": f"`{options}`", **used}

    for options in ("--pyramid mean", "--pyramid max --strip", "--depth 1 --compression g4"):
        yield partial(row, options)


def size_row(name, source):
    image, theirs = Image.open(source), scratch() / "pillow.png"
    row = {"Image": name}
    for label, options in [("Default", []), ("`small`", ["--compression", "small"])]:
        result = results() / "result.png"
        time = timing.command(PIXTALLY, "convert", source, "-o", result, *options, seconds=0.2)
        same(Image.open(result).convert(image.mode), image)
        row[f"{label}, KB"] = figure(os.path.getsize(result) / 1e3)
        row[f"{label}, ms"] = figure(time)
    for level in (6, 9):
        image.save(theirs, compress_level=level)
        row[f"zlib {level}, KB"] = figure(os.path.getsize(theirs) / 1e3)
    return row


def small_files(_device):
    mask = scratch() / "mask.png"
    Image.open(IMAGES / "text.png").point(lambda level: 255 * (level > 100)).save(mask)
    yield partial(size_row, "Screenshot", ROOT / "tests/cases/screenshot.png")
    yield partial(size_row, "Mask", mask)
    yield partial(size_row, "Photograph", IMAGES / "coffee.png")


TABLES = {
    "pyramids": (pyramids, "auto", "cpu"),
    "pyramid-memory": (pyramid_memory, "cpu", "cpu"),
    "small-files": (small_files, "cpu", "cpu"),
}
