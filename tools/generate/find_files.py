"""Print the files under ROOT that match the patterns; a pattern after '!' excludes.

Paths are relative to the meson.build that asks.
"""

import os
import sys
from pathlib import Path


def main(root: Path, patterns: list[str]) -> None:
    found: set[Path] = set()
    for pattern in patterns:
        if pattern.startswith("!"):
            found -= set(root.glob(pattern[1:]))
        else:
            found |= set(root.glob(pattern))
    asking = Path(os.environ["MESON_SOURCE_ROOT"], os.environ["MESON_SUBDIR"])
    for path in sorted(found):
        print(os.path.relpath(path, asking))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
