"""NumPy arrays that remember what their samples mean."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core

if TYPE_CHECKING:
    from ._results import Table

# In the order of pt_type.
SAMPLE_TYPES = [np.dtype(code) for code in "u1 i1 u2 i2 u4 i4 u8 i8 f4 f8".split()]

FLAGS = {
    "nodata_given": _core.MEANING_NODATA_GIVEN,
    "mask": _core.MEANING_MASK,
    "classes": _core.MEANING_CLASSES,
    "placed": _core.MEANING_PLACED,
}


@dataclasses.dataclass(frozen=True)
class Meaning:
    """What an array's samples stand for. None means that it is not known."""

    axes: str | None = None
    """A letter for each dimension, as `input_axes` takes them."""
    nodata: float | None = None
    nodata_given: bool = False
    """The no-data value came from an option, and not from a file."""
    white: float | None = None
    """The level of white, such as 4095."""
    classes: bool = False
    """Samples are codes, such as labels, and not amounts."""
    alpha: bool = False
    """The last of the bands is alpha. Colours go by their number of channels."""
    mask: bool = False
    """Alpha only says which pixels are valid."""
    profile: bytes | None = dataclasses.field(default=None, repr=False)
    transform: tuple[float, ...] | None = None
    """(a, b, c, d, e, f) takes a pixel's corner x, y to a x + b y + c, d x + e y + f."""
    unit: str | None = None
    placed: bool = False
    """The transform leads to a map's coordinates, and not just to a size."""
    epsg: int | None = None
    """The code of that map's coordinate system, which is geographic if the unit is "deg"."""
    z_spacing: float | None = None
    t_spacing: float | None = None


UNKNOWN = Meaning()


def pack_meaning(meaning: Meaning, axes: _core.StackAxes) -> _core.Meaning | None:
    if not axes and dataclasses.replace(meaning, axes=None) == UNKNOWN:
        return None
    flags = sum(flag for name, flag in FLAGS.items() if getattr(meaning, name))
    spacings = {"Z": meaning.z_spacing, "T": meaning.t_spacing}
    return (
        flags | (0 if meaning.nodata is None else _core.MEANING_NODATA),
        meaning.nodata or 0,
        meaning.white or 0,
        meaning.profile,
        tuple((letter, length, spacings.get(letter) or 0) for letter, length, _ in axes),
        meaning.transform or (0,) * 6,
        meaning.unit or "",
        meaning.epsg or 0,
    )


def unpack_meaning(packed: _core.Meaning | None, axes: str, alpha: bool) -> Meaning:
    if not packed:
        return Meaning(axes, alpha=alpha)
    flags, nodata, white, profile, stack, transform, unit, epsg = packed
    spacings = {letter: spacing or None for letter, _, spacing in stack}
    return Meaning(
        axes,
        nodata=nodata if flags & _core.MEANING_NODATA else None,
        white=white or None,
        alpha=alpha,
        profile=profile,
        transform=transform if any(transform) else None,
        unit=unit or None,
        epsg=epsg if epsg and flags & _core.MEANING_PLACED else None,
        z_spacing=spacings.get("Z"),
        t_spacing=spacings.get("T"),
        **{name: bool(flags & flag) for name, flag in FLAGS.items()},
    )


def picked_indices(key: Any, shape: tuple[int, ...]) -> list[range | int] | None:
    """What an index keeps of each dimension, if it has only integers, slices and an ellipsis."""
    parts = list(key) if isinstance(key, tuple) else [key]
    if not all(part is ... or isinstance(part, (int, np.integer, slice)) for part in parts):
        return None
    if any(isinstance(part, bool) for part in parts):
        return None
    gap = parts.index(...) if ... in parts else len(parts)
    before, after = parts[:gap], parts[gap + 1 :]
    parts = before + [slice(None)] * (len(shape) - len(before) - len(after)) + after
    return [range(side)[part] for side, part in zip(shape, parts)]


def move_transform(transform: tuple[float, ...], rows: range, columns: range) -> tuple[float, ...]:
    """Each pixel that is kept keeps its centre."""
    a, b, c, d, e, f = transform
    x, y = (side.start + (1 - side.step) / 2 for side in (columns, rows))
    dx, dy = columns.step, rows.step
    return a * dx, b * dy, a * x + b * y + c, d * dx, e * dy, d * x + e * y + f


def meaning_of_part(whole: Meaning, shape: tuple[int, ...], key: Any) -> Meaning:
    levels = Meaning(None, whole.nodata, whole.nodata_given, whole.white, whole.classes)
    picked = picked_indices(key, shape)
    if not picked or not whole.axes or len(whole.axes) != len(shape):
        return levels
    y = whole.axes.index("Y")
    rows, columns, *channels = picked[y:]
    if not isinstance(rows, range) or not isinstance(columns, range):
        return levels
    changes: dict[str, Any] = {
        "axes": "".join(axis for axis, kept in zip(whole.axes, picked) if isinstance(kept, range)),
        "transform": whole.transform and move_transform(whole.transform, rows, columns),
    }
    for axis, kept in zip(whole.axes.lower(), picked):
        if axis in "zt" and isinstance(kept, range):
            spacing = getattr(whole, f"{axis}_spacing")
            changes[f"{axis}_spacing"] = spacing and spacing * abs(kept.step)
    if channels and channels[0] != range(shape[-1]):
        changes |= {"alpha": False, "mask": False}
        if channels[0] != range(3):
            changes["profile"] = None
    return dataclasses.replace(whole, **changes)


class Array(np.ndarray[Any, Any]):
    """A NumPy array with a `meaning`, which filters and `write` honour.

    Indexing, `copy`, `astype` and pickling keep what stays true of it. Arithmetic gives a plain
    array; `Array(values, meaning)` attaches a meaning to one. `tables` has a filter's extra tables.
    """

    meaning: Meaning = UNKNOWN
    tables: Mapping[str, Table] = MappingProxyType({})

    def __new__(cls, values: ArrayLike, meaning: Meaning = UNKNOWN) -> Array:
        array = np.asarray(values).view(cls)
        array.meaning = meaning
        return array

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array if array is self else np.asarray(array)[()]

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        if isinstance(part, Array) and self.meaning is not UNKNOWN:
            part.meaning = meaning_of_part(self.meaning, self.shape, key)
        return part

    def copy(self, order: Any = "C") -> Array:
        return Array(super().copy(order), self.meaning)

    def astype(self, *arguments: Any, **keywords: Any) -> Any:
        converted = super().astype(*arguments, **keywords)
        if isinstance(converted, Array) and np.can_cast(self.dtype, converted.dtype):
            converted.meaning = self.meaning
        return converted

    def __copy__(self) -> Array:
        return self.copy("K")

    def __deepcopy__(self, memo: Any) -> Array:
        return self.copy("K")

    def __reduce_ex__(self, protocol: Any) -> Any:
        return Array, (np.asarray(self), self.meaning), vars(self)

    def __setstate__(self, attributes: Any) -> None:
        vars(self).update(attributes)
