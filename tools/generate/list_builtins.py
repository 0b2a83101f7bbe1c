"""Write the C array of built-in plugins: OUTPUT DESCRIPTOR_FILE..."""

import sys
from pathlib import Path


def main(output: Path, descriptors: list[Path]) -> None:
    names = ["pt_builtin_" + path.parent.name.replace("-", "_") for path in descriptors]
    lines = ['#include "engine/builtin.h"']
    lines += [f"extern const pt_plugin {name};" for name in names]
    entries = "".join(f"&{name}, " for name in names)
    lines.append(f"const pt_plugin *const pt_builtins[] = {{{entries}NULL}};")
    output.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]])
