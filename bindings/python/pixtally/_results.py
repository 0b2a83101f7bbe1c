"""What comes out of a run: images, tables, documents and notes."""

from __future__ import annotations

import functools
import logging
import sys
import warnings
from collections.abc import Mapping
from types import FrameType, MappingProxyType
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._array import SAMPLE_TYPES, Array, Meaning, unpack_meaning

Part = tuple[int, list[tuple[str, int, bytes]]]


class Note(UserWarning):
    """Something that the user should hear, though the call has succeeded."""


class Table(dict[str, NDArray[Any]]):
    """A dict of columns. `tables` has the extra tables of a chain's other filters."""

    tables: Mapping[str, Table] = MappingProxyType({})


class Document(str):
    """JSON text, such as a trained model. Pass it as an option's value, or save it with `write`."""


def warn(message: str) -> None:
    """Points at the user's line, however deep in the package the note arises."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, Note, stacklevel=level)


@functools.lru_cache(maxsize=64)
def layout(
    count: int, flags: int, format: _core.Format, packed: _core.Meaning | None, keeps_channel: bool
) -> tuple[tuple[int, ...], Meaning]:
    """The shape and meaning of an array for all frames."""
    height, width, channels, _, color, alpha = format
    axes = [(letter, length) for letter, length, _ in packed[4]] if packed else []
    has_channel = channels > 1
    if not axes and flags & _core.FRAME_VOLUME:
        axes = [("Z", count)]
    elif not axes and count > 1:
        axes = [("Q", count)]
        has_channel |= keeps_channel
    axes += ("Y", height), ("X", width)
    if has_channel:
        axes.append(("C" if color == _core.BANDS else "S", channels))
    letters, shape = zip(*axes)
    return shape, unpack_meaning(packed, "".join(letters), alpha and color == _core.BANDS)


def join_parts(parts: list[Part], paged: bool) -> Table:
    table = Table()
    parts.sort(key=lambda part: part[0])
    rows = [len(columns[0][2]) // 8 for _, columns in parts]
    if paged:
        table["page"] = np.repeat([frame for frame, _ in parts], rows)
    cells = [
        {name: np.frombuffer(values, SAMPLE_TYPES[code]) for name, code, values in columns}
        for _, columns in parts
    ]
    # The pages of a file may differ in their channels, and so in their columns.
    for name in dict.fromkeys(name for part in cells for name in part):
        table[name] = np.concatenate(
            [part[name] if name in part else np.full(n, np.nan) for part, n in zip(cells, rows)]
        )
    return table


class Results:
    """Listens to one run."""

    image: Array | None = None
    text: Document | None = None

    def __init__(self, keeps_channel: bool) -> None:
        """`keeps_channel`: the input's pages have a last side of 1, which the result's keep."""
        self.keeps_channel = keeps_channel
        self.parts: dict[tuple[int, str], list[Part]] = {}
        self.notes: list[str] = []

    def frame(
        self,
        index: int,
        count: int,
        flags: int,
        format: _core.Format,
        meaning: _core.Meaning | None,
    ) -> NDArray[Any]:
        if index == 0:
            shape, known = layout(count, flags, format, meaning, self.keeps_channel)
            self.format = format
            self.image = np.ndarray.__new__(Array, shape, SAMPLE_TYPES[format[3]])
            self.image.meaning = known
        elif format != self.format:
            raise _core.UnsupportedError(
                f"page {index} differs from the first in its size or type, so they make no array; "
                "take one at a time, with `page`"
            )
        assert self.image is not None
        pages = self.image if count == 1 else np.asarray(self.image).reshape(count, -1)[index]
        return cast("NDArray[Any]", pages)

    def table(
        self, step: int, name: str, frame: int, columns: list[tuple[str, int, bytes]]
    ) -> None:
        self.parts.setdefault((step, name), []).append((frame, columns))

    def document(self, text: bytes) -> None:
        self.text = Document(text.decode())

    def note(self, message: str) -> None:
        self.notes.append(message)

    def device(self, name: str) -> None:
        logging.getLogger("pixtally").debug("ran on %s", name)

    def tables(self, frames: int, first_fold: int) -> dict[str, Table]:
        """As on the command line, rows name their page if the input has several."""
        tables = {}
        for (step, name), parts in sorted(self.parts.items()):
            last = max(frame for frame, _ in parts)
            paged = frames > 1 and last >= (1 if step >= first_fold else 0)
            tables[name] = join_parts(parts, paged)
        return tables
