"""A pixel cascade and an image on which a chosen share of scattered pixels passes every stage.

    cascade_workload.py FOLDER SIZE STAGES SURVIVAL [early|even]
"""

import json
import sys
from pathlib import Path

import numpy as np

REACH = 4
WEIGHTS = (3, 2, -2, -3)
SAMPLE_SIZE = 1024
BEYOND_ANY_SUM = 10000


def surviving_shares(stages, survival, rejection):
    """The share that is left after each stage. With "early" it falls as a power of the stage's
    number, so most pixels leave at once; with "even" every stage takes the same part."""
    done = np.arange(1, stages + 1)
    progress = np.log(done + 1) / np.log(stages + 1) if rejection == "early" else done / stages
    return survival**progress


def make_model(image, shares, random):
    """Stages of four random taps, with thresholds fitted on a corner of the image."""
    corner = image[:SAMPLE_SIZE, :SAMPLE_SIZE]
    padded = np.pad(corner, REACH, mode="edge").astype(np.int16)
    y, x = np.indices(corner.shape).reshape(2, -1) + REACH
    side = 2 * REACH + 1
    stages = []
    for share in shares:
        places = random.choice(side * side, len(WEIGHTS), replace=False).tolist()
        taps = [
            {"dx": place % side - REACH, "dy": place // side - REACH, "weight": weight}
            for place, weight in zip(places, WEIGHTS)
        ]
        sums = sum(tap["weight"] * padded[y + tap["dy"], x + tap["dx"]] for tap in taps)
        leaving = len(sums) - round(share * corner.size)
        if share == 0 or leaving <= 0:
            threshold = BEYOND_ANY_SUM if share == 0 else -BEYOND_ANY_SUM
        else:
            threshold = int(np.partition(sums, leaving - 1)[leaving - 1])
        stages.append({"threshold": threshold, "taps": taps})
        y, x = y[sums > threshold], x[sums > threshold]
    return {"stages": stages}


def write_workload(folder, size, stages, survival, rejection="early"):
    """Returns the paths of the model and of its image, 8-bit noise of `size` x `size`."""
    random = np.random.default_rng(1)
    image = random.integers(0, 256, (size, size), dtype=np.uint8)
    model = make_model(image, surviving_shares(stages, survival, rejection), random)
    model_path = Path(folder) / f"cascade-{stages}-{survival}-{rejection}.json"
    image_path = Path(folder) / f"cascade-{size}.npy"
    model_path.write_text(json.dumps(model))
    np.save(image_path, image)
    return model_path, image_path


if __name__ == "__main__":
    folder, size, stages, survival, *rejection = sys.argv[1:]
    print(*write_workload(folder, int(size), int(stages), float(survival), *rejection))
