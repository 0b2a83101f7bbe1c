"""`detect` gives the boxes of OpenCV's CPU detectMultiScale."""

import cv2
import numpy as np
import pytest

from detect.boxes import FACE, INSTALLED, SMALL_MODELS, needs_models, ours, theirs
from paths import IMAGES

BACK_ENDS = ["cpu", "opencl"]


def expect_equal(pixtally, model, folder, images, neighbors, *options, **search):
    expected = theirs(model, images, neighbors, **search)
    files = [folder / name for name in images]
    for device in BACK_ENDS:
        common = ["--model", model, "--min-neighbors", neighbors, "--device", device]
        assert ours(pixtally, *common, *options, *files) == expected, device
    return sum(map(len, expected.values()))


def saved(folder, images):
    for name, image in images.items():
        np.save(folder / name, image[..., ::-1] if image.ndim == 3 else image)
    return images


def photograph(name, scale=1):
    image = cv2.imread(str(IMAGES / name))
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


@needs_models
@pytest.mark.parametrize("model", INSTALLED, ids=lambda path: path.stem)
def test_installed_model(pixtally, tmp_path, model):
    images = {
        "astronaut.npy": photograph("astronaut.png")[:300, 60:391],
        "coffee.npy": photograph("coffee.png", 0.4),
        "text.npy": photograph("text.png", 0.6),
    }
    for neighbors in (0, 1):
        expect_equal(pixtally, model, tmp_path, saved(tmp_path, images), neighbors)


@needs_models
@pytest.mark.optional
@pytest.mark.parametrize("model", INSTALLED, ids=lambda path: path.stem)
def test_installed_model_on_whole_photographs(pixtally, tmp_path, model):
    names = [path.name for path in sorted(IMAGES.iterdir()) if path.suffix in (".png", ".jpg")]
    images = saved(tmp_path, {f"{name}.npy": photograph(name) for name in names})
    for neighbors in (0, 3):
        expect_equal(pixtally, model, tmp_path, images, neighbors)


@needs_models
@pytest.mark.parametrize(
    "smallest, largest", [((60, 60), (0, 0)), ((0, 0), (90, 100)), ((97, 97), (97, 97))]
)
def test_size_limits(pixtally, tmp_path, smallest, largest):
    images = saved(tmp_path, {"face.npy": photograph("astronaut.png")[:260, 100:360]})
    sizes = ["--min-size", "%dx%d" % smallest, "--max-size", "%dx%d" % largest]
    limits = {"factor": 1.05, "smallest": smallest, "largest": largest}
    options = [*sizes, "--scale-factor", 1.05]
    assert expect_equal(pixtally, FACE, tmp_path, images, 0, *options, **limits) > 0


def random_stump(random, index, lbp):
    test = random.integers(-(2**31), 2**31, 8) if lbp else [random.normal(0, 0.02)]
    leaves = random.permutation([random.uniform(0.1, 1), -random.uniform(0.1, 1)])
    return (
        f"<_><internalNodes>0 -1 {index} {' '.join(map(str, test))}</internalNodes>"
        f"<leafValues>{leaves[0]} {leaves[1]}</leafValues></_>\n"
    )


def random_feature(random, width, height, lbp):
    if lbp:
        a, b = random.integers(1, [width // 3 + 1, height // 3 + 1])
        x, y = random.integers([width - 3 * a + 1, height - 3 * b + 1])
        return f"<_><rect>{x} {y} {a} {b}</rect></_>\n"
    tilted = random.integers(2)
    a, b = random.integers(1, min(width, height) // 2, 2)
    rects = ""
    for weight in [[-1, 1], [-1.7, 0.6, 1.1]][random.integers(2)]:
        x, y = random.integers([b * tilted, 0], [width - a + 1, height - b - a * tilted + 1])
        rects += f"<_>{x} {y} {a} {b} {weight:f}</_>"
    return f"<_><rects>{rects}</rects><tilted>{tilted}</tilted></_>\n"


def random_cascade(random, lbp):
    """Stage 0 rejects about half of all windows, so that skips are everywhere."""
    width, height = random.integers(6, 20, 2)
    stages = "".join(
        f"<_><stageThreshold>{-0.3 * stage}</stageThreshold><weakClassifiers>"
        + "".join(random_stump(random, 3 * stage + i, lbp) for i in range(3))
        + "</weakClassifiers></_>"
        for stage in range(3)
    )
    features = "".join(random_feature(random, width, height, lbp) for _ in range(9))
    return (
        '<?xml version="1.0"?>\n<opencv_storage><cascade><stageType>BOOST</stageType>'
        f"<featureType>{'LBP' if lbp else 'HAAR'}</featureType>"
        f"<width>{width}</width><height>{height}</height>"
        f"<featureParams><maxCatCount>{256 * lbp}</maxCatCount></featureParams>"
        f"<stages>{stages}</stages><features>{features}</features></cascade></opencv_storage>\n"
    )


def noise(random, width, height):
    """Columns of no contrast, of much, and of a deviation near the variance rule's 10."""
    contrast = np.repeat(random.choice([0, 33, 35, 255], width // 16 + 1), 16)[:width]
    return random.integers(0, contrast + 1, (height, width)).astype(np.uint8)


@pytest.mark.parametrize("seed", range(9))
def test_synthetic_cascade(pixtally, tmp_path, seed):
    random = np.random.default_rng(seed)
    model = tmp_path / "model.xml"
    model.write_text(random_cascade(random, lbp=seed % 3 == 2))
    # Narrow images have one or two stripes, where the last row is often lost.
    sizes = [(37, 70), (38, 71), (60, 72), (61, 73), (random.integers(400, 900), 30)]
    images = saved(tmp_path, {f"{i}.npy": noise(random, *size) for i, size in enumerate(sizes)})
    factor = [1.1, 1.25, 1.5, 2][seed % 4]
    options = ["--scale-factor", factor]
    assert expect_equal(pixtally, model, tmp_path, images, 0, *options, factor=factor) > 100
    expect_equal(pixtally, model, tmp_path, images, 1 + seed % 4, *options, factor=factor)


@pytest.mark.parametrize("name", ["haar.xml", "old.xml", "lbp.xml"])
def test_trees_in_both_layouts_and_accepting_all(pixtally, tmp_path, name):
    images = saved(tmp_path, {"noise.npy": noise(np.random.default_rng(1), 150, 61)})
    assert expect_equal(pixtally, SMALL_MODELS / name, tmp_path, images, 0) > 1000


def test_device_without_doubles(pixtally, tmp_path):
    images = saved(tmp_path, {"noise.npy": noise(np.random.default_rng(2), 300, 90)})
    model = SMALL_MODELS / "haar.xml"
    plain = {"PIXTALLY_PLAIN_DEVICE": "1", "PIXTALLY_GROUP_SIZE": "32"}
    options = ["--model", model, "--min-neighbors", 0, "--device", "opencl"]
    assert ours(pixtally, *options, "noise.npy", env=plain) == theirs(model, images, 0)


def test_nearest_scale_if_none_fits(pixtally, tmp_path):
    np.save(tmp_path / "flat.npy", np.zeros((40, 40), np.uint8))
    options = ["--scale-factor", 2, "--min-size", "10x10", "--max-size", "10x10"]
    model = ["--model", SMALL_MODELS / "lbp.xml", "--min-neighbors", 0]
    boxes = ours(pixtally, *model, *options, "flat.npy")["flat.npy"]
    assert {box[2:4] for box in boxes} == {(12, 12)}
