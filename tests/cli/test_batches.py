"""Many files in one call: trees, templates, failures, shards and resuming."""

import itertools
import json
import os
import pty
import re
import resource
import shutil
import signal
import subprocess

import numpy as np
import pytest
import tifffile

from paths import PIXTALLY


def test_a_folder_is_mirrored(pixtally, picture, pixels, tree, tmp_path):
    images = {name: picture(f"in/{name}") for name in ("a.png", "B.PNG", "x/y/c.d.tif")}
    for name in ("notes.txt", "._a.png"):
        (tmp_path / "in" / name).write_text("no image")
    os.mkfifo(tmp_path / "in/pipe.png")
    os.symlink("..", tmp_path / "in/x/loop")
    done = pixtally("convert", "in", "-o", "top")
    assert sorted(tree("top")) == ["B.PNG", "a.png"] and done.stdout == ""
    assert done.stderr == "pixtally: passed over 2 files that are not images\n"
    pixtally("convert", "in/", "--recursive", "-o", "all/")
    assert sorted(tree("all")) == sorted(images)
    assert all(np.array_equal(pixels(f"all/{name}"), image) for name, image in images.items())


@pytest.mark.parametrize(
    "output, expected",
    [
        ("out/ --format TIF", ["out/a.tif", "out/sub/b.c.tif"]),
        ("{dir}/{stem}-x.{ext}", ["in/a-x.png", "in/sub/b.c-x.tif"]),
        ("out/{dir}/{stem}.npy", ["out/a.npy", "out/sub/b.c.npy"]),
        ("{ext}/{stem}.{ext}", ["png/a.png", "tif/b.c.tif"]),
        ("{stem}.{ext} --format jpg", ["a.jpg", "b.c.jpg"]),
        ("{dir}/small/", ["in/small/a.png", "in/sub/small/b.c.tif"]),
    ],
)
def test_templates(pixtally, picture, tree, output, expected):
    picture("in/a.png")
    picture("in/sub/b.c.tif")
    before = tree(".")
    pixtally("convert", "in", "-r", "-o", *output.split())
    assert sorted(tree(".").keys() - before.keys()) == expected


def test_listed_files_keep_their_places(pixtally, picture, tree, tmp_path):
    for name in ("in/x/a.png", "in/y/a.png", "in/new\nline.png"):
        picture(name)
    (tmp_path / "list").write_bytes(b"\xef\xbb\xbfin/x/a.png\r\n\r\n./in//y/./a.png")
    pixtally("convert", "--files-from", "list", "-o", "lines")
    assert sorted(tree("lines")) == ["in/x/a.png", "in/y/a.png"]
    names = f"in/new\nline.png\0{tmp_path}/in/x/a.png\0"
    pixtally("convert", "--files-from", "-", "-0", "-o", "zeros", input=names)
    assert sorted(tree("zeros")) == ["in/new\nline.png", f"{tmp_path}/in/x/a.png"[1:]]
    done = pixtally("convert", "--files-from", "-", "-o", "no", input=names, status=2)
    assert "add --null" in done.stderr


def test_numbered_files_come_in_natural_order(pixtally, picture):
    names = ["f1.png", "f02.png", "f2.png", "f9a.png", "f10.png", "g.png"]
    for name in reversed(names):
        picture(f"in/{name}")
    assert [i["file"][3:] for i in json.loads(pixtally("info", "--json", "in").stdout)] == names


def test_a_bad_file_is_named_and_the_rest_go_on(pixtally, picture, tree, tmp_path):
    for name in "acz":
        picture(f"in/{name}.png", (64, 64))
    os.truncate(tmp_path / "in/c.png", 2000)
    (tmp_path / "in/b\x1b.tif").write_text("no image")
    os.symlink("gone", tmp_path / "in/link.png")
    done = pixtally("convert", "in", "-o", "out/", "--log", "log", "--quiet", status=2)
    assert sorted(tree("out")) == ["a.png", "z.png"]
    assert all(name in done.stderr for name in ("in/b?.tif", "in/c.png", "in/link.png"))
    assert re.search(r"2 of 5 files done.* 3 failed\n$", done.stderr)
    log = {e["file"]: e for e in map(json.loads, (tmp_path / "log").read_text().splitlines())}
    statuses = [log[name]["status"] for name in sorted(log)]
    assert statuses == ["ok", "failed", "failed", "failed", "ok"]
    assert log["in/a.png"]["output"] == "out/a.png" and "c.png" in log["in/c.png"]["error"]


def test_a_missing_device_is_one_error(pixtally, picture):
    for name in "abc":
        picture(f"in/{name}.png")
    done = pixtally("max-pool", "in", "-o", "out/", "--device", "99", status=2)
    assert done.stderr.count("\n") == 1 and "99" in done.stderr


@pytest.mark.parametrize(
    "line, message",
    [
        ("in/a.png in/sub/a.png -o out/", "in/a.png and in/sub/a.png would both"),
        ("in -o out/ --format npy", "in/a.png and in/a.tif would both"),
        ("in -o out/ --format npy --shard 0/9", "would both"),
        ("in/a.png in/a.tif -o out.png", "would both"),
        ("in/a.png in/a.png -o out/", "would both"),
        ("in/a.png link/a.png -o {dir}/{stem}.npy", "would both"),
        ("in/a.png in/a-x.png -o link/{stem}-x.png", "in/a-x.png is an input"),
        ("in -o out/ --compression lzw", "--compression for PNG"),
        ("in/a.png alias.png -o {dir}/{stem}.png", "would both"),
        ("then equalize --mask in/a.tif in/a.png -o out/ --log in/a.tif", "is an input"),
        ("in/a.png -o out/ --log in/a-x.png", "an image's name"),
        ("in -o in/ --skip-existing", "its own output"),
        ("in/a.png -o link/a.png --skip-existing", "its own output"),
        ("empty -o out/", "--recursive"),
        ("in -o out/ --shard 2/2", "from 0 to N - 1"),
        ("in -o out/ --shard 1", "I/N"),
        ("then stack in -o out/", "one result"),
        ("then stack in -o in/a.png", "is an input"),
        ("then stack in -o out.png --shard 0/2", "cannot split"),
    ],
)
def test_refused_before_any_work(pixtally, picture, tree, tmp_path, line, message):
    for name in ("in/a.png", "in/a.tif", "in/a-x.png", "in/sub/a.png", "empty/sub/a.png"):
        picture(name)
    os.symlink("in", tmp_path / "link")
    os.symlink("in/a.png", tmp_path / "alias.png")
    before = tree(".")
    assert message in pixtally("convert", *line.split(), status=2).stderr
    assert tree(".") == before and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "output", ["in/out", "in/out/{dir}/{stem}.png", "{dir}/{stem}-x.png --skip-existing"]
)
def test_output_inside_the_input_is_not_read_back(pixtally, picture, tree, output):
    picture("in/a.png")
    picture("in/sub/b.png")
    pixtally("max-pool", "in", "-r", "-o", *output.split())
    first = tree("in")
    pixtally("max-pool", "in", "-r", "-o", *output.split())
    assert len(first) == 4 and tree("in") == first


def test_a_folder_can_be_filtered_in_place(pixtally, picture, tree):
    picture("in/a.png")
    picture("in/sub/b.tif")
    pixtally("max-pool", "in", "-r", "-o", "copy")
    pixtally("max-pool", "in", "-r", "-o", "in")
    assert tree("in") == tree("copy")


def shard_of(name, shards):
    """The hash as docs/batches.md gives it."""
    value = 0xCBF29CE484222325
    for byte in name.encode():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return ((value ^ value >> 32) * 0x9E3779B97F4A7C15 % 2**64 >> 32) % shards


def test_shards_follow_from_the_relative_path(pixtally, picture, tree, tmp_path):
    names = [f"d{n % 2}/{n}.png" for n in range(60)]
    for name in names:
        picture(f"in/{name}")
    for shard, root in enumerate(["in", tmp_path / "in", "./in/"]):
        pixtally("convert", root, "-r", "-o", f"out{shard}", "--shard", f"{shard}/3")
        assert set(tree(f"out{shard}")) == {n for n in names if shard_of(n, 3) == shard}
        assert len(tree(f"out{shard}")) >= 10
    idle = min(set(range(99)) - {shard_of(name, 99) for name in names})
    pixtally("convert", "in", "-r", "-o", "none", "--shard", f"{idle}/99")
    assert tree("none") == {}


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_killed_batch_resumes_to_the_same_tree(pixtally, picture, tree, tmp_path, ending):
    names = [f"in/{n}.npy" for n in range(9)]
    for name in names:
        picture(name, (2000, 2000) if name == names[4] else (6, 8))
    line = ["convert", *names, "--format", "tif", "--memory", "8M", "--threads", "1", "-o"]
    pixtally(*line, "whole/")

    # A pipe that runs dry holds the process in the middle of the fifth file.
    middle = tmp_path / names[4]
    content = middle.read_bytes()
    middle.unlink()
    os.mkfifo(middle)
    with subprocess.Popen([PIXTALLY, *line, "out/"], cwd=tmp_path) as process:
        with open(middle, "wb") as pipe:
            pipe.write(content[:-1000])
            pipe.flush()
            process.send_signal(ending)
            assert process.wait() == -ending
    middle.unlink()
    middle.write_bytes(content)

    assert sorted(path.name for path in (tmp_path / "out").glob("[!.]*")) == [
        f"{n}.tif" for n in range(4)
    ]
    pixtally(*line, "out/", "--skip-existing", "--log", "log")
    assert tree("out") == tree("whole")
    statuses = [json.loads(entry)["status"] for entry in (tmp_path / "log").open()]
    assert statuses == ["skipped"] * 4 + ["ok"] * 5


def test_a_full_disk_leaves_the_old_output(pixtally, picture, tree, tmp_path):
    picture("in.png", (300, 300))
    for name in ("old.png", "old.csv"):
        (tmp_path / name).write_text("old")
    before = tree(".")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    for command, name in (("convert", "old.png"), ("sums", "old.csv")):
        assert name in pixtally(command, "in.png", "-o", name, status=2, preexec_fn=limit).stderr
    assert tree(".") == before


@pytest.mark.parametrize("quiet", [[], ["--quiet"]])
def test_a_terminal_shows_progress(picture, tmp_path, quiet):
    for name in "abc":
        picture(f"in/{name}.png")
    screen, terminal = pty.openpty()
    line = [PIXTALLY, "convert", "in", "-o", "out", *quiet]
    subprocess.run(line, cwd=tmp_path, stderr=terminal, check=True)
    os.write(terminal, b"$")
    shown = ""
    while not shown.endswith("$"):
        shown += os.read(screen, 4096).decode()
    os.close(screen)
    os.close(terminal)
    meter = r"(\r\d/3 files, [\d.]+ files/s, \d+:\d\d left *)+\r +\r"
    assert re.fullmatch(("" if quiet else meter) + r"\$", shown)


def test_a_spanning_chain_returns_each_page_to_its_file(pixtally, picture, tree, tmp_path):
    pages = np.stack([picture("in/a.tif"), *picture("in/b.tif", pages=3), picture("in/c.tif")])
    counts = np.bincount(pages.ravel(), minlength=256).cumsum()
    lowest = counts[pages.min()]
    scale = np.float32(255) / np.float32(pages.size - lowest)
    expected = np.rint((counts[pages] - lowest).astype(np.float32) * scale)

    def read(*names):
        found = [tifffile.imread(tmp_path / name) for name in names]
        return np.concatenate([image.reshape(-1, 6, 8) for image in found])

    pixtally("equalize", "--across", "in", "-o", "out")
    assert np.array_equal(read("out/a.tif", "out/b.tif", "out/c.tif"), expected)
    pixtally("equalize", "--across", "in", "-o", "book.tif")
    assert np.array_equal(read("book.tif"), expected)

    whole = tree("out")
    (tmp_path / "out/a.tif").write_text("kept")
    (tmp_path / "out/b.tif").unlink()
    pixtally("equalize", "--across", "in", "-o", "out", "--skip-existing")
    assert tree("out") == {**whole, "a.tif": b"kept"}


def test_a_fold_takes_more_files_than_may_be_open(pixtally, picture, pixels, tmp_path):
    frames = [picture(f"in/{n}.png") for n in range(80)] + [picture("piped.png")]

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    line = ["stack", "--reduce", "min", "in", "-", "-o", "out.png", "--device", "cpu"]
    pixtally(*line, input=(tmp_path / "piped.png").read_bytes(), text=False, preexec_fn=limit)
    assert np.array_equal(pixels("out.png"), np.min(frames, axis=0))
    picture("in/40-odd.png", (3, 3))
    assert "40-odd.png" in pixtally("stack", "in", "-o", "out.png", status=2).stderr


def peak_kilobytes(tmp_path, *arguments):
    """GNU time is small, whereas a child of this process would start with Python's peak."""
    line = ["/usr/bin/time", "-f", "%M", PIXTALLY, *arguments, "--device", "cpu", "--threads", "2"]
    return int(subprocess.run(line, cwd=tmp_path, capture_output=True, check=True).stderr)


@pytest.mark.optional
@pytest.mark.parametrize("command, output", [("equalize", "out/"), ("histogram", "out.csv")])
def test_ten_thousand_files_take_flat_memory(picture, tmp_path, command, output):
    picture("one.png", (64, 64))
    peaks = []
    for count in (1000, 10_000):
        (tmp_path / str(count)).mkdir()
        for n in range(count):
            shutil.copyfile(tmp_path / "one.png", tmp_path / f"{count}/{n}.png")
        peaks.append(peak_kilobytes(tmp_path, command, str(count), "-o", output))
    assert peaks[1] - peaks[0] < 3000  # their names


@pytest.mark.parametrize(
    "line",
    ["max-pool in -o out/", "equalize --across in -o out/", "sums in -o out/all.json"],
)
def test_running_out_of_memory_never_passes_for_success(picture, tree, tmp_path, line):
    picture("in/a.png")
    picture("in/b.tif", pages=2)

    def run(fault):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        (tmp_path / "out").mkdir()
        words = [PIXTALLY, *line.split(), "--device", "cpu", "--threads", "1"]
        env = {**os.environ, "PIXTALLY_FAULT": fault}
        return subprocess.run(words, cwd=tmp_path, env=env, capture_output=True, text=True)

    assert run("").returncode == 0
    whole = tree("out")
    for number in itertools.count(1, 7):
        done = run(f"alloc:{number}")
        if done.returncode == 0:
            assert tree("out") == whole
            if run(f"alloc:{number}+").returncode == 0:
                break
        else:
            assert done.returncode == 2 and "memory" in done.stderr, number
    assert number > 20


def test_a_model_is_not_replaced(pixtally, picture, tmp_path):
    picture("a.png")
    model = '{"stages": [{"threshold": 9, "taps": [{}]}]}'
    (tmp_path / "m.json").write_text(model)
    done = pixtally("cascade", "--model", "m.json", "a.png", "--stats", "./m.json", status=2)
    assert "m.json is an input" in done.stderr and (tmp_path / "m.json").read_text() == model


def test_skipping_some_inputs_in_place_is_noted(pixtally, picture, tree):
    picture("in/a.tif"), picture("in/b.png")
    done = pixtally("convert", "in", "-o", "in/", "--format", "png", "--skip-existing")
    assert "in/b.png" in done.stderr and sorted(tree("in")) == ["a.png", "a.tif", "b.png"]


def test_the_log_may_lie_in_a_new_output_folder(pixtally, picture, tree):
    picture("in/a.png")
    pixtally("convert", "in", "-o", "out/", "--log", "out/log.jsonl")
    assert sorted(tree("out")) == ["a.png", "log.jsonl"]


def test_mixed_sizes_at_once_on_opencl(pixtally, picture, tmp_path):
    images = [picture(f"in/{n}.npy", (side, side)) for n, side in enumerate((300, 1500) * 6)]
    for _ in range(8):
        pixtally("max-pool", "in", "-o", "out/", "--threads", 12, "--device", "opencl")
    for number, image in enumerate(images):
        expected = image.reshape(len(image) // 2, 2, -1, 2).max((1, 3))
        assert np.array_equal(np.load(tmp_path / f"out/{number}.npy").squeeze(), expected)


def test_steps_before_a_fold_name_each_file(pixtally, picture):
    a, b = picture("in/a.png"), picture("in/b.tif", pages=2)
    line = "cascade --stages 1 --threshold 99 then stack in -o out.png --verbose"
    done = pixtally(*line.split())
    counts = [(frame > 99).sum() for frame in (a, *b)]
    rows = "file,page,count in/a.png,0,{} in/b.tif,0,{} in/b.tif,1,{}".format(*counts)
    assert done.stdout.split() == rows.split() and "in/" not in done.stderr


def test_a_folded_volume_is_a_plain_image(pixtally, tmp_path):
    (tmp_path / "p.csv").write_text("x,y,z\n0,1,0\n0,1,3\n2,0,1\n")
    line = "accumulate --grid 3x2x4 then convert --depth float then stack --reduce sum p.csv"
    pixtally(*line.split(), "-o", "flat.npy")
    assert np.load(tmp_path / "flat.npy").tolist() == [[0, 0, 1], [2, 0, 0]]


def test_an_odd_frame_is_set_against_the_first(pixtally, picture):
    picture("in/1.png", (3, 4)), picture("in/2.png", (5, 6)), picture("in/3.png", (7, 8, 3))
    message = pixtally("equalize", "--across", "in", "-o", "out/", status=2).stderr
    assert "in/3.png" in message and "the first, which is 4 x 3" in message
