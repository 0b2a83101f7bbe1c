"""Docstrings, from the descriptors."""

import re
import textwrap
from collections.abc import Iterable

from . import _core
from ._descriptors import Filter, Option, python_name


def wrap(text: str, indent: str = "") -> str:
    """Help is written for the command line, so its flags are turned into keywords."""
    text = re.sub(r"--([a-z][a-z-]*)", lambda flag: f"`{python_name(flag[1])}`", text)
    return textwrap.fill(text, 80, initial_indent=indent, subsequent_indent=indent)


def describe_option(option: Option) -> str:
    if option.kind == "choice":
        form = "{" + ", ".join(option.choices or []) + "}"
    else:
        forms = {"bool": "bool", "table": "bool", "int": "int", "real": "float"}
        form = (forms | {"image": "array or path"}).get(option.kind) or option.placeholder or "str"
    if option.default is not None:
        form += f", default {option.python_default!r}"
    text = option.help or ""
    if option.kind in ("int", "real") and option.minimum < option.maximum < 1e6:
        text += f" From {option.minimum:g} to {option.maximum:g}."
    if option.kind == "table":
        text += f" The table is the result's tables[{option.key!r}]."
    return f"{option.name} : {form}\n{wrap(text, '    ')}"


def describe_options(options: Iterable[Option]) -> str:
    return "Keywords\n--------\n" + "\n".join(map(describe_option, options))


def result_type(about: Filter) -> str:
    if about.flags & _core.FILTER_MAKES_IMAGE:
        return "Array"
    return "Document" if about.flags & _core.FILTER_MAKES_DOCUMENT else "Table"


def docstring(about: Filter) -> str:
    source = "an array, a Pillow image or a path"
    if about.flags & _core.FILTER_GENERATES:
        source = "points: a dict of columns, an array with a row for each, or a path"
    elif about.flags & _core.FILTER_FOLDS:
        source += ", or a list of them"
    paragraphs = [
        f"{about.summary}.",
        wrap(about.help or ""),
        wrap(f"The source is {source}. The result is a pixtally.{result_type(about)}."),
        describe_options(about.keywords.values()),
    ]
    return "\n\n".join(filter(None, paragraphs))
