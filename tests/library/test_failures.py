"""Missing and failing drivers, memory and caches: `auto` copes, and a named device says why not."""

import os
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from oracles import max_pool, read_image
from paths import IMAGES

CHAIN = ["equalize", "then", "max-pool", IMAGES / "cell.png"]
EXPECTED = max_pool(cv2.equalizeHist(read_image(IMAGES / "cell.png")), 2)
EAGER = {"PIXTALLY_AUTO": "eager"}


@pytest.fixture
def succeeds(pixtally, tmp_path):
    def run(*options, env, output="out.png"):
        done = pixtally(*CHAIN, "-o", output, *options, env=env)
        assert np.array_equal(read_image(tmp_path / output), EXPECTED)
        return done.stderr

    return run


@pytest.fixture
def fails(pixtally, tmp_path):
    def run(*options, env):
        (tmp_path / "out.png").write_text("old")
        done = pixtally(*CHAIN, "-o", "out.png", *options, env=env, status=2)
        assert (tmp_path / "out.png").read_text() == "old"
        return done.stderr

    return run


@pytest.mark.parametrize(
    "variable, cause",
    [("PIXTALLY_OPENCL_LIBRARY", "loader"), ("OCL_ICD_VENDORS", "no OpenCL driver is installed")],
)
def test_without_opencl(succeeds, fails, variable, cause, tmp_path):
    (tmp_path / "nothing").mkdir()
    env = {variable: str(tmp_path / "nothing")}
    assert succeeds(env=env) == succeeds(env={**env, **EAGER}) == ""
    assert cause in fails("--device", "opencl", env=env)


@pytest.mark.parametrize("options", [["--device", "cpu"], []])
def test_small_work_leaves_opencl_closed(succeeds, options):
    loaded = succeeds(*options, env={"LD_DEBUG": "files"})
    assert "libpixtally" in loaded and "libOpenCL" not in loaded


@pytest.mark.parametrize(
    "fault, cause",
    [
        *((f"build:{n}", "could not build") for n in (1, 2)),
        *((f"launch:{n}", "could not launch") for n in (1, 2, 3)),
        *((f"buffer:{n}", "not enough device memory") for n in (1, 2, 3)),
    ],
)
def test_a_failing_device(succeeds, fails, fault, cause):
    env = {"PIXTALLY_FAULT": fault}
    message = succeeds(env={**env, **EAGER})
    assert message.count("\n") == 1 and "falling back to the CPU" in message and cause in message
    assert cause in fails("--device", "opencl", env=env)


@pytest.mark.parametrize("options", [["--device", "cpu"], ["--device", "cpu", "--memory", "1M"]])
@pytest.mark.parametrize("lasting", ["", "+"])
def test_each_allocation_may_fail(pixtally, tmp_path, options, lasting):
    failures = 0
    for count in range(1, 1000):
        (tmp_path / "out.png").write_text("old")
        env = {"PIXTALLY_FAULT": f"alloc:{count}{lasting}"}
        done = pixtally(*CHAIN, "-o", "out.png", *options, env=env, status=(0, 2))
        assert os.listdir(tmp_path) == ["out.png"]
        if done.returncode == 0:
            assert np.array_equal(read_image(tmp_path / "out.png"), EXPECTED)
            if count > failures + 20:
                break
        else:
            failures = count
            assert "memory" in done.stderr.lower(), (count, done.stderr)
            assert (tmp_path / "out.png").read_text() == "old"
    assert 10 < failures < 900


@pytest.fixture
def builds(succeeds, tmp_path):
    """Runs on OpenCL with a cache of the test's own, and counts the programs that it built."""

    def run(output="out.png", folder=tmp_path / "cache"):
        env = {"PIXTALLY_CACHE": str(folder)}
        log = succeeds("--device", "opencl", "--verbose", env=env, output=output)
        assert "the program" in log
        return log.count("built the program")

    return run


def test_the_cache_survives_races_and_damage(builds, tmp_path):
    with ThreadPoolExecutor() as pool:
        assert max(pool.map(builds, ["a.png", "b.png", "c.png"])) > 0
    assert builds() == 0
    files = sorted((tmp_path / "cache").iterdir())
    for index, path in enumerate(files):
        data = path.read_bytes()
        middle = len(data) // 2
        path.write_bytes(data[:middle] + (b"\xff" * (len(data) - middle) if index % 2 else b""))
    assert builds() == len(files) >= 2
    assert builds() == 0


def test_a_cache_that_cannot_be_written(builds, tmp_path):
    # Permissions do not stop root, but a file in the folder's place does.
    (tmp_path / "file").write_text("")
    assert builds(folder=tmp_path / "file" / "cache") > 0
