"""However a run ends, the old output is whole or the new one is, and nothing else is left."""

import os
import resource
import shutil
import signal
import stat
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest

from image_files import noise
from paths import IMAGES, PIXTALLY

FORMATS = ["png", "tif", "jpg", "npy"]
PIXELS = noise((300, 400, 3))

# Stands in for a file system without nameless files, such as NFS.
NO_TMPFILE = """
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
int open64(const char *path, int flags, ...) {
    __builtin_va_list rest;
    __builtin_va_start(rest, flags);
    errno = EOPNOTSUPP;
    return (flags & O_TMPFILE) == O_TMPFILE
        ? -1 : openat(AT_FDCWD, path, flags, __builtin_va_arg(rest, int));
}
"""

# Reports the calls that make a replacement last.
TRACE_FLUSHES = """
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
int fsync(int descriptor) {
    struct stat status;
    fstat(descriptor, &status);
    return fprintf(stderr, S_ISDIR(status.st_mode) ? "folder " : "%ld ", (long)status.st_size) < 0;
}
int rename(const char *from, const char *to) {
    fputs("rename ", stderr);
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
"""


def preloading(folder, source):
    library = folder / "shim.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, "-xc", "-"], input=source, text=True,
                   check=True)
    return {"LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0"}


@pytest.fixture(scope="module", params=["nameless", "named"])
def temporaries(request, tmp_path_factory):
    """The environment for each kind of temporary file."""
    if request.param == "nameless":
        return {}
    return preloading(tmp_path_factory.mktemp("shim"), NO_TMPFILE)


@pytest.fixture(autouse=True)
def source(in_own_folder):
    np.save("a.npy", PIXELS)


def listing():
    return sorted(os.listdir())


@pytest.mark.parametrize("name", FORMATS)
def test_a_write_that_fails(pixtally, temporaries, name):
    pixtally("convert", "a.npy", "-o", f"b.{name}", env=temporaries)
    size = Path(f"b.{name}").stat().st_size
    Path(f"b.{name}").write_text("old")
    # TSan writes a file of its own before main, and dies if not one byte fits.
    least = 1 if os.environ.get("PIXTALLY_SANITIZER") == "thread" else 0
    for room in (least, size // 2, size - 1):
        done = pixtally("convert", "a.npy", "-o", f"b.{name}", status=2, env=temporaries,
                        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
        assert f"b.{name}: cannot write" in done.stderr
        assert Path(f"b.{name}").read_text() == "old" and listing() == ["a.npy", f"b.{name}"]


@pytest.mark.parametrize("name", FORMATS)
def test_a_full_device(pixtally, name):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([PIXTALLY, "convert", "a.npy", "-o", "-", "--format", name],
                              stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and "No space left" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_while_writing(temporaries, number):
    np.save("a.npy", noise((3000, 3000)))
    Path("b.tif").write_text("old")
    with subprocess.Popen([PIXTALLY, "convert", "-", "-o", "b.tif", "--memory", "4M"],
                          stdin=subprocess.PIPE, bufsize=0, env={**os.environ, **temporaries},
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as run:
        # Far more than a pipe and the buffers hold, so that writing has begun.
        run.stdin.write(Path("a.npy").read_bytes()[:-1])
        assert len(listing()) == (3 if temporaries else 2)
        run.send_signal(number)
        assert run.wait() != 0
    assert Path("b.tif").read_text() == "old"
    if not (temporaries and number == signal.SIGKILL):
        assert listing() == ["a.npy", "b.tif"]


@pytest.mark.parametrize("name", FORMATS)
def test_input_and_output_are_one_path(pixtally, name):
    pixtally("convert", IMAGES / "coffee.png", "-o", f"b.{name}")
    pixtally("equalize", f"b.{name}", "-o", f"expected.{name}")
    pixtally("equalize", f"b.{name}", "-o", f"b.{name}", "--memory", "1M")
    assert Path(f"b.{name}").read_bytes() == Path(f"expected.{name}").read_bytes()


def test_permissions(pixtally, temporaries):
    pixtally("convert", "a.npy", "-o", "b.npy", env=temporaries, umask=0o027)
    assert stat.S_IMODE(os.stat("b.npy").st_mode) == 0o640
    os.chmod("b.npy", 0o604)
    pixtally("convert", "a.npy", "-o", "b.npy", env=temporaries, umask=0o027)
    assert stat.S_IMODE(os.stat("b.npy").st_mode) == 0o604 and listing() == ["a.npy", "b.npy"]


def test_an_access_list_is_kept(pixtally):
    name, nobody = "system.posix_acl_access", 2**32 - 1
    entries = [(1, 6, nobody), (2, 6, 1234), (4, 0, nobody), (16, 6, nobody), (32, 0, nobody)]
    access = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    Path("b.npy").write_text("old")
    try:
        os.setxattr("b.npy", name, access)
    except OSError:
        pytest.skip("this file system has no access lists")
    pixtally("convert", "a.npy", "-o", "b.npy")
    assert os.getxattr("b.npy", name) == access


def test_extended_attributes_are_kept(pixtally, temporaries):
    attributes = {"user.xdg.tags": b"harbour", "user.empty": b"", "user.long": bytes(2000)}
    try:
        for name, value in attributes.items():
            os.setxattr("a.npy", name, value)
    except OSError:
        pytest.skip("this file system has no extended attributes")
    pixtally("equalize", "a.npy", "-o", "a.npy", env=temporaries)
    assert {name: os.getxattr("a.npy", name) for name in attributes} == attributes


def test_only_a_replacement_is_flushed(pixtally, tmp_path):
    env = preloading(tmp_path, TRACE_FLUSHES)
    assert pixtally("convert", "a.npy", "-o", "b.npy", env=env).stderr == ""
    calls = pixtally("convert", "a.npy", "-o", "b.npy", env=env).stderr.split()
    assert calls == [str(os.path.getsize("b.npy")), "rename", "folder"]


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write any file")
def test_a_write_protected_file_stays(pixtally):
    Path("b.npy").write_text("old")
    os.chmod("b.npy", 0o444)
    assert "Permission denied" in pixtally("convert", "a.npy", "-o", "b.npy", status=2).stderr
    assert Path("b.npy").read_text() == "old"


@pytest.mark.parametrize("exists", [True, False])
def test_links_are_followed(pixtally, exists):
    Path("far").mkdir()
    os.symlink("far/link.npy", "b.npy")
    os.symlink("real.npy", "far/link.npy")
    if exists:
        Path("far/real.npy").write_text("old")
    pixtally("convert", "a.npy", "-o", "b.npy")
    assert os.path.islink("b.npy") and os.path.islink("far/link.npy")
    assert np.array_equal(np.load("far/real.npy"), PIXELS)


def test_a_loop_of_links(pixtally):
    os.symlink("b.npy", "b.npy")
    assert "b.npy: cannot create" in pixtally("convert", "a.npy", "-o", "b.npy", status=2).stderr


def test_a_named_pipe_is_written_directly(pixtally):
    os.mkfifo("b.npy")
    with open("copy.npy", "wb") as copy, subprocess.Popen(["cat", "b.npy"], stdout=copy):
        pixtally("convert", "a.npy", "-o", "b.npy")
    assert stat.S_ISFIFO(os.stat("b.npy").st_mode) and np.array_equal(np.load("copy.npy"), PIXELS)


def test_dev_stdout_keeps_its_place_in_a_file():
    with open("log", "wb", buffering=0) as log:
        log.write(b"first")
        subprocess.run([PIXTALLY, "convert", "a.npy", "-o", "/dev/stdout", "--format", "npy"],
                       stdout=log, check=True)
    assert Path("log").read_bytes() == b"first" + Path("a.npy").read_bytes()


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/dev/./fd//1", "descriptors/1",
                                  "/proc/thread-self/fd/1", "/proc/{pid}/fd/{number}"])
def test_an_open_file_is_appended_to(name):
    os.symlink("/proc/self/fd", "descriptors")
    Path("log").write_bytes(b"first")
    with open("log", "ab") as log:
        name = name.format(pid=os.getpid(), number=log.fileno())
        subprocess.run([PIXTALLY, "convert", "a.npy", "-o", name, "--format", "npy"], stdout=log,
                       check=True)
    assert Path("log").read_bytes() == b"first" + Path("a.npy").read_bytes()


ENCODINGS = [["png"], ["png", "--compression", "1"], ["jpg"], ["npy"], ["tif"],
             ["tif", "--compression", "lzw"], ["tif", "--compression", "deflate"]]


@pytest.mark.parametrize("encoding", ENCODINGS, ids=" ".join)
def test_bytes_depend_on_nothing_but_the_pixels(pixtally, encoding):
    options = ["--format", *encoding]
    pixtally("convert", IMAGES / "hubble_deep_field.jpg", "-o", "in", *options)
    pixtally("equalize", "in", "-o", "first", "--threads", 1, *options)
    expected = Path("first").read_bytes()
    for threads, memory, simd in [(3, "1M", "base"), (7, "7M", "avx2")]:
        done = pixtally("equalize", "-", "-o", "-", "--threads", threads, "--memory", memory,
                        *options, env={"PIXTALLY_SIMD": simd}, input=Path("in").read_bytes(),
                        text=False)
        assert done.stdout == expected


@pytest.mark.parametrize("encoding", [["png"], ["jpg"], ["tif", "--compression", "lzw"]])
def test_running_out_of_memory_anywhere(encoding):
    np.save("a.npy", PIXELS[:9, :9])
    command = [PIXTALLY, "convert", "--device", "cpu", "--threads", "1", "--format", *encoding]
    subprocess.run([*command, "a.npy", "-o", "in"], check=True)
    subprocess.run([*command, "in", "-o", "expected"], check=True)
    for count in range(1, 1000):
        shutil.copy("a.npy", "out")
        done = subprocess.run([*command, "in", "-o", "out"], capture_output=True, text=True,
                              env={**os.environ, "PIXTALLY_FAULT": f"alloc:{count}+"})
        assert done.returncode in (0, 2), count
        result = "a.npy" if done.returncode else "expected"
        assert Path("out").read_bytes() == Path(result).read_bytes()
        assert listing() == ["a.npy", "expected", "in", "out"]
        if not done.returncode:
            break
    assert 10 < count < 999
