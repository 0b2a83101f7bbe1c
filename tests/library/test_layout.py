"""The rules of docs/architecture.md, read off the sources."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from paths import PIXTALLY, ROOT

HOSTS = ["cli", "plugins/gegl", "bindings"]
# Each room of common/ may include itself, the public headers, and these.
BELOW = {
    "base": ["kernels"],
    "opencl": ["base"],
    "runtime": ["opencl", "base"],
    "primitives": ["runtime", "base", "kernels"],
    "engine": ["runtime", "opencl", "base"],
    "plot": ["base"],
    "io": ["base", "kernels"],
    "jobs": ["io", "base", "kernels"],
}
FAMILIES = sorted(path.name for path in (ROOT / "plugins").iterdir() if path.name != "gegl")


def sources(folder):
    return sorted(path for path in (ROOT / folder).rglob("*") if path.suffix in (".c", ".h"))


def code(path):
    return re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.DOTALL)


def includes(path):
    """The files of this tree that it includes, but for the public headers."""
    for quote, name in re.findall(r'^\s*#\s*include\s*([<"])([^>"]+)', code(path), re.MULTILINE):
        places = [path.parent, *(ROOT / top for top in ("common", "kernels", "plugins", "cli"))]
        found = [(place / name).resolve() for place in places if (place / name).is_file()]
        assert found or quote == "<", (path, name)
        if found:
            yield found[0].relative_to(ROOT)


def strays(folder, allowed):
    return [
        f"{path.relative_to(ROOT)} includes {included}"
        for path in sources(folder)
        for included in includes(path)
        if not any(included.is_relative_to(room) for room in [folder, *allowed])
    ]


def literals(path):
    text = re.sub(r"^\s*#\s*include.*|'(?:[^'\\]|\\.)'", "", code(path), flags=re.MULTILINE)
    return re.findall(r'"((?:[^"\\\n]|\\.)*)"', text)


def test_the_check_sees_includes():
    assert Path("common/base/text.h") in includes(ROOT / "plugins/geometry/crop.c")
    assert strays("plugins/geometry", [])
    rooms = {path.name for path in (ROOT / "common").iterdir() if path.is_dir()}
    assert rooms == {*BELOW, "include"}


@pytest.mark.parametrize("host", HOSTS)
def test_a_host_includes_only_public_headers_and_base(host):
    assert not strays(host, ["common/base"])


@pytest.mark.parametrize("folder", [*HOSTS, "common/jobs"])
def test_no_filter_is_known_by_name(folder):
    listed = json.loads(subprocess.check_output([PIXTALLY, "list", "--json"]))
    names = {about["name"] for about in listed}
    assert "equalize" in names
    found = [(path, text) for path in sources(folder) for text in literals(path) if text in names]
    # These words are also a category of GEGL's, and the name of a colour model.
    homonyms = {("keys.c", "enhance"), ("info.c", "gray")}
    assert not [(path, text) for path, text in found if (path.name, text) not in homonyms]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_filter_stays_in_its_room(family):
    assert not strays(f"plugins/{family}", ["common/base", "common/primitives", "kernels/shared"])


@pytest.mark.parametrize("room", BELOW)
def test_includes_run_downwards(room):
    allowed = [name if name == "kernels" else f"common/{name}" for name in BELOW[room]]
    assert not strays(f"common/{room}", allowed)


def test_only_one_room_sees_the_headers_of_opencl():
    inner = {Path("common/opencl/handles.h"), Path("common/opencl/loader.h")}
    for path in sources("common") + sources("plugins") + sources("cli"):
        if path.parent != ROOT / "common/opencl":
            assert not inner & set(includes(path)) and "<CL/" not in code(path), path
    for header in "commands.h", "device.h", "pinned.h", "program.h":
        assert not inner & set(includes(ROOT / "common/opencl" / header))


def test_a_primitive_is_public_or_serves_several():
    users = {}
    for folder in [f"plugins/{name}" for name in FAMILIES] + ["common/primitives"]:
        for path in sources(folder):
            user = path.relative_to(ROOT).parts[: 3 if folder.startswith("common") else 2]
            for included in includes(path):
                if included.is_relative_to("common/primitives") and included.parts[:3] != user:
                    users.setdefault(included.parts[2], set()).add(user)
    for folder in filter(Path.is_dir, (ROOT / "common/primitives").iterdir()):
        is_public = (ROOT / f"common/include/pixtally/{folder.name}.h").exists()
        assert is_public or len(users.get(folder.name, [])) > 1, folder.name


def test_library_messages_name_no_flag():
    """Help is the one text that is written for the command line."""
    for path in sources("common") + [p for name in FAMILIES for p in sources(f"plugins/{name}")]:
        calls = r"\bpt_(?:fail|error_prefix|step_note|step_require|context_log|report)"
        for call in re.findall(calls + r'\((?:"(?:[^"\\]|\\.)*"|[^;"])*;', code(path)):
            assert not re.search(r'"[^"]*(?:--[a-z%]|pixtally [a-z])', call), (path, call)
