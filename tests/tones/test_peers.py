"""The tone filters against OpenCV and NumPy."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from paths import IMAGES

PHOTOS = ["astronaut.png", "cell.png", "clock_motion.png", "microaneurysms.png", "text.png"]


def photo(name, flags=cv2.IMREAD_GRAYSCALE):
    return cv2.imread(str(IMAGES / name), flags)


def rgb_photo(name):
    return cv2.cvtColor(photo(name, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)


def gray_images(count):
    rng = np.random.default_rng(5)
    images = [photo(name) for name in PHOTOS]
    for _ in range(count):
        low, high = sorted(rng.integers(0, 256, 2))
        images.append(rng.integers(low, high + 1, rng.integers(1, 90, 2), dtype=np.uint8))
    return images


@pytest.fixture
def batch(pixtally, tmp_path, device):
    """Many arrays through one process."""

    def run(images, command):
        (tmp_path / "in").mkdir(exist_ok=True)
        for index, image in enumerate(images):
            np.save(tmp_path / "in" / f"{index}.npy", image)
        pixtally(*command.split(), "--device", device, "in", "-o", "out/")
        return [np.load(tmp_path / "out" / f"{index}.npy") for index in range(len(images))]

    return run


def test_equalize_equals_opencv(batch):
    images = gray_images(100)
    for image, result in zip(images, batch(images, "equalize")):
        assert_array_equal(result, cv2.equalizeHist(image))


@pytest.mark.parametrize("clip, tiles", [(2, (8, 8)), (0, (3, 5)), (2.56, (1, 1)), (40, (16, 2))])
def test_clahe_equals_opencv(batch, clip, tiles):
    images = gray_images(25)
    results = batch(images, f"clahe --clip-limit {clip} --tiles {tiles[0]}x{tiles[1]}")
    for image, result in zip(images, results):
        assert_array_equal(result, cv2.createCLAHE(clip, tiles).apply(image))


@pytest.mark.parametrize("clip", [2, 3000])
def test_compat_equals_opencv_at_16_bits(batch, clip):
    rng = np.random.default_rng(16)
    images = [photo("cell.png") * np.uint16(13), rng.integers(0, 65536, (61, 83), dtype=np.uint16)]
    results = batch(images, f"clahe --compat opencv --tiles 3x2 --clip-limit {clip}")
    for image, result in zip(images, results):
        assert_array_equal(result, cv2.createCLAHE(clip, (3, 2)).apply(image))


@pytest.mark.parametrize(
    "command, peer", [("equalize", cv2.equalizeHist), ("clahe", cv2.createCLAHE(2).apply)]
)
def test_colour_by_luma_and_by_channel(filtered, command, peer):
    image = rgb_photo("coffee.png")
    luma = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    change = peer(luma).astype(int) - luma
    shifted = np.clip(image + change[..., None], 0, 255)
    assert_array_equal(filtered(image, command + " --channels luma"), shifted)
    each = np.dstack([peer(plane) for plane in cv2.split(image)])
    assert_array_equal(filtered(image, command + " --channels each"), each)


@pytest.mark.parametrize(
    "dtype, options, bins, limits",
    [
        ("u1", "--bins 16", 16, (0, 256)),
        ("u2", "--bins 7 --range 10:200", 7, (10, 200)),
        ("i2", "--range -3.5:20", 24, (-3, 21)),
        ("f4", "", 256, None),
        ("f4", "--bins 1000 --range -0.1:0.7", 1000, (-0.1, 0.7)),
    ],
)
def test_histogram_equals_numpy(counted, dtype, options, bins, limits):
    rng = np.random.default_rng(2)
    scale = 1 if dtype == "f4" else 100
    image = rng.normal(0, scale, (97, 131, 3))
    image = (image if dtype == "f4" else image.astype(int)).astype(dtype)
    limits = limits or (float(image.min()), float(image.max()))
    header, rows = counted(image, options)
    assert header == "bin,red,green,blue"
    for channel in range(3):
        samples = image[..., channel].astype(float)
        counts, edges = np.histogram(samples, bins, limits)
        if dtype == "i2":
            edges = np.arange(-3, 22)
            counts = [np.sum(samples == value) for value in edges[:-1]]
        assert_array_equal(rows[:, 0], edges[:-1])
        assert_array_equal(rows[:, 1 + channel], counts)


@pytest.mark.parametrize("dtype, low", [("u2", 100), ("i2", -300)])
def test_auto_range_lists_16_bit_values_from_the_least_to_the_greatest(counted, dtype, low):
    image = np.random.default_rng(3).integers(low, 900, (50, 60)).astype(dtype)
    _, rows = counted(image, "--auto-range")
    assert_array_equal(rows[:, 0], np.arange(image.min(), image.max() + 1))
    assert_array_equal(rows[:, 1], np.bincount((image - image.min()).ravel()))


def test_match_histogram_equals_numpy(filtered):
    image, reference = rgb_photo("astronaut.png"), rgb_photo("coffee.png")
    result = filtered(image, "match-histogram", reference=reference)
    for channel in range(3):
        own, wanted = np.sort(image[..., channel], None), np.sort(reference[..., channel], None)
        reached = np.searchsorted(own, image[..., channel], "right")
        assert_array_equal(result[..., channel], wanted[-(-reached * wanted.size // own.size) - 1])


@pytest.mark.parametrize("depth, white", [("", 65535), ("--depth 8", 255)])
def test_stretch_equals_numpy(filtered, depth, white):
    image = rgb_photo("coffee.png") * np.uint16(11) + np.uint16(400)
    low, high = np.percentile(image, [2, 97], method="inverted_cdf").astype(float)
    expected = np.rint(np.clip((image - low) * white / (high - low), 0, white))
    assert_array_equal(filtered(image, f"stretch --low 2 --high 97 {depth}"), expected)


@pytest.mark.parametrize("command", ["equalize", "stretch"])
def test_across_treats_inputs_as_one_image(batch, filtered, command):
    image = photo("cell.png")
    parts = batch([image[:200], image[200:]], command + " --across")
    assert_array_equal(np.vstack(parts), filtered(image, command))
    assert not np.array_equal(parts[0], filtered(image[:200], command))
