"""Where the tests find the tree, the build and the optional image corpus."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("PIXTALLY_BUILD", ROOT / "build")).resolve()
PIXTALLY = BUILD / "cli" / "pixtally"
HARNESS = BUILD / "tests" / "pixtally-check"
IMAGES = ROOT / "testimages"
CASES = ROOT / "tests" / "cases"
CORPUS = Path(os.environ.get("PIXTALLY_CORPUS", ROOT.parent / "shared" / "corpus"))
