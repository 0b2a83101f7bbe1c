"""measure, beside scikit-image, and where its intensities come from."""

import math

import cv2
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage
from skimage.measure import regionprops

from objects.shapes import blobs, discs, medley

SHAPE = "label area perimeter x y left top width height".split()
STATISTICS = {"mean": np.mean, "std": np.std, "min": np.min, "max": np.max, "sum": math.fsum}


def labels_of(mask):
    return ndimage.label(mask, np.ones((3, 3)))[0]


def check(found, labels, image, channels, more=()):
    names = [f"{channel}_{name}" for channel in channels for name in STATISTICS]
    assert list(found) == [*SHAPE, *names, *more]
    rows = []
    for own in regionprops(labels):
        top, left, bottom, right = own.bbox
        samples = np.atleast_3d(image)[own.slice][own.image].T.astype(float)
        rows.append(
            [own.label, own.area, own.perimeter, *own.centroid[::-1]]
            + [left, top, right - left, bottom - top]
            + [statistic(each) for each in samples for statistic in STATISTICS.values()]
        )
    assert rows
    for name, expected in zip(SHAPE + names, np.transpose(rows)):
        assert_allclose(found[name], expected, 0 if "sum" in name else 1e-12, err_msg=name)


@pytest.mark.parametrize("kind, memory", [("uint16", "1M"), ("uint8", "1G"), ("float32", "3M")])
def test_measurements_are_scikit_images(table, tmp_path, device, kind, memory):
    mask = medley(140)[:, :280]
    image = (np.random.default_rng(0).random((*mask.shape, 3)) * 250).astype(kind)
    np.save(tmp_path / "mask.npy", mask)
    np.save(tmp_path / "image.npy", image)
    found = table(
        f"label then measure --image image.npy mask.npy --memory {memory} --device {device}"
    )
    check(found, labels_of(mask), image, ["red", "green", "blue"])


def test_labels_of_other_programs_keep_their_numbers(table, tmp_path):
    labels = (blobs((50, 60)) * (np.arange(60) // 9 % 4 * 1000 + 7)).astype(np.uint16)
    Image.fromarray(labels).save(tmp_path / "labels.png")
    check(table("measure labels.png"), labels, labels, ["gray"])


def test_a_plain_mask_is_labelled_first(table, tmp_path):
    image = (blobs((50, 60)) * 100 + np.arange(60)).astype(np.uint8)
    np.save(tmp_path / "in.npy", image)
    found = table("threshold --value 80 then measure in.npy")
    check(found, labels_of(image > 80), image, ["gray"])


def test_intensities_come_from_after_the_last_change_of_geometry(table, tmp_path):
    image = (blobs((50, 60)) * 100 + np.arange(60)).astype(np.uint8)
    np.save(tmp_path / "in.npy", image)
    found = table(
        "crop --region 5,4,40,30 then equalize then threshold --value 170 then label then measure "
        "in.npy"
    )
    part = image[4:34, 5:45]
    check(found, labels_of(cv2.equalizeHist(part) > 170), part, ["gray"])


def test_nuclei_of_one_channel_are_measured_in_all(table, tmp_path):
    stack = np.random.default_rng(0).integers(0, 200, (3, 2, 40, 50), np.uint16)
    stack[1, 0] += blobs((40, 50)) * np.uint16(1000)
    about = {"axes": "ZCYX", "unit": "um"}
    tifffile.imwrite(tmp_path / "in.tif", stack, imagej=True, resolution=(2, 4), metadata=about)
    found = table(
        "stack --reduce max then select --channels 0 then threshold then label then measure in.tif"
    )
    projection = np.moveaxis(stack.max(0), 0, -1)
    check(found, labels_of(projection[..., 0] > 500), projection, ["c0", "c1"], ["area_um2"])
    assert_allclose(found["area_um2"], found["area"] / 8)


def test_a_folder_gives_one_table(table, tmp_path):
    (tmp_path / "plate").mkdir()
    wells = {"a": [(9, 9, 5), (30, 20, 7)], "b": [], "c": [(20, 20, 9)]}
    masks = [discs((40, 50), *circles) + np.zeros((40, 50), bool) for circles in wells.values()]
    for name, mask in zip(wells, masks):
        noise = np.random.default_rng(0).normal(40, 3, mask.shape)
        Image.fromarray(np.uint8(noise + 150 * mask)).save(tmp_path / f"plate/{name}.png")
    objects = table("threshold then label then measure plate")
    assert [name[-5] for name in objects["file"]] == ["a", "a", "c"]
    assert_array_equal(objects["label"], [1, 2, 1])
    summary = table("threshold then label then measure --summary plate")
    assert list(summary) == ["file", "count", "area"]
    assert_array_equal(summary["count"], [2, 0, 1])
    assert_array_equal(summary["area"], [mask.sum() for mask in masks])
    empty = table("threshold then label then measure plate/b.png")
    assert list(empty)[:9] == SHAPE and not len(empty["label"])


def test_each_mask_of_a_folder_has_its_own_image(table, tmp_path):
    for folder in "masks", "images":
        (tmp_path / folder).mkdir()
    for level in 10, 20:
        np.save(tmp_path / f"masks/{level}.npy", discs((20, 20), (9, 9, 5)))
        tifffile.imwrite(tmp_path / f"images/{level}.tif", np.full((20, 20), level, np.int16))
    assert_array_equal(table("label then measure --image images masks")["gray_mean"], [10, 20])


def test_no_data_has_no_intensity(table, tmp_path):
    np.save(tmp_path / "mask.npy", np.ones((2, 2), bool))
    image = np.float32([[1, 3], [-9999, np.nan]])
    tifffile.imwrite(tmp_path / "image.tif", image, extratags=[(42113, "s", 0, "-9999")])
    found = table("measure --image image.tif mask.npy")
    assert [found[name][0] for name in ("area", "gray_mean", "gray_std")] == [4, 2, 1]


def test_a_given_no_data_value_is_the_inputs_and_no_label(table, tmp_path):
    np.save(tmp_path / "in.npy", np.uint8([[9, 0, 8, 2, 7]]))
    assert_array_equal(table("label then measure --nodata 2 in.npy")["gray_sum"], [9, 8, 7])


@pytest.mark.parametrize(
    "pixels, options, cause",
    [
        (np.uint8([[1, 2]]), "--image other.npy", "same size"),
        (np.float32([[0.5, 2]]), "", "whole numbers"),
        (np.uint8([[[1, 2, 3]] * 5] * 5), "", "has colours"),
    ],
)
def test_what_cannot_be_measured_is_refused(pixtally, tmp_path, pixels, options, cause):
    np.save(tmp_path / "in.npy", pixels)
    np.save(tmp_path / "other.npy", np.zeros((3, 3), np.uint8))
    assert cause in pixtally("measure", *options.split(), "in.npy", status=2).stderr


@pytest.mark.optional
def test_each_allocation_may_fail(pixtally, tmp_path):
    np.save(tmp_path / "in.npy", medley(140)[:, :200])
    chain = "despeckle then label --fill-holes --split then measure --device cpu in.npy".split()
    expected, successes = pixtally(*chain).stdout, 0
    for count in range(1, 1000):
        done = pixtally(*chain, env={"PIXTALLY_FAULT": f"alloc:{count}"}, status=(0, 2))
        assert done.stdout == expected if done.returncode == 0 else "memory" in done.stderr
        successes = successes + 1 if done.returncode == 0 else 0
        if successes == 5:
            break
    assert 50 < count < 999


@pytest.mark.parametrize(
    "name, mode, dpi, is_scan",
    [
        ("a.png", "RGB", 300, False),
        ("a.jpg", "RGB", 350, False),
        ("a.png", "RGB", 48, False),
        ("a.jpg", "RGB", 119, False),
        ("a.png", "L", 29, False),
        ("a.jpg", "RGB", 600, True),
        ("a.png", "L", 300, True),
        ("a.tif", "RGB", 300, True),
    ],
)
def test_a_nominal_resolution_gives_no_area(pixtally, tmp_path, name, mode, dpi, is_scan):
    Image.new(mode, (8, 8), "white").save(tmp_path / name, dpi=(dpi, dpi))
    assert ("area_mm2" in pixtally("label", "then", "measure", name).stdout) == is_scan
