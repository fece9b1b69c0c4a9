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
    answers = bagwise.records("predict", model, table, "--guess")
    result = bagwise.record("test", model, table)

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


def several(bagwise, rows, name="several.txt"):
    lines = (" ".join([*(f"__label__{a}" for a in labels), text]) for labels, text in rows)
    return bagwise.write(name, "".join(f"{line}\n" for line in lines))


def test_recall_counts_every_true_label(bagwise, things):
    table = several(bagwise, [(["fruit", "tool", "Tool"], "saw"), (["fruit"], "apple")])
    model = bagwise.textbook(things)
    result = bagwise.record("test", model, table)
    assert result["accuracy"] == 1 and result["recall"] == 2 / 3
    assert result["classes"]["fruit"] == {"precision": 1, "recall": 0.5, "f1": 2 / 3, "support": 2}
    assert result["macro_f1"] == approx(5 / 6)
    assert "--tags" in bagwise.log("test", model, table)


def test_a_mistake_is_charged_to_the_likeliest_label_by_test_and_cv(bagwise):
    rows = [
        ([label], f"{text} {text} {text} {text} x{i}")
        for i in range(6)
        for label, text in ("ap", "bq", "cr")
    ]
    odd = ["a", "b"], "r r r q"
    model = "model.bw"
    bagwise.run("train", several(bagwise, rows), "-o", model, "--method", "multinomial")
    table = several(bagwise, [*rows, odd])
    expected = {"a": {"a": 6}, "b": {"b": 6, "c": 1}, "c": {"c": 6}}
    assert bagwise.record("test", model, table)["confusion"] == expected
    assert bagwise.record("cv", table, "--method", "multinomial")["confusion"] == expected


def test_labels_that_the_model_lacks_are_folded_too(bagwise, things):
    table = bagwise.table([("Bird", "apple"), ("bird", "apple"), ("bird", "saw"), ("BIRD", "saw")])
    result = bagwise.record("test", bagwise.textbook(things), table)
    assert result["confusion"] == {"bird": {"fruit": 2, "tool": 2}}


@pytest.mark.parametrize(("learnt", "tested"), [("{}", "{}.0"), ("{}.0", "{}"), ("{}.0", "{}.00")])
def test_whole_numbers_match_however_they_are_written(bagwise, learnt, tested):
    rows = [(1, "apple"), (-10, "saw")]
    model = bagwise.textbook([(learnt.format(n), text) for n, text in rows])
    table = bagwise.jsonl([*((tested.format(n), text) for n, text in rows), ("1.5", "apple")])
    assert bagwise.record("test", model, table)["accuracy"] == 2 / 3


@pytest.mark.parametrize("option", [("--precision", 0.95), ("--min-confidence", 0.8)])
def test_a_policy_is_scored_as_predict_applies_it(bagwise, topics, option):
    rows = [*topics(600, seed=2), ("other", "unknown words"), ("other", "t0w1 t0w2 t0w3 common1")]
    model, table = bagwise.train(topics(900)), bagwise.table(rows)
    answers = bagwise.records("predict", model, table, *option)
    given = [a["label"] == row[0] for a, row in zip(answers, rows, strict=True) if a["label"]]
    result, plain = (bagwise.record("test", model, table, *more) for more in (option, ()))
    assert result["answered"] == len(given) / len(rows) < 1
    assert result["answered_right"] == sum(given) / len(given)
    assert result["strangers"] == 2
    assert result["strangers_declined"] == sum(not a["label"] for a in answers[-2:])
    assert sum(result["reasons"].values()) == len(rows) - len(given)
    assert result["accuracy"] == plain["accuracy"] and "answered" not in plain
    held_out = bagwise.record("cv", table, *option, "--folds", 3)
    assert 0 < held_out["answered"] < 1 and held_out["answered_right"] > held_out["accuracy"]


def test_many_classes_fit_on_a_screen(bagwise, topics):
    table = bagwise.table(topics(1400, classes=700, seed=2))
    model = bagwise.textbook(topics(2100, classes=700))
    assert len(bagwise.run("test", model, table).splitlines()) < 60
    assert len(bagwise.run("test", model, table, "--top", "all").splitlines()) > 700


def near_copies(length, families=60):
    """Each family has a label of its own, drawn at random, and five texts that differ in a word."""
    rng = random.Random(1)
    rows = []
    for _ in range(families):
        label, words = rng.choice("ab"), [f"w{rng.randrange(5000)}" for _ in range(length)]
        for i in rng.sample(range(length), 5):
            rows.append((label, " ".join(words[:i] + words[i + 1 :])))
    return rows


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("length", [12, 40, 600])
def test_near_copies_do_not_vouch_for_each_other(bagwise, method, length):
    table = bagwise.table(near_copies(length))
    assert bagwise.record("cv", table, "--method", method)["accuracy"] < 0.7
    assert len(bagwise.records("audit", table, "--method", method)) > 30


def test_a_shared_footer_does_not_make_one_group(bagwise, topics):
    footer = " ".join(f"legal{i}" for i in range(30))
    table = bagwise.table([(label, f"{text} {footer}") for label, text in topics(900, signal=0.5)])
    assert bagwise.record("cv", table)["accuracy"] > 0.9


@pytest.mark.parametrize("method", METHODS)
def test_cv_gives_what_retraining_would(bagwise, topics, method):
    rows = topics(24)
    right = 0
    for i, (label, text) in enumerate(rows):
        model = bagwise.train(rows[:i] + rows[i + 1 :], "--method", method)
        right += bagwise.answer(model, text, "--guess")["label"] == label
    result = bagwise.record("cv", bagwise.table(rows), "--method", method, "--folds", len(rows))
    assert result["accuracy"] == right / len(rows)


@pytest.fixture
def tagged():
    """Makes seeded rows with up to three of six tags, each of which has words of its own."""

    def make(count, seed):
        rng = random.Random(seed)
        rows = []
        for _ in range(count):
            tags = rng.sample("abcdef", rng.randrange(4))
            words = [f"{tag}{rng.randrange(8)}" for tag in tags for _ in range(3)]
            words += [f"{rng.choice('abcdefzzzz')}{rng.randrange(8)}" for _ in range(3)]
            rows.append((tags, " ".join(words)))
        return rows

    return make


def test_a_tagger_is_scored_against_every_true_tag(bagwise, tagged):
    rows = [*tagged(300, seed=2), (["a", "new"], "a1 a2 a3")]
    model, table = bagwise.train(tagged(600, seed=1), "--tags"), bagwise.jsonl(rows)
    answers, result = bagwise.records("predict", model, table), bagwise.record("test", model, table)
    pairs = [(set(row[0]), set(a["labels"])) for row, a in zip(rows, answers, strict=True)]

    def f1(tags):
        right = sum(len(true & given & tags) for true, given in pairs)
        return 2 * right / sum(len(true & tags) + len(given & tags) for true, given in pairs)

    tags = {*"abcdef", "new"}
    assert result["documents"] == len(rows)
    assert 0.8 < result["micro_f1"] == f1(tags) < 1
    assert {tag: each["f1"] for tag, each in result["classes"].items()} == {
        t: f1({t}) for t in tags
    }
    assert result["macro_f1"] == approx(statistics.mean(f1({tag}) for tag in tags))
    assert result["accuracy"] == sum(true == given for true, given in pairs) / len(rows)
    ranked = bagwise.records("predict", model, table, "--top", "all")
    best = [max(each["probabilities"], key=each["probabilities"].get) for each in ranked]
    right = sum(tag in true for tag, (true, _) in zip(best, pairs, strict=True))
    assert result["precision_at_1"] == right / len(rows)
    held_out = bagwise.record("cv", "training.jsonl", "--tags", "--folds", 3)
    assert held_out["micro_f1"] == approx(result["micro_f1"], abs=0.05)


def test_audit_finds_missing_and_wrong_tags(bagwise, tagged):
    rows = [*tagged(600, seed=1), (["a"], "a1 a2 a3 b1 b2 b3 b4 b5"), (["a", "c"], "a1 a4 a5 z1")]
    found = bagwise.records("audit", bagwise.jsonl(rows), "--tags", "--top", 5)
    suspects = {(each["document"], each["label"], each["suggested"]) for each in found}
    assert suspects >= {(601, None, "b"), (602, "c", None)}
    shown = bagwise.run("audit", "rows.jsonl", "--tags")
    assert "seems to lack the tag b" in shown and "does not look like its tag c" in shown


def test_suggest_numbers_documents_as_in_the_input(bagwise, topics):
    rows = [("", ""), *topics(200)]
    model = bagwise.train(rows[1:31])
    found = bagwise.records("suggest", model, bagwise.jsonl(rows), "--top", "all")
    assert sorted(each["document"] for each in found) == list(range(32, 202))
    for each in found[:3]:
        assert each["text"] == rows[each["document"] - 1][1]
        assert each["source"] == f"rows.jsonl:{each['document']}"
        assert each["confidence"] == bagwise.answer(model, each["text"])["confidence"]
    assert len(bagwise.records("suggest", model, "rows.jsonl")) == 20
    assert "Nothing is left" in bagwise.log("suggest", model, "training.jsonl")


def test_one_tagged_document_is_too_few_to_hold_out(bagwise):
    rows = [(["a"], "x y"), ([], "z w"), ([], "q w")]
    assert "too few" in bagwise.refused("cv", bagwise.jsonl(rows), "--tags")
