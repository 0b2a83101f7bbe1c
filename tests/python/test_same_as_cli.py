"""Each function gives the command line's pixels, table or model. The cases come from the
descriptors, so a new filter is tested without a word here."""

import csv
import inspect
import json
import multiprocessing
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest
from PIL import Image

import pixtally as pt
from library.test_same_as_cli import FILTERS, NEEDED
from paths import IMAGES, PIXTALLY

pytestmark = pytest.mark.filterwarnings("ignore::pixtally.Note")

FACE = Image.open(IMAGES / "astronaut.png").crop((125, 20, 325, 260)).resize((80, 96))
GRAY = np.asarray(FACE.convert("L"))
SOURCES = {
    "rgb": np.asarray(FACE),
    "mask": (GRAY > 120).astype(np.uint8) * 255,
    "deep": GRAY.astype(np.uint16) * 13,
    "float": np.asarray(FACE.convert("LA"), np.float32) / 255,
    "pages": np.stack([GRAY, GRAY[::-1], GRAY // 2])[..., None],
}
SIDE = np.tri(96, 80, dtype=np.uint8) * 255
POINTS = np.array([[1, 2], [3, 4], [3, 4.5]])


def python_name(name):
    return name.replace("-", "_")


def has_option(about, kind):
    return any(option["type"] == kind for option in about["options"])


def makes_document(about):
    return not about["image"] and not about["table"]


def variations(about):
    """The defaults on each kind of array; then each switch, choice and side image on its own."""
    needed = {}
    for option in about["options"]:
        if value := NEEDED.get(f"{about['name']} {option['name']}"):
            needed[option["name"]] = value
        elif option["type"] == "image" and option["required"]:
            needed[option["name"]] = SIDE
    sources = ["points"] if has_option(about, "points") else list(SOURCES)
    if makes_document(about):
        sources = sources[:1]  # Training is slow.
    for source in sources:
        yield source, needed
    for option in about["options"]:
        values = {"bool": [True], "image": [SIDE], "choice": option.get("choices")}
        # Some choices need OpenCL, whose kernels other tests build.
        for value in [] if option["name"] == "strategy" else values.get(option["type"], []):
            yield sources[0], needed | {option["name"]: value}


@dataclass
class Case:
    function: str
    source: np.ndarray
    options: dict
    expected: object  # None if the command line refuses

    def passes(self):
        try:
            result = getattr(pt, self.function)(self.source, **self.options)
        except pt.Error:
            return self.expected is None
        if isinstance(result, pt.Document):
            return result == self.expected
        if isinstance(result, dict):
            return list(result) == list(self.expected) and all(
                np.array_equal(result[name], self.expected[name], equal_nan=True) for name in result
            )
        return result.dtype == self.expected.dtype and np.array_equal(result, self.expected, True)


def read_result(path):
    if path.suffix == ".npy":
        return np.load(path)
    if path.suffix == ".json":
        return path.read_text()
    names, *rows = csv.reader(path.read_text().splitlines())
    columns = {name: [row[i] for row in rows] for i, name in enumerate(names) if name != "file"}
    return {name: np.array([c or "nan" for c in cells], float) for name, cells in columns.items()}


@pytest.fixture(scope="module")
def cases_of(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arrays")
    for name, array in (SOURCES | {"side": SIDE}).items():
        np.save(folder / f"{name}.npy", array)
    np.savetxt(folder / "points.csv", POINTS, delimiter=",")

    def make_case(about, source, options):
        function = python_name(about["name"])
        kind = "npy" if about["image"] else "json" if makes_document(about) else "csv"
        output = folder / f"result.{kind}"
        words = [
            f"--{key}={'side.npy' if value is SIDE else 'true' if value is True else value}"
            for key, value in options.items()
        ]
        file = f"{source}.npy" if source in SOURCES else "points.csv"
        command = [PIXTALLY, about["name"], *words, file, "-o", output]
        status = subprocess.run(command, cwd=folder, capture_output=True).returncode
        assert status in (0, 2)
        keywords = {python_name(key): value for key, value in options.items()}
        expected = None if status else read_result(output)
        return Case(function, SOURCES.get(source, POINTS), keywords, expected)

    @cache
    def cases(name):
        about = next(each for each in FILTERS if each["name"] == name)
        return [make_case(about, *variation) for variation in variations(about)]

    return cases


@pytest.fixture(scope="module")
def first_cases(cases_of):
    return [
        next(case for case in cases_of(about["name"]) if case.expected is not None)
        for about in FILTERS
    ]


@pytest.mark.parametrize("name", [about["name"] for about in FILTERS])
def test_every_function(cases_of, name):
    assert any(case.expected is not None for case in cases_of(name))
    for case in cases_of(name):
        assert case.passes(), (case.source.shape, case.source.dtype, case.options)


def test_from_several_threads(first_cases):
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(Case.passes, [case for case in first_cases for _ in range(2)]))


def test_after_a_fork(first_cases):
    large = np.tile(GRAY, (20, 20))
    expected = pt.equalize(large, threads=2)  # This starts workers, which the child lacks.
    cases = [*first_cases, Case("equalize", large, {"threads": 2}, expected)]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert all(pool.map_async(Case.passes, cases).get(timeout=120))


@pytest.mark.parametrize("about", FILTERS, ids=lambda about: about["name"])
def test_keywords_and_help_come_from_the_descriptor(about):
    function = getattr(pt, python_name(about["name"]))
    parameters = inspect.signature(function).parameters
    assert function.__doc__.startswith(about["summary"])
    assert not re.search("--[a-z]", function.__doc__)
    for option in about["options"]:
        if option["type"] != "points":
            name = python_name(option["name"])
            assert f"\n{name} : " in function.__doc__
            assert (parameters[name].default is inspect.Parameter.empty) == option["required"]


def test_compare_reports_what_the_command_line_does(pixtally, tmp_path):
    changed = SOURCES["rgb"].copy()
    changed[5:9, 20:30] ^= 7
    np.save(tmp_path / "a.npy", SOURCES["rgb"])
    np.save(tmp_path / "b.npy", changed)
    words = "compare a.npy b.npy --tolerance 2 --ignore 0,0,22,9 --ignore 28,0,9,9".split()
    printed = pixtally(*words, "--json", status=1).stdout
    expected = json.loads(re.sub(r'"[ab].npy"', "null", printed))
    found = pt.compare(SOURCES["rgb"], changed, tolerance=2, ignore=[(0, 0, 22, 9), "28,0,9,9"])
    assert found.details == expected and found.differing_pixels == 24
    assert not found and str(found) == pixtally(*words, status=1).stdout.strip()
