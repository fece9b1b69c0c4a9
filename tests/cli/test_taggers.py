"""What the commands do with a model that says yes or no to each label."""

import math

import pytest
from pytest import approx

WORDS = {
    "plain note": [],
    "refund please": ["billing"],
    "asap today": ["urgent"],
    "refund please asap today": ["billing", "urgent"],
}
ROWS = [(tags, f"{text} {i}") for i in range(30) for text, tags in WORDS.items()]


def flags(bagwise, rows, name="flags.csv"):
    lines = (f"{text},{int('billing' in tags)},{int('urgent' in tags)}\n" for tags, text in rows)
    return bagwise.write(name, "text,billing,urgent\n" + "".join(lines))


@pytest.fixture
def tagger(bagwise):
    return bagwise.train(ROWS, "--tags")


def test_each_text_gets_all_its_tags_or_none(bagwise, tagger):
    lines = "".join(f"{text}\n" for text in WORDS)
    answers = bagwise.records("predict", tagger, stdin=lines)
    printed = bagwise.run("predict", tagger, stdin=lines).splitlines()
    for answer, line, tags in zip(answers, printed, WORDS.values(), strict=True):
        assert (sorted(answer["labels"]), answer["reason"]) == (tags, None)
        chances = answer["probabilities"]
        assert line == "\t".join(f"{tag}\t{chances[tag]:.4f}" for tag in answer["labels"])
    assert sum(answers[-1]["probabilities"].values()) > 1.5
    assert len(bagwise.run("predict", tagger, "--top", 2, stdin="plain note").split()) == 4


def test_columns_of_flags_make_a_tagger_unless_each_row_has_one(bagwise):
    single = [row for row in ROWS if len(row[0]) == 1]
    for rows, is_tagger in (ROWS, True), (single, False), ([*single * 300, ROWS[0]], True):
        bagwise.run("train", "-", "-o", "m.bw", stdin=bagwise.read(flags(bagwise, rows)))
        found = bagwise.record("inspect", "m.bw")
        assert (found["tagger"], found["documents"]) == (is_tagger, len(rows))


def test_training_on_several_labels_mentions_tags(bagwise):
    assert "--tags" in bagwise.log("train", bagwise.jsonl(ROWS), "-o", "m.bw")
    assert "--tags" not in bagwise.log("train", bagwise.jsonl(ROWS), "-o", "m.bw", "--tags")
    assert "--tags" not in bagwise.log("train", bagwise.jsonl(ROWS[1:3]), "-o", "m.bw")


@pytest.mark.parametrize("name", ["new.csv", "new.jsonl"])
def test_training_reads_back_what_annotating_wrote(bagwise, tagger, name):
    header, form = ("id,text\n", "1,{}\n") if name == "new.csv" else ("", '{{"text": "{}"}}\n')
    bagwise.write(name, header + "".join(map(form.format, WORDS)))
    bagwise.run("predict", tagger, name, "--annotate", "-o", name)
    bagwise.run("train", name, "--label-column", "predicted", "--tags", "-o", "again.bw")
    found = bagwise.record("inspect", "again.bw")
    counts = {tag: each["documents"] for tag, each in found["classes"].items()}
    assert (found["documents"], counts) == (4, {"billing": 2, "urgent": 2})


def test_explain_shows_what_is_for_and_against_each_tag(bagwise, tagger):
    arguments = "explain", tagger, "--text", "refund please"
    explained = bagwise.record(*arguments)
    assert explained["labels"] == ["billing"] and len(explained["classes"]) == 2
    for each in explained["classes"]:
        odds = each["base"] + sum(term["contribution"] for term in each["terms"])
        assert 1 / (1 + math.exp(-odds)) == approx(each["probability"], abs=1e-4)
    shown = bagwise.run(*arguments)
    assert shown.count("Log odds") == 2 and "Verdict: billing (" in shown
    assert "Verdict: no tag" in bagwise.run("explain", tagger, "--text", "plain note")


def test_a_tagger_learns_forgets_and_exports(bagwise, tagger):
    model = bagwise.train(ROWS[:60], "--tags", name="part.bw")
    before, rest = bagwise.read(model), bagwise.jsonl(ROWS[60:])
    bagwise.run("learn", model, rest)
    assert bagwise.read(model) == bagwise.read(tagger)
    bagwise.run("forget", model, rest)
    assert bagwise.read(model) == before
    bagwise.run("export", tagger, "-o", "small.bw")
    assert bagwise.answer("small.bw", "asap today")["labels"] == ["urgent"]
    assert "120 documents, 2 tags" in bagwise.run("inspect", tagger)


def test_one_tag_is_enough(bagwise):
    model = bagwise.train([row for row in ROWS if "urgent" not in row[0]], "--tags")
    assert bagwise.run("predict", model, stdin="plain note\nrefund\n").startswith("\nbilling\t")
    assert "Verdict: billing" in bagwise.run("explain", model, "--text", "refund")


def tags_read(bagwise, cells, *options):
    rows = [(cell, f"some words about thing {i}") for i, cell in enumerate(cells * 3)]
    bagwise.run("train", bagwise.table(rows), "-o", "m.bw", *options)
    return list(bagwise.record("inspect", "m.bw")["classes"])


@pytest.mark.parametrize("cell", ["a,b", "a, b", "a; b", "a|b", "[a, b]", "['a', 'b']"])
def test_a_cell_may_list_its_tags(bagwise, cell):
    assert tags_read(bagwise, ["a", cell, "b", ""], "--tags") == ["a", "b"]
    bagwise.run("learn", "m.bw", bagwise.table([(cell, "one more row of words")]))
    assert bagwise.record("inspect", "m.bw")["classes"]["b"]["documents"] == 7


def test_a_comma_in_a_tags_name_stays(bagwise):
    names = ["Food, Drink", "Travel"]
    assert tags_read(bagwise, names, "--tags") == names
    assert tags_read(bagwise, [*names, "Travel; Food, Drink"], "--tags") == names
    assert tags_read(bagwise, ["a", "a, b"]) == ["a", "a, b"]
    assert tags_read(bagwise, ["a", "a, b"], "--tags", "--label-separator", "|") == ["a", "a, b"]
    model = bagwise.train([(["a"], "up"), (["a, b"], "down")], "--tags")
    assert list(bagwise.record("inspect", model)["classes"]) == ["a", "a, b"]
