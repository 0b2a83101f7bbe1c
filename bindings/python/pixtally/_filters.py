"""A function for each filter, made from its descriptor."""

import warnings
from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any

from . import _core
from ._chain import Chain
from ._descriptors import FUNCTIONS, Filter
from ._help import docstring
from ._results import Note


def make_signature(about: Filter) -> Signature:
    default = None if about.flags & _core.FILTER_GENERATES else Parameter.empty
    parameters = [Parameter(about.source_name, Parameter.POSITIONAL_ONLY, default=default)]
    for name, option in about.keywords.items():
        value = Parameter.empty if option.is_required else option.python_default
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=value))
    return Signature(parameters)


def make_function(name: str, about: Filter) -> Callable[..., Any]:
    chain = Chain(about.name)

    def function(source: Any = None, /, **options: Any) -> Any:
        return chain(source, **options)

    function.__name__ = function.__qualname__ = name
    function.__module__ = "pixtally"
    function.__doc__ = docstring(about)
    setattr(function, "__signature__", make_signature(about))
    return function


__all__ = list(FUNCTIONS)
globals().update({name: make_function(name, about) for name, about in FUNCTIONS.items()})

for problem in _core.plugin_problems():
    warnings.warn(problem, Note)
