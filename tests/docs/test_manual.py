"""The manual's commands run, and its links lead somewhere."""

import os
import re
import subprocess

import pytest

from paths import IMAGES, PIXTALLY, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NOTICES = [ROOT / "CHANGELOG.md", ROOT / "THIRD-PARTY.md"]


def commands(page):
    return "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL))


@pytest.mark.parametrize("page", filter(commands, PAGES), ids=lambda page: page.name)
def test_commands(page, tmp_path):
    (tmp_path / "testimages").symlink_to(IMAGES)
    done = subprocess.run(
        ["bash", "-euxo", "pipefail", "-c", commands(page)],
        cwd=tmp_path,
        env={**os.environ, "PATH": f"{PIXTALLY.parent}:{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr.decode(errors="replace")


def test_the_first_command_of_the_readme(pixtally, tmp_path):
    (tmp_path / "testimages").symlink_to(IMAGES)
    words = re.search(r"^\$ tools/run ([^#\n]*)", PAGES[0].read_text(), re.MULTILINE)[1].split()
    pixtally(*words)
    assert (tmp_path / words[-1]).stat().st_size


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES + NOTICES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), anchor


def test_the_readme_lists_every_page():
    readme, *others = PAGES
    assert not [page.name for page in others if f"(docs/{page.name})" not in readme.read_text()]
