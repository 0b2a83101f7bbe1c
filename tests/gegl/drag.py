"""Drags a slider until the device has failed and a while longer, then prints what was logged.

A process of its own, as the module reads the environment once.
"""

import time

from numpy.testing import assert_array_equal

from gegl.host import Graph, picture
from gi.repository import GLib


def main():
    logged = []
    levels = GLib.LogLevelFlags.LEVEL_MESSAGE | GLib.LogLevelFlags.LEVEL_WARNING
    GLib.log_set_handler("Pixtally", levels, lambda _, level, text: logged.append(text))
    pixels = picture()[:168, :168]
    graph = Graph("max-pool", pixels)
    deadline = time.monotonic() + 120
    afterwards = 0
    while afterwards < 6 and time.monotonic() < deadline:
        for size in (2, 3):
            graph.set(size=size)
            blocks = pixels.reshape(168 // size, size, -1, size, 3).max(axis=(1, 3))
            assert_array_equal(graph.render(pixels), blocks.repeat(size, 0).repeat(size, 1))
        afterwards += bool(logged)
        time.sleep(0.05)
    print(*logged, sep="\n")


if __name__ == "__main__":
    main()
