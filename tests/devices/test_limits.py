"""Devices whose kernels take smaller work-groups, and whose buffers are smaller, than is usual."""

import os
import re
import subprocess

import cv2
import numpy as np
import pytest
import tifffile

from oracles import read_image
from paths import HARNESS, IMAGES

CELL = IMAGES / "cell.png"
HAAR = ["--model", "frontalface_default"]
MIB = 1 << 20


def groups(log, kernel):
    return {int(size) for size in re.findall(rf"mock: launch {kernel} (\d+)", log)}


@pytest.fixture
def equalize(pixtally, tmp_path):
    def run(env, device="opencl", piped=False):
        line = ["equalize", "-" if piped else CELL, "-o", "a.png", "--device", device]
        done = pixtally(*line, env=env, input=CELL.read_bytes(), text=False)
        assert np.array_equal(read_image(tmp_path / "a.png"), cv2.equalizeHist(read_image(CELL)))
        return done.stderr.decode()

    return run


@pytest.mark.parametrize(
    "settings, piped",
    [
        ({}, False),
        ({"as_system_loader": True}, True),
        ({"kernels": "count_levels"}, False),
        ({"kernels": "look_up"}, False),
        ({"kernels": "look_up"}, True),
    ],
)
def test_a_device_whose_kernels_take_small_groups(equalize, mock, settings, piped):
    log = equalize(mock(kernel_limit=48, **settings), piped=piped)
    assert groups(log, "look_up") == {32} and "refused" not in log


def test_auto_keeps_a_device_whose_kernels_take_small_groups(equalize, mock):
    env = {**mock(kernel_limit=32, kernels="look_up"), "PIXTALLY_AUTO": "eager"}
    log = equalize(env, "auto")
    assert groups(log, "look_up") == {32} and "falling back" not in log


@pytest.mark.parametrize("piped", [False, True])
def test_a_device_whose_groups_are_too_small_leaves_it_to_the_cpu(equalize, mock, piped):
    log = equalize(mock(kernel_limit=1), piped=piped)
    assert not groups(log, "count_levels") and "refused" not in log


@pytest.mark.parametrize(
    "platform, launch_limit, size",
    [("NVIDIA CUDA", 1024, 1024), ("NVIDIA CUDA", 256, 256), ("rusticl", 1024, 256)],
)
def test_only_nvidias_device_exceeds_its_report(equalize, mock, platform, launch_limit, size):
    env = mock(gpus="h100 0x10de 132 1", platform=platform, kernels="count_levels")
    env.update(MOCK_KERNEL_LIMIT="256", MOCK_LAUNCH_LIMIT=str(launch_limit))
    assert groups(equalize(env, "gpu"), "count_levels") == {size}


@pytest.mark.optional
def test_a_device_that_searches_in_small_groups(pixtally, mock):
    line = ["detect", IMAGES / "astronaut.png", *HAAR]
    done = pixtally(*line, "--device", "opencl", env=mock(kernel_limit=32, kernels="detect_search"))
    assert groups(done.stderr, "detect_search") == {32}
    assert done.stdout == pixtally(*line, "--device", "cpu").stdout and "astronaut" in done.stdout


def test_a_device_queue_that_is_used_directly(host, mock):
    env = mock(kernel_limit=32, kernels="compact_shares scan_shares scan_chained")
    assert groups(host("opencl", "compact", env=env).stderr, "compact_shares") == {32}
    line = [HARNESS, "--device", "opencl", "--exact", "scan_known_values"]
    done = subprocess.run(line, env={**os.environ, **env}, capture_output=True, text=True)
    assert done.returncode == 0 and groups(done.stderr, "scan_shares") == {32}, done.stdout


@pytest.mark.parametrize("piped", [False, True])
def test_a_stack_past_a_devices_largest_buffer(pixtally, mock, tmp_path, piped):
    pages = np.random.default_rng(1).integers(0, 256, (2, 1200, 1000), np.uint8)
    tifffile.imwrite(tmp_path / "pages.tif", pages, photometric="minisblack", metadata=None)
    line = ["stack", "-" if piped else "pages.tif", "--reduce", "max", "-o", "a.npy"]
    data, env = (tmp_path / "pages.tif").read_bytes(), mock(max_alloc=MIB, discrete=1)
    done = pixtally(*line, "--device", "opencl", env=env, input=data, text=False)
    assert np.array_equal(np.load(tmp_path / "a.npy"), pages.max(axis=0))
    assert b"refused" not in done.stderr


@pytest.mark.parametrize("words", [["clahe", "--tiles", "64x64"], ["detect", *HAAR]])
def test_other_filters_past_a_devices_largest_buffer(pixtally, mock, words):
    line = [*words, IMAGES / "astronaut.png", "-o", "-", "--format"]
    line += ["csv" if "detect" in words else "npy"]
    done = pixtally(*line, "--device", "opencl", env=mock(max_alloc=MIB // 4), text=False)
    assert done.stdout == pixtally(*line, "--device", "cpu", text=False).stdout != b""
    assert b"refused" not in done.stderr


@pytest.mark.parametrize(
    "device, limit, warnings",
    [("opencl", "max_alloc", 0), ("auto", "max_alloc", 0), ("auto", "free_bytes", 1)],
)
def test_a_device_stays_in_use_after_an_oversized_frame(host, mock, device, limit, warnings):
    env = {**mock(discrete=1, **{limit: MIB // 2}), "PIXTALLY_AUTO": "eager"}
    done = host(device, "frames", "equalize", 1, 64, 2000, 64, 2000, 64, env=env)
    assert [name == "cpu" for name in done.stdout.splitlines()] == [False, True] * 2 + [False]
    assert done.stderr.count("warning") == warnings


def test_grids_past_a_devices_largest_buffer(pixtally, mock, tmp_path):
    env, line = mock(max_alloc=MIB // 2), ["accumulate", "--grid", "100x60x40", "-o", "a.npy"]
    k, j, i = np.indices((40, 60, 100))
    pixtally(*line, "--particles", 3, "--term", "p*i+j*k", "--device", "opencl", env=env)
    assert np.array_equal(np.load(tmp_path / "a.npy"), 3 * (i + j * k))
    (tmp_path / "points.csv").write_text("99,2,39,5\n")
    for source in ("points.csv", "-"):
        pixtally(*line, source, "--device", "opencl", env=env, input="99,2,39,5\n")
        assert np.array_equal(np.load(tmp_path / "a.npy"), 5 * ((i == 99) & (j == 2) & (k == 39)))
