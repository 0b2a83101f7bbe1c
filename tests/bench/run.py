"""Runs tables of benchmarks, and writes them into docs/performance.md."""

import argparse
import importlib
import json
import os
import subprocess
import sys
import traceback
from pathlib import Path

import in_memory
import report
import timing
import whole_commands
from setting import BUNDLED, HERE, MODELS, PEERS, PIXTALLY, processor

# Each table's rows, its device, and the kind of machine that it is meant for.
TABLES = {
    "files": (whole_commands.files, "auto", "cpu"),
    "sizes": (whole_commands.sizes, "cpu", "cpu"),
    "sliders": (whole_commands.sliders, "cpu", "cpu"),
    "memory": (whole_commands.memory, "cpu", "cpu"),
    "growth": (whole_commands.growth, "cpu", "cpu"),
    "cpu": (in_memory.cpu, "cpu", "cpu"),
    "cpu-shapes": (in_memory.unflattering, "cpu", "cpu"),
    "cpu-pooling": (in_memory.pooling, "cpu", "cpu"),
    "cpu-color": (in_memory.color, "cpu", "cpu"),
    "cpu-strategies": (in_memory.strategies, "cpu", "cpu"),
    "gpu": (in_memory.gpu, "gpu", "gpu"),
    "gpu-shapes": (in_memory.unflattering, "gpu", "gpu"),
    "gpu-color": (in_memory.color, "gpu", "gpu"),
    "gpu-strategies": (in_memory.strategies, "gpu", "gpu"),
    "transfers": (in_memory.transfers, "gpu", "gpu"),
    "scaling": (whole_commands.scaling, "cpu", "gpu"),
}
for module in sorted(HERE.glob("tables_*.py")):
    TABLES.update(importlib.import_module(module.stem).TABLES)


def gpu_name():
    listed = subprocess.run([PIXTALLY, "devices", "--json"], capture_output=True, text=True)
    devices = json.loads(listed.stdout or "[]")
    return next((each["name"] for each in devices if each.get("type") == "gpu"), None)


def build_npp_peer():
    """Here, since NPP's libraries are too large to travel in a bundle."""
    if not (PEERS / "peer-npp").exists():
        command = ["nvcc", "-o", PEERS / "peer-npp", HERE / "peer_npp.cu", "-lnppc"]
        command += ["-lnppist", "-lnppif"]
        try:
            timing.call(*command)
        except (OSError, RuntimeError) as error:
            print(f"no NPP peer: {error}")


def measure(name, only):
    """Returns the table, and whether every row's results were right."""
    rows_of, device, _ = TABLES[name]
    machine = f"{gpu_name()} in a host with {processor()}" if device == "gpu" else processor()
    if simd := os.environ.get("PIXTALLY_SIMD"):
        machine += f", limited to {simd.upper()}"
    print(f"\n{name}: {machine}", flush=True)
    if name in ("gpu", "gpu-objects"):
        build_npp_peer()
    rows, right = [], True
    for number, row in enumerate(rows_of(device), 1):
        try:
            if not only or number in only:
                rows.append(row())
                print(*rows[-1].values(), sep=" | ", flush=True)
        except (AssertionError, RuntimeError, ValueError):
            print(f"row {number} failed: {traceback.format_exc(limit=-2)[-500:]}", flush=True)
            right = False
    return {"device": machine, "rows": rows}, right


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"of {', '.join(TABLES)}; all that suit here")
    parser.add_argument("--rows", type=int, nargs="+", help="only these, from 1, and write nothing")
    parser.add_argument("--save", type=Path, help="write JSON there, in place of the page")
    parser.add_argument("--load", type=Path, help="write the page from JSON, and run nothing")
    options = parser.parse_args()
    if options.load:
        return report.write(json.loads(options.load.read_text()))
    if BUNDLED:
        os.environ["PIXTALLY_MODEL_PATH"] = str(MODELS)
    kind = "gpu" if gpu_name() else "cpu"
    tables, all_right = {}, True
    for name in options.tables or [name for name in TABLES if TABLES[name][2] == kind]:
        table, right = measure(name, options.rows)
        all_right &= right
        if right:
            tables[name] = table
        if options.save:
            options.save.write_text(json.dumps(tables, indent=1))
    if not options.save and not options.rows and not BUNDLED:
        report.write(tables)
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
