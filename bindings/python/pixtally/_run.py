"""One run of a chain whose options are set."""

from __future__ import annotations

import functools
import logging
import os
from collections.abc import Callable
from typing import Any

from . import _core
from ._context import LOGGER
from ._core import ArgumentError
from ._descriptors import FILTERS, Option
from ._inputs import as_array, frames_of, is_image_list, point_columns, side_axes
from ._options import PATH_TYPES, encode
from ._results import Results, Table, warn

# A filter's place in the chain, or the chain's length for its own options; a key; and a value.
Setting = tuple[int, str, bytes]
# Likewise, with an image or points in memory.
Stream = tuple[int, Option, Any]


class Program:
    """A chain with all its options set. It loads its models on its first run, and keeps them."""

    def __init__(self, text: bytes, settings: tuple[Setting, ...]) -> None:
        self.text, self.settings = text, settings
        self.handle = _core.chain(text, settings)
        steps, self.spans_frames, self.input_axes, profile = _core.describe_chain(self.handle)
        self.filters = [FILTERS[name] for name, _ in steps]
        self.name = " then ".join(about.name for about in self.filters)
        self.generates = bool(self.filters and self.filters[0].flags & _core.FILTER_GENERATES)
        folds = [bool(about.flags & _core.FILTER_FOLDS) for about in self.filters]
        self.first_fold = [*folds, True].index(True)
        self.makes_document = any(each.flags & _core.FILTER_MAKES_DOCUMENT for each in self.filters)
        values = [
            (option, value)
            for about, (_, texts) in zip(self.filters, steps)
            for option, value in zip(about.options.values(), texts)
            if value
        ]
        self.names = [value for option, value in values if option.kind == "text"]
        self.names += [profile] if profile else []
        self.table_files = [
            option.name
            for option, value in values
            if option.kind == "table" and value not in ("true", "false")
        ]

    def take_note(self, note: str) -> None:
        """What is said of a document, such as a model's accuracy, is no cause for a warning."""
        if self.makes_document:
            LOGGER.info("%s", note)
        else:
            warn(note)

    def changed(self, settings: list[Setting]) -> Program:
        """A recent one serves again, unless it has read a file, which may have changed."""
        arguments = self.text, (*self.settings, *settings)
        program = recent_program(*arguments)
        return Program(*arguments) if any(map(os.path.exists, program.names)) else program


recent_program = functools.lru_cache(maxsize=32)(Program)


def finish_job(call: Callable[[list[Any]], Any], take_note: Callable[[str], None]) -> Any:
    """Runs a job. The failures of its files go into one error."""
    reports: list[tuple[int, str]] = []
    try:
        result = call(reports)
    except _core.Error as error:
        raise type(error)("\n".join([str(error), *failures(reports)])) from None
    if failures(reports):
        raise _core.Error("\n".join(failures(reports)))
    for _, note in reports:
        take_note(note)
    return result


def failures(reports: list[tuple[int, str]]) -> list[str]:
    return [text for is_failure, text in reports if is_failure]


def frames_of_list(context: _core.Context, images: Any, axes: str | None) -> list[_core.Frame]:
    frames = []
    for index, image in enumerate(images):
        if isinstance(image, PATH_TYPES):
            image = run(context, recent_program(b"", ()), image, [], None)
        frames += frames_of(as_array(image), axes, f"image {index}")
        if len(frames) > index + 1:
            raise ArgumentError(f"image {index} is a stack, and a list takes single images")
    if not frames:
        raise ArgumentError("the list has no images")
    return frames


def hold_stream(context: _core.Context, option: Option, value: Any, input: Any) -> _core.Source:
    try:
        if option.kind == "points":
            return point_columns(value)
        if is_image_list(value):
            return frames_of_list(context, value, None)
        array = as_array(value)
        return frames_of(array, side_axes(array, input) if isinstance(input, list) else None)
    except ArgumentError as cause:
        raise ArgumentError(f"`{option.name}`: {cause}") from None


def run(
    context: _core.Context,
    program: Program,
    source: Any,
    streams: list[Stream],
    output: bytes | None,
) -> Any:
    if program.table_files:
        raise ArgumentError(
            f"`{program.table_files[0]}` takes True, and the result's `tables` then has the table"
        )
    input: _core.Source | None = None
    keeps_channel = False
    if program.generates:
        if source is not None:
            if not program.filters[0].points:
                raise ArgumentError(f"{program.filters[0].name} reads no input")
            streams = [*streams, (0, program.filters[0].points, source)]
    elif isinstance(source, PATH_TYPES):
        input = encode(source)
    elif not is_image_list(source):
        array = as_array(source)
        input = frames_of(array, program.input_axes)
        keeps_channel = array.ndim == 4
    elif program.spans_frames:
        input = frames_of_list(context, source, program.input_axes)
    else:
        raise ArgumentError("this takes one image, not a list; make a call for each")
    held = [
        (step, option.key, hold_stream(context, option, value, input))
        for step, option, value in streams
    ]
    results = Results(keeps_channel)
    verbose = LOGGER.isEnabledFor(logging.DEBUG)
    frames = _core.run(context, program.handle, input, held, output, results, verbose)
    for note in results.notes:
        program.take_note(note)
    return None if output else last_result(program, results, frames)


def last_result(program: Program, results: Results, frames: int) -> Any:
    if program.makes_document:
        return results.text
    if not results.parts and results.image is not None:
        return results.image
    tables = results.tables(frames, program.first_fold)
    result: Any = results.image
    if result is None:
        result = tables.pop(program.filters[-1].table or "", Table())
    result.tables = tables
    return result
