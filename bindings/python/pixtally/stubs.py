"""`python -m pixtally.stubs` writes the filters' type stubs again, with those of any plugins."""

import textwrap
from pathlib import Path

from . import _core
from ._descriptors import FUNCTIONS, Filter, Option
from ._help import docstring, result_type

HEAD = """\
# Written by pixtally.stubs, from the filters' descriptors.
from collections.abc import Sequence
from typing import Literal

from ._array import Array
from ._inputs import Images, Points
from ._options import Text
from ._results import Document, Table

"""
ANNOTATIONS = {
    "bool": "bool",
    "table": "bool",
    "int": "int",
    "real": "float",
    "text": "Text",
    "size": "int | Sequence[int] | str",
    "range": "Sequence[float] | Sequence[Sequence[float]] | str",
    "image": "Images",
    "points": "Points",
}


def annotation(option: Option) -> str:
    if option.kind == "choice":
        choices = option.choices or []
        numbers = [choice for choice in choices if choice.isdigit()]
        return f"Literal[{', '.join([*map(repr, choices), *numbers])}]"
    if option.flags & _core.PARAM_NODATA:
        return "float | Literal['none']"
    return ANNOTATIONS[option.kind]


def parameter(option: Option) -> str:
    text = f"{option.name}: {annotation(option)}"
    return text if option.is_required else f"{text} | None = {option.python_default!r}"


def function(name: str, about: Filter) -> str:
    generates = about.flags & _core.FILTER_GENERATES
    source = about.source_name + (": Points | None = None" if generates else ": Images")
    parameters = [source, "/", "*", *map(parameter, about.keywords.values())]
    help_text = docstring(about).replace("\\", "\\\\").replace('"', '\\"')
    return (
        f"def {name}(\n"
        + "".join(f"    {each},\n" for each in parameters)
        + f") -> {result_type(about)}:\n"
        + textwrap.indent(f'"""{help_text}\n"""\n', "    ")
    )


def text() -> str:
    functions = [function(name, about) for name, about in FUNCTIONS.items()]
    return "\n".join([f"{HEAD}__all__ = {list(FUNCTIONS)}\n", *functions])


if __name__ == "__main__":
    Path(__file__).with_name("_filters.pyi").write_text(text(), encoding="utf-8")
