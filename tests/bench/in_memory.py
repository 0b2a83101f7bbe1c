"""The tables of work on data that is in memory, or on the device."""

import math
from functools import partial

import numpy as np

import timing
from cascade_workload import write_workload
from inputs import Data
from rows import figure, same, versus
from setting import MODELS, scratch

PHOTO = Data()
FLOATS = Data("noise", type="f32")
INTEGERS = Data("noise", type="i32")
FULL_HD = Data(width=1920, height=1080)
DETECTORS = {
    "Haar": MODELS / "haarcascades/haarcascade_frontalface_default.xml",
    "LBP": MODELS / "lbpcascades/lbpcascade_frontalface.xml",
}


def checked(measure, expected, compare=same):
    """A peer for `versus`, from a function that returns a time and a result."""

    def peer():
        time, result = measure()
        compare(result, expected)
        return time

    return peer


def pooled(data):
    pixels = data.array()
    rows = np.maximum.reduceat(pixels, np.arange(0, data.height, 2), axis=0)
    return np.maximum.reduceat(rows, np.arange(0, data.width, 2), axis=1)


def opencv(device, operation, data, kind, expected, *model, compare=same):
    """OpenCV's OpenCL code has other results than its CPU code, so ours is checked with that."""

    def peer(program):
        time, result = timing.opencv("cpu", operation, data, kind, *model, peer=program)
        compare(result, expected)
        return time if device == "cpu" else timing.opencv(device, operation, data, kind, *model)[0]

    newest = {"OpenCV 5": partial(peer, "peer-opencv5")} if device == "cpu" else {}
    return {"OpenCV 4.6": partial(peer, "peer-opencv"), **newest}


def tone_row(device, work, data, target=None):
    ours = timing.ours(device, work, data)
    operation = work.split()[0]
    if data.type == "u8" and data.channels == 1 or "--compat" in work:
        kind = data.array().dtype
        peers = opencv(device, operation, data, kind, ours.values(kind))
    else:
        same(ours.values("u1"), timing.ours("cpu", work, data, "--seconds", 0).values("u1"))
        peers = {}
    name = {"equalize": "Equalize", "clahe": "CLAHE"}[operation]
    # No histogram can be applied before it is whole, so the input is read twice.
    return versus(f"{name}, {data}", ours.host, peers, target, ours.share() * 3 / 2)


def clahe_copy_row(device, data, target):
    ours = timing.ours(device, "clahe", data)
    same(ours.values("u1"), timing.ours("cpu", "clahe", data, "--seconds", 0).values("u1"))
    peers = {"copy of two reads and a write": lambda: ours.copy * 3 / 2}
    return versus(f"CLAHE beside a copy, {data}", ours.on_device(), peers, target)


def color_row(device, operation, data, target=None):
    """The two take turns, as they differ by less than a shared host does from time to time."""
    times = {"color": [], "luma": []}
    for channels in [*times] * 9:
        work = f"{operation} --channels {channels}"
        ours = timing.ours(device, work, data, "--seconds", 0.2)
        if not times[channels]:
            same(ours.values("u1"), timing.ours("cpu", work, data, "--seconds", 0).values("u1"))
        times[channels].append(ours.host)
    peers = {"our `luma`": partial(np.median, times["luma"])}
    return versus(f"`{operation}`, {data}", np.median(times["color"]), peers, target)


def integer_sums_row(device, axis, data, target=None):
    ours = timing.ours(device, f"{axis}_sums", data)
    sums = ours.values(np.uint64)
    same(sums, data.array().sum(axis=0 if axis == "column" else 1, dtype=np.uint64))
    peers = opencv(device, f"{axis}_sums", data, np.int32 if data.type == "u8" else float, sums)
    return versus(f"{axis.title()} sums, {data}", ours.host, peers, target, ours.share())


def float_sums_row(device, axis, data, target=None):
    ours = timing.ours(device, f"{axis}_sums", data)
    sums, lines = ours.values(float), data.array().T if axis == "column" else data.array()
    same(sums[::97], [math.fsum(line.tolist()) for line in lines[::97]])
    close = partial(np.testing.assert_allclose, rtol=1e-4)
    if device == "cpu":
        peers = opencv(device, f"{axis}_sums", data, float, sums, compare=close)
    else:
        measure = partial(timing.pytorch, lambda _, image: image.sum(int(axis == "row")), data)
        peers = {"PyTorch": checked(measure, sums, close)}
    time = ours.on_device()
    return versus(f"{axis.title()} sums, {data}", time, peers, target, ours.share())


def shrink_row(device, data, target=None):
    ours = timing.ours(device, "max-pool", data)
    expected = pooled(data)
    same(ours.values(expected.dtype), expected)
    peers = {}
    if device != "cpu" and data.type == "f32":

        def pool(torch, image):
            return torch.nn.functional.max_pool2d(image[None, None], 2, ceil_mode=True)

        peers = {"PyTorch": checked(partial(timing.pytorch, pool, data), expected)}
    return versus(f"2x2 max, {data}", ours.on_device(), peers, target, ours.share())


def fill_row(device, data, target):
    ours = timing.ours(device, "max-pool --fill", data)
    expected = pooled(data).repeat(2, 0).repeat(2, 1)
    same(ours.values(expected.dtype), expected)
    time = ours.on_device()
    return versus(f"2x2 max, fill, {data}", time, {"copy": lambda: ours.copy}, target, ours.share())


def pooling_row(device, reduction, size, data):
    """The middle one of five runs, as a shared host drifts between our time and the copy's."""
    command = f"{reduction}-pool --size {size}"
    runs = [timing.ours(device, command, data, "--seconds", 0.1) for _ in range(5)]
    ours = sorted(runs, key=timing.Ours.share)[2]
    pixels = data.array()
    rows, columns = (np.arange(0, side, size) for side in pixels.shape[:2])
    if reduction == "max":
        expected = np.maximum.reduceat(np.maximum.reduceat(pixels, rows), columns, axis=1)
    else:
        sums = np.add.reduceat(np.add.reduceat(pixels, rows, dtype=float), columns, axis=1)
        terms = np.outer(np.diff([*rows, data.height]), np.diff([*columns, data.width]))
        expected = (sums.T / terms.T).T
        expected = expected if data.type == "f32" else np.rint(expected)
    same(ours.values(pixels.dtype), expected.astype(pixels.dtype))
    work = f"{size}x{size} {reduction}, {data}"
    return versus(work, ours.on_device(), {"copy": lambda: ours.copy}, 0.6)


def histogram_row(device, data, target=None):
    ours = timing.ours(device, "count", data)
    peers = {
        name: checked(partial(timing.cuda, name.lower(), "histogram", data), ours.values("u8"))
        for name in ("CUB", "NPP")
    }
    return versus(f"Histogram, {data}", ours.on_device(), peers, target, ours.share())


def detect_row(device, name, target):
    ours = timing.ours(device, f"detect --model {DETECTORS[name]}", FULL_HD)
    boxes = sorted(ours.values(np.int64).reshape(-1, 5)[:, :4].tolist())
    assert boxes

    def compare(found, expected):
        assert sorted(found.reshape(-1, 4).tolist()) == expected

    peers = opencv(device, "detect", FULL_HD, np.int32, boxes, DETECTORS[name], compare=compare)
    return versus(f"{name} faces, {FULL_HD}", ours.host, peers, target)


def integral_row(device, target):
    ours = timing.ours(device, "integral32", PHOTO)
    sums = PHOTO.array().cumsum(0, dtype=np.uint32).cumsum(1, dtype=np.uint32)
    bordered = np.pad(sums, (1, 0)).view(np.int32)
    same(ours.values(np.uint32), sums)
    peers = opencv(device, "integral", PHOTO, np.int32, bordered)
    peers["NPP"] = checked(partial(timing.cuda, "npp", "integral", PHOTO), bordered)
    return versus(f"Integral image, {PHOTO}", ours.host, peers, target, ours.share())


def cub_row(device, name, operation, target):
    ours = timing.ours(device, operation, INTEGERS)
    peer = checked(partial(timing.cuda, "cub", operation, INTEGERS), ours.values(np.int32))
    return versus(f"{name}, 64 Mi i32", ours.on_device(), {"CUB": peer}, target, ours.share())


def cascade_times(device, size, strategies, *workload):
    model, image = write_workload(scratch(), size, *workload)
    data = Data("noise", size, size)
    np.load(image).tofile(data.path())
    runs = {
        name: timing.ours(device, f"cascade --model {model} --strategy {name}", data)
        for name in strategies
    }
    assert len({run.raw for run in runs.values()}) == 1
    return {name: run.host for name, run in runs.items()}


def cascade_row(device, rejection, target):
    times = cascade_times(device, 8192, ["auto", "direct"], 64, 0.01, rejection)
    peers = {"our `direct`": lambda: times["direct"]}
    return versus(f"Cascade, 64 stages, 1% left, {rejection}", times["auto"], peers, target)


def scatter_row(device, target):
    def index_add():
        """In doubles like ours, and spared the work of finding each point's cell."""
        torch = timing.torch_on_gpu()
        cells = torch.randint(256**3, (10**8,), dtype=torch.int32, device="cuda")
        weights = torch.rand(10**8, dtype=torch.float64, device="cuda")
        grid = torch.zeros(256**3, dtype=torch.float64, device="cuda")
        return timing.between_events(lambda _: grid.index_add_(0, cells, weights))[0]

    ours = timing.ours(device, "scatter", Data("flat", 10000, 10000))
    np.testing.assert_allclose(ours.values(float).sum(), 0.5e8, rtol=1e-3)
    peers = {"PyTorch": index_add}
    return versus("Accumulate 10^8 points, 256^3 cells", ours.on_device(), peers, target)


def gpu(device):
    yield partial(shrink_row, device, FLOATS, 1.6)
    yield partial(fill_row, device, FLOATS, 0.95)
    yield partial(histogram_row, device, PHOTO, 1.3)
    yield partial(tone_row, device, "equalize", PHOTO, 1.4)
    yield partial(tone_row, device, "clahe", PHOTO, 4)
    yield partial(clahe_copy_row, device, PHOTO, 0.65)
    yield partial(integer_sums_row, device, "column", PHOTO, 5)
    yield partial(integer_sums_row, device, "row", PHOTO, 1.1)
    yield partial(float_sums_row, device, "column", FLOATS, 1)
    yield partial(float_sums_row, device, "row", FLOATS, 1)
    yield partial(float_sums_row, device, "row", Data("noise", 6000, 65, "f64"), 1)
    yield partial(integral_row, device, 6)
    yield partial(cub_row, device, "Scan", "scan", 0.8)
    yield partial(cub_row, device, "Compaction", "compact", 1)
    yield partial(cascade_row, device, "early", 3)
    yield partial(cascade_row, device, "even", 3)
    yield partial(detect_row, device, "Haar", 10)
    yield partial(detect_row, device, "LBP", 10)
    yield partial(scatter_row, device, 1)


def cpu(device):
    yield partial(fill_row, device, FLOATS, 0.8)
    yield partial(tone_row, device, "equalize", PHOTO, 1.2)
    yield partial(tone_row, device, "clahe", PHOTO, 2)
    yield partial(integer_sums_row, device, "column", PHOTO, 2.5)
    yield partial(integer_sums_row, device, "row", PHOTO, 2)
    yield partial(detect_row, device, "Haar", 2.5)
    yield partial(detect_row, device, "LBP", 2)


def pooling(device):
    for data in (PHOTO, Data(width=6000, height=4000, channels=3), FLOATS):
        for reduction in ("max", "mean"):
            for size in (3, 4, 8):
                yield partial(pooling_row, device, reduction, size, data)


def color(device):
    photograph = Data(width=6000, height=4000, channels=3)
    yield partial(color_row, device, "equalize", photograph, 0.77)
    yield partial(color_row, device, "clahe", photograph, 0.77)


def unflattering(device):
    shapes = [
        Data("flat"),
        Data("noise"),
        Data(width=4099, height=4099),
        Data(width=2000, height=2000),
        Data(width=512, height=512),
        Data(width=6000, height=4000, channels=3),
        Data(width=6000, height=4000, type="u16"),
    ]
    for data in shapes:
        yield partial(tone_row, device, "equalize", data)
    for data in shapes:
        if data.type != "u16":
            yield partial(tone_row, device, "clahe", data)
        else:
            target = 1.2 if device == "cpu" else None
            yield partial(tone_row, device, "clahe --compat opencv", data, target)
    for data in shapes[2:]:
        yield partial(shrink_row, device, data)
        yield partial(integer_sums_row, device, "column", data)


def transfers(device):
    def row(work, data, memory, target=None):
        ours = timing.ours(device, work, data, "--memory", memory)
        same(ours.values("u1"), timing.ours("cpu", work, data, "--seconds", 0).values("u1"))
        plain = timing.ours(device, " ", data, "--memory", "pinned")
        peers = {"pinned transfer alone": lambda: plain.host * ours.bytes / plain.bytes}
        return versus(f"`{work}`, {data}, {memory}", ours.host, peers, target)

    def against_loop(memory):
        data = Data("noise", 2000, 2000, "f32")
        ours = timing.ours(device, "max-pool", data, "--memory", memory)
        loop = checked(partial(timing.opencv, "cpu", "plain_max", data, "f4"), ours.values("f4"))
        return versus(f"`max-pool`, {data}, {memory}", ours.host, {"plain C loop": loop}, 1)

    for memory in ("pinned", "pageable"):
        yield partial(row, "max-pool", FLOATS, memory, 0.7)
        yield partial(row, "max-pool --fill", FLOATS, memory, 0.7)
        yield partial(row, "equalize", PHOTO, memory)
        yield partial(against_loop, memory)


def strategies(device):
    def row(stages, survival, rejection):
        names = ["direct", "host", "resident", "hybrid", "tiled", "auto"]
        times = cascade_times(device, 4096, names, stages, survival, rejection)
        timed = {f"`{name}`, ms": figure(time) for name, time in times.items()}
        return {"Stages": str(stages), "Left": f"{survival:.0%}", "Rejection": rejection, **timed}

    for stages, survival in [(4, 0.01), (16, 0.01), (64, 0.01), (64, 0.2)]:
        yield partial(row, stages, survival, "early")
    yield partial(row, 64, 0.01, "even")
