"""The package within a process: the GIL, signals, forks, memory, devices and plugins."""

import logging
import os
import signal
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest

import pixtally as pt
from paths import BUILD, ROOT

GRAY = np.random.default_rng(1).integers(0, 200, (48, 64), np.uint8)


def test_other_threads_run_during_a_call(tmp_path):
    """The call waits on a pipe that only another Python thread fills."""
    pt.write(tmp_path / "a.png", GRAY)
    os.mkfifo(tmp_path / "pipe")
    data = (tmp_path / "a.png").read_bytes()
    threading.Timer(0.05, (tmp_path / "pipe").write_bytes, [data]).start()
    assert np.array_equal(pt.read(tmp_path / "pipe"), GRAY)


def test_ctrl_c_cancels():
    """The work would take days."""
    points = np.broadcast_to([100.0, 100.0], (10**11, 2))
    threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        pt.accumulate(points, grid=200, sigma=5)
    assert np.array_equal(pt.convert(GRAY), GRAY)


def test_memory_is_flat():
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

    def refused(call, *arguments, **options):
        try:
            call(*arguments, **options)
        except pt.Error:
            return
        raise AssertionError

    chain = pt.Chain("equalize then max-pool")
    scene = pt.Array(GRAY, pt.Meaning(nodata=0, profile=bytes(500)))
    calls = [
        lambda i: chain(scene, mask=GRAY.T.T[::-1]),
        lambda i: pt.stretch(GRAY, low=i / 1e4),
        lambda i: pt.sums(GRAY, axis="rows"),
        lambda i: pt.accumulate(GRAY[:, :2], grid=200),
        lambda i: refused(pt.equalize, GRAY, mask=GRAY[1:]),
    ]

    def make_calls(count):
        for i in range(count):
            calls[i % len(calls)](i)

    make_calls(1000)
    before = resident()
    make_calls(10000)
    assert resident() - before < 256 * 1024


FORK = """
import logging, multiprocessing, numpy as np, pixtally
logging.basicConfig(level=logging.DEBUG, format="%(processName)s %(message)s")
image = np.arange(4096, dtype=np.uint8).reshape(64, 64)
def pool_maxima(_=None):
    return pixtally.max_pool(image).tolist()
assert pool_maxima() == pool_maxima() == image[1::2, 1::2].tolist()
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(pool_maxima).get(120) == pool_maxima()
"""


@pytest.mark.parametrize("choice", ["opencl", "auto"])
def test_a_device_stays_open_and_a_forked_child_does_without(python, choice):
    lines = python("-c", FORK, PIXTALLY_DEVICE=choice, PIXTALLY_AUTO="eager").stderr.splitlines()
    ran = [line.split(" ran on ") for line in lines if " ran on " in line]
    assert [device == "cpu" for _, device in ran] == [False, False, True, False]
    first = next(number for number, line in enumerate(lines) if " ran on " in line)
    later = [line for line in lines[first:] if " ran on " not in line]
    assert first > 0 and len(later) == 1 and "forked" in later[0]


def test_the_log_names_the_device(caplog):
    with caplog.at_level(logging.DEBUG, "pixtally"):
        pt.equalize(GRAY, device="cpu", threads=1, memory="64M")
    assert caplog.messages == ["ran on cpu"]


def test_a_plugin_needs_no_python(python, tmp_path):
    source = ROOT / "examples/plugin/solarize.c"
    flags = [f"-I{ROOT}/common/include", f"-L{BUILD}/common", "-lpixtally", "-shared", "-fPIC"]
    subprocess.check_call(["cc", source, *flags, "-o", tmp_path / "solarize.so"])
    (tmp_path / "broken.so").write_text("not a library")
    script = (
        "import pixtally, pixtally.stubs, numpy as np\n"
        "print(pixtally.solarize(np.uint8([[10, 200]]), level=99))\n"
        "print(pixtally.solarize.__doc__, pixtally.stubs.text())"
    )
    done = python("-c", script, PIXTALLY_PLUGIN_PATH=str(tmp_path))
    assert done.stdout.startswith("[[10 55]]") and "\nlevel : int" in done.stdout
    assert "def solarize(" in done.stdout and "broken.so" in done.stderr
