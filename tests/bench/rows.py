"""Rows of the tables, as the text that they show."""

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
