"""No command changes a file but its outputs, or passes over an image in silence."""

import json
import os
import random
import resource
import shlex
import subprocess

import numpy as np
import pytest
from PIL import Image

from paths import CASES, IMAGES, PIXTALLY


@pytest.mark.parametrize(
    "line",
    [
        "equalize x.png --mask m.png -o m.png",
        "equalize x.png --mask x.png -o x.png",
        "equalize x.png --mask m.png -o soft.png",
        "equalize x.png --mask soft.png -o m.png",
        "equalize x.png --mask G/ -o G/",
        "equalize x.png --mask m.png -o new/../{dir}/m.png",
        "equalize x.png --mask m.png -o o.png --log hard",
        "match-histogram x.png --reference m.png -o ./m.png",
        "accumulate --grid 2x2 p.csv --format npy -o p.csv",
        "stack x.png m.png -o m.png",
        "equalize --mask m.png then histogram x.png -o soft.png",
        "convert x.png -o o.png --log x.pgw",
        "equalize x.png --mask m.png.msk -o m.png",
        "compare G R --junit G/x.png",
        "compare G R --junit R/x.png",
        "compare G R --diff D",
        "compare m.png x.png --diff soft.png",
        "compare r/index-pictures/0-actual.png x.png --report r",
        "compare G R/dark/x.png --update",
        "compare G/x.png R --update",
    ],
)
def test_refused_before_anything_is_lost(pixtally, picture, tree, tmp_path, line):
    for name in "x m G/x R/x R/dark/x r/index-pictures/0-actual".split():
        picture(f"{name}.png")
    (tmp_path / "p.csv").write_text("x,y\n0,1\n")
    (tmp_path / "x.pgw").write_text("1\n0\n0\n-1\n5\n5\n")
    picture("m.png.msk")
    (tmp_path / "D").mkdir()
    os.symlink("m.png", tmp_path / "soft.png")
    os.symlink("../G/x.png", tmp_path / "D/x.png")
    os.link(tmp_path / "m.png", tmp_path / "hard")
    before = tree(".")
    done = pixtally(*line.split(), status=2)
    assert "is an input" in done.stderr or "two files or two folders" in done.stderr
    assert tree(".") == before


def test_standard_output_is_not_an_input(picture, tmp_path):
    picture("x.png")
    before = (tmp_path / "x.png").read_bytes()
    with open(tmp_path / "x.png", "ab") as same:
        done = subprocess.run([PIXTALLY, "sums", "x.png"], cwd=tmp_path, stdout=same)
    assert done.returncode == 2 and (tmp_path / "x.png").read_bytes() == before


def test_hard_links_are_separate_names(pixtally, picture, pixels, tmp_path):
    image = picture("in/a.png")
    for name in "in/b.png", "kept.png":
        os.link(tmp_path / "in/a.png", tmp_path / name)
    pixtally("max-pool", "in", "-o", "in/")
    assert pixels("in/a.png").shape == pixels("in/b.png").shape == (3, 4)
    assert np.array_equal(pixels("kept.png"), image)


def test_prune_deletes_nothing_through_a_link(pixtally, picture, tree, tmp_path):
    for name in "G/a", "G/old", "R/a", "elsewhere/b":
        picture(f"{name}.png")
    os.symlink("../elsewhere", tmp_path / "G/lib")
    os.symlink("../elsewhere/b.png", tmp_path / "G/linked.png")
    done = pixtally("compare", "G", "R", "--update", "--prune", status=1)
    assert list(tree("elsewhere")) == ["b.png"] and "linked folder" in done.stderr
    assert sorted(os.listdir(tmp_path / "G")) == ["a.png", "lib"]


def test_an_update_changes_no_image_that_was_equal(pixtally, picture, tree, tmp_path):
    picture("G/a.png"), picture("R/b.png")
    (tmp_path / "R/a.png").write_bytes((tmp_path / "G/a.png").read_bytes())
    os.symlink("a.png", tmp_path / "G/b.png")
    before = tree(".")
    assert "nothing was updated" in pixtally("compare", "G", "R", "--update", status=2).stderr
    assert tree(".") == before


def test_a_retry_puts_a_listed_file_where_it_was(pixtally, picture, tree, tmp_path):
    picture("in/x.png"), picture("in/b/x.png")
    for base, top in ([], "in/"), (["--base", "in"], ""), (["--base", tmp_path / "in"], ""):
        words = ["convert", "--files-from", "-", *base, "-o", f"out{len(top)}/"]
        pixtally(*words, input="in/x.png\nin/b/x.png\n")
        whole = tree(f"out{len(top)}")
        pixtally(*words, input="in/b/x.png\n")
        assert sorted(whole) == [f"{top}b/x.png", f"{top}x.png"] and tree(f"out{len(top)}") == whole
    for base, name in ([], "in/b/../x.png"), (["--base", "in/b"], "in/x.png"):
        done = pixtally("convert", "--files-from", "-", *base, "-o", "no/", input=name, status=2)
        assert "--base" in done.stderr and not (tmp_path / "no").exists()
    assert pixtally("sums", "--files-from", "-", input="in/b/../x.png").stdout


@pytest.mark.parametrize(
    "content",
    [
        b"a.png\rb c.png\r",
        b"a.png\n   \n\t\nb c.png",
        b'  a.png \r\n"b c.png"\r\n',
        "a.png\r\nb c.png\r\n".encode("utf-16"),
        "a.png\r\nb c.png\r\n".encode("utf-32"),
    ],
)
def test_a_list_as_people_save_it(pixtally, picture, tree, tmp_path, content):
    picture("a.png"), picture("b c.png")
    (tmp_path / "list").write_bytes(content)
    pixtally("convert", "--files-from", "list", "-o", "out/")
    assert sorted(tree("out")) == ["a.png", "b c.png"]


def test_no_name_after_a_zero_byte_is_lost(pixtally, picture, tree, tmp_path):
    picture("a.png"), picture("b.png")
    (tmp_path / "list").write_bytes("a.png\0b.png\0".encode("utf-16"))
    command = "convert --files-from list -o out/".split()
    assert "add --null" in pixtally(*command, status=2).stderr
    pixtally(*command, "--null")
    assert sorted(tree("out")) == ["a.png", "b.png"]


@pytest.mark.parametrize("name", ["/dev/stdout", "-", "all.log"])
def test_a_log_on_standard_output_is_appended(picture, tmp_path, name):
    picture("a.png")
    (tmp_path / "all.log").write_text("earlier\n")
    line = shlex.join([str(PIXTALLY), "convert", "a.png", "-o", "b.png", "--log", name])
    subprocess.run(line + " >> all.log", shell=True, cwd=tmp_path, check=True)
    earlier, entry = (tmp_path / "all.log").read_text().splitlines()
    assert earlier == "earlier" and json.loads(entry)["status"] == "ok"


def test_images_that_cannot_be_read_are_named(pixtally, picture, tree, tmp_path):
    Image.fromarray(picture("in/a.png")).save(tmp_path / "in/a.gif")
    (tmp_path / "in/b.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    (tmp_path / "in/notes.txt").write_text("")
    os.symlink("gone", tmp_path / "in/more")
    done = pixtally("convert", "in", "-r", "--format", "png", "-o", "out/", status=2)
    assert all(name in done.stderr for name in ("in/a.gif", "in/b.HEIC", "in/more"))
    assert "1 file that is not an image" in done.stderr and "1 of 3 files done" in done.stderr
    assert list(tree("out")) == ["a.png"]


def test_a_heic_file_is_not_taken_for_changed_in_place(pixtally, picture, tree, tmp_path):
    picture("in/a.png")
    (tmp_path / "in/b.heic").write_bytes((CASES / "phone.heic").read_bytes())
    for words in [], ["--drop", "private"]:
        said = pixtally("invert", "in", "-o", "in/", *words, status=2).stderr
        assert "in/b.heic: HEIC can only be read" in said and "1 of 2 files done" in said
    assert "b.jpg" not in tree("in")
    pixtally("convert", "in", "-o", "out/")
    assert sorted(tree("out")) == ["a.png", "b.jpg"]


@pytest.mark.parametrize("words", ["--drop all", "--tile-size 100", "--pyramid max"])
def test_a_bad_option_is_one_error_for_a_batch(pixtally, picture, tmp_path, words):
    picture("in/a.png")
    picture("in/b.png")
    done = pixtally("convert", "in", "-o", "out/", *words.split(), status=2)
    assert len(done.stderr.splitlines()) == 1 and words.split()[0] in done.stderr


def test_an_unreadable_image_passes_only_with_equal_bytes(pixtally, tmp_path):
    for side, level in ("G", 10), ("R", 11):
        (tmp_path / side).mkdir()
        for name, own in ("a.png", 10), ("same.bmp", 10), ("other.bmp", level):
            Image.new("L", (4, 4), own).save(tmp_path / side / name)
    files = json.loads(pixtally("compare", "G", "R", "--json", status=1).stdout)["files"]
    assert [file["name"] for file in files if not file["equal"]] == ["other.bmp"]
    assert len(files) == 3
    pixtally("compare", "G", "R", "--update")
    pixtally("compare", "G", "R")


def test_a_mask_never_inherits_a_lossy_format(pixtally, tree, pixels, tmp_path):
    photo = IMAGES / "hubble_deep_field.jpg"
    count = int(pixtally("cascade", photo, "-o", "masks/").stdout)
    assert list(tree("masks")) == ["hubble_deep_field.png"]
    assert np.count_nonzero(pixels("masks/hubble_deep_field.png")) == count
    assert pixtally("cascade", photo, "-o", "-", text=False).stdout.startswith(b"\x89PNG")


def test_a_batch_stays_within_the_open_files_allowed(pixtally, picture, tree):
    for n in range(150):
        picture(f"in/{n}.png", (200, 200))

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    pixtally(*"equalize in -o out/ --threads 64 --device cpu".split(), preexec_fn=limit)
    assert len(tree("out")) == 150


def test_rows_that_cannot_fit_are_refused_at_once(pixtally, tmp_path):
    np.lib.format.open_memmap(tmp_path / "row.npy", "w+", np.uint8, (1, 2**28))
    done = pixtally("max-pool", "row.npy", "-o", "o.npy", "--memory", "32M", status=2)
    assert "raise --memory" in done.stderr and not (tmp_path / "o.npy").exists()


def random_command(seeded):
    """Its words, and the names of the files that it may write."""
    images = "a.png b.png c.png ./a.png d/../b.png soft.png hard.png up/c.png".split()

    def image():
        return seeded.choice(images)

    output = seeded.choice([image(), image(), "new.png", "dangling.png"])
    other = seeded.choice("t.csv t-soft.csv t-hard.csv a-soft.csv a-hard.csv n.csv".split())
    source = image()
    return seeded.choice(
        [
            (["equalize", source, "--mask", image(), "-o", output], [output]),
            (["match-histogram", source, "--reference", image(), "-o", output], [output]),
            (["stack", source, image(), "-o", output], [output]),
            (["max-pool", source, "-o", output, "--log", other], [output, other]),
            (["cascade", source, "-o", output, "--points", other], [output, other]),
            (["accumulate", "--grid", "2x2", "t.csv", "--format", "npy", "-o", other], [other]),
            (["compare", source, image(), "--diff", output, "--junit", other], [output, other]),
        ]
    )


@pytest.mark.parametrize("seed", range(4))
def test_only_declared_outputs_change(picture, tmp_path, seed):
    seeded, refused = random.Random(seed), 0
    for number in range(40):
        root = tmp_path / str(number)
        for name in "abc":
            picture(f"{number}/{name}.png")
        (root / "t.csv").write_text("x,y\n0,1\n")
        (root / "d").mkdir()
        links = {"soft.png": "a.png", "up": ".", "dangling.png": "new.png"}
        for name, target in {**links, "t-soft.csv": "t.csv", "a-soft.csv": "a.png"}.items():
            os.symlink(target, root / name)
        for name, target in ("hard.png", "b.png"), ("t-hard.csv", "t.csv"), ("a-hard.csv", "a.png"):
            os.link(root / target, root / name)

        def contents():
            return {p: p.read_bytes() for p in root.iterdir() if p.is_file() and not p.is_symlink()}

        words, outputs = random_command(seeded)
        declared = {(root / name).resolve() for name in outputs}
        if "--log" in words and (root / outputs[1]).exists():  # written where it is
            declared |= {path for path in contents() if path.samefile(root / outputs[1])}
        values = [i for i, word in enumerate(words) if word.endswith((".png", ".csv"))]
        written = ("-o", "--log", "--points", "--diff", "--junit")
        reads = [(root / words[i]).resolve() for i in values if words[i - 1] not in written]
        is_own = words[0] not in ("stack", "accumulate", "compare")
        before = contents()
        done = subprocess.run([PIXTALLY, *words], cwd=root, capture_output=True, text=True)
        after = contents()
        changed = {path for path in {*before, *after} if before.get(path) != after.get(path)}
        assert changed <= declared and not changed & set(reads[is_own:]), words
        assert reads[0] not in changed or reads[0] == (root / outputs[0]).resolve(), words
        assert done.returncode in (0, 1) or (done.returncode == 2 and not changed), words
        refused += done.returncode == 2
    assert 4 <= refused <= 32
