"""The tables of training a cascade, and of running the model."""

import os
import statistics
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

import drawn
import timing
from inputs import Data
from rows import figure, same, versus
from setting import PIXTALLY, ROOT, Absent, results, scratch

CORPUS = Path(os.environ.get("PIXTALLY_CORPUS", ROOT.parent / "shared/corpus"))


def pixels(path, mode=None):
    return np.array(Image.open(path).convert(mode) if mode else Image.open(path))


class Forest:
    """The kind of classifier in ilastik and Weka, on every core."""

    def __init__(self, folder):
        try:
            from skimage.feature import multiscale_basic_features
            from sklearn.ensemble import RandomForestClassifier
        except ImportError as error:
            raise Absent("scikit-learn") from error
        self.measure = multiscale_basic_features
        start = time.perf_counter()
        features, labels = [], []
        for path in sorted((folder / "train").iterdir()):
            strokes = pixels(folder / "strokes" / path.name, "LA").reshape(-1, 2)
            features.append(self.features(pixels(path))[strokes[:, 1] > 0])
            labels.append(strokes[strokes[:, 1] > 0, 0] > 127)
        self.trees = RandomForestClassifier(100, n_jobs=-1, random_state=0)
        self.trees.fit(np.concatenate(features), np.concatenate(labels))
        self.training_ms = 1e3 * (time.perf_counter() - start)

    def features(self, image):
        axis = -1 if image.ndim == 3 else None
        stack = self.measure(image, sigma_min=1, sigma_max=16, channel_axis=axis)
        return stack.reshape(-1, stack.shape[-1])

    def mask(self, image):
        return self.trees.predict(self.features(image)).reshape(image.shape[:2])


def save_subject(name, training, tests):
    """Lays pairs of an image and its truth out like the corpus's nuclei."""
    folder = scratch() / name
    for part in "train", "strokes", "test", "truth":
        (folder / part).mkdir(parents=True)
    for number, (image, truth) in enumerate(training):
        Image.fromarray(image).save(folder / f"train/{number}.png")
        Image.fromarray(drawn.strokes(truth, number)).save(folder / f"strokes/{number}.png")
    for number, (image, truth) in enumerate(tests):
        Image.fromarray(image).save(folder / f"test/{number}.png")
        Image.fromarray(truth).save(folder / f"truth/{number}.png")
    return folder


@cache
def drawn_subject(draw):
    return save_subject(draw.__name__, map(draw, range(6)), map(draw, range(6, 10)))


def pages():
    """The left half of each page trains, and the right half tests."""
    halves = []
    for path in sorted((CORPUS / "scans").glob("*_source.png")):
        pair = pixels(path, "L"), ~pixels(str(path).replace("source", "target"), "1")
        halves.append(list(zip(*(np.array_split(each, 2, axis=1) for each in pair))))
    return save_subject("pages", *zip(*halves))


def training(folder, model):
    return PIXTALLY, "train", folder / "train", "--strokes", folder / "strokes", "-o", model


@cache
def model_of(folder):
    model = scratch() / f"{folder.name}.json"
    timing.call(*training(folder, model))
    return model


forest_of = cache(Forest)


def our_mask(model, path):
    timing.call(PIXTALLY, "cascade", "--model", model, path, "-o", results() / "mask.npy")
    return np.load(results() / "mask.npy") > 0


def accuracy_row(name, find_folder):
    folder, ours, theirs = find_folder(), [], []
    for path in sorted((folder / "test").iterdir()):
        truth = pixels(folder / "truth" / path.name) > 0
        ours.append(drawn.overlap(our_mask(model_of(folder), path), truth))
        theirs.append(drawn.overlap(forest_of(folder).mask(pixels(path)), truth))
    return {"Subject": name, "Ours": f"{np.mean(ours):.3f}", "Forest": f"{np.mean(theirs):.3f}"}


def accuracy(_device):
    yield partial(accuracy_row, "Drawn nuclei", partial(drawn_subject, drawn.nuclei))
    yield partial(accuracy_row, "Drawn membranes", partial(drawn_subject, drawn.membranes))
    if CORPUS.is_dir():
        for kind in "fluorescent", "stained":
            yield partial(accuracy_row, f"Nuclei, {kind}", partial(Path, CORPUS, "nuclei", kind))
        yield partial(accuracy_row, "Ink on old pages", pages)


@cache
def field(side):
    return tuple(np.tile(each, (side // 1024,) * 2) for each in drawn.nuclei(20, 1024))


class Field(Data):
    def make(self):
        return field(self.width)[0]


def training_row():
    folder, model = drawn_subject(drawn.nuclei), results() / "model.json"
    ours = timing.command(*training(folder, model), seconds=1)
    assert model.read_text() == model_of(folder).read_text()

    def forest():
        return statistics.median(
            [forest_of(folder).training_ms, *(Forest(folder).training_ms for _ in range(2))]
        )

    return versus("`train` on six images of 256 x 256", ours, {"forest": forest}, 3)


def large_training_row():
    image, truth = (each[:3000, :4000] for each in field(4096))
    files = [scratch() / name for name in ("layer.png", "strokes.png")]
    Image.fromarray(np.dstack([image // 2, image, ~image])).save(files[0], compress_level=1)
    Image.fromarray(drawn.strokes(truth, 1, 0.001)).save(files[1], compress_level=1)
    model = results() / "model.json"
    ours = timing.command(
        PIXTALLY, "train", files[0], "--strokes", files[1], "-o", model, seconds=0
    )
    assert drawn.overlap(our_mask(model, files[0]), truth) > 0.85
    return versus("`train` on 12 MP of RGB with 70 strokes", ours, {})


def applying_row(device):
    folder, (image, truth) = drawn_subject(drawn.nuclei), field(4096)
    source, mask = scratch() / "field.png", results() / "mask.png"
    Image.fromarray(image).save(source, compress_level=1)
    line = PIXTALLY, "cascade", "--model", model_of(folder), source, "-o", mask, "--device", device
    ours = timing.command(*line, seconds=1)
    our_overlap = drawn.overlap(pixels(mask) > 0, truth)

    def forest():
        """On the sixteenth that the image repeats, as all of it takes gigabytes of features."""
        trained, start = forest_of(folder), time.perf_counter()
        theirs = trained.mask(image[:1024, :1024])
        seconds = time.perf_counter() - start
        assert our_overlap >= drawn.overlap(theirs, truth[:1024, :1024])
        return 16e3 * seconds

    return versus("`cascade`, 16 MP, PNG to PNG", ours, {"forest": forest}, 100)


def strategy_row(device, side, target=None):
    data, truth = Field("nuclei", side, side), field(side)[1]
    work = f"cascade --model {model_of(drawn_subject(drawn.nuclei))} --strategy "
    auto, direct = (
        timing.ours(device, work + name, data, "--seconds", 0.5) for name in ("auto", "direct")
    )
    assert auto.raw == direct.raw == timing.ours("cpu", work + "auto", data, "--seconds", 0).raw
    assert drawn.overlap(auto.values("u1") > 0, truth.ravel()) > 0.85
    speed = figure(side**2 / auto.host / 1e6)
    title = f"`cascade` in memory, {side} x {side}: {speed} billion pixels a second"
    return versus(title, auto.host, {"our `direct`": lambda: direct.host}, target)


def batch_row(count=200):
    folder = scratch() / "plate"
    folder.mkdir()
    Image.fromarray(field(2048)[0]).save(folder / "0.png", compress_level=1)
    for number in range(1, count):
        (folder / f"{number}.png").write_bytes((folder / "0.png").read_bytes())
    model = model_of(drawn_subject(drawn.nuclei))
    line = PIXTALLY, "cascade", "--model", model, "then", "label", "then", "measure", folder
    times, tables = {}, {}
    for device in "gpu", "cpu":
        table = results() / "objects.csv"
        times[device] = timing.command(*line, "-o", table, "--device", device, seconds=0)
        tables[device] = np.fromfile(table, np.uint8)
    same(*tables.values())
    title = f"`cascade then label then measure`, {count} PNGs of 4 MP"
    return versus(title, times["gpu"], {"our CPU back end": lambda: times["cpu"]})


def on_cpu(device):
    yield training_row
    yield large_training_row
    yield partial(applying_row, device)
    yield partial(strategy_row, device, 4096)


def on_gpu(device):
    yield partial(strategy_row, device, 8192, 3)
    yield batch_row


TABLES = {
    "trained-accuracy": (accuracy, "cpu", "cpu"),
    "cpu-trained": (on_cpu, "cpu", "cpu"),
    "gpu-trained": (on_gpu, "gpu", "gpu"),
}
