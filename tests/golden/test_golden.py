"""Each filter still makes its image in expected/.

After a change made on purpose, run with PIXTALLY_UPDATE_GOLDEN=1 to accept the new images. They
must still agree with the oracles in recipes*.py.
"""

import importlib
import json
import os
from pathlib import Path

import numpy as np
import pytest

from golden.recipes import write_inputs
from oracles import read_image

EXPECTED = Path(__file__).parent / "expected"
RECIPES = {
    name: recipe
    for path in sorted(Path(__file__).parent.glob("recipes*.py"))
    for name, recipe in importlib.import_module(f"golden.{path.stem}").RECIPES.items()
}


# The parity checks hold OpenCL to the same bits; building every kernel again here is slow.
@pytest.mark.parametrize("device", ["cpu", pytest.param("opencl", marks=pytest.mark.optional)])
def test_images_are_unchanged(pixtally, tmp_path, device):
    write_inputs(tmp_path)
    (tmp_path / "actual").mkdir()
    for name, (command, _) in RECIPES.items():
        pixtally(*command.split(), "--device", device, "-o", f"actual/{name}")
    update = ["--update", "--prune"] if os.environ.get("PIXTALLY_UPDATE_GOLDEN") else []
    done = pixtally("compare", EXPECTED, "actual", "--report", "report", *update, status=(0, 1))
    assert done.returncode == 0, f"{done.stdout}See {tmp_path}/report/index.html"


@pytest.mark.parametrize("name", RECIPES)
def test_an_oracle_confirms_the_expected_image(name):
    stored = (np.load if name.endswith(".npy") else read_image)(EXPECTED / name)
    assert np.ptp(stored) > 0 and np.array_equal(stored, RECIPES[name][1]())


def test_every_filter_has_a_recipe(pixtally):
    filters = {entry["name"] for entry in json.loads(pixtally("list", "--json").stdout)}
    # train makes no image: tests/cascade holds the model that it must give.
    assert filters - {"train"} == {Path(name).stem for name in RECIPES} - {"equalize-16"}
