"""Each label's share: corrected, by group, weighted, and with a spot check."""

import csv
import io
import random

import pytest


def survey(bagwise, rows, header="text,region,weight,truth"):
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([header.split(","), *rows])
    return bagwise.write("survey.csv", out.getvalue())


def of_class(rows, label, count):
    return [text for own, text in rows if own == label][:count]


@pytest.fixture
def regions(bagwise, topics):
    """Week 9 is 10% c0, and week 10 is 70% c0, with three times the weight."""
    pool = topics(6000, classes=2, signal=0.15, seed=2)
    zeros, ones = of_class(pool, "c0", 800), of_class(pool, "c1", 1200)
    rows = [(text, "week 10", 3, "") for text in zeros[:700] + ones[:300]]
    rows += [(text, "week 9", 1, "") for text in zeros[700:] + ones[300:]]
    return bagwise.train(topics(3000, classes=2, signal=0.15)), survey(bagwise, rows)


def holds(record, share, width):
    return record["low"] <= share <= record["high"] < record["low"] + width


def test_shares_are_corrected_by_group_and_weight(bagwise, regions):
    whole = bagwise.records("shares", *regions)
    assert [each["label"] for each in whole] == ["c0", "c1"] and holds(whole[0], 0.4, 0.1)
    assert whole[0]["share"] + whole[1]["share"] == pytest.approx(1)
    nine, _, ten, _ = bagwise.records("shares", *regions, "--by", "region")
    assert (nine["group"], ten["group"], ten["documents"]) == ("week 9", "week 10", 1000)
    assert holds(nine, 0.1, 0.13) and holds(ten, 0.7, 0.13)
    counted = [answer["label"] for answer in bagwise.records("predict", *regions)[1000:]]
    assert counted.count("c0") / 1000 > nine["high"]
    weighted = [
        bagwise.records("shares", *regions, "--weight-column", "weight", "--threads", threads)
        for threads in (1, 3)
    ]
    assert weighted[0] == weighted[1] and holds(weighted[0][0], 0.55, 0.1)


def test_texts_that_it_has_learnt_keep_their_labels(bagwise, topics):
    rows = topics(1200, classes=2, signal=0.15)
    model = bagwise.train(rows)
    mostly = [(text,) for text in of_class(rows, "c0", 150) + of_class(rows, "c1", 600)]
    found = bagwise.records("shares", model, survey(bagwise, mostly, "text"))
    assert found[0]["share"] == pytest.approx(0.2)
    learnt = [(text, label) for label, text in rows[:50]]
    source = survey(bagwise, learnt + [(text, "") for _, text in topics(500, seed=2)], "text,truth")
    assert "has learnt the checked" in bagwise.refused(
        "shares", model, source, "--checked", "truth"
    )


def test_a_spot_check_holds_for_a_useless_model(bagwise, topics):
    model, covered = bagwise.textbook(topics(40, classes=2, signal=0)), 0
    pool = topics(1500, classes=2, seed=2)
    rows = [("c0", t) for t in of_class(pool, "c0", 250)] + [row for row in pool if row[0] == "c1"]
    for seed in range(20):
        random.Random(seed).shuffle(rows)
        source = survey(
            bagwise, [(t, a * (i < 120)) for i, (a, t) in enumerate(rows)], "text,truth"
        )
        found = bagwise.records("shares", model, source, "--checked", "truth")[0]
        covered += holds(found, 0.25, 0.2)
    assert covered >= 17 and found["checked"] == 120
    assert "more rows drawn at random" in bagwise.log("shares", model, source, "--checked", "truth")
    unchecked = bagwise.records("shares", model, source)[0]
    assert (unchecked["low"], unchecked["high"]) == (0, 1)

    everything = survey(bagwise, [row[::-1] for row in rows], "text,truth")
    exact = bagwise.records("shares", model, everything, "--checked", "truth")[0]
    assert [exact[key] for key in ("low", "share", "high")] == pytest.approx([0.25] * 3)


def test_checked_labels_may_be_a_data_frames_floats(bagwise, topics):
    model = bagwise.train([(label[1], text) for label, text in topics(200, classes=2)])
    rows = [(text, f"{label[1]}.0") for label, text in topics(90, seed=2)]
    log = bagwise.log("shares", model, survey(bagwise, rows, "text,truth"), "--checked", "truth")
    assert "30 checked labels that the model lacks" in log


def test_a_taggers_shares_stand_alone(bagwise, topics):
    rows = topics(3000, signal=0.2)
    model = bagwise.train([([] if a == "c2" else [a], text) for a, text in rows], "--tags")
    pool = topics(4500, signal=0.2, seed=2)
    texts = of_class(pool, "c0", 200) + of_class(pool, "c1", 1200) + of_class(pool, "c2", 600)
    first, second = bagwise.records("shares", model, survey(bagwise, zip(texts), "text"))
    assert holds(first, 0.1, 0.12) and holds(second, 0.6, 0.12)

    def checking(untagged):
        cells = [(t, {"c2": untagged}.get(a, a) * (i < 300)) for i, (a, t) in enumerate(pool)]
        return "shares", model, survey(bagwise, cells, "text,truth"), "--checked", "truth"

    assert 'write "none"' in bagwise.refused(*checking(""))
    assert all(holds(each, 1 / 3, 0.12) for each in bagwise.records(*checking("none")))


def test_it_draws_bars_and_writes_a_table(bagwise, regions):
    shown = bagwise.on_terminal("shares", *regions, "--by", "region", "-q", columns=60)
    assert "█" in shown and "week 9" in shown
    bagwise.run("shares", *regions, "--by", "region", "-o", "out.csv")
    table = list(csv.DictReader(io.StringIO(bagwise.read("out.csv").decode())))
    for row, record in zip(
        table, bagwise.records("shares", *regions, "--by", "region"), strict=True
    ):
        assert (row["group"], row["low"]) == (record["group"], f"{record['low']:.4f}")


def test_bad_input_is_named(bagwise, things):
    model = bagwise.train(things)
    source = survey(bagwise, [("an apple", "=1+1", "1", ""), ("a saw", "", "1,5", "")])
    assert 'survey.csv:3: the weight is "1,5"' in bagwise.refused(
        "shares", model, source, "--weight-column", "weight"
    )
    assert "no row has a label" in bagwise.refused("shares", model, source, "--checked", "truth")
    assert "county" in bagwise.refused("shares", model, source, "--by", "county", status=2)
    before = bagwise.read(source)
    bagwise.refused("shares", model, source, "-o", source, status=2)
    assert bagwise.read(source) == before
    assert "\n'=1+1,fruit," in bagwise.run("shares", model, source, "--by", "region", "-o", "-")
    many = survey(bagwise, [("an apple", i) for i in range(10001)], "text,id")
    assert "over 10000 groups" in bagwise.refused("shares", model, many, "--by", "id")
