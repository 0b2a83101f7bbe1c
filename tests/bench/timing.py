"""Timing our side and each kind of peer. All times are medians, in milliseconds."""

import json
import os
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass

import numpy as np

from setting import HARNESS, Absent, processor, program, results, scratch


def call(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode != status:
        raise RuntimeError(f"{command}: status {done.returncode}: {done.stdout}{done.stderr}")
    return done.stdout


@dataclass
class Ours:
    device: str
    host: float
    span: float
    copy: float
    bytes: int
    raw: bytes

    def values(self, kind):
        return np.frombuffer(self.raw, kind)

    def on_device(self):
        """Both clocks cover every kernel, and recording events stretches the span: the shorter."""
        return min(self.span or self.host, self.host)

    def share(self):
        """Of the bandwidth of a copy that moves the least bytes that the work must."""
        return self.copy / self.on_device()


def ours(device, work, data, *options):
    result = scratch() / "ours.raw"
    line = call(
        *(HARNESS, "bench", "--json", "--device", device, "--data", data.path()),
        *("--size", f"{data.width}x{data.height}", "--type", data.type),
        *("--channels", data.channels, "--save", result, *options, work),
    )
    figures = json.loads(line.splitlines()[-1])
    name = processor() if figures["device"] == "cpu" else figures["device"]
    times = (figures[key] for key in ("host", "span", "copy", "bytes"))
    return Ours(name, *times, result.read_bytes())


def opencv(device, operation, data, kind, *model, peer="peer-opencv"):
    result = scratch() / "peer.raw"
    # The loader that we use: OpenCV's own choice may be another, which knows no GPU.
    runtime = "disabled" if device == "cpu" else "libOpenCL.so.1"
    time_ms, _ = call(
        *(program(peer), "cpu" if device == "cpu" else "opencl", operation),
        *(data.width, data.height, data.type, data.channels, data.path(), result, *model),
        env={"OPENCV_OPENCL_RUNTIME": runtime, "OPENCV_OPENCL_DEVICE": ":GPU:", **os.environ},
    ).splitlines()[-2:]
    return float(time_ms), np.fromfile(result, kind)


def cuda(library, operation, data):
    result = scratch() / "peer.raw"
    peer = program(f"peer-{library}")
    time_ms = call(peer, operation, data.width, data.height, data.path(), result)
    return float(time_ms), np.fromfile(result, np.int32)


def torch_on_gpu():
    try:
        import torch
    except ImportError as error:
        raise Absent("PyTorch") from error
    return torch


def between_events(work):
    """`work` takes the number of a copy, and returns a tensor."""
    torch = torch_on_gpu()
    times = []
    for run in range(54):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        # Keeps the GPU busy while Python queues the work, so that Python's time is not counted.
        torch.cuda._sleep(200_000)
        start.record()
        result = work(run % 3)
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end))
    return statistics.median(times[3:]), result.cpu().numpy().ravel()


def pytorch(operation, data):
    """`operation` takes the module and a tensor."""
    torch = torch_on_gpu()
    copies = [torch.from_numpy(data.array()).cuda() for _ in range(3)]
    return between_events(lambda copy: operation(torch, copies[copy]))


def time_once(work):
    """Seconds by the host's clock, and what `work` returned. It starts with an empty `results()`,
    as replacing a file makes some file systems wait for the disk."""
    shutil.rmtree(results())
    results()
    start = time.perf_counter()
    returned = work()
    return time.perf_counter() - start, returned


def run_once(words, **options):
    return time_once(lambda: call(*words, **options))


def file_to_file(work, seconds=2.0):
    """A function that writes into `results()`, after one run to warm the caches."""
    times = []
    while len(times) < 4 or (len(times) < 42 and sum(times[1:]) < seconds):
        times.append(time_once(work)[0])
    return 1e3 * statistics.median(times[1:])


def command(*words, seconds=2.0, **options):
    return file_to_file(lambda: call(*words, **options), seconds)


def in_turns(commands, rounds=10):
    """Named commands that must print the same, and may be close in time. They take turns, so that
    the host's drift falls on all alike, and all but the first swap places after each round."""
    order = list(commands)
    times, outputs = {name: [] for name in order}, set()
    for _ in range(rounds + 1):
        for name in order:
            seconds, printed = run_once(commands[name])
            times[name].append(seconds)
            outputs.add(printed)
        order[1:] = reversed(order[1:])
    assert len(outputs) == 1
    return {name: 1e3 * statistics.median(each[1:]) for name, each in times.items()}
