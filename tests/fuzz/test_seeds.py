"""Each fuzz target takes its seeds, which include every input that once broke it."""

import subprocess

import pytest

from paths import BUILD, ROOT

FOLDER = ROOT / "tests" / "fuzz"
TARGETS = sorted(source.stem for source in FOLDER.glob("*.c") if source.stem != "replay")


@pytest.mark.parametrize("target", TARGETS)
def test_replay(target, tmp_path):
    seeds = sorted((FOLDER / "seeds" / target).iterdir())
    program = BUILD / "tests" / "fuzz" / f"fuzz-{target}"
    done = subprocess.run([program, *seeds], cwd=tmp_path, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert seeds and all(b"ran " + bytes(seed) in done.stdout for seed in seeds)
