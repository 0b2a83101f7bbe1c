"""An input that another program changes while it is read is an error, never a mixture or a signal.

The output is a pipe that is left full, which holds the run in the middle of its input.
"""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from image_files import noise
from paths import PIXTALLY

PIXELS = noise((3000, 3000))


def overwrite(path):
    before = os.stat(path)
    with open(path, "r+b") as file:
        file.seek(before.st_size - 5000)
        file.write(b"\1" * 100)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def truncate(path):
    os.truncate(path, 1000)


def replace(path):
    Path("other").write_text("other")
    os.replace("other", path)


def convert_during(change, path):
    command = [PIXTALLY, "convert", path, "-o", "-", "--format", "npy", "--memory", "2M",
               "--threads", "1", "--device", "cpu"]
    with subprocess.Popen(command, bufsize=0, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as run:
        start = run.stdout.read(1000)
        change(path)
        rest, message = run.communicate()
    return run.returncode, start + rest, message.decode()


@pytest.mark.parametrize("change", [overwrite, truncate])
@pytest.mark.parametrize("name", ["a.npy", "a.tif", "a.png", "a.jpg"])
def test_a_change_is_an_error(name, change):
    np.save(name, PIXELS) if name == "a.npy" else Image.fromarray(PIXELS).save(name)
    status, _, message = convert_during(change, name)
    assert status == 2 and f"{name}: the file changed while it was being read" in message


def test_a_file_that_takes_its_name_does_no_harm():
    np.save("a.npy", PIXELS)
    expected = Path("a.npy").read_bytes()
    assert convert_during(replace, "a.npy") == (0, expected, "")


def test_a_strip_that_libtiff_maps():
    pixels = np.tile(noise((1, 12000)), (12000, 1))
    tifffile.imwrite("a.tif", pixels, compression="zlib", rowsperstrip=len(pixels))
    status, output, message = convert_during(truncate, "a.tif")
    if status == 0:
        assert output.endswith(pixels.tobytes())
    else:
        assert status == 2 and "changed while" in message
