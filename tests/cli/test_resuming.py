"""An interrupted batch is finished by repeating it."""

import itertools
import json
import os
import random
import shutil
import signal
import subprocess

import numpy as np
import pytest

from paths import PIXTALLY, ROOT

COUNTING = "cascade --stages 1 --threshold 99"


@pytest.fixture(scope="session")
def stopper(tmp_path_factory):
    library = tmp_path_factory.mktemp("stopper") / "stop_at.so"
    source = ROOT / "tests/cli/stop_at.c"
    subprocess.check_call(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", library])
    return library


@pytest.fixture
def fresh(picture, tmp_path):
    for name in "a.png", "b.tif", "sub/c.png":
        picture(f"start/B/{name}", (16, 24), pages=2 if name == "b.tif" else 0)
    picture("start/outside.png", (16, 24))
    os.symlink("../outside.png", tmp_path / "start/B/link.png")

    def copy(name):
        shutil.rmtree(tmp_path / name, ignore_errors=True)
        return shutil.copytree(tmp_path / "start", tmp_path / name, symlinks=True)

    return copy


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "line",
    [
        "max-pool B -r -o B/",
        "equalize B -r -o B/ --keep-time",
        "equalize --across then max-pool B -r -o B/",
        f"max-pool then {COUNTING} B -r -o B/ --points points.csv",
        f"max-pool then {COUNTING} B -r -o {{dir}}/{{stem}}.tif --stats {{dir}}/{{stem}}.json",
        "max-pool B -r -o {dir}/{stem}-small.{ext}",
        "max-pool B -r -o {dir}/small/",
        "max-pool B -r -o out/",
        f"{COUNTING} B -r -o out/ --points points.csv --skip-existing",
    ],
)
def test_a_kill_at_any_moment(fresh, tree, stopper, line):
    seeded = random.Random(line)

    def run(folder, **env):
        command = [PIXTALLY, *line.split(), "--threads", str(seeded.choice([1, 3]))]
        env = {**os.environ, **{key: str(value) for key, value in env.items()}}
        return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)

    unbroken = run(fresh("unbroken"))
    assert unbroken.returncode == 0 and tree("unbroken") != tree("start"), unbroken.stderr
    assert not [name for name in tree("unbroken") if ".pixtally" in name]
    for moment in itertools.count(1):
        folder, ending = fresh("broken"), seeded.choice([signal.SIGKILL, signal.SIGINT])
        stop = {"LD_PRELOAD": stopper, "STOP_SIGNAL": int(ending)}
        if run(folder, STOP_AT=moment, **stop).returncode == 0:
            break
        repeated = run(folder, STOP_AT=seeded.randint(1, 9), **stop)
        if repeated.returncode < 0:
            repeated = run(folder)
        assert (repeated.returncode, repeated.stdout) == (0, unbroken.stdout), repeated.stderr
        assert tree("broken") == tree("unbroken"), moment
    assert moment > 8


def test_in_place_after_a_bad_file(pixtally, picture, pixels, tree, tmp_path):
    for name in "abc":
        picture(f"B/{name}.png", (16, 24))
    whole = (tmp_path / "B/b.png").read_bytes()
    (tmp_path / "B/b.png").write_bytes(whole[:60])
    line = ["max-pool", "B", "-o", "B/", "--log", "log"]
    assert "repeat the job" in pixtally(*line, status=2).stderr
    (tmp_path / "B/b.png").write_bytes(whole)
    picture("B/c.png", (40, 40))
    pixtally(*line)
    assert [pixels(f"B/{name}.png").shape for name in "abc"] == [(8, 12), (8, 12), (20, 20)]
    assert sorted(tree("B")) == ["a.png", "b.png", "c.png"]
    entries = [json.loads(entry) for entry in (tmp_path / "log").open()]
    assert sorted(e["status"] for e in entries if e["file"] == "B/a.png") == ["ok", "skipped"]
    pixtally(*line)
    assert pixels("B/a.png").shape == (4, 6)


def test_kept_times_hide_no_original_that_was_put_back(pixtally, picture, tree, tmp_path):
    for name in "ab":
        picture(f"B/{name}.npy")
        os.utime(tmp_path / f"B/{name}.npy", ns=(0, 1234567890123456789))
    pixtally("convert", "B", "-o", "B/", "--keep-time")
    shutil.copytree(tmp_path / "B", tmp_path / "backup")
    pixtally("flip", "--axis", "vertical", "B", "-o", "expected/", "--keep-time")
    (tmp_path / "B/bad.npy").write_bytes(b"\x93NUMPY")
    line = ["flip", "--axis", "vertical", "B", "-o", "B/", "--keep-time"]
    pixtally(*line, status=2)
    (tmp_path / "B/bad.npy").unlink()
    shutil.copy2(tmp_path / "backup/a.npy", tmp_path / "B/a.npy")
    pixtally(*line)
    assert tree("B") == tree("expected")
    assert {path.stat().st_mtime_ns for path in tmp_path.glob("*/*")} == {1234567890123456789}


@pytest.mark.parametrize("output", [[], ["-o", "masks/"], ["-o", "t.csv"]])
def test_skipping_leaves_no_row_out(pixtally, picture, tmp_path, output):
    counts = [int((picture(f"in/{name}.png") > 99).sum()) for name in "abc"]
    whole = (tmp_path / "in/b.png").read_bytes()
    (tmp_path / "in/b.png").write_bytes(whole[:60])
    line = [*COUNTING.split(), "in", *output, "--skip-existing", "--log", "log"]
    pixtally(*line, status=2)
    earlier = (tmp_path / "log").read_text()
    (tmp_path / "in/b.png").write_bytes(whole)
    table = pixtally(*line).stdout or (tmp_path / "t.csv").read_text()
    assert [int(row.split(",")[1]) for row in table.split()[1:]] == counts
    assert (tmp_path / "log").read_text().startswith(earlier) and earlier.count("\n") == 3


def test_a_device_that_fails_finds_the_originals(pixtally, picture, pixels, tmp_path):
    frames = np.array([picture(f"start/{n}.png", (200, 300)) for n in range(4)])
    counts = np.cumsum(np.bincount(frames.ravel()))
    above = (counts - counts[frames.min()]).astype(np.float32)
    expected = np.rint(above * (np.float32(255) / above[-1]))[frames]
    late_failures = 0
    for launch in range(4, 13):
        shutil.copytree(tmp_path / "start", tmp_path / "in", dirs_exist_ok=True)
        env = {"PIXTALLY_AUTO": "eager", "PIXTALLY_FAULT": f"launch:{launch}"}
        done = pixtally("equalize", "--across", "in", "-o", "in/", "--verbose", env=env)
        assert np.array_equal([pixels(f"in/{n}.png") for n in range(4)], expected)
        late_failures += 0 < done.stderr.count("equalize on cpu:") < 4
    assert late_failures
