"""Write the C array of the descriptors that the sources define: OUTPUT SOURCE..."""

import re
import sys
from pathlib import Path

DEFINITION = re.compile(r"^const pt_descriptor (pt_builtin_\w+) =", re.MULTILINE)


def main(output: Path, sources: list[Path]) -> None:
    names = [name for path in sources for name in DEFINITION.findall(path.read_text("utf-8"))]
    lines = ['#include "engine/builtin.h"']
    lines += [f"extern const pt_descriptor {name};" for name in names]
    entries = "".join(f"&{name}, " for name in names)
    lines.append(f"const pt_descriptor *const pt_builtins[] = {{{entries}NULL}};")
    output.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]])
