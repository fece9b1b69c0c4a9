"""Saving erases no other writer's work, and `updating` takes turns. These run on Windows too."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import bagwise
from bagwise import Classifier, ConflictError

TEACH = """
import sys, bagwise
for turn in range(int(sys.argv[2])):
    with bagwise.updating(sys.argv[1], bagwise.Classifier()) as model:
        model.partial_fit(["more"], ["elsewhere"])
"""


@pytest.fixture
def path(tmp_path, corpus):
    Classifier().fit(*corpus()).save(tmp_path / "modèle.bw")
    return tmp_path / "modèle.bw"


def teach_elsewhere(path, turns=1):
    subprocess.run([sys.executable, "-c", TEACH, path, str(turns)], check=True)


def documents(path):
    return bagwise.load(path).inspect()["documents"]


def test_saving_refuses_to_erase_what_was_learnt_since_loading(path, monkeypatch):
    model = bagwise.load(path)
    model.partial_fit(["one"], ["a"]).save(path)
    model.partial_fit(["two"], ["a"]).save(path)
    teach_elsewhere(path)
    monkeypatch.chdir(path.parent)
    with pytest.raises(ConflictError, match=r"changed since.*updating"):
        model.save(path.name)
    assert documents(path) == 123
    model.save("other.bw")
    model.save(path, overwrite=True)
    assert documents(path) == 122


def test_two_loaded_copies_do_not_erase_each_other(path):
    first, second = bagwise.load(path), bagwise.load(path)
    first.partial_fit(["one"], ["a"]).save(path)
    with pytest.raises(ConflictError):
        second.save(path)


def test_new_models_replace_each_other_but_not_another_processs_change(path, corpus):
    first, second = (Classifier().fit(*corpus(count)) for count in (10, 20))
    for model in (first, second, first):
        model.save(path)
    teach_elsewhere(path)
    with pytest.raises(ConflictError):
        first.save(path)
    assert documents(path) == 11


def test_a_model_that_cannot_predict_does_not_replace_one_that_can(path):
    lonely = Classifier().fit(["spam"], ["junk"])
    with pytest.raises(ConflictError, match="one class"):
        lonely.save(path)
    lonely.save(path, overwrite=True)
    assert documents(path) == 1


def test_every_writer_counts_even_when_they_create_the_file(tmp_path):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(teach_elsewhere, [tmp_path / "m.bw"] * 3, [10] * 3))
    assert documents(tmp_path / "m.bw") == 30
    assert [each.name for each in tmp_path.iterdir()] == ["m.bw"]


def test_a_failed_or_idle_block_leaves_the_file_and_frees_the_lock(path):
    before = path.stat()
    with pytest.raises(RuntimeError, match="being updated"), bagwise.updating(path) as model:
        model.partial_fit(["lost"], ["a"]).save(path)
    with bagwise.updating(path) as model:
        model.predict(["w1"])
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    with bagwise.updating(path) as model:
        model.partial_fit(["kept"], ["a"])
    model.partial_fit(["later"], ["a"]).save(path)
    assert documents(path) == 122


def test_a_missing_file_is_an_error_unless_a_start_is_given(tmp_path):
    with pytest.raises(FileNotFoundError), bagwise.updating(tmp_path / "typo.bw"):
        pass
    assert not list(tmp_path.iterdir())
