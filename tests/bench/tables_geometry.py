"""The tables of the filters for geometry, and of JPEG files."""

import os
import statistics
import time
from functools import cache, partial

import numpy as np
from PIL import Image, ImageOps

import timing
from inputs import Data, large_file, large_photograph
from rows import same, versus
from setting import PIXTALLY, Absent, program, results, scratch
from whole_commands import equalized, equalizing_peers, pixels

PHOTO = Data(width=6000, height=4000, channels=3)
FLOATS = Data(width=6000, height=4000, channels=3, type="f32")
SIZE = (1600, 1067)
FILES = 24

# It prints its own time, without Node's start-up. Files are resized side by side, each on one
# thread, and coded as ours are: quality 90, full colour resolution, standard Huffman tables.
SHARP_SCRIPT = """
const [library, input, output, side] = process.argv.slice(1), sharp = require(library);
sharp.concurrency(1);
const start = performance.now();
Promise.all(require("fs").readdirSync(input).map((name) => sharp(`${input}/${name}`).autoOrient()
    .resize(+side, +side, {fit: "inside"})
    .jpeg({quality: 90, chromaSubsampling: "4:4:4", optimiseCoding: false})
    .toFile(`${output}/${name}`))).then(() => console.log(performance.now() - start));
"""


@cache
def photographs(orientation):
    """Of 12 MP, at quality 90 with colour at half the resolution, as a phone saves them."""
    folder = scratch() / f"photographs-{orientation}"
    folder.mkdir()
    exif = Image.Exif()
    exif[0x0112] = orientation
    for index in range(FILES):
        path = folder / f"{index:02}.jpg"
        if index < 3:
            view = large_photograph()[index * 400 :, index * 800 :][:3000, :4000]
            Image.fromarray(view).save(path, quality=90, exif=exif)
        else:
            path.write_bytes((folder / f"{index % 3:02}.jpg").read_bytes())
    return folder


def files_row(work, side, options, orientation, target):
    folder, output = photographs(orientation), results()
    expected = ImageOps.exif_transpose(Image.open(folder / "01.jpg"))
    expected.thumbnail((side, side), Image.LANCZOS, reducing_gap=None)

    def check():
        error = np.asarray(Image.open(output / "01.jpg"), float) - expected
        assert len(os.listdir(output)) == FILES and np.sqrt(np.mean(error**2)) < 4

    def sharp():
        if "PIXTALLY_SHARP" not in os.environ:
            raise Absent("sharp")
        words = [program("node"), "-e", SHARP_SCRIPT, os.environ["PIXTALLY_SHARP"]]
        env = {**os.environ, "UV_THREADPOOL_SIZE": str(len(os.sched_getaffinity(0)))}
        times = [timing.run_once([*words, folder, output, side], env=env)[1] for _ in range(4)]
        check()
        return statistics.median(map(float, times[1:]))

    ours = timing.command(PIXTALLY, "resize", "--fit", side, *options, folder, "-o", output)
    check()
    return versus(work, ours, {"sharp": sharp}, target)


def equalize_row(work, peer_name, target):
    source, result = large_file("jpg"), results() / "result.jpg"
    ours = timing.command(PIXTALLY, "equalize", source, "-o", result)
    assert abs(pixels(result) - equalized(pixels(source))).mean() < 2
    peers = equalizing_peers(source, result)
    return versus(work, ours, {name: peers[name] for name in peers if peer_name in name}, target)


def files(_device):
    yield partial(files_row, "24 JPEGs of 12 MP to fit 1600", 1600, [], 1, 1.3)
    yield partial(files_row, "The same, stored sideways", 1600, [], 6, None)
    yield partial(files_row, "The same to fit 500, `--draft`", 500, ["--draft"], 1, 1.2)
    yield partial(equalize_row, "Equalize a 24 MP JPEG", "libvips", 3)
    yield partial(equalize_row, "The same, beside OpenCV", "OpenCV", None)


def pillow_floats(image, kernel):
    planes = (Image.fromarray(image[..., channel].astype("f4")) for channel in range(3))
    return np.dstack([plane.resize(SIZE, kernel) for plane in planes]).ravel()


def median_time(work):
    times = []
    for _ in range(6):
        start = time.perf_counter()
        work()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times[1:])


def lanczos_row(device, target=None):
    ours = timing.ours(device, f"resize --width {SIZE[0]}", PHOTO)
    expected = np.clip(pillow_floats(PHOTO.array(), Image.LANCZOS), 0, 255)
    assert abs(ours.values("u1") - expected).max() < 1
    image = Image.fromarray(PHOTO.array())
    peers = {"Pillow": partial(median_time, partial(image.resize, SIZE, Image.LANCZOS))}
    work = f"Lanczos to 1600 wide, {PHOTO}"
    return versus(work, ours.on_device(), peers if device == "cpu" else {}, target, ours.share())


def cubic_row(device, target=None):
    ours = timing.ours(device, f"resize --width {SIZE[0]} --kernel cubic", FLOATS)
    assert abs(ours.values("f4") - pillow_floats(FLOATS.array(), Image.BICUBIC)).max() < 1e-5

    def pytorch():
        """In whichever of its two layouts is faster."""
        torch = timing.torch_on_gpu()
        interleaved = torch.from_numpy(FLOATS.array()).cuda().permute(2, 0, 1)[None]
        resize = partial(torch.nn.functional.interpolate, mode="bicubic", antialias=True)
        times = []
        for image in (interleaved, interleaved.contiguous()):
            copies = [image.clone() for _ in range(3)]
            taken, result = timing.between_events(lambda copy: resize(copies[copy], SIZE[::-1]))
            assert abs(result.reshape(3, -1).T.ravel() - ours.values("f4")).max() < 1e-3
            times.append(taken)
        return min(times)

    peers = {} if device == "cpu" else {"PyTorch": pytorch}
    return versus(f"Cubic to 1600 wide, {FLOATS}", ours.on_device(), peers, target, ours.share())


def exact_row(device, work, oracle):
    ours = timing.ours(device, work, PHOTO, "--seconds", 0.3)
    same(ours.values("u1"), oracle(PHOTO.array()))
    return versus(f"`{work}`, {PHOTO}", ours.on_device(), {}, None, ours.share())


def luma(image):
    return (image @ np.array([9798, 19235, 3735], np.int32) + 16384) >> 15


def in_memory(device):
    yield partial(lanczos_row, device, 5 if device == "cpu" else None)
    yield partial(cubic_row, device, None if device == "cpu" else 3)
    yield partial(exact_row, device, "gray", luma)
    yield partial(exact_row, device, "invert", np.invert)
    yield partial(exact_row, device, "flip", np.fliplr)
    yield partial(exact_row, device, "rotate --angle 90", partial(np.rot90, k=-1))


TABLES = {
    "jpeg-files": (files, "auto", "cpu"),
    "geometry-cpu": (in_memory, "cpu", "cpu"),
    "geometry-gpu": (in_memory, "gpu", "gpu"),
}
