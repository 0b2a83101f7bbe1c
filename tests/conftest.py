"""Fixtures that every test folder shares."""

import os
import re
import signal
import subprocess

import pytest

from paths import BUILD, CORPUS, PIXTALLY

# Kernels are built once for the whole run, and never into the user's own cache.
os.environ["PIXTALLY_CACHE"] = str(BUILD / "cache" / "pixtally")
os.environ["POCL_CACHE_DIR"] = str(BUILD / "cache" / "pocl")
for name in ("PIXTALLY_DEVICE", "PIXTALLY_PLUGIN_PATH"):
    os.environ.pop(name, None)

# A background job starts with SIGINT ignored, and would hand that on to the programs under test.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--optional", action="store_true", help="also run the optional tests")


def pytest_configure(config):
    """The library looks for plugins once, and the GEGL tests must be first to give it theirs."""
    config.args.sort(key=lambda path: "gegl" not in path.split("::")[0].split(os.sep))


def pytest_runtest_setup(item):
    if item.get_closest_marker("optional") and not item.config.getoption("--optional"):
        pytest.skip("optional: run with --optional")
    sanitizer = os.environ.get("PIXTALLY_SANITIZER")
    if sanitizer and item.get_closest_marker("unsanitized"):
        pytest.skip("it measures memory, or mixes in code that was built without the sanitizer")
    if sanitizer == "thread" and re.search("opencl|oclgrind|device|cache", item.name):
        pytest.skip("TSan cannot see the locks inside an OpenCL driver")


@pytest.fixture
def pixtally(tmp_path):
    """Runs the CLI in the test's folder and checks its exit status. Output is text unless
    `text=False`; `env` adds to the environment; the rest goes to subprocess.run."""

    def run(*arguments, status=0, env=None, text=True, timeout=300, **options):
        done = subprocess.run(
            [PIXTALLY, *map(str, arguments)],
            cwd=tmp_path,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=text,
            timeout=timeout,
            **options,
        )
        assert done.returncode in (status if isinstance(status, tuple) else [status]), done.stderr
        return done

    return run


@pytest.fixture(params=["cpu", "opencl"])
def device(request):
    return request.param


@pytest.fixture
def corpus():
    if not CORPUS.is_dir():
        pytest.skip("no third-party image corpus: set PIXTALLY_CORPUS")
    return CORPUS
