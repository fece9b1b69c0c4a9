"""The mix of classes, one label to find, and shares, each as the command does it."""

import json
import pickle

import pandas as pd
import pytest

import bagwise
from bagwise import Classifier, PromiseWarning

CLASSES = (10, 2, 33)


@pytest.fixture
def model(corpus, tmp_path):
    fitted = Classifier().fit(*corpus(1500, CLASSES))
    fitted.save(tmp_path / "m.bw")
    return fitted


@pytest.fixture
def frame(corpus, tmp_path):
    """Nearly all of one class."""
    texts, labels = corpus(900, CLASSES, seed=1)
    made = pd.DataFrame({"text": texts, "label": labels})
    made = made[(made.label == 2) | (made.index < 60)].reset_index(drop=True)
    made["week"], made["weight"] = made.index % 2, 1 + made.index % 3
    made["truth"] = made.label.where(made.index % 4 == 0)
    made.to_csv(tmp_path / "in.csv", index=False)
    return made


@pytest.fixture
def ask(command, tmp_path):
    def run(name, *options):
        flags = ("--json", "--text-column", "text", *map(str, options))
        output = command(name, tmp_path / "m.bw", tmp_path / "in.csv", *flags)
        return [json.loads(line) for line in output.splitlines()]

    return run


def labels_of(answers):
    return [each["label"] and int(each["label"]) for each in answers]


def test_a_precision_goes_by_the_mix_and_says_so(model, frame, ask):
    with pytest.warns(PromiseWarning, match="withholds more: the mix") as caught:
        decided = model.decide(iter(frame.text), 0.9)
    assert caught[0].filename == __file__
    assert list(decided["label"]) == labels_of(ask("predict", "--precision", 0.9))
    mix = model.mix(frame.text)
    assert mix.differs and mix.distance == pytest.approx(0.55, abs=0.1)
    with pytest.warns(PromiseWarning):
        alone = [model.decide([text], 0.9, mix=mix)["label"][0] for text in frame.text[:60]]
        assert model.evaluate(frame.text, frame.label, 0.9)["answered"] == pytest.approx(
            pd.notna(decided["label"]).mean()
        )
    assert alone == list(decided["label"][:60])
    with pytest.raises(ValueError, match="this very model"):
        model.partial_fit(["more"], [2]).decide(["text"], 0.9, mix=mix)


def test_recall_asks_for_more_of_the_label_to_find(corpus):
    texts, labels = corpus(12, CLASSES)
    with pytest.warns(PromiseWarning, match="is an estimate.* more with the label to find"):
        Classifier().fit(texts, labels).decide(texts, find=33, recall=0.9)


def test_adapting_and_finding_are_the_commands(model, frame, ask):
    assert list(model.decide(frame.text, adapt=True)["label"]) == labels_of(
        ask("predict", "--adapt")
    )
    found = model.decide(frame.text, find=33, recall=0.9)
    answers = ask("predict", "--find", 33, "--recall", 0.9)
    assert list(found["label"]) == labels_of(answers)
    assert list(found["confidence"]) == [each["confidence"] for each in answers]
    assert bagwise.cross_validate(frame.text, frame.label, 3, find=2, recall=0.8)["find"] == "2"


def test_shares_are_the_commands(model, frame, ask, tmp_path):
    shares = model.shares(frame.text, by=frame.week, weights=frame.weight, checked=frame.truth)
    theirs = ask("shares", "--by", "week", "--weight-column", "weight", "--checked", "truth")
    typed = [each | {"group": int(each["group"]), "label": int(each["label"])} for each in theirs]
    assert shares == typed == pickle.loads(pickle.dumps(shares))
    assert model.shares([*frame.text, None, " "]) == model.shares(frame.text)
    shares.save(tmp_path / "shares.html")
    assert "bagwise shares" in (tmp_path / "shares.html").read_text()
    assert shares._repr_html_().startswith("<iframe")
    with pytest.raises(ValueError, match="more groups than texts"):
        model.shares(frame.text[:5], by=frame.week)
    with pytest.raises(ValueError, match="position 1: a weight"):
        model.shares(["a", "b"], weights=[1, None])
