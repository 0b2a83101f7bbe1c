"""What the library says about its filters and options. The build imports this without NumPy."""

import keyword
from dataclasses import dataclass

from . import _core


def python_name(name: str) -> str:
    name = name.replace("-", "_")
    return f"{name}_" if keyword.iskeyword(name) else name


@dataclass(frozen=True)
class Option:
    key: str
    kind: str
    flags: int = 0
    help: str | None = None
    placeholder: str | None = None
    default: str | None = None
    choices: list[str] | None = None
    minimum: float = 0
    maximum: float = 0

    @property
    def name(self) -> str:
        return python_name(self.key)

    @property
    def is_required(self) -> bool:
        return bool(self.flags & _core.PARAM_REQUIRED)

    @property
    def python_default(self) -> object:
        if self.kind in ("bool", "table"):
            return self.default == "true"
        if self.default is None or self.default == "none":
            return self.default
        if self.kind == "real":
            return float(self.default)
        return int(self.default) if self.default.lstrip("-").isdigit() else self.default


def by_name(options: list[Option]) -> dict[str, Option]:
    return {option.name: option for option in options}


@dataclass(frozen=True)
class Filter:
    name: str
    flags: int
    summary: str | None
    help: str | None
    table: str | None
    options: dict[str, Option]

    @property
    def points(self) -> Option | None:
        """What a filter that reads no image takes in its place."""
        found = [option for option in self.options.values() if option.kind == "points"]
        return found[0] if found and self.flags & _core.FILTER_GENERATES else None

    @property
    def source_name(self) -> str:
        """Of the first argument, which leaves every keyword to the filter."""
        return "source_" if "source" in self.options else "source"

    @property
    def keywords(self) -> dict[str, Option]:
        """Its own options, then those that it shares with the others."""
        own = {name: option for name, option in self.options.items() if option is not self.points}
        shared = {} if self.flags & _core.FILTER_GENERATES else SHARED["reading"]
        if self.flags & _core.FILTER_MAKES_IMAGE:
            shared = SHARED["samples"] | shared
        return own | {name: each for name, each in (shared | CONTEXT).items() if name not in own}


FILTERS = {
    name: Filter(name, flags, summary, help, table, by_name([Option(*each) for each in options]))
    for name, flags, summary, help, table, options in _core.filters()
}
SHARED = {
    group: by_name([Option(*each) for each in options]) for group, options in _core.shared_options()
}
CONTEXT = by_name(
    [
        Option("device", "text", help="auto, cpu, opencl, gpu, all, or an index of devices()."),
        Option("threads", "int", help="How many threads work."),
        Option("memory", "text", help="The budget for working pixels, in bytes or as 128M or 2G."),
        Option("limit-pixels", "int", help="Refuse a file whose page has more pixels than this."),
    ]
)

# A plugin's filter with one of these names runs through Chain only.
RESERVED = {"compare", "devices", "pytest_plugin", "read", "stubs", "write"}
FUNCTIONS = {
    python_name(name): about
    for name, about in FILTERS.items()
    if python_name(name).isidentifier() and python_name(name) not in RESERVED
}
