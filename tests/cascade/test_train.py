"""train, and cascade with its models. tests/parity/trained.c has the arithmetic."""

import csv
import json
import re

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage
from skimage.filters import threshold_otsu

from bench import drawn
from paths import IMAGES, ROOT
from peaks import peak_bytes

(IMAGE, TRUTH), (OTHER, OTHER_TRUTH) = drawn.nuclei(0, 160), drawn.nuclei(1, 160)
STROKES = drawn.strokes(TRUTH, 0, 0.1)
NOISE = np.random.default_rng(0).normal(size=(5, *IMAGE.shape))


@pytest.fixture
def train(pixtally, tmp_path):
    """Takes lists or single arrays, writes model.json, and returns the finished process."""

    def run(images, strokes, *options, **more):
        for name, arrays in ("images", images), ("strokes", strokes):
            (tmp_path / name).mkdir(exist_ok=True)
            for number, array in enumerate(arrays if isinstance(arrays, list) else [arrays]):
                np.save(tmp_path / name / f"{number}.npy", array)
        return pixtally(
            "train", "images", "--strokes", "strokes", "-o", "model.json", *options, **more
        )

    return run


@pytest.fixture
def find(pixtally, tmp_path):
    def run(image, *options):
        if isinstance(image, np.ndarray):
            np.save(tmp_path / "in.npy", image)
            image = "in.npy"
        done = pixtally("cascade", "--model", "model.json", image, "-o", "mask.npy", *options)
        mask = np.load(tmp_path / "mask.npy") > 0
        assert int(done.stdout.split()[-1]) == np.count_nonzero(mask)
        return mask

    return run


@pytest.fixture
def model(tmp_path):
    return tmp_path / "model.json"


def best_threshold(image, truth):
    return max(
        drawn.overlap(sign * image.astype(int) > sign * level, truth)
        for sign in (1, -1)
        for level in range(0, 256, 4)
    )


@pytest.mark.parametrize("draw, least", [(drawn.nuclei, 0.88), (drawn.membranes, 0.6)])
def test_it_beats_every_threshold_on_other_images(train, find, draw, least):
    images, truths = zip(*map(draw, range(3)))
    train(list(images[:2]), [drawn.strokes(truth, 0) for truth in truths[:2]])
    found = drawn.overlap(find(images[2]), truths[2])
    assert found > max(least, best_threshold(images[2], truths[2]) + 0.1)


# The figures are those of a 100-tree forest on multiscale features: tools/bench trained-accuracy.
@pytest.mark.parametrize("kind, forest", [("fluorescent", 0.819), ("stained", 0.745)])
def test_real_nuclei_as_well_as_a_forest(pixtally, find, corpus, kind, forest):
    folder = corpus / "nuclei" / kind
    pixtally("train", folder / "train", "--strokes", folder / "strokes", "-o", "model.json")
    overlaps = [
        drawn.overlap(find(path), np.array(Image.open(folder / "truth" / path.name)) > 0)
        for path in (folder / "test").iterdir()
    ]
    assert len(overlaps) == 12 and np.mean(overlaps) >= forest


def test_the_manuals_walk_through_gives_its_table(pixtally, tmp_path):
    page = (ROOT / "docs" / "training.md").read_text()
    (tmp_path / "testimages").symlink_to(IMAGES)
    for line in re.findall(r"^pixtally (.*)", page, re.MULTILINE):
        pixtally(*line.split())
    rows = list(csv.DictReader((tmp_path / "orange.csv").read_text().splitlines()))
    assert all(float(row["red_mean"]) > float(row["blue_mean"]) for row in rows)
    # Neither of these two has a stroke.
    for x, y in (978, 488), (774, 739):
        assert any(abs(float(row["x"]) - x) + abs(float(row["y"]) - y) < 5 for row in rows)
    for row in rows[1:4]:
        shown = (round(float(row[key])) for key in "label area x y red_mean blue_mean".split())
        assert f"| {' | '.join(map(str, shown))} |" in page


def test_the_model_is_the_same_on_any_device_threads_and_bands(train, model):
    train([IMAGE, OTHER[:99]], [STROKES, STROKES[:99]], "--device", "cpu")
    first = model.read_bytes()
    assert json.loads(first)["version"] == 2
    for options, simd in [
        ("--threads 1 --memory 1M", "base"),
        ("--threads 5", "avx2"),
        ("--device opencl", "avx512"),
    ]:
        train([], [], *options.split(), env={"PIXTALLY_SIMD": simd})
        assert model.read_bytes() == first, options


def test_held_out_accuracy_is_honest(train, model):
    said = train(IMAGE, STROKES).stderr
    held_out = json.loads(model.read_text())["held_out"]
    assert 0.9 < held_out["accuracy"] < 1 and f"strokes: {100 * held_out['accuracy']:.1f}%" in said
    assert 0 < held_out["pixels"] < np.count_nonzero(STROKES[..., 1]) / 2
    # Random labels can be learnt by heart, but not foretold.
    train(IMAGE, drawn.strokes(NOISE[0] > 0, 0, 0.1))
    assert 0.4 < json.loads(model.read_text())["held_out"]["accuracy"] < 0.6


def test_two_pixels_are_enough(train, find, model):
    strokes = np.zeros((3, 4, 2), np.uint8)
    strokes[0, 0], strokes[2, 3] = (0, 255), (255, 255)
    image = np.uint8([[0, 0, 90, 90]] * 3)
    assert "too few strokes" in train(image, strokes).stderr
    assert "held_out" not in json.loads(model.read_text())
    assert np.array_equal(find(image), image > 0)


def test_one_model_suits_every_depth_and_exposure(train, find):
    train(IMAGE, STROKES)
    mask = find(OTHER)
    for kind, gain, offset in (
        ("u2", 16, 400),
        ("i2", 3, -900),
        ("f4", 1e-3, 0),
        ("u4", 1e6, 0),
        ("f8", 1e9, -5),
        ("i1", 1, -128),
    ):
        assert drawn.overlap(find((OTHER * float(gain) + offset).astype(kind)), mask) > 0.99, kind
    assert drawn.overlap(find(np.dstack([OTHER] * 3)), mask) > 0.99
    hot = OTHER.astype(np.uint16)
    hot[::80, ::80] = 65535
    assert drawn.overlap(find(hot), mask) > 0.9


def test_colour_alone_can_tell(train, find, pixtally, tmp_path):
    def paint(truth):
        """Two reds of one luma."""
        colors = np.where(truth[..., None], (220, 80, 80), (175, 103, 80))
        return (colors + 3 * NOISE[:3].T).astype(np.uint8)

    train(paint(TRUTH), STROKES)
    assert drawn.overlap(find(paint(OTHER_TRUTH)), OTHER_TRUTH) > 0.95
    done = pixtally("cascade", "--model", "model.json", IMAGES / "cell.png", status=2)
    assert "goes by colour, but this image is grey" in done.stderr


def test_grey_and_colour_images_together_give_a_model_for_both(train, find):
    train([np.dstack([IMAGE] * 3), IMAGE, np.dstack([IMAGE] * 3)], [STROKES] * 3)
    assert drawn.overlap(find(OTHER), OTHER_TRUTH) > 0.8


@pytest.mark.parametrize("bands, kind", [(5, "u2"), (32, "f4")])
def test_the_last_of_many_bands_can_tell(train, find, pixtally, bands, kind):
    def scene(image):
        return np.dstack([*np.resize(500 + 20 * NOISE, (bands - 1, *image.shape)), image]).astype(
            kind
        )

    train(scene(IMAGE), STROKES)
    assert drawn.overlap(find(scene(OTHER)), OTHER_TRUTH) > 0.75
    done = pixtally("cascade", "--model", "model.json", IMAGES / "cell.png", status=2)
    assert f"for images of {bands} channels" in done.stderr


def test_noise_alone_has_no_objects(train, find, device):
    train(IMAGE, STROKES)
    for image in 30 + 5 * NOISE[0], 200 + 0.5 * NOISE[1], np.full((9, 9), 255):
        assert not find(image.astype(np.uint8), "--device", device).any()


def test_a_slight_shade_can_tell(train, find):
    def paint(truth):
        """On a dark ground, half of it a little lighter than what is to be found."""
        ground = np.where(np.indices(truth.shape)[0] < 80, 20, 200)
        return (np.where(truth, 188, ground) + 2 * NOISE[0]).astype(np.uint8)

    train(paint(TRUTH), STROKES)
    assert drawn.overlap(find(paint(OTHER_TRUTH)), OTHER_TRUTH) > 0.9


def test_rare_objects_are_learnt_from_a_mask(train, find):
    def specks(seed):
        random, truth = np.random.default_rng(seed), np.zeros((600, 600), bool)
        for top, left in random.integers(597, size=(8, 2)):
            truth[top : top + 3, left : left + 3] = True
        return (random.normal(60, 6, truth.shape) + 60 * truth).astype(np.uint8), truth

    train(specks(0)[0], specks(0)[1] * np.uint8(255))
    assert drawn.overlap(find(specks(1)[0]), specks(1)[1]) > 0.9


def test_a_flat_image_gives_a_valid_model(train, find):
    train(IMAGE * 0, STROKES)
    assert not find(IMAGE * 0).any()


def test_texture_alone_can_tell(train, find):
    def grain(seed):
        truth = drawn.clouds(np.random.default_rng(seed), 160, 20) > 0
        return (128 + NOISE[seed] * np.where(truth, 20, 10)).astype(np.uint8), truth

    train(grain(0)[0], drawn.strokes(grain(0)[1], 0, 0.2))
    assert drawn.overlap(find(grain(1)[0]), grain(1)[1]) > 0.8


def test_missing_pixels_are_not_learnt_or_found(train, find, tmp_path):
    train(IMAGE, STROKES)
    gap = np.indices(OTHER.shape)[1] < 40
    tifffile.imwrite(
        tmp_path / "gap.tif",
        np.where(gap, 9999, OTHER).astype("u2"),
        extratags=[(42113, "s", 0, "9999")],
    )
    clear = np.dstack([np.where(gap, 255, OTHER), 255 * ~gap]).astype(np.uint8)
    for image in "gap.tif", clear, np.where(gap, np.nan, OTHER).astype("f4"):
        mask = find(image)
        assert not mask[gap].any() and drawn.overlap(mask, OTHER_TRUTH & ~gap) > 0.8
    done = train(np.where(TRUTH, np.nan, IMAGE), STROKES, status=2)
    assert "outside no-data and transparent pixels are of one class" in done.stderr


def test_strokes_as_editors_save_them(train, model):
    train(IMAGE, STROKES)
    plain, (light, painted) = model.read_bytes(), STROKES.T.swapaxes(1, 2) > 0
    fringe = ndimage.binary_dilation(painted)
    for strokes in (
        STROKES.astype(np.uint16) * 257,
        STROKES / np.float32(255),
        np.dstack([np.where(light[..., None], (255, 255, 0), (0, 0, 200)), 255 * painted]).astype(
            "u1"
        ),
        np.dstack([np.where(painted, 255 * light, 255), np.where(painted, 90, 20 * fringe)]).astype(
            "u1"
        ),
    ):
        train(IMAGE, strokes)
        assert model.read_bytes() == plain


def test_a_mask_or_numbered_objects_label_every_pixel(train, find, model):
    assert "label every pixel" in train(IMAGE, TRUTH * np.uint8(255)).stderr
    plain = model.read_bytes()
    assert drawn.overlap(find(IMAGE), TRUTH) > 0.95
    for strokes in TRUTH.astype("u1"), ndimage.label(TRUTH)[0].astype("u2"):
        train(IMAGE, strokes)
        assert model.read_bytes() == plain


@pytest.mark.parametrize(
    "images, strokes, message",
    [
        (IMAGE, STROKES * np.uint8([0, 1]), "one class only, all dark"),
        (IMAGE, STROKES | np.uint8([255, 0]), "one class only, all light"),
        (IMAGE, STROKES * 0, "there are no strokes"),
        (IMAGE, STROKES[1:], "0.npy: train: the strokes are 160 x 159, but the image is 160 x 160"),
        ([IMAGE] * 3, STROKES, "pixtally: images/1.npy: it has no --strokes"),
        (IMAGE, np.where(STROKES[..., 1], STROKES[..., 0], 128), "no mask of two tones"),
        (IMAGE, np.where(STROKES[..., 1], STROKES[..., 0], IMAGE), "no mask of two tones"),
        (IMAGE, (STROKES > 0).sum(axis=2, dtype="u1"), "two objects or two classes"),
        ([IMAGE, NOISE.T], [STROKES] * 2, "its channels (5, bands) are unlike"),
        (np.dstack([IMAGE] * 33), STROKES, "up to 32 channels"),
    ],
)
def test_refusals_keep_the_old_model(train, model, images, strokes, message):
    model.write_text("old")
    assert message in train(images, strokes, status=2).stderr
    assert model.read_text() == "old"


def test_one_channel_of_a_stack_can_be_picked(pixtally, train, model, tmp_path):
    train(IMAGE, STROKES)
    plain = model.read_bytes()
    stack = np.stack([OTHER, IMAGE])
    tifffile.imwrite(tmp_path / "c.tif", stack, imagej=True, metadata={"axes": "CYX"})
    pixtally(*"select --channels 1 then train c.tif --strokes strokes/0.npy -o model.json".split())
    assert model.read_bytes() == plain


@pytest.mark.parametrize("axes, ome", [("ZCYX", False), ("CZYX", True)])
def test_a_stacks_channels_are_used_together(pixtally, tmp_path, axes, ome):
    """Only the squares that both channels show are wanted."""
    random = np.random.default_rng(0)
    cells = random.random((2, 2, 2, 8, 8)) < 0.45  # files, slices, channels
    shown = np.kron(cells, np.pad(np.ones((8, 8), bool), 2))
    stacks = random.normal(300 + shown * np.array([900, 2500])[:, None, None], 40).astype("u2")
    wanted = shown.all(axis=2)
    for folder in "in", "strokes":
        (tmp_path / folder).mkdir()
    for name, stack, truth in zip("ab", stacks, wanted):
        stack = stack if axes == "ZCYX" else stack.swapaxes(0, 1)
        kind = {"imagej": not ome, "ome": ome, "metadata": {"axes": axes}}
        tifffile.imwrite(tmp_path / f"in/{name}.tif", stack, **kind)
        tifffile.imwrite(tmp_path / f"strokes/{name}.tif", 255 * np.uint8(truth))
    pixtally(*"train in/ --strokes strokes/ -o both.json".split())
    pixtally(*"train in/a.tif --strokes strokes/a.tif -o a.json".split())
    for name in "both.json", "a.json":
        pixtally("cascade", "--model", name, "in/b.tif", "-o", "mask.tif")
        with tifffile.TiffFile(tmp_path / "mask.tif") as file:
            assert file.series[0].axes == "ZYX"
            assert np.mean((file.asarray() > 0) == wanted[1]) > 0.995
    words = "cascade --model both.json then label --min-area 20 then measure in/b.tif"
    rows = list(csv.DictReader(pixtally(*words.split()).stdout.splitlines()))
    assert len(rows) == cells[1].all(axis=1).sum()
    assert all(float(row["c0_mean"]) < 1300 and float(row["c1_mean"]) > 2500 for row in rows)


def test_sensitivity_and_stats(train, find, tmp_path):
    train(IMAGE, STROKES)
    masks = [find(OTHER, "--sensitivity", level) for level in (-100, -2, 0, 2, 100)]
    assert not masks[0].any() and masks[-1].all()
    for less, more in zip(masks, masks[1:]):
        assert less.sum() < more.sum() and not (less & ~more).any()
    assert np.array_equal(find(OTHER, "--stats", "s.csv", "--strategy", "direct"), masks[2])
    stats = np.genfromtxt(tmp_path / "s.csv", delimiter=",", names=True)
    assert stats["survivors"][-1] == stats["accepted"][-1] == masks[2].sum()
    assert stats["accepted"][-2] > 0 and stats["survivors"][0] < OTHER.size
    trees = stats["trees"][0] + np.diff(stats["trees"]) @ stats["undecided"][:-1] / OTHER.size
    assert trees < stats["trees"][-1] / 5


def test_a_device_short_of_memory_gives_the_same_mask(train, find):
    train(IMAGE, STROKES)
    image = np.tile(OTHER, (2, 2))
    mask = find(image, "--device", "cpu")
    assert np.array_equal(find(image, "--device", "opencl", "--memory", "4M"), mask)


def test_early_exits_change_few_decisions(train, find, model):
    train(IMAGE, STROKES)
    mask, whole = find(OTHER), json.loads(model.read_text())
    whole["stages"] = [{"trees": [tree for stage in whole["stages"] for tree in stage["trees"]]}]
    model.write_text(json.dumps(whole))
    assert np.mean(find(OTHER) == mask) > 0.99


def written(**changes):
    return {
        "version": 2,
        "planes": [{"kind": "channel", "channel": "luma"}, {"kind": "max", "from": [0], "step": 1}],
        "features": [{"kind": "level", "from": [1], "offset": 2048}],
        "stages": [{"trees": [[0, 0, -1, 1]]}],
        **changes,
    }


def test_levels_follow_otsus_classes(find, model):
    """Level 2048 lies halfway between their means, unless the model has its own."""
    model.write_text("\ufeff" + json.dumps(written(), indent=1), newline="\r\n")
    image = np.where(TRUTH, 150 + 20 * NOISE[0], 60 + 9 * NOISE[0]).astype(np.uint8)
    light = image > threshold_otsu(image)
    middle = (image[light].mean() + image[~light].mean()) / 2
    highest = ndimage.maximum_filter(image, 3)
    clear = abs(highest - middle) > 0.5
    assert np.array_equal(find(image)[clear], highest[clear] > middle)
    model.write_text(json.dumps(written()).replace('"luma"', '"luma", "dark": 0.2, "light": 0.8'))
    assert np.array_equal(find(image.astype(np.uint16) * 257), highest > 127)


def test_the_model_may_be_given_as_text(pixtally, find, model):
    model.write_text(json.dumps(written()))
    count = find(IMAGE).sum()
    assert int(pixtally("cascade", "--model", model.read_text(), "in.npy").stdout) == count > 0


LUMA = written()["planes"][0]


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"version": 3}, "reads up to version 2"),
        ({"feature": []}, 'unknown key "feature"; did you mean "features"?'),
        ({"planes": [LUMA, {"kind": "blur", "from": [1]}]}, 'plane 1: a plane in "from" must be'),
        (
            {"planes": [LUMA, {"kind": "blur", "from": [0], "step": 3}]},
            'plane 1: a plane\'s "step"',
        ),
        ({"planes": [{**LUMA, "channel": "red-green"}]}, "plane 0: there is no red-green"),
        ({"features": [{"kind": "edge"}]}, 'feature 0: "kind" must be level, difference,'),
        ({"features": [{"kind": "ridge", "from": [1], "step": 128}]}, "add up to 129 pixels"),
        ({"stages": [{"trees": [1, [1, 0, 0, 0]]}]}, "stage 1: tree 2: a feature must be"),
        ({"stages": [{"trees": [1]}, {"trees": [[0, 0, 1]]}]}, "stage 2: tree 1: a split must be"),
        ({"stages": [{"trees": [200]}]}, "stage 1: tree 1: a leaf must be"),
        ({"stages": [{"trees": [1], "reject": 9, "accept": 0}] * 2}, "stage 1: a score of 1 is"),
    ],
)
def test_a_malformed_model_gets_its_place_and_cause(pixtally, model, changes, message):
    model.write_text(json.dumps(written(**changes)))
    done = pixtally("cascade", "--model", "model.json", IMAGES / "cell.png", status=2)
    assert "model.json: " in done.stderr and message in done.stderr


@pytest.mark.unsanitized
def test_a_large_image_streams(train, model, tmp_path):
    train(IMAGE, STROKES)
    np.save(tmp_path / "large.npy", np.tile(OTHER, (50, 40)))
    options = "--model", model, "--memory", "16M", "--device", "cpu", "-o", tmp_path / "mask.tif"
    assert peak_bytes("cascade", tmp_path / "large.npy", *options) < 40 << 20
