"""Promises in another mix of classes, among strangers, on repeats, and for one label."""

import random
import re
from statistics import mean

import pytest


def remixed(rows, **kept):
    """Keeps each class's rows with some probability, in a random order."""
    rng = random.Random(2)
    chosen = [row for row in rows if rng.random() < kept.get(row[0], 1)]
    return rng.sample(chosen, len(chosen))


def lines(rows):
    return "".join(f"{text}\n" for _, text in rows)


def verdicts(answers, rows):
    pairs = zip(answers, rows, strict=True)
    return [answer["label"] == label for answer, (label, _) in pairs if answer["label"]]


@pytest.fixture
def skewed(bagwise, topics):
    """A model that saw mostly c0, and even traffic."""
    model = bagwise.train(remixed(topics(9000, signal=0.2), c1=0.1, c2=0.1))
    return model, remixed(topics(3000, signal=0.2, seed=2))


def test_precision_holds_in_another_mix(bagwise, skewed):
    model, rows = skewed
    ask = ("predict", model, bagwise.table(rows), "--precision", 0.9)
    answers = bagwise.records(*ask)
    assert mean(verdicts(answers, rows)) >= 0.9 and len(verdicts(answers, rows)) > 1200
    assert re.search("differs from the training mix.*withholds more", bagwise.log(*ask))

    usual = bagwise.log("predict", model, "training.jsonl", "--precision", 0.9)
    assert "withholds" not in usual
    least = re.search(r"from confidence ([\d.]+\d)", usual)[1]
    naive = bagwise.records("predict", model, "table.tsv", "--min-confidence", float(least) - 1e-4)
    assert mean(verdicts(naive, rows)) < 0.85
    assert all(a["label"] in (None, b["label"]) for a, b in zip(answers, naive, strict=True))

    scores = bagwise.record("test", *ask[1:])
    assert scores["answered_right"] == mean(verdicts(answers, rows))
    caught = sum(a["label"] == label == "c1" for a, (label, _) in zip(answers, rows, strict=True))
    assert scores["classes"]["c1"]["answered_recall"] == caught / 1000
    assert "Caught" in bagwise.run("test", *ask[1:])
    piped = bagwise.read("table.tsv").decode()
    assert "name a file" in bagwise.log("test", model, "-", "--precision", 0.9, stdin=piped)


def test_a_pipe_follows_the_texts_seen_lately(bagwise, skewed, topics):
    model, even = skewed
    usual = remixed(topics(6000, signal=0.2, seed=3), c1=0.1, c2=0.1)
    ask = ("predict", model, "--precision", 0.9)
    answers = bagwise.records(*ask, stdin=lines(even + usual))
    assert mean(verdicts(answers[:3000], even)) >= 0.89
    assert len(verdicts(answers[-500:], usual[-500:])) > 425
    for command in ("predict", "explain"):
        assert "withheld more" in bagwise.log(command, *ask[1:], stdin=lines(even[:300]))


@pytest.mark.parametrize("piped", [False, True])
def test_threads_change_no_answer(bagwise, skewed, piped):
    model, rows = skewed
    source = {"stdin": lines(rows * 8)} if piped else {}
    ask = ("predict", model, *([] if piped else [bagwise.table(rows * 8)]), "--precision", 0.9)
    assert len({bagwise.run(*ask, "--adapt", "--threads", n, **source) for n in (1, 3)}) == 1


def test_adapting_answers_under_the_inputs_mix(bagwise, skewed):
    model, rows = skewed
    ask = ("predict", model, bagwise.table(rows))
    plain, adapted = (mean(verdicts(bagwise.records(*ask, *o), rows)) for o in ([], ["--adapt"]))
    assert adapted > plain + 0.04
    assert mean(verdicts(bagwise.records(*ask, "--adapt", "--precision", 0.9), rows)) >= 0.89
    two = bagwise.run(*ask, "--adapt", "--precision", 0.9, "--top", 2).splitlines()
    assert {line.split("\t")[2] for line in two} == {""}
    assert "changes nothing" in bagwise.log("predict", model, "training.jsonl", "--adapt")


def test_precision_holds_when_a_quarter_are_of_no_class(bagwise, topics):
    model = bagwise.train(topics(3000, classes=10, signal=0.45))
    others = [row for row in topics(1500, classes=30, signal=0.3, seed=3) if len(row[0]) > 2]
    rows = topics(3000, classes=10, signal=0.45, seed=2) + others
    ask = ("predict", model, bagwise.table(rows), "--precision", 0.97)
    given = verdicts(bagwise.records(*ask), rows)
    assert mean(given) >= 0.97 and len(given) > 1800
    assert 15 < int(re.search(r"About (\d+)% of the input", bagwise.log(*ask))[1]) < 35


def test_a_stream_soon_notices_a_new_kind(bagwise, topics):
    model = bagwise.train(topics(1500, classes=5, signal=0.4))
    usual = topics(1500, classes=5, signal=0.4, seed=2)
    new = [  # the two new kinds share a third of their words with c0
        (label, re.sub(r"t[56](w[0-3]\b)", r"t0\1", text))
        for label, text in remixed(topics(700, classes=7, signal=0.4, seed=3))
    ]
    answers = bagwise.records("predict", model, "--precision", 0.95, stdin=lines(usual + new))
    assert len(verdicts(answers[:1500], usual)) > 1200
    given = verdicts(answers[1550:1800], new[50:300])
    assert mean(given) >= 0.965 and len(given) > 100


def test_a_taggers_precision_holds_when_a_tag_grows_rare(bagwise, topics):
    def tagged(rows):
        return [([label] if label != "c2" else [], text) for label, text in rows]

    model = bagwise.train(tagged(topics(4000, signal=0.2)), "--tags")
    rows = remixed(topics(9000, signal=0.2, seed=2), c0=0.15, c1=0.15)
    scores = bagwise.record("test", model, bagwise.jsonl(tagged(rows)), "--precision", 0.8)
    assert scores["answered_right"] >= 0.8 and scores["answered_recall"] > 0.1


def test_it_says_how_many_more_labels_a_promise_needs(bagwise, topics):
    rows = topics(400, classes=2, signal=0.9)
    ask = ("predict", "model.bw", "--text", "t0w1 t0w2", "--precision", 0.98)
    bagwise.train(rows[:30])
    needed = int(re.search(r"needs about (\d+) more", bagwise.log(*ask))[1])
    assert 40 <= needed <= 200
    bagwise.train(rows[: 30 + needed])
    assert "needs" not in bagwise.log(*ask)


def test_one_label_is_found(bagwise, topics):
    model = bagwise.train(remixed(topics(6000), c2=0.2))
    rows = remixed(topics(6000, seed=2), c2=0.2)
    ask = (model, bagwise.table(rows), "--find", "C2")
    answers = bagwise.records("predict", *ask, "--recall", 0.9)
    assert {answer["label"] for answer in answers} == {"c2", None}
    flagged = verdicts(answers, rows)
    recall = sum(flagged) / sum(label == "c2" for label, _ in rows)
    assert 0.88 <= recall < 0.97
    assert answers[0]["confidence"] == bagwise.answer(model, rows[0][1])["probabilities"]["c2"]
    cost = re.search(r"flag ([\d.]+)%", bagwise.log("predict", *ask, "--recall", 0.9))[1]
    assert float(cost) == pytest.approx(100 * len(flagged) / len(rows), abs=3)

    scores = bagwise.record("test", *ask, "--recall", 0.9)
    assert (scores["find"], scores["answered_recall"]) == ("c2", recall)
    assert scores["confusion"] == bagwise.record("test", *ask[:2])["confusion"]
    assert bagwise.run("test", *ask, "--recall", 0.9).startswith("Recall")
    assert bagwise.record("test", *ask, "--precision", 0.8)["answered_right"] >= 0.8
    assert bagwise.record("cv", *ask[1:], "--recall", 0.9, "--folds", 3)["answered_recall"] >= 0.88


def test_with_four_labels_of_a_class_its_recall_is_estimated(bagwise, topics):
    def rare(rows, count):
        return [r for r in rows if r[0] == "c1"][:count] + [r for r in rows if r[0] == "c0"]

    rows = rare(topics(2000, classes=2, signal=0.6, seed=99), 60)
    ask = ("predict", "model.bw", bagwise.table(rows), "--find", "c1", "--recall", 0.9)
    caught, flagged = [], []
    for seed in range(8):
        bagwise.train(rare(topics(192, classes=2, signal=0.6, seed=seed), 4))
        given = verdicts(bagwise.records(*ask), rows)
        caught.append(sum(given) / 60)
        flagged.append(len(given) / len(rows))
    assert mean(caught) >= 0.9 and mean(flagged) < 0.5
    said = bagwise.log(*ask)
    assert "is an estimate" in said and "needs about 11 more" in said
    assert float(re.search(r"flag ([\d.]+)%", said)[1]) == pytest.approx(100 * flagged[-1], abs=12)


def test_corrections_do_not_make_an_estimated_recall_flag_everything(bagwise, topics):
    rows = topics(400, classes=2, signal=0.6)
    rare, common = rows[1::2], rows[::2]
    model = bagwise.train(rare[:1] + common[:60])
    bagwise.run("learn", model, "--correct", bagwise.table(rare[1:40]))
    rows = rare[40:60] + common[60:]
    ask = ("predict", model, bagwise.table(rows), "--find", "c1", "--recall", 0.9)
    given = verdicts(bagwise.records(*ask), rows)
    assert sum(given) >= 18 and len(given) < 0.8 * len(rows)


def test_with_no_labelled_text_recall_is_kept_by_flagging_everything(bagwise, topics):
    keywords = bagwise.table([("c0", "t0w1"), ("c1", "t1w1")], "keywords.tsv")
    bagwise.run("train", "--keywords", keywords, "-o", "m.bw")
    ask = ("predict", "m.bw", bagwise.table(topics(30)), "--find", "c1", "--recall", 0.9)
    assert {answer["label"] for answer in bagwise.records(*ask)} == {"c1"}
    assert "flag 100" in bagwise.log(*ask)


def test_a_lucky_run_among_few_labels_promises_nothing(bagwise, topics):
    source = bagwise.table(topics(1500, signal=0.06, seed=99))
    for seed in range(15):
        model = bagwise.train(topics(100, signal=0.06, seed=seed))
        scores = bagwise.record("test", model, source, "--precision", 0.6)
        assert scores["answered"] < 0.02 or scores["answered_right"] > 0.55


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--recall", 0.9], "--find"),
        (["--find", "pear"], 'no label "pear"'),
        (["--find", "tools"], 'such as "tool"'),
        (["--find", "tool", "--recall", 0.9, "--precision", 0.9], "drop --precision"),
        (["--find", "tool", "--top", 2], "do not go together"),
    ],
)
def test_a_wrong_request_is_refused(bagwise, things, options, cause):
    assert cause in bagwise.refused("predict", bagwise.train(things), *options, status=2)


def test_repeats_have_a_figure_of_their_own(bagwise):
    payees = [(f"c{i % 4}", f"payee{i} shop{i}") for i in range(40)]
    assert "on repeats: 100.0%" in bagwise.log("train", bagwise.table(payees * 6), "-o", "m.bw")
    held_out = bagwise.record("cv", "table.tsv")
    assert held_out["repeat_accuracy"] == 1 and held_out["accuracy"] < 0.5
    source = bagwise.table([*payees, *[("c0", f"stranger{i}") for i in range(10)]], "next.tsv")
    scores = bagwise.record("test", "m.bw", source, "--precision", 0.9)
    assert (scores["repeat_share"], scores["answered"], scores["answered_right"]) == (0.8, 0.8, 1)
    assert "Accuracy on new texts" in bagwise.run("test", "m.bw", source)


def payee(number):
    return "".join("bdfgklmnpr"[int(digit)] + "a" for digit in f"{number:03}")


@pytest.mark.parametrize("earlier", ["pos {name} ref {number}", "pos {name}"])
def test_a_new_payee_is_answered_whatever_its_number(bagwise, earlier):
    rows = [(f"c{i % 4}", earlier.format(name=payee(i % 40), number=1000 + i)) for i in range(480)]
    model = bagwise.train(rows)
    for number in 71, 72:
        bagwise.run("learn", model, "--label", "c1", "--text", f"pos bakery ref {number}")
    texts = ["pos bakery ref 90210", "pos grocer ref 71"]
    ask = ("predict", model, "--precision", 0.95)
    for times in 1, 20000:  # a large job scores through an index
        answers = bagwise.records(*ask, bagwise.table([("c1", text) for text in texts] * times))
        assert [answer["label"] for answer in answers[-2:]] == ["c1", None]


def test_a_new_number_is_no_repeat_where_the_number_decides(bagwise):
    model = bagwise.train([(f"c{i % 4}", f"transfer to {7000 + i}") for i in range(40)] * 12)
    source = bagwise.table([("c1", "transfer to 7001"), ("c1", "transfer to 9999")])
    answers = bagwise.records("predict", model, source, "--precision", 0.95)
    assert [answer["label"] for answer in answers] == ["c1", None]


def test_cv_does_not_test_on_chosen_documents(bagwise, topics):
    rows = [f"{a},{b},{'chosen' if i < 20 else 'person'}\n" for i, (a, b) in enumerate(topics(90))]
    source = bagwise.write("in.csv", "label,text,labelled_by\n" + "".join(rows))
    assert bagwise.record("cv", source)["documents"] == 70
