"""Options, explanations and files, and that the files are the command's."""

import json
import math
import pickle
import sys

import numpy as np
import pytest

import bagwise
from bagwise import Classifier, _options

EVERY_OPTION = {
    "method": "multinomial",
    "weight": "binary",
    "alpha": 0.1,
    "unseen": "smooth",
    "prior": "uniform",
    "ngrams": 2,
    "tokens": "whitespace",
    "keep_case": True,
    "stop_words": ["w0", "w7"],
    "stem": "english",
    "vocabulary": ["w1", "w1 w2", "w2", "w3"],
    "min_df": 2,
    "max_df": 0.9,
    "max_terms": 3,
    "label_matching": "cased",
    "forgettable": False,
    "tokenizer": 1,
}


@pytest.mark.parametrize(
    "options",
    [
        {},
        EVERY_OPTION,
        {"stop_words": "english"},
        {"stop_words": []},
        {"stem": "english", "vocabulary": ["agreed", "universities"], "stop_words": ["agreed"]},
    ],
)
def test_a_loaded_model_has_its_parameters_and_learns_on(corpus, file_bytes, tmp_path, options):
    texts, labels = corpus()
    model = Classifier(**options).fit(texts[:60], labels[:60])
    model.save(tmp_path / "m.bw")
    loaded = bagwise.load(str(tmp_path / "m.bw"))
    given = {name: value for name, value in model.get_params().items() if value is not None}
    assert given.items() <= loaded.get_params().items()
    loaded.partial_fit(texts[60:], labels[60:])
    assert file_bytes(loaded) == file_bytes(model.fit(texts, labels))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "svm"}, "method.*multinomial"),
        ({"alpha": 0.5}, "alpha"),
        ({"method": "complement", "unseen": "smooth"}, "unseen.*multinomial"),
        ({"method": "multinomial", "alpha": 0}, "alpha"),
        ({"method": "multinomial", "alpha": math.nan}, "alpha"),
        ({"ngrams": (1, 2)}, "ngrams"),
        ({"min_df": 0.01}, "min_df"),
        ({"max_df": 50}, "max_df"),
        ({"stem": "klingon"}, "stem"),
        ({"stop_words": "stop.txt"}, "stop_words"),
        ({"stop_words": ["a", None]}, "stop_words has None at position 1"),
        ({"vocabulary": iter(["a"])}, "vocabulary must be a list"),
        ({"threads": -1}, "threads"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Classifier(**options).fit(["a", "b"], [0, 1])


def test_the_parameters_are_the_librarys_options():
    assert Classifier().get_params().keys() == {*_options._TABLE, "threads"}
    assert all(f"{name} : " in Classifier.__doc__ for name in Classifier().get_params())


def test_an_unknown_parameter_is_named():
    with pytest.raises(ValueError, match="no parameter 'ngram'"):
        Classifier().set_params(ngram=2)


def test_an_explanation_shows_the_textbook_arithmetic():
    """Manning, Raghavan and Schütze, Introduction to Information Retrieval, example 13.1."""
    texts = ["Chinese Beijing Chinese", "Chinese Chinese Shanghai", "Chinese Macao"]
    model = Classifier(method="multinomial")
    model.fit([*texts, "Tokyo Japan Chinese"], [True, True, True, False])
    found = model.explain("Chinese Chinese Chinese Tokyo Japan", top=1)
    (best,) = found["classes"]
    assert found["label"] is best["label"] is True
    assert best["probability"] == pytest.approx(0.689759, abs=1e-6)
    assert best["base"] == pytest.approx(math.log(3 / 4))
    assert {term["term"]: term for term in best["terms"]}["chinese"] == {
        "term": "chinese",
        "count": 3,
        "value": 3,
        "contribution": pytest.approx(3 * math.log(3 / 7)),
        "likelihood": pytest.approx(3 / 7),
    }


@pytest.mark.parametrize("method", ["auto", "multinomial", "complement", "bernoulli"])
def test_an_explanation_adds_up_to_the_prediction(corpus, method):
    texts, labels = corpus(classes=(10, 2, 33, 4))
    model = Classifier(method=method).fit(texts, labels)
    explanations = model.explain(texts, top=None)
    assert json.loads(json.dumps(explanations, allow_nan=False)) == explanations
    for found, row in zip(explanations, model.predict_proba(texts), strict=True):
        expected = dict(zip(model.classes_, row, strict=True))
        assert {c["label"]: c["probability"] for c in found["classes"]} == pytest.approx(expected)
        for each in found["classes"]:
            total = each["base"] + sum(term["contribution"] for term in each["terms"])
            assert each["score"] == pytest.approx(total, abs=1e-5)
    predicted, confidences = model.predict_with_confidence(texts)
    assert predicted.tolist() == [found["label"] for found in explanations]
    assert confidences == pytest.approx(model.predict_proba(texts).max(axis=1))


def test_the_expected_accuracy_is_near_the_real_one(corpus):
    model = Classifier().fit(*corpus(600))
    assert model.expected_accuracy_ == pytest.approx(model.score(*corpus(600, seed=1)), abs=0.05)
    assert np.isnan(model.set_params(method="bernoulli").fit(*corpus()).expected_accuracy_)


def test_an_export_leaves_out_rare_terms(corpus, file_bytes):
    model = Classifier().fit(*corpus()).partial_fit(["confidential"], ["a"])
    assert b"confidential" in file_bytes(model)
    assert b"confidential" not in file_bytes(model.export())


def test_file_errors_name_the_file(corpus, tmp_path):
    model = Classifier().fit(*corpus())
    data = tmp_path / "données.csv"
    data.write_text("label,text\n")
    absent = tmp_path / "absent" / ("mé.bw" if sys.platform == "win32" else "m\udce9.bw")
    for attempt in (model.save, bagwise.load):
        with pytest.raises(FileNotFoundError) as caught:
            attempt(absent)
        assert caught.value.filename == str(absent)
        with pytest.raises(ValueError, match=r"données\.csv.*model"):
            attempt(data)
    assert data.read_text() == "label,text\n"


def test_a_damaged_pickle_is_refused(corpus):
    data = bytearray(pickle.dumps(Classifier().fit(*corpus())))
    data[len(data) // 2] ^= 1
    with pytest.raises(ValueError, match="damaged"):
        pickle.loads(data)


def write_table(path, texts, labels):
    rows = (f"{label}\t{text}\n" for text, label in zip(texts, labels, strict=True))
    path.write_text("topic\tbody\n" + "".join(rows))
    return path


def test_the_command_reads_what_python_saves(corpus, command, tmp_path):
    texts, labels = corpus(classes=(10, 2, 33))
    model = Classifier().fit(texts, labels)
    model.save(tmp_path / "m.bw")
    output = command("predict", tmp_path / "m.bw", "--json", stdin="\n".join(texts))
    answers = [json.loads(line) for line in output.splitlines()]
    predicted, confidences = model.predict_with_confidence(texts)
    assert [int(answer["label"]) for answer in answers] == predicted.tolist()
    assert [answer["confidence"] for answer in answers] == confidences.tolist()


def test_python_reads_and_grows_what_the_command_saves(corpus, command, file_bytes, tmp_path):
    texts, labels = corpus()
    flags = "--method", "multinomial", "--alpha", "0.5", "--ngrams", "2", "--stop-words", "english"
    for name, count in (("half", 60), ("all", 120)):
        table = write_table(tmp_path / "in.tsv", texts[:count], labels[:count])
        command("train", table, "--text-column", "body", "-o", tmp_path / f"{name}.bw", *flags)

    model = bagwise.load(tmp_path / "half.bw").partial_fit(texts[60:], labels[60:])
    assert (model.alpha, model.ngrams, model.stop_words) == (0.5, 2, "english")
    assert file_bytes(model) == (tmp_path / "all.bw").read_bytes()
    assert model.score(texts, map(str.upper, labels)) == model.score(texts, labels)

    theirs = json.loads(command("explain", tmp_path / "all.bw", "--text", texts[0], "--json"))
    assert model.explain(texts[0]) == theirs


@pytest.mark.parametrize(
    ("taught", "classes"),
    [("7", [1, 2, 7]), ("300", [1, 2, 300]), ("07", ["07", "1", "2"]), ("x", ["1", "2", "x"])],
)
def test_labels_that_the_command_adds_are_never_misread(command, tmp_path, taught, classes):
    Classifier().fit(["one", "two"], np.int8([1, 2])).save(tmp_path / "m.bw")
    command("learn", tmp_path / "m.bw", "--label", taught, "--format", "lines", "-", stdin="more")
    assert bagwise.load(tmp_path / "m.bw").classes_.tolist() == classes
