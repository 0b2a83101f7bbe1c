"""Arrays, Pillow images and points, as the library takes them."""

from __future__ import annotations

import dataclasses
import functools
import math
import struct
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._array import SAMPLE_TYPES, UNKNOWN, Array, Meaning, pack_meaning
from ._core import ArgumentError
from ._options import PATH_TYPES, StrPath, encode


class PillowImage(Protocol):
    def getbands(self) -> Any:
        ...


Image: TypeAlias = ArrayLike | PillowImage | StrPath
Images: TypeAlias = Image | Sequence[Image]
Points: TypeAlias = Mapping[str, ArrayLike] | ArrayLike | StrPath

SAMPLE_CODES = {dtype: code for code, dtype in enumerate(SAMPLE_TYPES)}


def from_pillow(image: Any) -> Array:
    """NumPy would get a palette's indices, or inks, and take them for colours."""
    profile = None if image.mode in ("CMYK", "LAB") else image.info.get("icc_profile")
    is_keyed = "transparency" in image.info and image.mode in ("1", "L", "P", "RGB")
    if is_keyed or image.mode in ("PA", "RGBa"):
        image = image.convert("RGBA")
    elif image.mode == "La":
        image = image.convert("LA")
    elif image.mode == "P":
        image = image.convert(image.palette.mode)
    elif image.mode not in ("1", "L", "LA", "RGB", "RGBA", "F") and not image.mode.startswith("I"):
        image = image.convert("RGB")
    return Array(np.asarray(image), Meaning(profile=profile or None))


def as_array(image: Any) -> NDArray[Any]:
    if isinstance(image, np.ndarray):
        if hasattr(image, "mask") and np.any(image.mask):
            raise ArgumentError("a masked array would lose its mask; pass `filled(V)` and nodata=V")
        return image
    if hasattr(image, "getbands"):
        return from_pillow(image)
    try:
        array = np.asarray(image)
    except (TypeError, ValueError) as cause:
        raise ArgumentError(f"this {type(image).__name__} is no image: {cause}") from None
    if array.ndim == 0:
        raise ArgumentError(f"an image is an array or a path, not {type(image).__name__}")
    return array


def native_samples(array: NDArray[Any]) -> NDArray[Any]:
    """As in an NPY file, True is white and half floats are widened."""
    if array.dtype.kind == "b":
        return np.where(array, np.uint8(255), np.uint8(0))
    dtype = np.dtype("f4") if array.dtype.char == "e" else array.dtype.newbyteorder("=")
    if dtype not in SAMPLE_CODES:
        raise ArgumentError(
            f"samples must be booleans, integers or floats of up to 64 bits, not {array.dtype}"
        )
    return np.ascontiguousarray(array, dtype)


def has_packed_rows(pages: NDArray[Any]) -> bool:
    """Whether the library can read pages x rows x columns x channels where they are."""
    row_bytes, pitch = pages[0, 0].nbytes, pages.strides[1]
    rows_descend = pitch >= row_bytes and pitch % pages.itemsize == 0
    return bool(pages[0, 0].flags.c_contiguous and (rows_descend or pages.shape[1] == 1))


@functools.lru_cache(maxsize=64)
def describe(
    shape: tuple[int, ...], dtype: np.dtype[Any], axes: str | None, meaning: Meaning | None
) -> tuple[tuple[int, ...], _core.Format, _core.Meaning | None]:
    """The shape as pages x rows x columns x channels, and each page's format and meaning."""
    meaning = meaning or UNKNOWN
    try:
        if len(shape) < 2:
            raise ArgumentError("an image has at least two dimensions")
        sides = struct.pack(f"{len(shape)}Q", *shape)
        format, stack = _core.describe_shape(sides, SAMPLE_CODES[dtype], axes or meaning.axes)
    except _core.Error as cause:
        raise ArgumentError(f"an array of shape {shape}: {cause}") from None
    if meaning.alpha and not axes and format[2] > 1:
        format = (*format[:5], True)
    if not format[5]:
        meaning = dataclasses.replace(meaning, mask=False)
    page = format[:3]
    return (math.prod(shape) // math.prod(page), *page), format, pack_meaning(meaning, stack)


def frames_of(array: NDArray[Any], axes: str | None, name: str | None = None) -> list[_core.Frame]:
    meaning = array.meaning if isinstance(array, Array) else None
    array = np.asarray(array)
    if array.dtype not in SAMPLE_CODES:
        array = native_samples(array)
    shape, format, packed = describe(array.shape, array.dtype, axes, meaning)
    pages = array.reshape(shape)
    flags = pages.flags
    if not (flags.aligned and (flags.c_contiguous or has_packed_rows(pages))):
        pages = pages.copy()
    return [(pages[index], format, packed, name) for index in range(shape[0])]


def is_image_list(value: object) -> bool:
    """Nested lists of numbers are one array."""
    if not isinstance(value, (list, tuple)):
        return False
    return not value or not isinstance(value[0], (list, tuple, int, float))


def side_axes(side: NDArray[Any], frames: list[_core.Frame]) -> str | None:
    """A plain array with a plane for each of the input's pages is a stack of them."""
    if len(frames) < 2 or (isinstance(side, Array) and side.meaning.axes):
        return None
    if side.shape[-2:] == frames[0][1][:2] and math.prod(side.shape[:-2]) == len(frames):
        return "Q" * (side.ndim - 2) + "YX"
    return None


def point_columns(points: Any) -> _core.Source:
    if isinstance(points, PATH_TYPES):
        return encode(points)
    try:
        names = points.keys() if hasattr(points, "keys") else np.asarray(points).dtype.names
        if names is None:
            rows = np.asarray(points)
            if rows.ndim != 2:
                raise ValueError(f"an array has a row for each point, and not shape {rows.shape}")
            names = range(1, rows.shape[1] + 1)
            points = dict(zip(names, rows.T))
        columns = {
            str(name).lower(): np.asarray(points[name]).astype("f8", casting="safe", copy=False)
            for name in names
            if np.asarray(points[name]).dtype.kind not in "OSU"
        }
    except (TypeError, ValueError) as cause:
        raise ArgumentError(f"points: {cause}") from None
    shapes = {name: column.shape for name, column in columns.items()}
    if len(set(shapes.values())) != 1 or any(len(shape) != 1 for shape in shapes.values()):
        raise ArgumentError(f"points need columns of numbers, all of one length, not {shapes}")
    return columns
