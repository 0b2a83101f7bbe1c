"""Where things changed: aligned rows, regions and pages."""

import numpy as np
import pytest
from compare.drawings import LINE, LINES, bounds_of, edited, lies_within, text_page
from PIL import Image
from scipy import ndimage

LONGER = LINES[:3] + ["A late fee"] + LINES[3:]


def without(image, hunks):
    return np.delete(image, [y for top, count in hunks for y in range(top, top + count)], axis=0)


def test_an_inserted_row_and_a_change_below_it_are_both_shown(pixtally, compare, tmp_path):
    old, longer, new = map(text_page, (LINES, LONGER, edited(9, ".35", ".85", LONGER)))
    amount = bounds_of((longer != new).any(axis=2))
    result = compare(old, new, "--diff", "d.png", status=1)
    ((top, count),) = result["inserted_rows"]
    assert count == LINE and np.array_equal(without(longer, [(top, count)]), old)
    assert (result["regions"], result["removed_rows"]) == ([amount], [])
    diff = np.array(Image.open(tmp_path / "d.png"))
    assert bounds_of((diff == (255, 0, 0)).all(axis=2)) == amount
    assert bounds_of(diff[..., 1] > diff[..., 2]) == [0, top, 320, LINE]
    text = pixtally("compare", "expected.npy", "actual.npy", status=1).stdout
    assert f"{LINE} rows inserted; changed within {','.join(map(str, amount))}" in text

    result = compare(new, old, status=1)
    amount[1] -= LINE
    assert (result["regions"], result["removed_rows"]) == ([amount], [[top, LINE]])


def test_rows_are_aligned_under_noise(compare):
    old, new = text_page(shift=(2, 1)), text_page(edited(9, ".35", ".85", LONGER))
    result = compare(old, new, "--perceptual", status=1)
    ((top, count),), (region,) = result["inserted_rows"], result["regions"]
    assert abs(top - 3 * LINE) <= 8 and count == LINE and not result["removed_rows"]
    assert lies_within(region, [230, 9 * LINE, 60, LINE])


def test_rows_are_aligned_beside_a_column_that_stays(compare):
    old, new = text_page(), text_page(LONGER)
    for image in old, new:
        image[:, 300:] = np.arange(len(image))[:, None, None] // 2
    result = compare(old, new, "--ignore", "300,0,20,999", status=1)
    assert [count for _, count in result["inserted_rows"]] == [LINE] and not result["regions"]


@pytest.mark.parametrize("seed", range(6))
def test_any_edit_of_rows_is_undone(compare, seed):
    random = np.random.default_rng(seed)
    whole = random.integers(0, 255, (400, 70), np.uint8)
    tops = random.permutation([0, 80, 160, 240, 320, 390])
    cuts = [(top, 10 if top == 390 else 2 * random.integers(1, 15)) for top in tops]
    old, new = without(whole, cuts[:2]), without(whole, [*cuts[2:5], (60, 1)])
    result = compare(old, new, "--memory", "1M", status=1)
    removed, inserted = result["removed_rows"], result["inserted_rows"]
    assert np.array_equal(without(old, removed), without(new, inserted))
    assert (len(inserted), len(removed), result["regions"]) == (2, 4, [])


def test_ignored_regions_move_with_the_expected_rows(compare, save):
    old, changed = text_page(), text_page(edited(8, ".35", ".85"))
    new = text_page(edited(9, ".35", ".85", LONGER))
    differs = (old != changed).any(axis=2)
    box = ",".join(map(str, bounds_of(differs)))
    for option in ("--ignore", box), ("--ignore-mask", save("mask.png", differs)):
        result = compare(old, new, *option, status=1)
        assert result["differing_pixels"] == LINE * 320 and not result["regions"]


def test_regions_cover_all_changes_and_keep_far_ones_apart(compare):
    changed = np.random.default_rng(1).random((300, 400)) < 0.0008
    regions = compare(np.zeros_like(changed, "u1"), changed.astype("u1"), status=1)["regions"]
    covered = np.zeros_like(changed)
    for x, y, width, height in regions:
        assert bounds_of(changed[y : y + height, x : x + width]) == [0, 0, width, height]
        covered[y : y + height, x : x + width] = True
    clusters = [ndimage.label(ndimage.maximum_filter(changed, side))[1] for side in (20, 13)]
    assert covered[changed].all() and clusters[0] < len(regions) <= clusters[1]


def test_the_list_of_regions_is_bounded(compare):
    dots = np.zeros((700, 700), "u1")
    dots[::20, ::20] = 1
    regions = compare(0 * dots, dots, status=1)["regions"]
    for x, y, width, height in regions:
        dots[y : y + height, x : x + width] = 0
    assert len(regions) == 1000 and not dots.any()


def test_each_changed_page_has_its_own_figures(compare, save):
    pages = np.zeros((5, 6, 7), np.uint8)
    save("a.tif", pages)
    pages[1, 2, 3], pages[4, :2, :3] = 9, 200
    found = compare("a.tif", save("b.tif", pages), status=1)["changed_pages"]
    keys = "page", "differing_pixels", "max_difference", "regions"
    figures = [[page[key] for key in keys] for page in found]
    assert figures == [[1, 1, 9, [[3, 2, 1, 1]]], [4, 6, 200, [[0, 0, 3, 2]]]]
