"""Runs the manual's console sessions, and follows its links."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]


def steps(page):
    """Each command, with the stretches of output that are shown under it."""
    for session in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S):
        for step in re.split(r"^\$ ", session, flags=re.M)[1:]:
            command, _, shown = step.partition("\n")
            yield command, shown.split("...\n")


@pytest.mark.parametrize("name", ["README.md", "docs/guide.md", "docs/examples.md", "docs/tags.md"])
def test_the_commands_print_what_is_shown(bagwise, name):
    (bagwise.folder / "examples").symlink_to(ROOT / "examples")
    environment = os.environ | {"PATH": f"{bagwise.program.parent}:{os.environ['PATH']}"}
    session = list(steps(ROOT / name))
    assert len(session) >= 3
    for command, stretches in session:
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=bagwise.folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}"
        for stretch in stretches:
            assert stretch in done.stdout, command


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
