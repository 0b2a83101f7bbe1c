"""What the libraries show to callers stays as released."""

import importlib.util
import re
import shutil
import subprocess

import pytest

from paths import BUILD, ROOT

HEADERS = sorted((ROOT / "common/include/pixtally").glob("*.h"))
spec = importlib.util.spec_from_file_location("abi", ROOT / "tools/abi.py")
abi = importlib.util.module_from_spec(spec)
spec.loader.exec_module(abi)


def test_the_stored_description_holds():
    assert abi.main(BUILD, update=False) is None


@pytest.mark.parametrize(
    "header, old, new, is_break",
    [
        ("plugin.h", "    uint32_t passes;", "    uint64_t early;\n    uint32_t passes;", True),
        ("context.h", "PT_FEATURE_FP64 = 1 << 0", "PT_FEATURE_FP64 = 1 << 9", True),
        ("format.h", "size_t pt_type_size(pt_type type)", "float pt_type_size(pt_type type)", True),
        ("format.h", "} pt_format;", "    int late;\n} pt_format;", True),
        ("stream.h", "} pt_observer;", "    void *late;\n} pt_observer;", False),
    ],
)
def test_the_check_tells_breaks_from_growth(header, old, new, is_break, tmp_path):
    include = shutil.copytree(ROOT / "common/include", tmp_path / "include")
    path = include / "pixtally" / header
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    assert bool(abi.breaks(abi.describe(BUILD, tmp_path, include))) == is_break


def test_exactly_the_declared_names_are_exported():
    text = "".join(header.read_text() for header in HEADERS)
    declared = re.findall(r"^PT_API [^;(]*?(pt_\w+)\(", text, re.MULTILINE)
    assert abi.exported(BUILD) == sorted(declared)


def test_the_libraries_neither_exit_nor_print():
    listing = ["nm", "-D", "--undefined-only", "-j", *(BUILD / name for name in abi.LIBRARIES)]
    used = {line.split("@")[0] for line in subprocess.check_output(listing, text=True).split()}
    assert "memcpy" in used
    banned = {"exit", "_exit", "abort", "__assert_fail", "printf", "puts", "perror", "stderr"}
    assert not used & (banned | {"g_log", "g_print", "g_printerr", "g_assertion_message_expr"})


@pytest.mark.parametrize("language", [["-xc", "-std=c11"], ["-xc++", "-std=c++11"]])
def test_each_header_compiles_alone(language):
    strict = ["-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    command = ["cc", *language, *strict, f"-I{ROOT}/common/include", *HEADERS]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
