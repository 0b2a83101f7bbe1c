"""What `--device auto` costs beside the better of the CPU and the GPU."""

import json
from functools import cache, partial

import timing
from inputs import Data, folder_of, large_file
from rows import figure
from setting import HARNESS, IMAGES, PIXTALLY, results

CHOICES = ("cpu", "gpu", "auto")
ROUNDS = 4
IMAGES_IN_MEMORY = {
    "24 MP RGB": Data(width=6000, height=4000, channels=3),
    "24 MP grey": Data(width=6000, height=4000),
    "1.5 MP grey": Data(width=1500, height=1000),
}
CALLS = [
    "equalize",
    "clahe",
    "enhance",
    "resize --width 800",
    "rotate --angle 90",
    "rotate --angle 3",
    "flip",
    "invert",
    "threshold",
    "threshold --method sauvola",
    "threshold then label",
    "threshold then label then measure",
    "detect",
]


def is_within(times, slack):
    best = min(times["cpu"], times["gpu"])
    return times["auto"] <= max(best * 1.1, best + slack)


def commands(_device):
    def row(name, *words):
        lines = {choice: [PIXTALLY, *words, "--device", choice] for choice in CHOICES}
        times = timing.in_turns(lines, rounds=5)
        shown = {f"`{choice}`, ms": figure(times[choice]) for choice in CHOICES}
        return {"Work": name, **shown, "Within 10% or 5 ms": "yes" if is_within(times, 5) else "no"}

    result = ["-o", results() / "result.png"]
    yield partial(row, "`equalize`, small PNG", "equalize", IMAGES / "coffee.png", *result)
    yield partial(row, "`clahe`, 24 MP PNG", "clahe", large_file("png"), *result)
    yield partial(row, "`enhance`, 24 MP PNG", "enhance", large_file("png"), *result)
    yield partial(row, "`detect`, small PNG", "detect", IMAGES / "astronaut.png")
    yield partial(row, "`detect`, 24 MP PNG", "detect", large_file("png"))
    small, large = folder_of(200, 512, 512), folder_of(200, 1920, 1080)
    yield partial(row, "`equalize`, 200 small PNGs", "equalize", small, "-o", results())
    resize = ["resize", "--width", 800, large, "-o", results()]
    yield partial(row, "`resize --width 800`, 200 PNGs of 2 MP", *resize)
    yield partial(row, "`detect`, 200 PNGs of 2 MP", "detect", large)


@cache
def times_of_calls(data):
    """The least of a few rounds, in which the choices take turns."""
    times = {work: {} for work in CALLS}
    for choice in CHOICES * ROUNDS:
        lines = timing.call(
            *(HARNESS, "bench", "--json", "--device", choice, "--memory", "pageable"),
            *("--size", f"{data.width}x{data.height}", "--channels", data.channels),
            *("--data", data.path(), "--seconds", 0.01, *CALLS),
        ).splitlines()
        for work, line in zip(CALLS, lines, strict=True):
            time = json.loads(line)["host"]
            times[work][choice] = min(times[work].get(choice, time), time)
    return times


def calls(_device):
    def cell(times):
        shown = " / ".join(figure(times[choice]) for choice in CHOICES)
        return shown if is_within(times, 0.1) else f"{shown}, missed"

    def row(work):
        cells = {name: cell(times_of_calls(data)[work]) for name, data in IMAGES_IN_MEMORY.items()}
        return {"Work": f"`{work}`", **cells}

    return (partial(row, work) for work in CALLS)


TABLES = {"auto": (commands, "gpu", "gpu"), "auto-calls": (calls, "gpu", "gpu")}
