"""Fast image filters with the same bits on every device.

Each filter is a function, such as `clahe(array, clip_limit=3)`. `Chain` runs several in one pass,
`read` and `write` handle image files, and `compare` compares images. Failures raise `Error`.
"""

from . import _core, _filters
from ._array import Array, Meaning
from ._chain import Chain
from ._compare import Comparison, compare
from ._context import devices
from ._core import ArgumentError, Error, UnsupportedError
from ._files import read, write
from ._filters import *  # noqa: F401, F403
from ._results import Document, Note, Table

__version__ = _core.VERSION
__all__ = [
    "ArgumentError",
    "Array",
    "Chain",
    "Comparison",
    "Document",
    "Error",
    "Meaning",
    "Note",
    "Table",
    "UnsupportedError",
    "compare",
    "devices",
    "read",
    "write",
]
__all__ += _filters.__all__
