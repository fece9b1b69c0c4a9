"""The ways to install the Python package, each in a clean virtual environment."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
USE = """
import bagwise
model = bagwise.Classifier(stem="english").fit(["cards arriving", "fées"], ["card", "fees"])
print(*model.predict(["arrived", "FÉES"]))
mapped = [line.split()[-1] for line in open("/proc/self/maps")]
print(*(path for path in mapped if "libutf8proc" in path or "libstemmer" in path))
"""

pytestmark = pytest.mark.skipif(
    os.environ.get("CI") != "true", reason="each compiles the library afresh; set CI=true"
)


@pytest.fixture
def python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    subprocess.check_call([sys.executable, "-m", "venv", tmp_path / "venv"])
    return tmp_path / "venv/bin/python"


def install_and_use(python, source):
    """Returns the paths of the libraries that the package loaded."""
    subprocess.check_call([python, "-m", "pip", "install", "--quiet", source])
    answers, libraries = subprocess.check_output([python, "-c", USE], text=True).splitlines()
    assert answers == "card fees"
    return libraries.split()


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a Git checkout")
def test_it_installs_from_git(python):
    install_and_use(python, f"git+{ROOT.as_uri()}")


def test_the_repaired_wheel_needs_no_system_library(python, tmp_path):
    subprocess.check_call([ROOT / "scripts/wheel", "dist"])
    (wheel,) = tmp_path.glob("dist/bagwise-*-cp310-abi3-manylinux*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = {Path(name).name for name in archive.namelist()}
    assert names >= {"py.typed", "_core.pyi", "_core.abi3.so", "utf8proc"}
    libraries = install_and_use(python, wheel)
    assert libraries
    assert all(Path(library).is_relative_to(tmp_path) for library in libraries)


def test_a_missing_library_is_named_with_its_package(python, tmp_path, monkeypatch):
    monkeypatch.setenv("PKG_CONFIG_LIBDIR", str(tmp_path))
    done = subprocess.run([python, "-m", "pip", "install", ROOT], text=True, capture_output=True)
    assert done.returncode != 0
    assert "libutf8proc-dev libstemmer-dev libxxhash-dev" in done.stderr
