"""The `assert_image` fixture, which compares what a test renders with its golden image."""

# mypy: allow-untyped-decorators

import hashlib
import itertools
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Generator
from pathlib import Path
from typing import Any, TypedDict

import pytest

from ._compare import OPTIONS, compare, save_images
from ._core import ArgumentError, Error, UnsupportedError
from ._files import write
from ._options import job_settings

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
LONGEST_NAME = 150
# The options that decide a verdict, which are listed before the file that may hold them.
RULE_OPTIONS = list(itertools.takewhile(lambda name: name != "rules", OPTIONS))


class Outcome(TypedDict):
    """An image that failed or was accepted. Test reports carry these from xdist's workers."""

    name: str
    golden: str
    actual: str
    rule: list[str]
    accepted: bool


OUTCOMES = pytest.StashKey[list[Outcome]]()


def file_name(name: str) -> str:
    """A name that every file system takes. Where that loses anything, a hash keeps names apart."""
    plain = re.sub(r"[^A-Za-z0-9_.,=+\[\]-]", "_", name)[:LONGEST_NAME]
    if plain == name:
        return name
    return f"{plain}~{hashlib.sha256(name.encode(errors='backslashreplace')).hexdigest()[:10]}"


def save(image: Any, stem: str) -> Path:
    """Files and bytes stay as they are. Pixels become a PNG, or a TIFF if that cannot hold them."""
    path = Path(f"{stem}.png")
    if isinstance(image, (str, os.PathLike)):
        path = Path(stem + (Path(image).suffix.lower() or ".png"))
        shutil.copyfile(image, path)
    elif isinstance(image, (bytes, bytearray)) or hasattr(image, "getbuffer"):
        data = bytes(image.getbuffer() if hasattr(image, "getbuffer") else image)
        if not data.startswith(PNG_SIGNATURE):
            raise ArgumentError("these bytes are not a PNG file")
        path.write_bytes(data)
    elif hasattr(image, "savefig"):
        image.savefig(path, format="png")
    else:
        try:
            write(path, image)
        except UnsupportedError:
            path = Path(f"{stem}.tif")
            write(path, image, compression="deflate")
    return path


def rule_words(options: dict[str, Any]) -> list[str]:
    """The options as a line of a rules file has them, so that the report judges as the test did."""
    rule = {name: value for name, value in options.items() if name in RULE_OPTIONS}
    for name, value in rule.items():
        if OPTIONS[name].placeholder == "FILE" and value is not None:
            rule[name] = os.path.abspath(value)
    settings = list(map(os.fsdecode, job_settings("compare", OPTIONS, rule)))
    return [f"--{key}={value}" for key, value in zip(settings[::2], settings[1::2])]


class ImageAssertion:
    """The value of the `assert_image` fixture."""

    def __init__(self, item: pytest.Item, scratch: Path) -> None:
        self._config = item.config
        self._scratch = scratch
        self._outcomes: list[Outcome] = []
        item.stash[OUTCOMES] = self._outcomes
        self._folder = item.path.parent / item.config.getini("golden_dir") / item.path.stem
        classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
        self._test = ".".join([*classes, item.name])
        self._unnamed = 0
        self._used: set[str] = set()

    def _next_stem(self, name: str | None) -> str:
        if name is None:
            self._unnamed += 1
            name = str(self._unnamed) if self._unnamed > 1 else None
        stem = file_name(self._test if name is None else f"{self._test}-{name}")
        if stem in self._used:
            raise ArgumentError(f"this test has an image named {name!r} already")
        self._used.add(stem)
        return stem

    def __call__(self, image: Any, name: str | None = None, **options: Any) -> None:
        """Fails unless the image equals its golden image, under the options of `compare`.

        The image is an array, a Pillow image, a matplotlib figure, PNG bytes or a path. `name`
        tells a test's images apart, which are otherwise numbered.
        """
        __tracebackhide__ = True
        folder = tempfile.mkdtemp(prefix="image-", dir=self._scratch)
        actual = save(image, os.path.join(folder, self._next_stem(name)))
        options = save_images(options, folder)
        golden = self._folder / actual.name
        # A golden image above the root folder must not lead out of the report's trees.
        shown = re.sub(r"^(\.\./)+", "", os.path.relpath(golden, self._config.rootpath))
        chosen = [os.path.normpath(each) for each in self._config.getoption("accept_images")]
        updates = self._config.getoption("update_images") or shown in chosen
        if updates or golden.exists():
            comparison = compare(golden, actual, **{**options, "update": updates})
            if comparison.equal:
                shutil.rmtree(folder)
                return
            problem = f"the image differs from {shown}: {comparison}"
        else:
            problem = f"there is no golden image {shown}"
        rule = rule_words(options)
        self._outcomes.append(
            Outcome(name=shown, golden=str(golden), actual=str(actual), rule=rule, accepted=updates)
        )
        if not updates:
            raise AssertionError(f"{problem}\n--update-images accepts the new one, {actual}")


@pytest.fixture
def assert_image(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> ImageAssertion:
    """Call it with an image, and any options of `pixtally.compare`, to check it against the test's
    golden image."""
    return ImageAssertion(request.node, tmp_path_factory.getbasetemp())


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if outcomes := item.stash.get(OUTCOMES, None):
        report.image_outcomes = outcomes.copy()
        outcomes.clear()


def write_report(failures: list[Outcome], folder: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="pixtally-") as trees:
        expected, actual = Path(trees, "expected"), Path(trees, "actual")
        rules = []
        for failure in failures:
            name = failure["name"]
            for tree, source in (expected, failure["golden"]), (actual, failure["actual"]):
                (tree / name).parent.mkdir(parents=True, exist_ok=True)
                if os.path.exists(source):
                    shutil.copyfile(source, tree / name)
            if failure["rule"]:
                glob = re.sub(r"[][*?\\]", r"\\\g<0>", name)
                rules.append(shlex.join([f"./{glob}", *failure["rule"]]))
        Path(trees, "rules").write_text("\n".join(rules), encoding="utf-8")
        compare(
            expected,
            actual,
            rules=Path(trees, "rules") if rules else None,
            report=folder,
            accept_with="pytest --accept-images",
        )


class Summary:
    """Gathers the outcomes of all tests, in the one process that hears of them all."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.failures: list[Outcome] = []
        self.lines: list[str] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        for outcome in getattr(report, "image_outcomes", []):
            if outcome["accepted"]:
                self.lines.append(f"accepted {outcome['name']}")
            elif report.failed:
                self.failures.append(outcome)

    # Before pytest removes its temporary folders, which hold the new images.
    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        if not self.failures:
            return
        try:
            write_report(self.failures, self.folder)
            self.lines.append(f"report: {self.folder / 'index.html'}")
        except (Error, OSError) as error:
            self.lines.append(f"the report is incomplete: {error}")

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.lines:
            terminalreporter.section("images")
        for line in self.lines:
            terminalreporter.line(line)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("pixtally", "image regression tests")
    group.addoption(
        "--update-images",
        action="store_true",
        help="accept new and changed images as the golden ones",
    )
    group.addoption(
        "--accept-images",
        nargs="+",
        default=[],
        metavar="NAME",
        help="accept only these, named as in the report",
    )
    group.addoption(
        "--image-report",
        metavar="DIR",
        help="where a failed run writes its report (default: image-report in the root folder)",
    )
    parser.addini("golden_dir", "the golden images' folder, from each test file", default="golden")


def pytest_configure(config: pytest.Config) -> None:
    if not hasattr(config, "workerinput"):
        given = config.getoption("image_report")
        folder = Path(given).absolute() if given else config.rootpath / "image-report"
        config.pluginmanager.register(Summary(folder))
