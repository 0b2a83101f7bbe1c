"""Rows of the tables, as the text that they show."""

import statistics
from functools import partial

import numpy as np

from setting import Absent


def figure(value):
    return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"


def same(actual, expected):
    if not np.array_equal(np.ravel(actual), np.ravel(expected)):
        raise AssertionError("the results differ")


def versus(work, time, peers, target=None, share=None):
    """`peers` maps names to functions that check the peer's result and return its time."""
    times, absent = {}, []
    for name, measure in peers.items():
        try:
            times[name] = measure()
        except Absent:
            absent.append(f"{name}: not installed")
    ranked = sorted(times, key=times.get)
    ratio = times[ranked[0]] / time if ranked else None
    verdict = ""
    if target:
        verdict = f"{target:g}x" + (", missed" if ratio and round(ratio, 2) < target else "")
    return {
        "Work": work,
        "Ours, ms": figure(time),
        "Peers, ms": "; ".join([f"{name} {figure(times[name])}" for name in ranked] + absent),
        "Ratio": f"{ratio:.2f}x" if ratio else "",
        "Target": verdict,
        "Share of limit": f"{share:.0%}" if share else "",
    }


def versus_in_turns(work, ours, peers, target, least):
    """`ours` is timed before and after each peer, so that one slow spell of a shared host does not
    decide the row. `least` is the time of the limit."""
    times, known = [ours()], {}
    for name, peer in peers.items():
        try:
            known[name] = partial(float, peer())
            times.append(ours())
        except Absent:
            known[name] = peer
    time = statistics.median(times)
    return versus(work, time, known, target, min(least / time, 1))
