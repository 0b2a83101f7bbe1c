"""Comparing images."""

import functools
import inspect
import json
import os
import tempfile
from typing import Any

from . import _core
from ._context import LOGGER, take_context
from ._descriptors import SHARED
from ._files import write
from ._help import describe_options
from ._inputs import Image
from ._options import PATH_TYPES, StrPath, encode, job_settings
from ._run import finish_job

OPTIONS = SHARED["compare"] | SHARED["reading"]


class Comparison:
    """What `compare` found. It is true if the two sides agree, and prints as the command line does.

    Each key of the command line's JSON is an attribute, such as `differing_pixels`; `details` is
    all of it.
    """

    equal: bool

    def __init__(self, passed: bool, details: dict[str, Any], text: str) -> None:
        vars(self).update(details)
        self.details = details
        self._passed, self._text = passed, text.strip()

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"this comparison has no {name}")

    def __bool__(self) -> bool:
        return self._passed

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<Comparison: {self._text}>"


def as_file(image: Any, stem: str, extension: str = ".tif", **options: Any) -> StrPath:
    """TIFF holds any array with its meaning, and without compression costs about a copy."""
    if isinstance(image, PATH_TYPES):
        return image
    if extension == ".tif":
        options["compression"] = "none"
    write(stem + extension, image, **options)
    return stem + extension


def save_images(options: dict[str, Any], folder: str) -> dict[str, Any]:
    """Where an option takes a file, such as a mask, it takes an image in memory too."""
    return {
        name: as_file(value, os.path.join(folder, name))
        if name in OPTIONS and OPTIONS[name].placeholder == "FILE" and value is not None
        else value
        for name, value in options.items()
    }


def compare(expected: Image, actual: Image, **options: Any) -> Comparison:
    """Compares two images, each an array, a Pillow image or a path; or two folders.

    A difference is no failure, but an image that cannot be read is.
    """
    context = take_context(options)
    extension = ".tif"
    if options.get("update"):
        if not isinstance(expected, PATH_TYPES):
            raise _core.ArgumentError("`update` needs a path for the expected image")
        extension = os.path.splitext(expected)[1]
    in_memory = not isinstance(expected, PATH_TYPES) or not isinstance(actual, PATH_TYPES)
    axes = options.pop("input_axes", None) if in_memory else None
    with tempfile.TemporaryDirectory(prefix="pixtally-") as folder:
        first = encode(as_file(expected, f"{folder}/expected", input_axes=axes))
        second = encode(as_file(actual, f"{folder}/actual", extension, input_axes=axes))
        settings = job_settings("compare", OPTIONS, save_images(options, folder))
        job = functools.partial(_core.compare, context, first, second, settings)
        passed, details, text = finish_job(job, LOGGER.info)

    def without_temporary_names(about: dict[str, Any]) -> dict[str, Any]:
        names = [key for key in ("name", "file") if str(about.get(key)).startswith(folder)]
        return about | dict.fromkeys(names)

    return Comparison(passed, json.loads(details, object_hook=without_temporary_names), text)


compare.__doc__ = f"{inspect.getdoc(compare)}\n\n{describe_options(OPTIONS.values())}"
