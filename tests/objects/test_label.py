"""label, beside SciPy and scikit-image."""

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import ndimage
from skimage.feature import peak_local_max
from skimage.segmentation import clear_border, find_boundaries, relabel_sequential, watershed

from objects.shapes import blobs, discs, matches, medley
from peaks import peak_bytes

CORNERS = np.ones((3, 3))


@pytest.mark.parametrize("connectivity, memory", [(8, "1G"), (8, "1M"), (4, "3M")])
def test_labels_are_scipys(filtered, device, connectivity, memory):
    mask = medley()
    labels = filtered(mask, f"label --connectivity {connectivity} --memory {memory}", device)
    assert labels.dtype == np.uint32
    assert_array_equal(labels, ndimage.label(mask, CORNERS if connectivity == 8 else None)[0])


def test_holes_are_filled_before_objects_are_dropped(filtered, device):
    mask = medley()
    labels = ndimage.label(ndimage.binary_fill_holes(mask), CORNERS)[0]
    areas = np.bincount(labels.ravel())[labels]
    expected = relabel_sequential(clear_border(labels) * ((areas >= 5) & (areas <= 400)))[0]
    command = "label --fill-holes --min-area 5 --max-area 400 --drop-border"
    assert expected.max() > 20
    assert_array_equal(filtered(mask, command, device), expected)


def test_each_page_counts_from_one_and_labels_are_never_lossy(pixtally, tmp_path):
    pages = np.uint8([blobs((40, 50), seed) for seed in range(2)]) * 255
    (tmp_path / "in").mkdir()
    tifffile.imwrite(tmp_path / "in/pages.tif", pages, photometric="minisblack")
    Image.fromarray(pages[0]).save(tmp_path / "in/lossy.jpg")
    Image.fromarray(pages[1]).save(tmp_path / "in/plain.png")
    pixtally("threshold", "then", "label", "in", "-o", "out/")
    expected = [ndimage.label(page, CORNERS)[0] for page in pages]
    assert_array_equal(tifffile.imread(tmp_path / "out/pages.tif"), expected)
    for stem, labels in zip(["lossy", "plain"], expected):
        (path,) = (tmp_path / "out").glob(f"{stem}.*")
        assert_array_equal(Image.open(path), labels)


def test_png_refuses_more_labels_than_it_can_number(pixtally, tmp_path):
    dots = np.tile(np.uint8([[1, 0], [0, 0]]), (256, 256))
    np.save(tmp_path / "in.npy", dots)
    assert "up to 65535" in pixtally("label", "in.npy", "-o", "out.png", status=2).stderr
    assert not (tmp_path / "out.png").exists()
    dots[0, 0] = 0
    np.save(tmp_path / "in.npy", dots)
    pixtally("label", "in.npy", "-o", "out.png")
    assert_array_equal(Image.open(tmp_path / "out.png"), ndimage.label(dots)[0])


def test_limits_that_keep_nothing_are_refused(pixtally):
    done = pixtally("label", "--min-area", 9, "--max-area", 8, "in.png", "-o", "o.tif", status=2)
    assert "--min-area is above --max-area" in done.stderr


@pytest.mark.parametrize("radius", [6, 20, 90])
def test_split_parts_discs_at_their_neck(filtered, radius):
    centres = [(round(x * radius), round(1.5 * radius)) for x in (1.5, 3.1, 4.7)]
    mask = discs((3 * radius, 7 * radius), *((x, y, radius) for x, y in centres))
    labels = filtered(mask, "label --split")
    assert_array_equal(labels > 0, mask)
    assert [labels[y, x] for x, y in centres] == [1, 2, 3] and labels.max() == 3
    areas = np.bincount(labels.ravel())[1:]
    assert np.ptp(areas) < 0.2 * areas.mean()


def test_split_leaves_ellipses_whole(filtered):
    random, (y, x) = np.random.default_rng(0), np.indices((90, 90)) - 45.3
    cells = []
    for angle, long, ratio in random.uniform((0, 4, 1), (np.pi, 42, 3), (100, 3)):
        along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        cells.append(np.hypot(along, across * ratio) < long)
    assert filtered(np.vstack(cells), "label --split").max() == len(cells)


def peer_watershed(mask, sigma, spacing):
    distances = ndimage.distance_transform_edt(mask)
    peaks = peak_local_max(ndimage.gaussian_filter(distances, sigma), spacing, exclude_border=False)
    markers = np.zeros(mask.shape, int)
    markers[tuple(peaks.T)] = np.arange(len(peaks)) + 1
    return watershed(-distances, markers, mask=mask)


# The peer has the best of six settings for each subject.
@pytest.mark.parametrize("subject, sigma, spacing", [("fluorescent", 1, 3), ("stained", 1, 7)])
def test_split_matches_nuclei_as_well_as_a_watershed(filtered, corpus, subject, sigma, spacing):
    ours = theirs = 0
    for path in (corpus / "nuclei" / subject / "truth").iterdir():
        truth = np.asarray(Image.open(path))
        ours += matches(filtered(truth > 0, "label --split"), truth)
        theirs += matches(peer_watershed(truth > 0, sigma, spacing), truth)
    assert ours[0] / ours[1:].mean() >= theirs[0] / theirs[1:].mean() > 0.9


@pytest.mark.parametrize("options", ["", "--fill-holes --split --min-area 4"])
def test_labels_do_not_depend_on_memory_or_threads(filtered, options):
    mask = np.tile(medley(), (3, 4))
    tight = filtered(mask, f"label {options} --memory 1M --threads 3")
    assert_array_equal(tight, filtered(mask, f"label {options} --threads 1"))


@pytest.mark.unsanitized
def test_labels_larger_than_memory_are_measured(tmp_path):
    tile = np.pad(discs((60, 60), (20, 30, 14), (42, 30, 14)), (0, 40))
    np.save(tmp_path / "in.npy", np.tile(tile, (60, 50)))
    chain = "label --split then measure --device cpu --threads 2 --memory 16M".split()
    assert peak_bytes(*chain, tmp_path / "in.npy", "-o", tmp_path / "out.npy") < 40 << 20
    assert len(np.load(tmp_path / "out.npy")) == 2 * 60 * 50


@pytest.mark.unsanitized
def test_one_huge_object_is_split_in_little_memory(tmp_path):
    np.save(tmp_path / "in.npy", np.pad(np.ones((1500, 3000), bool), (1, 0)))
    words = ["label", "--split", "--device", "cpu", "--memory", "16M", tmp_path / "in.npy"]
    assert peak_bytes(*words, "-o", tmp_path / "out.npy") < 40 << 20
    assert np.load(tmp_path / "out.npy").max() == 1


def test_colors_tell_objects_apart(filtered, device):
    mask = blobs((60, 80))
    labels, count = ndimage.label(mask, CORNERS)
    picture = filtered(mask, "label --draw colors", device)
    assert picture.dtype == np.uint8 and not picture[~mask].any()
    pairs = np.unique(np.dstack([labels, picture]).reshape(-1, 4), axis=0)
    assert len(pairs) == len(np.unique(pairs[:, 1:], axis=0)) == count + 1


def test_outlines_lie_over_the_input_of_the_chain(filtered, device):
    mask = np.pad(blobs((60, 80)), 1)
    image = (mask * 150 + np.arange(82)).astype(np.uint8)
    command = "threshold --value 120 then label --draw outlines --memory 1M"
    picture = filtered(image, command, device)
    outlines = find_boundaries(mask, mode="inner")
    assert_array_equal(np.ptp(picture, axis=2) > 0, outlines)
    assert_array_equal(picture[~outlines][:, 0], image[~outlines])


def test_a_dim_deep_image_shows_under_its_outlines(filtered):
    image = (blobs((60, 80)) * 300 + 100).astype(np.uint16)
    picture = filtered(image, "threshold --value 200 then label --draw outlines")
    assert set(picture[np.ptp(picture, axis=2) == 0].ravel()) == {0, 255}
