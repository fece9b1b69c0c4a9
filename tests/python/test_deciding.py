"""Deciding, evaluating, auditing and starting from few labels, each as the command does it."""

import json
import pickle
import re

import nbclient
import nbformat
import pandas as pd
import pytest

import bagwise
from bagwise import Classifier, _model

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def table(tmp_path):
    def write(texts, labels):
        pd.DataFrame({"label": labels, "text": texts}).to_csv(tmp_path / "in.csv", index=False)
        return tmp_path / "in.csv"

    return write


@pytest.fixture
def model(corpus, tmp_path):
    fitted = Classifier().fit(*corpus(600, (10, 2, 33)))
    fitted.save(tmp_path / "m.bw")
    return fitted


def records(output):
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize(
    ("policy", "flags"),
    [
        ({}, []),
        ({"precision": 0.99}, ["--precision", "0.99"]),
        ({"min_confidence": 0.9}, ["--min-confidence", "0.9"]),
    ],
)
def test_decisions_are_the_commands(model, corpus, command, tmp_path, monkeypatch, policy, flags):
    monkeypatch.setattr(_model, "_THREAD_BYTES", 100)
    texts = [*corpus(60, (10, 2, 33), seed=1)[0], "zebra", "w0 w1 w2", "w0 quite unlike the rest"]
    ours = pd.DataFrame(model.set_params(threads=3).decide(texts, **policy), dtype=object)
    output = command("predict", tmp_path / "m.bw", "--json", *flags, stdin="\n".join(texts))
    for mine, theirs in zip(ours.to_dict("records"), records(output), strict=True):
        theirs["label"] = theirs["label"] and int(theirs["label"])
        assert mine == {
            key: theirs[key] for key in ("label", "confidence", "reason", "familiarity")
        }
    assert (ours.label[60], ours.reason[60]) == (None, "no evidence")
    assert model.predict(["zebra"])[0] in model.classes_
    if policy:
        assert [each["reason"] for each in model.explain(texts, **policy)] == list(ours.reason)


def test_a_bad_policy_is_named_as_python_spells_it(model):
    with pytest.raises(ValueError, match=r"^min_confidence must"):
        model.decide(["w1"], min_confidence=90)
    assert pd.DataFrame(model.decide([])).shape == (0, 4)


def test_an_evaluation_is_the_commands_and_saves_the_report(
    model, corpus, command, table, tmp_path
):
    texts, labels = corpus(200, (10, 2, 33), seed=1)
    texts[0], labels[0] = f"w1 w4 w7 w10 {MARKUP}", 10
    found = model.evaluate(texts, labels, precision=0.95)
    flags = "--json", "--precision", "0.95"
    assert found == json.loads(command("test", tmp_path / "m.bw", table(texts, labels), *flags))
    assert found["accuracy"] == model.score(texts, labels)
    assert pickle.loads(pickle.dumps(found)) == found

    for quoted in (True, False):
        found.save(tmp_path / "report.html", text=quoted)
        assert ("onerror" in (tmp_path / "report.html").read_text()) == quoted
    assert "<img" not in found._repr_html_()
    with pytest.raises(ValueError, match="left as it is"):
        found.save(tmp_path / "m.bw")


def test_cross_validation_and_audit_are_the_commands(corpus, command, table):
    texts, labels = corpus(300, (10, 2, 33))
    texts[7], labels[7] = "w1 w4 w7 w10 w13 w16", 10
    path = table(texts, labels)
    ours = bagwise.cross_validate(texts, labels, folds=3, label_matching="folded")
    assert ours == json.loads(command("cv", path, "--folds", "3", "--json"))

    suspects = bagwise.audit(texts, labels)
    first = suspects[0]
    assert (first["position"], first["label"], first["suggested"]) == (7, 10, 2)
    assert first["text"] == texts[7]
    theirs = records(command("audit", path, "--json"))
    assert [each["document"] for each in suspects] == [each["document"] for each in theirs]
    assert len(bagwise.audit(texts, labels, top=1, method="multinomial")) == 1


def test_top_terms_belong_to_their_classes():
    model = Classifier().fit(
        ["lost card", "card late", "high fee", "fee again"] * 3, [10, 10, 2, 2] * 3
    )
    assert model.top_terms(1) == {2: ["fee"], 10: ["card"]}


def test_keywords_alone_make_a_model_and_unlabelled_text_spreads_them(corpus):
    keywords = {1: "w30", 2: ["w31", "w34 w37"]}
    pool, test = corpus(2000, (1, 2, 3))[0], corpus(300, (1, 2, 3), seed=1)
    alone = Classifier().fit(keywords=keywords)
    assert alone.predict(["w30", "w34 w37"]).tolist() == [1, 2]
    keywords[3] = ["w32"]
    model = Classifier().fit(keywords=keywords, unlabelled=iter(pool))
    assert model.score(*test) > Classifier().fit(keywords=keywords).score(*test) + 0.1
    assert model.partial_fit(["new pin"], [3]).inspect()["keywords"] == 4
    with pytest.raises(TypeError, match="dict from each label"):
        Classifier().fit(keywords=["card"])


def test_suggestions_are_the_commands(model, corpus, command, tmp_path):
    texts = corpus(600, (10, 2, 33))[0][:5] + corpus(80, seed=2)[0]
    ours = model.suggest(texts, top=6)
    flags = "--top", "6", "--json"
    output = command("suggest", tmp_path / "m.bw", "-", *flags, stdin="\n".join(texts))
    theirs = [(each["document"], each["text"], int(each["label"])) for each in records(output)]
    assert [(each["document"], each["text"], each["label"]) for each in ours] == theirs
    assert len(ours) == 6
    assert all(each["position"] >= 5 for each in ours)


def test_a_notebook_shows_the_results_and_users_text_stays_text(corpus, tmp_path, monkeypatch):
    texts, labels = corpus(300, ("a", MARKUP))
    frame = pd.DataFrame({"text": texts, "label": pd.Categorical(labels)})
    frame.loc[3] = f"w1 w3 w5 w7 {MARKUP}", "a"
    frame.to_parquet(tmp_path / "tickets.parquet")
    cells = [
        "import bagwise, pandas\nframe = pandas.read_parquet('tickets.parquet')\n"
        "model = bagwise.Classifier().fit(frame.text[100:], frame.label[100:])",
        "model.evaluate(frame.text[:100], frame.label[:100])",
        "model.explain(frame.text[3])",
        "model.explain(frame.text[:60])",
        "bagwise.audit(frame.text, frame.label)",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    for name in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    nbclient.execute(notebook, cwd=tmp_path)
    report, one, several, suspects = (c.outputs[0].data["text/html"] for c in notebook.cells[1:])
    assert report.startswith("<iframe")
    assert re.search(r"<span[^>]*background[^>]*>w3</span>", one)
    assert "and 10 more" in several
    assert "<th" in suspects
    for shown in (report, one, several, suspects):
        assert "onerror" in shown
        assert "<img" not in shown
