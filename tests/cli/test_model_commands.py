"""train, inspect, learn, forget, merge and export, and what may befall a model's file."""

import os
import resource
import signal
import time

import pytest

MESSAGE = "From: a@example.org\nSubject: wren\n\ngoldfinch\n\nand robin\n"


def mode(bagwise, name):
    return (bagwise.folder / name).stat().st_mode & 0o777


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))


@pytest.mark.parametrize("method", ["auto", "multinomial", "complement", "bernoulli"])
def test_learn_forget_and_merge_are_exact(bagwise, topics, method):
    old, new = topics(60), topics(200, classes=4, seed=2)
    whole, first, rest = (
        bagwise.train(rows, "--method", method, name=name)
        for rows, name in ((old + new, "whole.bw"), (old, "first.bw"), (new, "rest.bw"))
    )
    before = bagwise.read(first)
    bagwise.run("merge", rest, first, "-o", rest)
    assert bagwise.read(rest) == bagwise.read(whole)
    assert "New class: c3" in bagwise.log("learn", first, bagwise.table(new))
    assert bagwise.read(first) == bagwise.read(whole)
    assert "Class gone: c3" in bagwise.log("forget", first, bagwise.table(new))
    assert bagwise.record("inspect", first)["documents"] == len(old)
    assert bagwise.read(first) == before


def test_a_piped_message_is_learnt_and_forgotten(bagwise, things):
    model = bagwise.textbook(things)
    before = bagwise.read(model)
    bagwise.run("learn", model, "--label", "bird", stdin=MESSAGE)
    assert bagwise.record("inspect", model)["classes"]["bird"]["documents"] == 1
    bagwise.run("forget", model, "--label", "bird", bagwise.write("m.eml", MESSAGE))
    assert bagwise.read(model) == before
    bagwise.run("learn", model, "--label", "tool", "--text", "chisel")
    assert bagwise.answer(model, "chisel")["label"] == "tool"


def test_refused_changes_change_nothing(bagwise, things):
    model = bagwise.textbook(things)
    other = bagwise.textbook(things, "--ngrams", 2, name="other.bw")
    mixed = bagwise.table([things[1], ("", "skipped"), ("fruit", "never learnt")])
    before = bagwise.read(model), bagwise.files()
    assert "table.tsv:4" in bagwise.refused("forget", model, mixed)
    assert other in bagwise.refused("merge", model, other, "-o", model)
    assert "settings" in bagwise.refused("learn", model, mixed, "--ngrams", 2, status=2)
    assert "another name" in bagwise.refused("export", model, "-o", model, "--min-df", 1)
    assert "min-df" in bagwise.refused("export", model, "-o", "small.bw")
    assert "missing.bw" in bagwise.refused("learn", "missing.bw", mixed)
    assert (bagwise.read(model), bagwise.files()) == before


def test_other_files_are_never_overwritten(bagwise, topics):
    model, data = bagwise.train(topics(60)), bagwise.table(topics(60))
    before = bagwise.read(data)
    for command in ("train", data), ("merge", model), ("export", model), ("report", model, data):
        assert data in bagwise.refused(*command, "-o", data)
    assert bagwise.read(data) == before


def test_a_working_model_is_replaced_only_by_one_that_can_predict(bagwise, things):
    model, fruit = bagwise.train(things), bagwise.table(things[:1])
    before = bagwise.read(model)
    assert "one class" in bagwise.refused("train", fruit, "-o", model)
    assert bagwise.read(model) == before
    assert "cannot predict yet" in bagwise.log("train", fruit, "-o", "new.bw")
    bagwise.run("train", "--label", "fruit", bagwise.write("a.txt", "apple"), "-o", model)
    assert list(bagwise.record("inspect", model)["classes"]) == ["fruit"]


def test_useless_input_leaves_no_file(bagwise):
    for content in "", "label,text\n", "label,text\n,apple\n":
        assert "in.csv" in bagwise.refused("train", bagwise.write("in.csv", content), "-o", "m.bw")
    assert "absent.csv" in bagwise.refused("train", "absent.csv", "-o", "m.bw")
    long = bagwise.table([("a", "x"), ("b" * 2000, "y")], "in.csv")
    assert "in.csv:3" in bagwise.refused("train", long, "-o", "m.bw", "--format", "tsv")
    assert bagwise.files() == ["in.csv"]


def test_export_drops_rare_terms(bagwise, topics):
    rows = [*topics(300), ("c0", "swordfish"), ("c0", "password swordfish")]
    bagwise.run("export", bagwise.textbook(rows), "-o", "small.bw")
    assert b"swordfish" not in bagwise.read("small.bw")
    like = bagwise.textbook(rows, "--min-df", 3, name="like.bw")
    assert bagwise.answer("small.bw", rows[0][1]) == bagwise.answer(like, rows[0][1])
    assert "small.bw" in bagwise.refused("learn", "small.bw", bagwise.table(rows))


def test_inspect_shows_the_options_that_train_was_given(bagwise):
    rows = [("Fruit", "The Apples Apples"), ("fruit", "The Saw"), ("Fruit", "The Apples Pear")]
    stop = bagwise.write("stop.txt", "The\nPear\n")
    flags = "--keep-case", "--keep-label-case", "--no-forget"
    model = bagwise.textbook(rows, "--alpha", 0.5, "--stop-words", stop, *flags)
    found = bagwise.record("inspect", model, "--top", 1)
    assert (found["method"], found["documents"], found["terms"]) == ("multinomial", 3, 2)
    assert found["classes"] == {
        "Fruit": {"documents": 2, "total": 3, "terms": ["Apples"]},
        "fruit": {"documents": 1, "total": 1, "terms": ["Saw"]},
    }
    wanted = {"alpha": "0.5", "keep-case": "true", "labels": "cased", "forget": "false"}
    assert wanted.items() <= found["options"].items()
    assert "a list of 2" in bagwise.run("inspect", model)


def test_models_are_private_and_rewrites_keep_permissions(bagwise, things):
    model = bagwise.train(things)
    assert mode(bagwise, model) == 0o600
    (bagwise.folder / model).chmod(0o640)
    (bagwise.folder / "link.bw").symlink_to(model)
    bagwise.run("learn", "link.bw", bagwise.table(things))
    assert mode(bagwise, model) == 0o640 and bagwise.record("inspect", model)["documents"] == 4


def test_a_full_disk_loses_nothing(bagwise, things, topics):
    model, data = bagwise.train(things), bagwise.table(topics(500))
    bagwise.run("report", model, data, "-o", "r.html")
    before = bagwise.read(model), bagwise.read("r.html"), bagwise.files()
    for command in (
        ("train", data, "-o", model),
        ("learn", model, data),
        ("report", model, data, "--no-text", "-o", "r.html"),
    ):
        bagwise.refused(*command, preexec_fn=limit_file_size)
    assert (bagwise.read(model), bagwise.read("r.html"), bagwise.files()) == before


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_kill_leaves_the_old_or_the_new_model(bagwise, things, topics, how):
    model, data = bagwise.textbook(things, "--ngrams", 3), bagwise.table(topics(3000))
    old, files, start = bagwise.read(model), bagwise.files(), time.perf_counter()
    bagwise.run("learn", model, data)
    seconds, new = time.perf_counter() - start, bagwise.read(model)
    for step in range(12):
        bagwise.write(model, old)
        with bagwise.start("learn", "-q", model, data) as child:
            time.sleep(seconds * step / 10)
            child.send_signal(how)
        assert bagwise.read(model) in (old, new)
    assert how == signal.SIGKILL or bagwise.files() == files


def test_simultaneous_writers_all_count(bagwise, things):
    model, shard = bagwise.textbook(things), bagwise.textbook(things, name="shard.bw")
    writers = [("learn", model, "--label", "tool", "--text", f"w{i}") for i in range(8)]
    writers += [("merge", model, shard, "-o", model)] * 4
    children = [bagwise.start(*writer, "-q") for writer in writers]
    assert bagwise.answer(model, "apple")["known"] == 1
    assert [child.wait(60) for child in children] == [0] * 12
    assert bagwise.record("inspect", model)["documents"] == 2 + 8 + 4 * 2


def test_closed_descriptors_do_not_reach_the_model(bagwise, things):
    model = bagwise.textbook(things)
    bagwise.succeed("learn", model, bagwise.table(things), preexec_fn=lambda: os.closerange(0, 3))
    assert bagwise.record("inspect", model)["documents"] == 4


def test_inspect_does_not_show_one_phrase_many_ways(bagwise):
    rows = [("a", "wren wren wren wren"), ("a", "wrench"), ("b", "saw")]
    model = bagwise.textbook(rows, "--ngrams", 2)
    assert "wren wren" in bagwise.record("inspect", model)["classes"]["a"]["terms"]
    assert "  wren, wrench\n" in bagwise.run("inspect", model)
