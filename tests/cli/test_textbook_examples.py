"""Small examples whose answers are exact fractions."""

import math
import re

import pytest
from pytest import approx

SENTIMENT = [("Positive", "they love laugh and pray"), ("Negative", "without faith you suffer")]
QUERY = "suffer without love laugh and pray"
TOPICS = [("Sports", "India won the World Cup"), ("Economics", "GDP of India increases")]
STOP = ("--stop-words", "english")


def rows_of(output):
    return [re.split(r"\s{2,}", line.strip()) for line in output.splitlines()]


def test_sentiment_joints(bagwise):
    positive, negative = bagwise.record("explain", bagwise.textbook(SENTIMENT), "--text", QUERY)[
        "classes"
    ]
    assert math.exp(positive["score"]) == approx(1 / 941192, rel=1e-5)
    assert math.exp(negative["score"]) == approx(2 / 4826809, rel=1e-5)
    assert positive["probability"] == approx(0.719432, abs=1e-6)
    assert math.exp(positive["base"]) == approx(1 / 2)
    assert {term["term"]: term["likelihood"] for term in negative["terms"]} == approx(
        {word: (2 if word in ("suffer", "without") else 1) / 13 for word in QUERY.split()}
    )


def test_sentiment_is_set_out_as_on_paper(bagwise):
    output = bagwise.run("explain", bagwise.textbook(SENTIMENT), "--text", QUERY + " zebra")
    rows = {row[0]: row[1:] for row in rows_of(output)}
    assert rows["Prior"][:2] == ["0.5", "0.5"]
    assert rows["suffer"][:4] == ["1", "1/14", "2/13", "-0.77"]
    assert rows["love"][:4] == ["1", "2/14", "1/13", "+0.62"]
    assert rows["Joint"] == ["1.0625e-6", "4.1435e-7", "+0.94"]
    assert rows["Probability"] == ["71.9%", "28.1%"]
    assert "New to the model: zebra" in output
    assert "Verdict: Positive, with confidence 71.9%" in output


def test_terms_that_are_not_listed_are_summed(bagwise):
    output = bagwise.run("explain", bagwise.textbook(SENTIMENT), "--text", QUERY, "--terms", 2)
    rows = {row[0]: row[1:] for row in rows_of(output)}
    assert [float(cell) for cell in rows["4 other terms"][:2]] == approx([7**-4, 13**-4], rel=1e-4)


def test_a_joint_below_the_smallest_double_is_still_shown(bagwise, things):
    output = bagwise.run("explain", bagwise.textbook(things), "--text", "apple " * 1000)
    assert "3.7819e-478" in output  # 1/2 x (1/3)^1000


def test_unseen_words(bagwise):
    ignored = bagwise.answer(bagwise.textbook(SENTIMENT), QUERY + " zebra")
    assert ignored["confidence"] == approx(0.719432, abs=1e-6)
    smoothed = bagwise.answer(bagwise.textbook(SENTIMENT, "--unseen", "smooth"), "zebra")
    assert smoothed["probabilities"]["Negative"] == approx(14 / 27)


def test_topic_joints(bagwise):
    model = bagwise.textbook(TOPICS, *STOP)
    explained = bagwise.records("explain", model, stdin="".join(t + "\n" for _, t in TOPICS))
    joints = [[math.exp(each["score"]) for each in one["classes"]] for one in explained]
    assert [one["label"] for one in explained] == ["Sports", "Economics"]
    assert joints[0] == approx([1 / 1250, 1 / 6561], rel=1e-5)
    assert joints[1] == approx([4 / 729, 1 / 1000], rel=1e-5)
    weighted = bagwise.textbook(TOPICS, *STOP, "--weight", "tfidf")
    assert bagwise.answer(weighted, TOPICS[0][1])["confidence"] == approx(0.544516, abs=1e-5)


@pytest.mark.parametrize(
    ("weight", "india", "won"),
    [("count", 1, 1), ("binary", 1, 1), ("tf", 1 / 5, 1 / 5), ("tfidf", 0, math.log10(2) / 5)],
)
def test_topic_vectors(bagwise, weight, india, won):
    sports, _ = bagwise.records("vectorize", bagwise.table(TOPICS), *STOP, "--weight", weight)
    assert sports["label"] == "Sports"
    assert sports["terms"] == approx({"india": india, "won": won, "world": won, "cup": won})


def test_topic_tables(bagwise):
    rows = rows_of(bagwise.run("vectorize", bagwise.table(TOPICS), *STOP))
    assert ["india", "2", "2", "0.000000"] in rows
    assert ["gdp", "1", "0.250000", "0.301030", "0.075257"] in rows
    assert [row[-1] for row in rows if row[0] == "Sum"] == ["0.180618", "0.150515"]


def test_vectors_need_no_labels_and_count_a_document_once(bagwise):
    lines = bagwise.records("vectorize", "-", "--format", "lines", stdin="a a b\nb\n")
    assert [(each["label"], each["terms"]) for each in lines] == [
        (None, {"a": 2, "b": 1}),
        (None, {"b": 1}),
    ]
    several = bagwise.write("several.txt", "__label__x __label__y a a b\n__label__x b\n")
    assert bagwise.records("vectorize", several, "--by-term") == [
        {"term": "a", "count": 2, "documents": 1, "idf": approx(math.log10(2))},
        {"term": "b", "count": 2, "documents": 2, "idf": 0},
    ]


@pytest.mark.parametrize(("method", "yes"), [("multinomial", 0.689759), ("bernoulli", 0.191067)])
def test_manning_raghavan_and_schuetze_13_1(bagwise, method, yes):
    china = ["Chinese Beijing Chinese", "Chinese Chinese Shanghai", "Chinese Macao"]
    rows = [("yes", text) for text in china] + [("no", "Tokyo Japan Chinese")]
    model = bagwise.train(rows, "--method", method)
    answer = bagwise.answer(model, "Chinese Chinese Chinese Tokyo Japan")
    assert answer["probabilities"]["yes"] == approx(yes, abs=1e-6)


@pytest.mark.parametrize("method", ["auto", "multinomial", "complement", "bernoulli"])
def test_explanations_add_up(bagwise, topics, method):
    model = bagwise.train(topics(200, classes=5), "--method", method)
    text = "t0w1 t0w1 t1w2 common3 stranger"
    classes = bagwise.record("explain", model, "--text", text, "--top", "all")["classes"]
    total = sum(math.exp(each["score"]) for each in classes)
    for each in classes:
        summed = each["base"] + sum(term["contribution"] for term in each["terms"])
        assert summed == approx(each["score"], abs=1e-4)
        assert each["probability"] == approx(math.exp(each["score"]) / total, abs=1e-6)
    shown = bagwise.run("explain", model, "--text", text, "--top", "all")
    assert all(each["label"] in shown for each in classes) and len(classes) == 5
