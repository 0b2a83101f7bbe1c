"""Python values as the text that the library's options take."""

import difflib
import os
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from ._core import ArgumentError
from ._descriptors import Option

StrPath: TypeAlias = str | os.PathLike[str]
Text: TypeAlias = StrPath | float | Sequence[str | float] | Mapping[str, Any]

PATH_TYPES = (str, os.PathLike)


def encode(text: StrPath) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ArgumentError(f"{text!r} has a null character")
    return encoded


def is_sequence(value: object) -> bool:
    return isinstance(value, (tuple, list)) or (isinstance(value, np.ndarray) and value.ndim > 0)


def separator(option: Option, items: Sequence[Any]) -> bytes:
    if option.kind == "size":
        return b"x"
    is_range = option.kind == "range" or option.placeholder == "RANGE"
    return b":" if is_range and not any(map(is_sequence, items)) else b","


def option_text(option: Option, value: Any) -> bytes:
    """The library checks the text, and names the option if it is wrong."""
    if isinstance(value, (bool, np.bool_)) and option.kind in ("bool", "table"):
        return b"true" if value else b"false"
    if isinstance(value, PATH_TYPES):
        return encode(value)
    if isinstance(value, Integral) and not isinstance(value, bool):
        return b"%d" % int(value)
    if isinstance(value, Real) and not isinstance(value, bool):
        return repr(float(value)).encode()
    if is_sequence(value) and option.kind in ("size", "range", "text") and len(value):
        return separator(option, value).join(option_text(option, item) for item in value)
    raise ArgumentError(f"`{option.name}` cannot be {value!r:.60}, of type {type(value).__name__}")


def unknown_keyword(subject: str, name: str, known: Iterable[str]) -> ArgumentError:
    near = difflib.get_close_matches(name, list(known), n=1)
    hint = f"; did you mean `{near[0]}`?" if near else ""
    return ArgumentError(f"{subject} has no option `{name}`{hint}")


def job_settings(subject: str, known: dict[str, Option], options: dict[str, Any]) -> list[bytes]:
    """Keys and values in turn. A list of anything but numbers repeats its option."""
    settings: list[bytes] = []
    for name, value in options.items():
        if name not in known:
            raise unknown_keyword(subject, name, known)
        repeats = is_sequence(value) and not any(isinstance(item, Real) for item in value)
        for each in value if repeats else [] if value is None else [value]:
            settings += known[name].key.encode(), option_text(known[name], each)
    return settings
