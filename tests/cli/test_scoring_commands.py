"""test, cv and audit."""

import collections
import random
import statistics

import pytest
from pytest import approx

METHODS = ["auto", "multinomial"]


def test_figures_follow_from_the_predictions(bagwise, topics):
    rows = [*topics(600, classes=4, seed=2), ("stranger", "t0w1"), ("c1", "")]
    model, table = bagwise.train(topics(400, classes=5)), bagwise.table(rows)
    answers, result = bagwise.records("predict", model, table), bagwise.record("test", model, table)

    confusion, bins = collections.defaultdict(collections.Counter), collections.Counter()
    for (label, _), answer in zip(rows, answers, strict=True):
        confusion[label][answer["label"]] += 1
        gap = answer["confidence"] - (answer["label"] == label)
        bins[min(int(answer["confidence"] * 15), 14)] += gap
    assert result["confusion"] == confusion
    assert result["documents"] == len(rows)
    assert result["accuracy"] == sum(row[name] for name, row in confusion.items()) / len(rows)
    assert result["calibration_error"] == approx(sum(map(abs, bins.values())) / len(rows))

    predicted = collections.Counter(answer["label"] for answer in answers)
    assert set(result["classes"]) == {*confusion, *predicted}
    for label, figures in result["classes"].items():
        right, support = confusion[label][label], confusion[label].total()
        assert figures == {
            "precision": right / max(predicted[label], 1),
            "recall": right / max(support, 1),
            "f1": 2 * right / (support + predicted[label]),
            "support": support,
        }
    assert result["macro_f1"] == approx(
        statistics.mean(c["f1"] for c in result["classes"].values())
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_suggested_threshold_gives_what_it_promises(bagwise, topics, method):
    rows = [*topics(1000, seed=2), ("c0", "unknown words")]
    model, table = bagwise.train(topics(900), "--method", method), bagwise.table(rows)
    for goal in bagwise.record("test", model, table)["coverage"]:
        option = "--min-confidence", goal["min_confidence"]
        answers = bagwise.records("predict", model, table, *option)
        given = [a["label"] == row[0] for a, row in zip(answers, rows, strict=True) if a["label"]]
        assert len(given) / len(rows) == goal["answered"]
        assert sum(given) / len(given) >= goal["precision"]
        assert f"{option[0]} {option[1]}\n" in bagwise.run("test", model, table)


def test_labels_match_as_in_training_and_strangers_are_reported(bagwise, things):
    table = bagwise.table([("FRUIT ", "apple"), ("Tool", "saw"), ("bird", "apple"), ("", "saw")])
    model = bagwise.textbook(things)
    result = bagwise.record("test", model, table)
    assert result["confusion"] == {"fruit": {"fruit": 1}, "tool": {"tool": 1}, "bird": {"fruit": 1}}
    log = bagwise.log("test", model, table)
    assert '1 document whose label the model lacks ("bird")' in log
    assert "1 record with no label: table.tsv:5" in log


def test_any_of_several_labels_is_right(bagwise, things):
    several = bagwise.write("several.txt", "__label__bird __label__tool saw\n__label__tool apple\n")
    result = bagwise.record("test", bagwise.textbook(things), several)
    assert result["confusion"] == {"tool": {"tool": 1, "fruit": 1}}


@pytest.mark.parametrize("method", METHODS)
def test_cv_depends_on_neither_order_nor_threads(bagwise, topics, method):
    rows = topics(600)
    first, second = (
        bagwise.record("cv", bagwise.table(order), "--method", method, "--folds", 4, "--threads", n)
        for order, n in ((rows, 1), (sorted(rows), 3))
    )
    assert first["confusion"] == second["confusion"]
    assert first["documents"] == 600 and 0.7 < first["accuracy"] < 0.95


def test_cv_keeps_copies_together(bagwise, topics):
    noise = topics(200, classes=2, signal=0)
    copies = [(label, text.upper()) for label, text in noise]
    result = bagwise.record("cv", bagwise.table(noise + copies), "--method", "multinomial")
    assert result["accuracy"] < 0.62


def test_cv_is_stratified(bagwise):
    rows = [(f"c{i // 2}", f"own{i // 2} own{i // 2} filler{i}") for i in range(80)]
    result = bagwise.record("cv", bagwise.table(rows), "--folds", 2, "--method", "multinomial")
    assert result["accuracy"] == 1


@pytest.mark.parametrize("method", METHODS)
def test_cv_and_audit_on_too_little(bagwise, things, method):
    assert bagwise.record("cv", bagwise.jsonl(things), "--method", method)["accuracy"] == 0
    for command in "cv", "audit":
        assert "two classes" in bagwise.refused(command, bagwise.jsonl(things[:1]))
        assert "same text" in bagwise.refused(command, bagwise.jsonl([("a", "x"), ("b", "X")]))


@pytest.mark.parametrize("method", METHODS)
def test_audit_ranks_planted_mistakes_first(bagwise, topics, method):
    rows = topics(600, signal=0.6)
    planted = {i: rows[i][0] for i in random.Random(1).sample(range(600), 10)}
    for i, label in planted.items():
        rows[i] = "c0" if label != "c0" else "c1", rows[i][1]
    table = bagwise.table([("", "a skipped row still has a number"), *rows])
    found = bagwise.records("audit", table, "--method", method, "--top", 10)
    assert len(found) == 10
    hits = [each for each in found if planted.get(each["document"] - 2) == each["suggested"]]
    assert len(hits) >= 9
    for each in found:
        assert (each["label"], each["text"]) == rows[each["document"] - 2]
        assert each["source"] == f"table.tsv:{each['document'] + 1}"
    assert bagwise.run("audit", table, "--method", method).startswith(found[0]["source"])


def test_audit_feeds_forget_and_learn(bagwise, topics):
    rows = topics(300, signal=0.6)
    mistaken = [("c1", rows[0][1]), *rows[1:]]
    model = bagwise.train(mistaken)
    suspects = bagwise.run("audit", bagwise.table(mistaken), "--top", 1, "--json")
    source = bagwise.write("suspects.jsonl", suspects), "--text-column", "text", "--label-column"
    bagwise.run("forget", model, *source, "label")
    bagwise.run("learn", model, *source, "suggested")
    assert bagwise.read(model) == bagwise.read(bagwise.train(rows, name="right.bw"))


def test_scoring_on_the_training_data_gets_a_warning(bagwise, topics):
    rows = [
        (label, f"{text} only{i}")
        for i, (label, text) in enumerate(topics(600, signal=0.5, length=3))
    ]
    model = bagwise.train(rows)
    assert "test it on others" in bagwise.log("test", model, bagwise.table(rows))
    fresh = bagwise.table(topics(600, signal=0.5, length=3, seed=2))
    assert "test it on others" not in bagwise.log("test", model, fresh)
