"""Time PyTorch's index_add_ on the work of the `scatter` benchmark: [POINTS].

Prints one JSON line a case, with the median in milliseconds. "add" is index_add_ alone, on cell
indices made beforehand; "locate and add" starts from coordinates, as Pixtally does.
"""

import json
import statistics
import sys

import torch

SIDE = 256


def median_ms(work):
    times = []
    for _ in range(13):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        work()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end))
    return statistics.median(times[2:])


def main(count):
    torch.manual_seed(1)
    x, y, z, weights = torch.rand(4, count, dtype=torch.float64, device="cuda")

    def locate():
        return ((z * SIDE).int() * SIDE + (y * SIDE).int()) * SIDE + (x * SIDE).int()

    cells = locate()
    for dtype in (torch.float64, torch.float32):
        values = weights.to(dtype)

        def add(indices, grid):
            return grid.index_add_(0, indices, values)

        grid, again = torch.zeros(2, SIDE**3, dtype=dtype, device="cuda")
        repeatable = torch.equal(add(cells, grid), add(cells, again))
        cases = {"add": lambda: add(cells, grid), "locate and add": lambda: add(locate(), grid)}
        for deterministic in (False, True):
            torch.use_deterministic_algorithms(deterministic)
            for name, work in cases.items():
                row = {"case": name, "type": str(dtype), "deterministic": deterministic}
                row |= {"repeatable": deterministic or repeatable, "ms": median_ms(work)}
                print(json.dumps(row), flush=True)
        torch.use_deterministic_algorithms(False)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10**8)
