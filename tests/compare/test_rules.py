"""Rules by name, masks, `--only` and the Markdown summary."""

import numpy as np
import pytest
from compare.test_trees import contents

BLACK = np.zeros((20, 30), np.uint8)
NAMES = ["home.png", "dark/home.png", "dark/deep/a b.png", "charts/cafe\u0301.png"]


@pytest.fixture
def dotted(save):
    """Two folders, in which each image has one pixel off by 5, at 3,2."""
    dot = BLACK.copy()
    dot[2, 3] = 5
    for name in NAMES:
        save(f"old/{name}", BLACK), save(f"new/{name}", dot)
    save("config/dot.png", dot)
    return "old", "new"


def failing(result):
    return {file["name"] for file in result["files"] if not file["equal"]}


RULES = """# Later lines win.
dark/ --tolerance 5
"*/a b.png" --tolerance=4  # but not here
caf\u00e9.png --allow 1
**/caf\u00e9.png --ignore-mask dot.png
"""


@pytest.mark.parametrize(
    "encoding, end", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", " \r")]
)
def test_rules_apply_by_name(compare, dotted, tmp_path, encoding, end):
    (tmp_path / "config/rules").write_bytes(RULES.replace("\n", end).encode(encoding))
    rules = "--rules", "config/rules"
    assert failing(compare(*dotted, *rules, status=1)) == {"home.png", "dark/deep/a b.png"}
    assert failing(compare(*dotted, *rules, "--tolerance", 9, status=1)) == {"dark/deep/a b.png"}
    compare(*dotted, *rules, "--ignore", "3,2,1,1", status=0)


def test_an_unused_rule_is_noted(pixtally, dotted, tmp_path):
    (tmp_path / "rules").write_text("* --allow 1\nlight/* --allow 2\n")
    done = pixtally("compare", *dotted, "--rules", "rules")
    assert "line 2: no image matches 'light/*'" in done.stderr


@pytest.mark.parametrize(
    "line, cause",
    [
        ("* --tolerence 2", "did you mean --tolerance"),
        ("* --tolerance x", "--tolerance"),
        ("* --ignore 1,2", "--ignore"),
        ("* --update", "unknown option"),
        ("* --ignore-mask absent.png", "absent.png"),
        ("a b.png --allow 1", "in quotes"),
        ("'a --allow 1", "not closed"),
        ("*.png", "needs options"),
    ],
)
def test_a_bad_rule_is_named_before_any_work(pixtally, dotted, tmp_path, line, cause):
    (tmp_path / "rules").write_text(f"\n{line}\n")
    done = pixtally("compare", *dotted, "--rules", "rules", status=2)
    assert "rules: line 2: " in done.stderr and cause in done.stderr and not done.stdout


def test_a_mask_ignores_where_it_is_neither_black_nor_transparent(compare, save):
    mask = np.random.default_rng(1).integers(0, 2, (20, 30, 4), np.uint8)
    counted = ~(mask[..., :3].any(axis=2) & (mask[..., 3] > 0))
    result = compare(BLACK, BLACK + 1, "--ignore-mask", save("mask.png", mask), status=1)
    assert result["differing_pixels"] == result["pixels"] == counted.sum()


def test_masks_in_a_folder_among_the_expected_images(pixtally, compare, dotted, save, tmp_path):
    save("old/masks/dark/home.png", BLACK + 1)
    masks = "--ignore-mask", "old/masks"
    assert failing(compare(*dotted, *masks, status=1)) == set(NAMES) - {"dark/home.png"}
    pixtally("compare", *dotted, *masks, "--update", "--prune")
    assert (tmp_path / "old/masks/dark/home.png").exists()


def test_refusals(pixtally, dotted, save, tmp_path):
    save("small.png", BLACK[:5])
    (tmp_path / "rules").write_text("* --allow 1\n")
    for words, cause in [
        ("--ignore-mask small.png", "has 30x5"),
        ("--ignore-mask small.png --markdown small.png", "would replace"),
        ("--rules rules --junit rules", "would replace"),
        ("--markdown old/home.png", "would replace"),
        ("--markdown - --json", "only one"),
        ("--only light/* --update", "no image matches"),
        ("--sensitivity 2", "--perceptual"),
    ]:
        assert cause in pixtally("compare", *dotted, *words.split(), status=2).stderr


@pytest.mark.parametrize(
    "glob, chosen",
    [("home.png", [0]), ("**/home.png", [0, 1]), ("dark/*", [1, 2])]
    + [("./dark/", [1, 2]), ("*\u00e9*", [3])],
)
def test_only_matches_whole_relative_names(compare, dotted, glob, chosen):
    assert failing(compare(*dotted, "--only", glob, status=1)) == {NAMES[i] for i in chosen}


def test_only_limits_update_and_prune(pixtally, trees, tmp_path):
    old, new = (contents(tmp_path / tree) for tree in trees)
    pixtally("compare", *trees, "--only", "c/*", "--only", "same.png", "--update", "--prune")
    assert contents(tmp_path / "old") == old | {"c/add.png": new["c/add.png"]}
    pixtally("compare", *trees, "--only", "gone.png", "--update", "--prune")
    assert contents(tmp_path / "old") == new | {"a/b/edit.png": old["a/b/edit.png"]}


def test_markdown(pixtally, trees, save, tmp_path):
    save("new/a|`<b>[x](y)\n@me.png", BLACK)
    pixtally("compare", *trees, "--markdown", "out/summary.md", status=1)
    text = (tmp_path / "out/summary.md").read_text()
    assert pixtally("compare", *trees, "--markdown", "-", status=1).stdout == text
    heading, _, _, _, *rows = text.splitlines()
    assert heading == "### 5 images: 1 equal, 1 changed, 2 new, 1 missing"
    assert rows[0].startswith("| `a/b/edit.png` | changed | 1 of 600 pixels differ")
    assert [row.count("|") for row in rows] == [4] * 4
    assert all(markup not in text for markup in ("<b>", "[x]", "@me"))
    assert pixtally("compare", "old", "old", "--markdown", "-").stdout == "### 3 images: 3 equal\n"


def test_markdown_fits_a_comment(pixtally, trees, tmp_path):
    for number in range(400):
        (tmp_path / f"new/{number:0200}.png").symlink_to("same.png")
    text = pixtally("compare", *trees, "--markdown", "-", status=1).stdout
    assert len(text) < 65536 and text.endswith(f"And {403 - text.count('.png')} more.\n")
