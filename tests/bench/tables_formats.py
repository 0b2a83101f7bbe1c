"""The tables of WebP, AVIF and HEIC, and of what their libraries add to start-up."""

import os
from functools import cache, partial

import numpy as np
from PIL import Image

import timing
from inputs import large_photograph
from rows import figure, versus
from setting import PIXTALLY, program, results, scratch
from whole_commands import pixels, vips_programs

FILES = 4
START_UP_TARGET_MS = 6


@cache
def photographs(extension):
    """Of 12 MP, and stored sideways, as a phone saves them."""
    folder = scratch() / f"phone-{extension}"
    folder.mkdir()
    exif = Image.Exif()
    exif[0x0112] = 6
    first = scratch() / "phone.jpg"
    Image.fromarray(large_photograph()[:3000, :4000]).save(first, quality=90, exif=exif)
    if extension == "heic":
        source, first = first, first.with_suffix(".heic")
        # Older versions write the turn into EXIF alone.
        timing.call(vips_programs()["newest libvips"](), "copy", source, f"{first}[Q=50,effort=0]")
    for index in range(FILES):
        os.link(first, folder / f"{index}.{extension}")
    first.unlink()
    return folder


def web_row(source, target, vips_options):
    work = f"{FILES} {source.upper()} files of 12 MP to fit 1600, as {target.upper()}"
    folder, output = photographs(source), results()
    upright = Image.fromarray(np.rot90(large_photograph()[:3000, :4000], -1))
    expected = np.array(upright.resize((1200, 1600), Image.LANCZOS), float)

    def checked_size():
        seen = scratch() / "seen.png"
        timing.call(program("vips"), "autorot", output / f"0.{target}", seen)
        assert len(os.listdir(output)) == FILES
        assert np.sqrt(np.mean((pixels(seen) - expected) ** 2)) < 4
        return (output / f"0.{target}").stat().st_size

    ours = timing.command(
        *(PIXTALLY, "resize", "--fit", 1600, folder, "-o", output, "--format", target)
    )
    size = checked_size()

    def vips(find):
        time = timing.command(
            *("xargs", f"-P{len(os.sched_getaffinity(0))}", "-I{}", find(), "thumbnail"),
            *(folder / f"{{}}.{source}", output / f"{{}}.{target}[{vips_options}]", 1600),
            input="\n".join(map(str, range(FILES))),
        )
        assert size < 1.15 * checked_size()
        return time

    return versus(work, ours, {"newest libvips": partial(vips, vips_programs()["newest libvips"])})


def formats(_device):
    yield partial(web_row, "jpeg", "webp", "Q=80")
    yield partial(web_row, "jpeg", "avif", "Q=60,effort=2,bitdepth=8")
    if "PIXTALLY_NEWEST_VIPS" in os.environ:
        yield partial(web_row, "heic", "jpeg", "Q=90")


def start_up_row(extension=None):
    ours, theirs, work, target = ["--version"], ["--version"], "`--version`", ""
    if extension:
        source, result = scratch() / f"small.{extension}", results() / "small.jpg"
        Image.fromarray(large_photograph()[:64, :96]).save(scratch() / "small.ppm")
        timing.call(program("vips"), "copy", scratch() / "small.ppm", source)
        ours, theirs = ["convert", source, "-o", result], ["copy", source, result]
        work = f"{extension.upper()} to JPEG"
    time = timing.command(PIXTALLY, *ours)
    if extension:
        assert Image.open(result).size == (96, 64)
    else:
        target = f"{START_UP_TARGET_MS} ms" + (", missed" if time > START_UP_TARGET_MS else "")
    peer = figure(timing.command(program("vips"), *theirs, seconds=1))
    return {"Command": work, "Ours, ms": figure(time), "libvips, ms": peer, "Target": target}


def start_up(_device):
    for extension in (None, "png", "webp", "avif", "heic"):
        yield partial(start_up_row, extension)


TABLES = {"formats": (formats, "cpu", "cpu"), "start-up": (start_up, "cpu", "cpu")}
