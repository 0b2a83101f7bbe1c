"""The package as users get it: its manual, its stubs, and pip's ways to install it."""

import ast
import os
import re
import subprocess
import sys

import pytest

import pixtally as pt
from paths import BUILD, IMAGES, ROOT

MANUAL = (ROOT / "docs/python.md").read_text()
EXAMPLES = "\n".join(re.findall(r"^```python\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL))


@pytest.fixture
def examples(tmp_path):
    (tmp_path / "testimages").mkdir()
    for name in "cell.png", "text.png":
        (tmp_path / "testimages" / name).symlink_to(IMAGES / name)
    (tmp_path / "test_ui.py").write_text(EXAMPLES)
    return "test_ui.py"


def test_the_manuals_examples(python, examples, tmp_path):
    words = "-m pytest -p pixtally.pytest_plugin -W error::pixtally.Note --update-images".split()
    python(*words, examples, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    made = {path.name for path in (tmp_path / "golden/test_ui").iterdir()}
    assert made == {"test_logo.png", "test_logo-dark.png"}
    assert pt.read(tmp_path / "previews/cell.jpg").shape == (200, 167)


def test_the_stubs_have_every_function(python):
    stubs = ast.parse((BUILD / "bindings/python/pixtally/_filters.pyi").read_text())
    functions = [node for node in stubs.body if isinstance(node, ast.FunctionDef)]
    # The GEGL tests load a plugin into this process, which the stubs cannot know.
    names = python("-c", "import pixtally; print(*pixtally._filters.__all__)").stdout.split()
    assert [node.name for node in functions] == names
    for node in functions:
        keywords = list(getattr(pt, node.name).__signature__.parameters)[1:]
        assert [each.arg for each in node.args.kwonlyargs] == keywords


def call(*command, cwd, status=0):
    env = {key: value for key, value in os.environ.items() if not key.endswith("PYTHONPATH")}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.mark.optional
def test_mypy_passes_on_the_package_and_finds_mistakes(examples, tmp_path):
    (tmp_path / "pixtally").symlink_to(BUILD / "bindings/python/pixtally")
    mistakes = "import pixtally\npixtally.clahe('a', clip=2)\npixtally.sums('a', axis='up')\n"
    (tmp_path / "mistakes.py").write_text(mistakes)
    call("mypy", "--strict", "--package", "pixtally", cwd=tmp_path)
    call("mypy", "--strict", "--allow-untyped-defs", examples, cwd=tmp_path)
    said = call("mypy", "--strict", "mistakes.py", cwd=tmp_path, status=1)
    assert "mistakes.py:2: error" in said and "mistakes.py:3: error" in said


@pytest.mark.optional
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("way", ["git", "wheel"])
def test_pip_installs_the_last_commit(examples, tmp_path, way):
    """Offline, with the system's meson-python and NumPy."""
    call(sys.executable, "-m", "venv", "--system-site-packages", "venv", cwd=tmp_path)
    python = tmp_path / "venv/bin/python"
    offline = ["--no-index", "--no-build-isolation", "--no-deps"]
    source = f"git+file://{ROOT}@{call('git', 'rev-parse', 'HEAD', cwd=ROOT).strip()}"
    if way == "wheel":
        call(sys.executable, "-m", "pip", "wheel", *offline, source, cwd=tmp_path)
        (source,) = tmp_path.glob("pixtally-*.whl")
    call(python, "-m", "pip", "install", *offline, source, cwd=tmp_path)
    said = call(python, "-m", "pytest", examples, cwd=tmp_path, status=1)
    assert "there is no golden image" in said and (tmp_path / "image-report/index.html").exists()
    call(python, "-m", "pytest", examples, "--update-images", cwd=tmp_path)
    call(python, "-m", "pytest", examples, cwd=tmp_path)
    script = "import pixtally; print(open('/proc/self/maps').read())"
    libraries = set(re.findall(r"\S*libpixtally\S*", call(python, "-c", script, cwd=tmp_path)))
    assert len(libraries) == 2 and all(name.startswith(str(tmp_path)) for name in libraries)
    assert list(tmp_path.glob("venv/lib/*/site-packages/pixtally/_filters.pyi"))
