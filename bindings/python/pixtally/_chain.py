"""Chains of filters, and how keywords reach them."""

import contextlib
import functools
import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _core
from ._context import take_context
from ._core import ArgumentError
from ._descriptors import CONTEXT, SHARED, Option
from ._options import PATH_TYPES, StrPath, encode, job_settings, option_text, unknown_keyword
from ._results import Document
from ._run import Program, Setting, Stream, finish_job, run

ON_ARRAYS = SHARED["samples"] | SHARED["reading"]
ON_FILES = ON_ARRAYS | SHARED["format"] | SHARED["encoding"]
OF_JOBS = SHARED["output"] | SHARED["inputs"] | SHARED["batch"]


def is_plain(value: Any) -> bool:
    """Whether it is a number, text or a few of them, and not an image, a table or points."""
    if isinstance(value, (list, tuple)):
        return all(map(is_plain, value))
    return value is None or isinstance(value, os.PathLike) or np.isscalar(value)


def temporary_json(files: contextlib.ExitStack, value: Mapping[str, Any]) -> str:
    """A table is written as the command line writes it, with an object for each row."""
    content: object = value
    if value and all(isinstance(column, np.ndarray) for column in value.values()):
        content = [dict(zip(value, row)) for row in zip(*(c.tolist() for c in value.values()))]
    folder = files.enter_context(tempfile.TemporaryDirectory(prefix="pixtally-"))
    path = os.path.join(folder, "value.json")
    with open(path, "w", encoding="utf-8") as file:
        json.dump(content, file)
    return path


class Chain:
    """Filters that run in one pass, written as on the command line: "clahe then max-pool".

    A keyword, here or in a call, goes to the chain itself or to the filter that has it. This is how
    an array becomes a mask, or a trained model is used. Any number of threads may share a chain.
    """

    def __init__(self, text: str, /, **options: Any) -> None:
        if not isinstance(text, str):
            raise ArgumentError(f"a chain is text, not {type(text).__name__}")
        self._text, self._given = text, options
        self._program = Program(encode(text), ())
        # Plain values are set once. The others join the keywords of each call.
        self._defaults = {}
        settings: list[Setting] = []
        for name, value in options.items():
            takers = [] if name in CONTEXT else self._find_takers(name, ON_FILES)
            if not takers or not is_plain(value) or takers[0][1].kind in ("image", "points"):
                self._defaults[name] = value
            elif value is not None:
                settings += [(step, each.key, option_text(each, value)) for step, each in takers]
        if settings:
            self._program = Program(encode(text), tuple(settings))

    def __repr__(self) -> str:
        return f"Chain({self._text!r}{''.join(f', {name}=...' for name in self._given)})"

    def __reduce__(self) -> Any:
        return functools.partial(Chain, self._text, **self._given), ()

    def __call__(self, source: Any = None, /, **options: Any) -> Any:
        """Returns the last filter's Array, Table or Document."""
        if self._defaults:
            options = self._defaults | options
        if self._program.makes_document and is_plain([source, *options.values()]):
            return self._make_document(source, options)
        return self._apply(source, None, options)

    def run(self, inputs: StrPath | Sequence[StrPath], output: StrPath, **options: Any) -> None:
        """Does what the command line does with these files or folders and `-o output`.

        Metadata is kept, and images of any size stay within `memory`. The keywords include those
        for batches, such as `recursive` and `skip_existing`.
        """
        options = self._defaults | options
        context = take_context(options)
        for_job = {name: options.pop(name) for name in OF_JOBS if name in options}
        settings = job_settings("run", OF_JOBS, for_job | {"output": output})
        paths: list[Any] = list(inputs) if isinstance(inputs, (list, tuple)) else [inputs]
        with contextlib.ExitStack() as files:
            program, streams = self._bind(options, ON_FILES, files)
            if streams or not all(isinstance(path, PATH_TYPES) for path in paths):
                raise ArgumentError("`run` takes paths only; for arrays, call the chain")
            names = list(map(encode, paths))
            job = functools.partial(_core.run_job, context, program.handle, names, settings)
            finish_job(job, program.take_note)

    def _make_document(self, paths: Any, options: dict[str, Any]) -> Document:
        """As a job, which takes folders and pairs their files."""
        with tempfile.TemporaryDirectory(prefix="pixtally-") as folder:
            path = os.path.join(folder, "document.json")
            self.run(paths, path, **options)
            with open(path, encoding="utf-8") as file:
                return Document(file.read())

    def _apply(self, source: Any, output: bytes | None, options: dict[str, Any]) -> Any:
        context = take_context(options)
        if not options:
            return run(context, self._program, source, [], output)
        with contextlib.ExitStack() as files:
            program, streams = self._bind(options, ON_FILES if output else ON_ARRAYS, files)
            return run(context, program, source, streams, output)

    def _find_takers(self, name: str, shared: dict[str, Option]) -> list[tuple[int, Option]]:
        filters = self._program.filters
        own = [(i, about.options[name]) for i, about in enumerate(filters) if name in about.options]
        if name in shared and not (own and len(filters) == 1):
            return [(len(filters), shared[name])]
        if not own:
            known = [*shared, *CONTEXT, *(each for about in filters for each in about.options)]
            raise unknown_keyword(self._program.name or "this function", name, known)
        if len(own) > 1 and any(option.kind != "image" for _, option in own):
            raise ArgumentError(f"several filters have `{name}`; put it into the chain's text")
        return own

    def _bind(
        self, options: dict[str, Any], shared: dict[str, Option], files: contextlib.ExitStack
    ) -> tuple[Program, list[Stream]]:
        settings: list[Setting] = []
        streams: list[Stream] = []
        for name, value in options.items():
            for step, option in self._find_takers(name, shared):
                if value is None:
                    continue
                if option.kind == "points" or (
                    option.kind == "image" and not isinstance(value, PATH_TYPES)
                ):
                    streams.append((step, option, value))
                elif option.kind == "text" and isinstance(value, Mapping):
                    settings.append((step, option.key, encode(temporary_json(files, value))))
                else:
                    settings.append((step, option.key, option_text(option, value)))
        return self._program.changed(settings) if settings else self._program, streams
