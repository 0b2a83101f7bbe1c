"""Which device is taken, and whether it is trusted."""

import shutil
import subprocess

import cv2
import numpy as np
import pytest

from oracles import read_image
from paths import IMAGES

CELL = IMAGES / "cell.png"
IRIS, RTX, RADEON = "iris 0x8086 96 0", "rtx 0x10de 28 1", "radeon 0x1002 32 1"
ARC, APU, H100 = "arc 0x8086 128 1", "apu 0x1002 16 0", "h100 0x10de 132 1"


@pytest.mark.parametrize(
    "gpus, best",
    [([IRIS, RTX], "rtx"), ([RTX, IRIS], "rtx"), ([ARC, RADEON, RTX], "rtx"), ([IRIS, APU], "apu")],
)
def test_the_faster_device_is_chosen_across_vendors(host, mock, gpus, best):
    done = host("gpu", "frames", "convert", 1, 16, env=mock(gpus=", ".join(gpus)))
    assert done.stdout.split() == [best]


@pytest.mark.parametrize("gpu, chosen", [("iris 0x8086 132 0", "cpu"), (H100, "h100")])
def test_auto_weighs_a_device_by_its_lanes(host, mock, gpu, chosen):
    done = host("auto", "frames", "equalize", 4, 2048, env=mock(gpus=gpu))
    assert done.stdout.split() == [chosen]


@pytest.mark.parametrize("platform", ["rusticl", "NVIDIA CUDA"])
def test_a_device_with_nvidias_id_that_takes_no_ptx(pixtally, mock, tmp_path, platform):
    env = mock(gpus=RTX, platform=platform)
    log = pixtally("equalize", CELL, "-o", "a.png", "--device", "gpu", env=env).stderr
    with_ptx = ["IS_NVIDIA=1" in line for line in log.splitlines() if "mock: build" in line]
    assert with_ptx[0] == (platform == "NVIDIA CUDA") and not any(with_ptx[1:])
    assert np.array_equal(read_image(tmp_path / "a.png"), cv2.equalizeHist(read_image(CELL)))


@pytest.mark.parametrize("kernel", ["check_arithmetic", "check_groups"])
def test_a_device_with_wrong_answers_is_never_used(pixtally, host, mock, tmp_path, kernel):
    env = mock(gpus=RTX, broken="rtx", kernels=kernel)
    for name in ("gpu", "0"):
        done = pixtally("equalize", CELL, "-o", "a.png", "--device", name, env=env, status=2)
        assert "rtx gave a wrong answer" in done.stderr and not (tmp_path / "a.png").exists()
    done = host("auto", "frames", "equalize", 1, 2048, 2048, env=env)
    assert done.stdout.split() == ["cpu", "cpu"] and done.stderr.count("warning") == 1


def test_the_next_device_stands_in_for_a_faulty_one(host, mock):
    env = mock(gpus=f"{RTX}, {IRIS}", broken="rtx")
    done = host("gpu", "frames", "convert", 1, 16, 16, env=env)
    assert done.stdout.split() == ["iris", "iris"] and done.stderr.count("wrong answer") == 1


@pytest.fixture
def needy(tmp_path):
    """A library that needs another, which is gone."""
    build = ["cc", "-shared", "-x", "c", "/dev/null", "-o"]
    subprocess.check_call([*build, "libgone.so"], cwd=tmp_path)
    subprocess.check_call([*build, "needy.so", "-Wl,--no-as-needed", "-L.", "-lgone"], cwd=tmp_path)
    (tmp_path / "libgone.so").unlink()
    return tmp_path / "needy.so"


def refusal(pixtally, env, device="opencl"):
    return pixtally("equalize", CELL, "-o", "a.png", "--device", device, env=env, status=2).stderr


def test_an_opencl_loader_that_fails_to_load(pixtally, needy, tmp_path):
    shutil.copy(needy, tmp_path / "libOpenCL.so.1")
    for env in ({"PIXTALLY_OPENCL_LIBRARY": str(needy)}, {"LD_LIBRARY_PATH": str(tmp_path)}):
        message = refusal(pixtally, env)
        assert "libgone.so" in message and "is missing" not in message


@pytest.mark.parametrize(
    "library, cause",
    [("needy.so", "libgone.so"), ("absent.so", "No such file"), ("vendors/odd.icd", "too short")],
)
def test_an_opencl_driver_that_fails_to_load(pixtally, needy, tmp_path, library, cause):
    (tmp_path / "vendors").mkdir()
    (tmp_path / "vendors/odd.icd").write_text(f"./{library}\n")
    env = {"OCL_ICD_VENDORS": str(tmp_path / "vendors")}
    alone = refusal(pixtally, env)
    shutil.copy("/etc/OpenCL/vendors/pocl.icd", tmp_path / "vendors")
    for message in (alone, refusal(pixtally, env, "gpu"), pixtally("devices", env=env).stderr):
        assert "odd.icd" in message and cause in message and "is installed" not in message


def test_a_hosts_float_mode_changes_no_result(host, device):
    host(device, "float-mode")
