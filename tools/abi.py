"""Compare the libraries' interface with the stored description: BUILD_FOLDER [--update].

The description covers what a caller can see: each exported function's type, each public struct and
each constant. `--update` stores additions, and refuses anything that would break a caller.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = ROOT / "common" / "include"
STORED = ROOT / "tests" / "library" / "pixtally.abi"
LIBRARIES = ["common/libpixtally.so", "common/io/libpixtally-io.so"]
MACROS = ["PT_ROW_ALIGN", "PT_MAX_NUMBERS", "PT_CHANNEL_NAME_SIZE", "PT_PLUGIN_VERSION"]


def exported(build: Path) -> list[str]:
    command = ["nm", "-D", "--defined-only", "-j", *(str(build / name) for name in LIBRARIES)]
    lines = subprocess.check_output(command, text=True).split()
    return sorted(line for line in lines if not line.endswith(":"))


def describe(build: Path, work: Path, include: Path = INCLUDE) -> Path:
    """Builds a library of one variable for each public name, as ours have no debug information."""
    headers = sorted((include / "pixtally").glob("*.h"))
    text = "".join(header.read_text() for header in headers)
    constants = re.findall(r"^ +(PT_[A-Z0-9_]+)(?:,| =)", text, re.MULTILINE) + MACROS
    lines = [f"#include <pixtally/{header.name}>" for header in headers]
    lines += [f"__typeof__({name}) *function_{name};" for name in exported(build)]
    # Pointers, since a variable's own size may not change even where its type may grow.
    lines += [f"struct {name} *type_{name};" for name in re.findall(r"struct (pt_\w+) {", text)]
    lines += [f"enum of_{name} {{ is_{name} = {name} }} constant_{name};" for name in constants]
    (work / "interface.c").write_text("\n".join(lines) + "\n")
    compiler = ["cc", "-g", "-shared", "-fPIC", f"-I{include}", "interface.c", "-o", "interface.so"]
    subprocess.check_call(compiler, cwd=work)
    plain = ["--no-show-locs", "--no-corpus-path", "--no-comp-dir-path", "--no-architecture"]
    options = [*plain, "--type-id-style", "hash", "--out-file", "now.abi"]
    subprocess.check_call(["abidw", *options, "interface.so"], cwd=work)
    return work / "now.abi"


def breaks(described: Path) -> str:
    """abidiff's report, if a released caller would notice. Structs with a size may grow."""
    text = "".join(header.read_text() for header in (INCLUDE / "pixtally").glob("*.h"))
    growing = "|".join(re.findall(r"struct (pt_\w+) {\s+size_t size;", text))
    rules = described.with_name("rules")
    rules.write_text(
        f"[suppress_type]\nname_regexp = ^({growing})$\nhas_data_member_inserted_at = end\n"
        "has_size_change = yes\n"
    )
    command = ["abidiff", "--no-added-syms", "--suppr", str(rules), str(STORED), str(described)]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.stdout + done.stderr if done.returncode else ""


def main(build: Path, update: bool) -> str | None:
    with tempfile.TemporaryDirectory() as work:
        described = describe(build.resolve(), Path(work))
        if STORED.exists() and (report := breaks(described)):
            return report
        if update:
            STORED.write_bytes(described.read_bytes())
        elif subprocess.call(["abidiff", str(STORED), str(described)]):
            return "The interface has grown: store it with --update."
    return None


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), "--update" in sys.argv[2:]))
