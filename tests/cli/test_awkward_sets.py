"""The default method, on training sets that trip classifiers up."""

import random
import re

import pytest
from pytest import approx


def test_two_documents(bagwise, things):
    assert "too few documents" in bagwise.log("train", bagwise.jsonl(things), "-o", "m.bw")
    answer = bagwise.answer("m.bw", "hammer")
    assert answer["label"] == "tool" and answer["confidence"] < 0.99


def test_a_class_with_one_document(bagwise, topics):
    rows = [*topics(300), ("lone", "zither quokka marzipan")]
    assert "lone (1)" in bagwise.log("train", bagwise.table(rows), "-o", "m.bw")
    assert bagwise.answer("m.bw", "zither quokka marzipan")["label"] == "lone"


def test_99_to_1(bagwise, topics):
    rows = topics(4000, classes=2, signal=0.5)
    skewed = rows[0::2] + rows[1:40:2]
    balanced = bagwise.table(topics(400, classes=2, signal=0.5, seed=2))
    plain, uniform = (
        bagwise.record("test", bagwise.train(skewed, "--prior", prior), balanced)["classes"]["c1"]
        for prior in ("data", "uniform")
    )
    assert 0.5 < plain["recall"] <= uniform["recall"]
    assert plain["precision"] > 0.95


def test_rows_sorted_by_label(bagwise, topics):
    rows = topics(900)
    assert bagwise.read(bagwise.train(rows)) == bagwise.read(bagwise.train(sorted(rows)))


def test_repeated_rows_do_not_flatter(bagwise, topics):
    model = bagwise.train(topics(900, signal=0.15) * 4)
    actual = bagwise.record("test", model, bagwise.table(topics(1500, signal=0.15, seed=2)))
    expected = bagwise.record("inspect", model)["expected_accuracy"]
    assert expected == approx(actual["accuracy"], abs=0.06)


def test_a_thousand_classes(bagwise, topics):
    model = bagwise.train(topics(4000, classes=1000, signal=0.7))
    result = bagwise.record("test", model, bagwise.table(topics(1000, 1000, 0.7, seed=2)))
    assert len(result["classes"]) == 1000 and result["accuracy"] > 0.9
    assert len(bagwise.read(model)) < 5_000_000


def test_a_very_long_document(bagwise, topics):
    model = bagwise.train(topics(300))
    long = bagwise.write("long.txt", " ".join(t for c, t in topics(30_000, seed=2) if c == "c2"))
    answer = bagwise.record("predict", model, long, "--top", "all")
    assert answer["label"] == "c2" and sum(answer["probabilities"].values()) == approx(1)
    assert len(bagwise.run("explain", model, long)) < 6000


def test_no_known_term(bagwise, topics):
    model = bagwise.train(topics(300))
    for text in "", "zebra yak", "…":
        answer = bagwise.answer(model, text)
        assert answer["known"] == 0 and answer["confidence"] < 0.6
        assert "a guess" in bagwise.run("explain", model, "--text", text, "--guess")


def test_train_says_what_it_found(bagwise, topics):
    rng = random.Random(1)
    muddle = [("muddle", text) for _, text in rng.sample(topics(600, seed=3), 30)]
    rows = [("", "no label"), ("c0", " "), *topics(600), *muddle, ("c-1", "t1w1")]
    log = bagwise.log("train", bagwise.table(rows), "-o", "m.bw")
    expected = bagwise.record("inspect", "m.bw")["expected_accuracy"]
    assert "Read 631 documents from table.tsv" in log
    assert "no label: table.tsv:2." in log and "no text: table.tsv:3." in log
    assert f"Expected accuracy on similar text: {expected:.1%}" in log
    assert '"c-1" and "c1" differ only in punctuation' in log
    assert "found: muddle (" in log
    assert bagwise.log("train", "table.tsv", "-o", "m.bw", "-q") == ""


@pytest.mark.parametrize("kind", ["two", "lone", "copies", "thousand", "wordless"])
def test_every_command_copes(bagwise, things, topics, kind):
    rows = {
        "two": things,
        "lone": [*topics(30), ("lone", "zither")],
        "copies": topics(6) * 50,
        "thousand": topics(2000, classes=1000, signal=0.7),
        "wordless": [("a", "..."), ("b", "---"), ("a", "apple"), ("b", "saw")],
    }[kind]
    model, table = bagwise.train(rows), bagwise.table(rows)
    for view in (
        ("predict", model, "--text", "zebra", "--precision", 0.9, "--top", "all"),
        ("explain", model, "--text", rows[0][1], "--top", "all"),
        ("test", model, table),
        ("cv", table, "--folds", 2),
        ("audit", table),
        ("inspect", model),
        ("vectorize", table),
    ):
        assert not re.search(r"\b(nan|inf)\b", bagwise.run(*view)), view
        bagwise.records(*view)
    bagwise.run("report", model, table, "-o", "r.html")
    before = bagwise.read(model)
    bagwise.run("merge", model, model, "-o", "twice.bw")
    bagwise.run("learn", model, table)
    assert bagwise.read(model) == bagwise.read("twice.bw") != before
