"""Write the filters' type stubs into the Python package that has just been built."""

import importlib
import sys
import types
from pathlib import Path


def main(output: Path) -> None:
    # The package's __init__ is passed over, as it imports NumPy, which a build need not have.
    package = sys.modules["pixtally"] = types.ModuleType("pixtally")
    package.__path__ = [str(output.resolve().parent)]
    output.write_text(importlib.import_module("pixtally.stubs").text(), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
