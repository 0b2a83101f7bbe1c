"""Runs the C checks: on each vector unit, on OpenCL, and under Oclgrind."""

import os
import shutil
import subprocess

import pytest

from paths import HARNESS

SKIPPED = 77
LISTED = [
    line.split() for line in subprocess.check_output([HARNESS, "--list"], text=True).splitlines()
]
CHECKS = [name for name, kind in LISTED if kind == "check"]


def run_check(name, *options, before=(), **env):
    done = subprocess.run(
        [*before, HARNESS, *options, "--exact", name],
        env={**os.environ, **env},
        capture_output=True,
        text=True,
        timeout=900,
    )
    if done.returncode == SKIPPED:
        pytest.skip(done.stdout.strip())
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"ok   {name} on " in done.stdout
    return done.stdout


@pytest.mark.parametrize("simd", ["base", "avx2", "avx512"])
@pytest.mark.parametrize("name", [name for name, _ in LISTED])
def test_c_back_end(name, simd):
    run_check(name, PIXTALLY_SIMD=simd)


@pytest.mark.parametrize("name", CHECKS)
def test_opencl(name):
    assert " on cpu," not in run_check(name, "--device", "opencl")


@pytest.mark.unsanitized
@pytest.mark.skipif(not shutil.which("oclgrind"), reason="needs Oclgrind, which Debian 13 lacks")
@pytest.mark.parametrize("name", CHECKS)
def test_oclgrind(name, tmp_path):
    log = tmp_path / "oclgrind.log"
    oclgrind = ["oclgrind", "--data-races", "--check-api", "--log", log]
    # The core opens the ICD loader by name, so Oclgrind's own must be named in its place.
    runtime = subprocess.check_output(["oclgrind", "sh", "-c", "echo $LD_PRELOAD"], text=True)
    output = run_check(
        name,
        *("--device", "opencl", "--small"),
        before=oclgrind,
        PIXTALLY_OPENCL_LIBRARY=runtime.strip().split(":")[0],
        PIXTALLY_GROUP_SIZE="64",
        PIXTALLY_CACHE="off",
    )
    assert "Oclgrind" in output
    assert log.read_text() == ""


def optional_unless_histogram(name):
    return pytest.param(name, marks=() if "histogram" in name else pytest.mark.optional)


@pytest.mark.parametrize("name", [optional_unless_histogram(name) for name in CHECKS])
def test_plain_device(name):
    """As on a device with small work-groups, and without fp64 or 64-bit atomics."""
    run_check(name, "--device", "opencl", PIXTALLY_PLAIN_DEVICE="1", PIXTALLY_GROUP_SIZE="32")


@pytest.mark.optional
@pytest.mark.parametrize("name", CHECKS)
def test_intel_opencl(name):
    vendors = os.environ.get("PIXTALLY_INTEL_VENDORS") or pytest.skip("set PIXTALLY_INTEL_VENDORS")
    output = run_check(name, "--device", "opencl", OCL_ICD_VENDORS=vendors)
    assert "pthread" not in output and " on cpu," not in output


@pytest.mark.optional
@pytest.mark.parametrize("name", CHECKS)
def test_rusticl_opencl(name):
    """In a Debian 13 root, with this tree's harness and the libraries that it was built with."""
    root = os.environ.get("PIXTALLY_TRIXIE") or pytest.skip("set PIXTALLY_TRIXIE")
    script = (
        'mount --rbind / "$0/mnt"; mount --rbind /proc "$0/proc"; mount --rbind /sys "$0/sys"; '
        'exec chroot "$0" env LD_LIBRARY_PATH="$LIBRARIES" "/mnt$@"'
    )
    folder = "/usr/lib/x86_64-linux-gnu"
    output = run_check(
        name,
        *("--device", "opencl"),
        before=["unshare", "-m", "sh", "-ec", script, root],
        LIBRARIES=f"{folder}:/mnt{folder}",
        RUSTICL_ENABLE="llvmpipe",
        OCL_ICD_VENDORS="/etc/OpenCL/vendors/rusticl.icd",
        PIXTALLY_CACHE=f"/mnt{os.environ['PIXTALLY_CACHE']}",
        PIXTALLY_MODEL_PATH="/mnt/usr/share/opencv4",
    )
    assert "llvmpipe" in output
