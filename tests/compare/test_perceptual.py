"""`--perceptual`: what it forgives, what it must see, and how it goes with the other rules."""

import io

import numpy as np
import pytest
from compare.drawings import bounds_of, edited, lies_within, text_page
from PIL import Image

PAGE = text_page()
DIGIT = text_page(edited(5, ".35", ".85"))
SHIFTED = text_page(shift=(2, 1))


def through_jpeg(pixels):
    Image.fromarray(pixels).save(data := io.BytesIO(), "JPEG", quality=90)
    return np.array(Image.open(data))


def test_no_error_on_the_corpus(compare, corpus, tmp_path):
    for path in (corpus / "screenshots").glob("*/*-*.png"):
        for side, target in ("old", path.with_name("expected.png")), ("new", path):
            (tmp_path / side / path.parent.name).mkdir(parents=True, exist_ok=True)
            (tmp_path / side / path.parent.name / path.name).symlink_to(target)
    files = compare("old", "new", "--perceptual", status=1)["files"]
    assert len(files) > 40 and all(file["equal"] == ("benign" in file["name"]) for file in files)
    for file in files:
        if "real-row" in file["name"]:
            grown = file["actual"]["height"] - file["expected"]["height"]
            assert [count for _, count in file["inserted_rows"]] == [grown]
            assert not file["removed_rows"] and not file["regions"]
    lenient = "--only", "*digit*", "--ignore-antialiasing", "--tolerance", 25
    assert compare("old", "new", *lenient, status=1)["counts"]["equal"] == 0


@pytest.mark.parametrize("noisy", [SHIFTED, through_jpeg(PAGE)], ids=["shift", "jpeg"])
def test_noise_is_forgiven_only_on_request(compare, noisy):
    exact = compare(PAGE, noisy, status=1)["differing_pixels"]
    assert compare(PAGE, noisy, "--perceptual", status=0)["forgiven_pixels"] == exact > 5000
    compare(PAGE, noisy, "--perceptual", "--sensitivity", 8, status=1)


@pytest.mark.parametrize("old, new", [(".35", ".85"), ("1,", "1."), ("Ltd", "Ltb")])
def test_one_character_is_seen_and_located(compare, old, new):
    changed = text_page(edited(5, old, new))
    (region,) = compare(PAGE, changed, "--perceptual", status=1)["regions"]
    assert lies_within(region, bounds_of((PAGE != changed).any(axis=2)))
    compare(PAGE, changed, "--perceptual", "--sensitivity", 0.1, status=0)


def test_a_digit_is_seen_under_noise_on_any_device_and_in_any_bands(compare):
    ways = [], ["--device", "opencl"], ["--memory", "1M", "--threads", 3]
    first, *others = (compare(SHIFTED, DIGIT, "--perceptual", *way, status=1) for way in ways)
    assert others == [first, first]
    (region,) = first["regions"]
    x, y, width, height = bounds_of((PAGE != DIGIT).any(axis=2))
    reach = 8  # of the tests, within which noise is marked too
    assert lies_within(region, [x - reach, y - reach, width + 2 * reach, height + 2 * reach])


@pytest.mark.parametrize("tolerance", [0, 10, 25, 60])
def test_antialiasing_and_a_tolerance_together_hide_no_character(compare, save, tolerance):
    for old, new in "38", "56", "08", "68", "89", "17", ",.":
        save(f"old/{old}{new}.png", text_page([f"$1,2{old}4"]))
        save(f"new/{old}{new}.png", text_page([f"$1,2{new}4"]))
    result = compare("old", "new", "--ignore-antialiasing", "--tolerance", tolerance, status=1)
    assert result["counts"]["changed"] == 7


def test_alpha_counts_but_not_the_color_under_it(compare):
    glyphs = 255 - PAGE[..., :1]
    black, white = (np.dstack([np.full_like(PAGE, level), glyphs]) for level in (0, 255))
    compare(black, np.where(glyphs > 0, black, white), "--perceptual", status=0)
    compare(black, white, "--perceptual", status=1)
    for image in black, white:
        compare(image, np.dstack([image[..., :3], 255 - DIGIT[..., :1]]), "--perceptual", status=1)
        compare(image, image[..., :3], "--perceptual", status=1)


@pytest.mark.parametrize("kind, scale", [("u2", 257), ("u2", 4), ("f4", 1 / 255), ("i2", 128)])
def test_deep_and_dim_images_are_judged_alike(compare, kind, scale):
    page, shifted, digit = (image.astype(kind) * scale for image in (PAGE, SHIFTED, DIGIT))
    compare(page, shifted, "--perceptual", status=0)
    compare(page, digit, "--perceptual", status=1)


def test_what_cannot_be_displayed_is_never_forgiven(compare):
    compare(PAGE.astype("f4"), DIGIT.astype("f4"), "--perceptual", status=1)
    black = np.zeros((20, 20), "f4")
    for value in np.nan, -5:
        compare(black, np.where(np.eye(20), value, black).astype("f4"), "--perceptual", status=1)
    bands = np.zeros((20, 20, 5), "u1")
    compare(bands, bands + np.uint8([0, 0, 0, 0, 1]), "--perceptual", status=1)


def test_an_ignored_change_does_not_spill_over(compare):
    box = ",".join(map(str, bounds_of((PAGE != DIGIT).any(axis=2))))
    compare(through_jpeg(PAGE), DIGIT, "--perceptual", "--ignore", box, status=0)
    compare(through_jpeg(PAGE), DIGIT, "--perceptual", status=1)
