from collections.abc import Callable
from typing import Any, NewType, Protocol, TypeAlias

from numpy.typing import NDArray

Context = NewType("Context", object)
Chain = NewType("Chain", object)

# height, width, channels, pt_type, pt_color, alpha
Format: TypeAlias = tuple[int, int, int, int, int, bool]
# The letter, length and spacing of each.
StackAxes: TypeAlias = tuple[tuple[str, int, float], ...]
# flags, nodata, white, profile, axes, to_world, unit, epsg
Meaning: TypeAlias = tuple[int, float, float, bytes | None, StackAxes, tuple[float, ...], str, int]
# Rows of packed pixels, their format and meaning, and a name for messages.
Frame: TypeAlias = tuple[NDArray[Any], Format, Meaning | None, str | None]
# Frames, columns of points, or a file.
Source: TypeAlias = list[Frame] | dict[str, NDArray[Any]] | bytes
# key, kind, flags, help, placeholder, default, choices, minimum, maximum
Option: TypeAlias = tuple[str, str, int, str | None, str | None, str | None, list[str], float, float]
# Whether it is a failure, and its text.
Report: TypeAlias = tuple[int, str]

class Listener(Protocol):
    def frame(
        self, index: int, count: int, flags: int, format: Format, meaning: Meaning | None
    ) -> NDArray[Any]: ...
    def table(
        self, step: int, name: str, frame: int, columns: list[tuple[str, int, bytes]]
    ) -> None: ...
    def document(self, text: bytes) -> None: ...
    def note(self, message: str) -> None: ...
    def device(self, name: str) -> None: ...

class Error(Exception): ...
class ArgumentError(Error, TypeError, ValueError): ...
class UnsupportedError(ArgumentError): ...

VERSION: str
BANDS: int
FILTER_MAKES_IMAGE: int
FILTER_MAKES_DOCUMENT: int
FILTER_GENERATES: int
FILTER_FOLDS: int
PARAM_REQUIRED: int
PARAM_SPANS_FRAMES: int
PARAM_NODATA: int
FRAME_VOLUME: int
MEANING_NODATA: int
MEANING_NODATA_GIVEN: int
MEANING_MASK: int
MEANING_CLASSES: int
MEANING_PLACED: int

# name, flags, summary, help, table, options
def filters() -> list[tuple[str, int, str | None, str | None, str | None, list[Option]]]: ...
def plugin_problems() -> list[str]: ...
def shared_options() -> list[tuple[str, list[Option]]]: ...
def describe_shape(sides: bytes, type: int, axes: str | None, /) -> tuple[Format, StackAxes]: ...
def context(settings: list[bytes], log: Callable[[int, str], None], /) -> Context: ...
def devices(context: Context, /) -> list[str]: ...
def chain(text: bytes, options: tuple[tuple[int, str, bytes], ...], /) -> Chain: ...

# Each filter's name and values, whether the chain spans frames, its `input-axes` and `profile`.
def describe_chain(
    chain: Chain, /
) -> tuple[list[tuple[str, list[str | None]]], bool, str | None, str | None]: ...

# Returns how many frames the input had.
def run(
    context: Context,
    chain: Chain,
    input: Source | None,
    parameters: list[tuple[int, str, Source]],
    output: bytes | None,
    listener: Listener,
    reports_device: bool,
    /,
) -> int: ...
def write_bytes(path: bytes, data: bytes, /) -> None: ...
def run_job(
    context: Context,
    chain: Chain,
    inputs: list[bytes],
    settings: list[bytes],
    reports: list[Report],
    /,
) -> None: ...

# Returns whether it passed, and its verdicts as JSON and as text.
def compare(
    context: Context,
    expected: bytes,
    actual: bytes,
    settings: list[bytes],
    reports: list[Report],
    /,
) -> tuple[bool, str, str]: ...
