"""The tables of whole commands, file to file."""

import os
import subprocess
from functools import partial

import numpy as np
from PIL import Image

import peer_opencv_files
import timing
from inputs import Data, folder_of, large_file, large_photograph
from rows import figure, versus, versus_in_turns
from setting import BUILD, IMAGES, PIXTALLY, program, results, scratch

# The fastest settings of libvips that still compress.
VIPS_OPTIONS = {".png": "[compression=1,filter=sub]"}


def equalized(rgb):
    """The manual's rule, in NumPy and without rounding."""
    luma = (rgb.astype(np.int32) @ np.array([9798, 19235, 3735], np.int32) + 16384) >> 15
    above = np.cumsum(np.bincount(luma.ravel(), minlength=256))
    above -= above[luma.min()]
    curve = np.rint(above.astype("f4") * (np.float32(255) / np.float32(above[-1]))).astype("i4")
    level, luma = curve[luma].astype("f4"), luma.astype("f4")
    with np.errstate(divide="ignore", invalid="ignore"):
        gain = np.nan_to_num(level / np.maximum(luma, np.minimum(level, 4)), nan=1)
        gain = np.fmin(gain, (255 - level) / (rgb.max(axis=2) - luma))
    return level[..., None] + gain[..., None] * (rgb - luma[..., None])


def check_equalized(result, source):
    np.testing.assert_allclose(pixels(result), equalized(pixels(source)), atol=1)


def pixels(path):
    return np.array(Image.open(path))


def vips_programs():
    return {
        "libvips": lambda: program("vips"),
        "newest libvips": lambda: program("vips-newest", "PIXTALLY_NEWEST_VIPS"),
    }


def equalizing_peers(source, result):
    """Each has its own rule for colour, so only the size of its result is checked."""

    def checked(measure):
        time = measure()
        assert Image.open(result).size == Image.open(source).size
        return time

    def vips(find):
        options = VIPS_OPTIONS.get(result.suffix, "")
        return timing.command(find(), "hist_equal", source, f"{result}{options}")

    peers = {label: partial(vips, find) for label, find in vips_programs().items()}
    peers[peer_opencv_files.name()] = partial(peer_opencv_files.one_file, source, result)
    return {label: partial(checked, measure) for label, measure in peers.items()}


def equalize_row(name, source, target, device):
    result = results() / f"result{source.suffix}"
    words = [PIXTALLY, "equalize", source, "-o", result, "--device", device]
    timing.run_once(words)
    check_equalized(result, source)
    codec = timing.command(PIXTALLY, "convert", source, "-o", result)
    peers = equalizing_peers(source, result)
    return versus_in_turns(name, partial(timing.command, *words), peers, target, codec)


def size_row():
    ours, theirs = scratch() / "ours.png", scratch() / "theirs.png"
    timing.call(PIXTALLY, "equalize", large_file("png"), "-o", ours)
    timing.call(program("convert"), ours, theirs)
    sizes = [path.stat().st_size for path in (ours, theirs)]
    return {
        "Equalized 24 MP PNG": "the same pixels",
        "Ours, MB": figure(sizes[0] / 1e6),
        "ImageMagick, MB": figure(sizes[1] / 1e6),
        "Difference": f"{sizes[0] / sizes[1] - 1:+.1%}",
    }


def batch_row(device):
    folder, output = folder_of(200, 512, 512), results()
    words = [PIXTALLY, "equalize", folder, "-o", output, "--device", device]
    timing.run_once(words)
    for name in ("00000.png", "00199.png"):
        check_equalized(output / name, folder / name)
    codec = timing.command(PIXTALLY, "convert", folder, "-o", output)
    peers = {peer_opencv_files.name(): partial(peer_opencv_files.folder, folder, output)}
    ours = partial(timing.command, *words)
    return versus_in_turns("Equalize, 200 PNGs of 512 x 512", ours, peers, 5, codec)


def compare_row():
    changed = large_photograph().copy()
    changed[2000, 3000] = 255 - changed[2000, 3000]
    files = large_file("png"), scratch() / "changed.png"
    Image.fromarray(changed).save(files[1])
    assert '"differing_pixels":1,' in "".join(
        timing.call(PIXTALLY, "compare", "--json", *files, status=1).split()
    )
    time = timing.command(PIXTALLY, "compare", *files, status=1)
    peers = {
        "odiff": lambda: timing.command(
            program("odiff", "PIXTALLY_ODIFF"), "--threshold", 0, *files, status=22
        )
    }
    return versus("Compare two 24 MP PNGs", time, peers, 1.5)


def slider_row(layer, babl_format):
    system = timing.call("pkg-config", "--variable=pluginsdir", "gegl-0.4").strip()
    env = {**os.environ, "GEGL_PATH": f"{BUILD}/plugins/gegl:{system}"}
    bench = BUILD / "tests/gegl/slider-bench"
    printed = timing.call(bench, IMAGES / "coffee.png", babl_format, env=env)
    ours, theirs = map(float, printed.split()[1::2])
    peers = {"`gegl:stretch-contrast`": lambda: theirs}
    return versus(f"CLAHE, 24 MP layer, {layer}", ours, peers, 0.67)


def sliders(_device):
    yield partial(slider_row, "8-bit RGB", "R'G'B' u8")
    yield partial(slider_row, "16-bit RGBA", "R'G'B'A u16")
    yield partial(slider_row, "float RGB", "R'G'B' float")
    yield partial(slider_row, "linear float RGBA", "RGBA float")


def files(device):
    yield partial(equalize_row, "Equalize, 24 MP RGB PNG", large_file("png"), 8, device)
    yield partial(equalize_row, "Equalize, 24 MP RGB TIFF", large_file("tif"), 1.5, device)
    yield partial(equalize_row, "Equalize, 512 x 512 PNG", IMAGES / "astronaut.png", 5, device)
    yield partial(batch_row, device)
    yield compare_row


def sizes(_device):
    yield size_row


def scaling(device):
    def row(threads):
        def seconds(source, result):
            words = ["equalize", source, "-o", result, "--threads", threads, "--device", device]
            cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:threads]))
            return figure(timing.command("taskset", "-c", cores, PIXTALLY, *words, seconds=0.5))

        return {
            "Cores": str(threads),
            "24 MP PNG, ms": seconds(large_file("png"), results() / "result.png"),
            "24 MP JPEG, ms": seconds(large_file("jpg"), results() / "result.jpg"),
            "200 small PNGs, ms": seconds(folder_of(200, 512, 512), results()),
        }

    for threads in (1, 2, 4, 8, 16):
        if threads <= len(os.sched_getaffinity(0)):
            yield partial(row, threads)


def usage(*words, **options):
    """By GNU time, as a child of this large process would inherit its peak."""
    report = scratch() / "usage"
    timing.call(program("time"), "-o", report, "-f", "%M %e", PIXTALLY, *words, **options)
    kilobytes, seconds = report.read_text().split()
    return {"Peak, MB": figure(int(kilobytes) / 1024), "s": seconds}


def growth(device):
    def row(count):
        output = results() / str(count)
        used = usage("equalize", folder_of(count, 128, 128), "-o", f"{output}/", "--device", device)
        assert len(os.listdir(output)) == count
        return {"Files": f"{count:,}", **used}

    for count in (1000, 10000):
        yield partial(row, count)


def memory(device):
    source = scratch() / "huge.png"

    def row(work, result):
        if not source.exists():
            strip = Data(width=30000, height=1000).array()
            header = {"descr": "|u1", "fortran_order": False, "shape": (30000, 30000)}
            with subprocess.Popen([PIXTALLY, "convert", "-", "-o", source], stdin=-1) as writer:
                np.lib.format.write_array_header_1_0(writer.stdin, header)
                for _ in range(30):
                    writer.stdin.write(strip.tobytes())
        words = [*work.split(), source, "-o", scratch() / result, "--memory", "128M"]
        used = usage(*words, "--device", device, cwd=IMAGES)
        (scratch() / result).unlink()
        return {"Command": f"`{work}`", **used}

    for work in ("convert", "max-pool", "mean-pool --size 9000 --fill", "cascade", "equalize"):
        yield partial(row, work, "result.png")
    for work in ("clahe", "stretch", "match-histogram --reference cell.png"):
        yield partial(row, work, "result.png")
    for work in ("deskew", "even-lighting", "threshold", "trim", "enhance"):
        yield partial(row, work, "result.png")
    for work in ("resize --fit 1600", "resize --fit 10", "rotate --angle 90"):
        yield partial(row, work, "result.png")
    for work in ("histogram", "sums", "sums --axis rows"):
        yield partial(row, work, "result.csv")
    yield partial(row, "integral then max-pool --size 8", "result.tif")
