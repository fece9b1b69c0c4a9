import itertools
import os
import random
import re
import subprocess
from pathlib import Path

import pytest

from bagwise import _input


@pytest.fixture
def corpus():
    """Makes seeded texts of skewed words, where each class favours some words of its own."""

    def make(count=120, classes=("a", "b", "c"), seed=0):
        generator = random.Random(seed)
        words = [f"w{number}" for number in range(60)]
        labels = [*classes, *generator.choices(classes, range(1, len(classes) + 1), k=count)][
            :count
        ]
        texts = []
        for label in labels:
            favourites = words[classes.index(label) :: len(classes)]
            common = generator.choices(
                words, [1 / n for n in range(1, 61)], k=generator.randrange(9)
            )
            texts.append(" ".join(common + generator.choices(favourites, k=3)))
        return texts, labels

    return make


@pytest.fixture
def file_bytes(tmp_path):
    """The bytes that a classifier saves."""
    paths = (tmp_path / f"saved{number}.bw" for number in itertools.count())

    def saved(classifier):
        path = next(paths)
        classifier.save(path)
        return path.read_bytes()

    return saved


@pytest.fixture
def small_batches(monkeypatch):
    """Makes a small input span many batches."""
    monkeypatch.setattr(_input, "BATCH_TEXTS", 7)
    monkeypatch.setattr(_input, "SLICE_VALUES", 9)


@pytest.fixture
def run_examples(tmp_path, monkeypatch):
    """Runs the Python blocks of a page of the manual, and returns the names that they define."""
    docs = Path(__file__).resolve().parents[2] / "docs"
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(docs.parent / "examples")

    def run(page):
        names = {}
        for block in re.findall(r"```python\n(.*?)```", (docs / page).read_text(), re.DOTALL):
            exec(block, names)
        return names

    return run


@pytest.fixture
def command():
    """Runs the program and returns its output."""
    if not (program := os.environ.get("BAGWISE")):
        pytest.skip("BAGWISE does not name the program")
    program = Path(program).resolve()

    def run(*arguments, stdin=""):
        done = subprocess.run([program, *arguments], input=stdin, text=True, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
