"""Contexts stay open between calls, with their threads and devices."""

from __future__ import annotations

import functools
import logging
import os
from typing import Any

from . import _core
from ._descriptors import CONTEXT
from ._options import option_text

LOGGER = logging.getLogger("pixtally")


def log(is_warning: int, message: str) -> None:
    LOGGER.log(logging.WARNING if is_warning else logging.DEBUG, "%s", message)


@functools.lru_cache(maxsize=8)
def open_context(*settings: bytes) -> _core.Context:
    context = _core.context(list(settings), log)
    given = dict(zip(settings[::2], settings[1::2]))
    if given.get(b"device", os.environb.get(b"PIXTALLY_DEVICE")) in (None, b"", b"auto", b"cpu"):
        return context
    try:
        _core.devices(context)
    except _core.UnsupportedError as cause:
        # A pool's workers are forked without the user's asking, and get the same bits this way.
        LOGGER.warning("using the CPU: %s; start processes with 'spawn' or 'forkserver'", cause)
        return _core.context([*settings, b"device", b"cpu"], log)
    return context


def take_context(options: dict[str, Any]) -> _core.Context:
    """Removes the keywords that choose a context."""
    settings: list[bytes] = []
    for name, option in CONTEXT.items() if options else ():
        value = options.pop(name, None)
        if value is not None:
            settings += option.key.encode(), option_text(option, value)
    return open_context(*settings)


def devices() -> list[str]:
    """The names of the OpenCL devices, whose indices `device=` takes.

    If there is none, the error says what is missing. The CPU needs no OpenCL.
    """
    return _core.devices(open_context())


os.register_at_fork(after_in_child=open_context.cache_clear)
