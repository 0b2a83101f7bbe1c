"""Image files."""

from typing import Any

from . import _core
from ._array import Array
from ._chain import Chain
from ._core import ArgumentError
from ._inputs import Image
from ._options import PATH_TYPES, StrPath, encode
from ._results import Document

COPY = Chain("")


def checked_path(path: object) -> StrPath:
    if not isinstance(path, PATH_TYPES):
        raise ArgumentError(f"the first argument must be a path, not {type(path).__name__}")
    return path


def read(path: StrPath, /, **options: Any) -> Array:
    """Reads an image file, upright and with its own sample type.

    The axes of a stack come first, and channels last: RGB, then alpha. The keywords are `page`,
    `input_axes`, `nodata`, `depth` and others that all filters take.
    """
    image: Array = COPY(checked_path(path), **options)
    return image


def write(path: StrPath, image: Image | Document, /, **options: Any) -> None:
    """Writes an image in the format that the path's extension names, or a Document as JSON.

    An old file is replaced only once the new one is complete. The keywords are those of the command
    line's output, such as `format`, `quality`, `compression` and `depth`.
    """
    name = encode(checked_path(path))
    if isinstance(image, Document):
        _core.write_bytes(name, image.encode())
    elif isinstance(image, PATH_TYPES):
        COPY.run(image, path, **options)
    else:
        COPY._apply(image, name, options)
