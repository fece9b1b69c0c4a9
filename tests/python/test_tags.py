"""Taggers, from each shape in which people keep tags."""

import json
import pickle
import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from sklearn.pipeline import make_pipeline

import bagwise
from bagwise import Classifier

TAGS = ["oven", "bread", "eggs"]


def tagged(count=300, seed=0):
    generator = random.Random(seed)
    tags = [[tag for tag in TAGS if generator.random() < 0.4] for _ in range(count)]
    words = [[f"{tag}{generator.randrange(4)}" for tag in row * 2] for row in tags]
    return [" ".join([*row, "how", f"w{generator.randrange(30)}"]) for row in words], tags


def matrix_of(tags, columns=TAGS):
    return np.array([[tag in row for tag in columns] for row in tags], int)


LISTS = {
    "sets": lambda rows: list(map(set, rows)),
    "generator": lambda rows: map(tuple, rows),
    "series": pd.Series,
    "polars": pl.Series,
    "arrow": pa.array,
}


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("container", LISTS.values(), ids=LISTS)
def test_lists_make_a_tagger_that_answers_in_lists(file_bytes, container):
    texts, tags = tagged()
    model = Classifier().fit(texts, container(tags))
    assert file_bytes(model) == file_bytes(Classifier(tags=True).fit(texts, tags))
    assert list(map(sorted, model.predict(["oven1 eggs2 how", "how w1"]))) == [["eggs", "oven"], []]
    assert model.score(*tagged(seed=1)) > 0.9


MATRICES = {
    "array": np.array,
    "lists": np.ndarray.tolist,
    "booleans": lambda matrix: matrix.astype(bool),
    "sparse": sparse.csr_matrix,
    "frame": lambda matrix: pd.DataFrame(matrix, columns=["oven", "never", "bread", "eggs"]),
    "polars": lambda matrix: pl.DataFrame(matrix, ["oven", "never", "bread", "eggs"], orient="row"),
}


@pytest.mark.parametrize("container", MATRICES.values(), ids=MATRICES)
def test_a_matrix_makes_a_tagger_that_answers_in_its_columns(tmp_path, file_bytes, container):
    texts, tags = tagged()
    matrix = matrix_of(tags, ["oven", "never", "bread", "eggs"])
    model = Classifier().fit(texts, container(matrix))
    model.save(tmp_path / "m.bw")
    for each in (model, bagwise.load(tmp_path / "m.bw"), pickle.loads(pickle.dumps(model))):
        assert each.predict(["oven1 eggs2 how"]).tolist() == [[1, 0, 0, 1]]
        assert each.predict_proba(["oven1 eggs2 how"]).round().tolist() == [[1, 0, 0, 1]]
        assert each.score(texts, container(matrix)) > 0.9
    stepwise = Classifier()
    for start in range(0, len(texts), 100):
        stepwise.partial_fit(texts[start : start + 100], container(matrix[start : start + 100]))
    assert file_bytes(stepwise) == file_bytes(model)


def test_it_is_a_multi_label_estimator():
    texts, tags = tagged()
    for scoring in ("f1_micro", "average_precision"):
        assert (
            cross_val_score(Classifier(), texts, matrix_of(tags), cv=2, scoring=scoring).min() > 0.9
        )


def test_a_document_with_no_tags_can_be_learnt_alone_and_forgotten(file_bytes):
    texts, tags = tagged()
    model = Classifier().fit(texts, tags)
    before = file_bytes(model)
    assert model.partial_fit(["nothing"], [[]]).inspect()["documents"] == 301
    assert file_bytes(model.forget(["nothing"], [[]])) == before


def test_its_answers_are_the_commands(command, tmp_path):
    model = Classifier().fit(*tagged())
    model.save(tmp_path / "m.bw")
    texts, tags = tagged(50, seed=1)
    output = command("predict", tmp_path / "m.bw", "--json", stdin="\n".join(texts))
    theirs = [json.loads(line) for line in output.splitlines()]
    labels, confidences = model.predict_with_confidence(texts)
    assert list(labels) == [each["labels"] for each in theirs]
    assert list(confidences) == [[e["probabilities"][tag] for tag in e["labels"]] for e in theirs]
    explained = model.explain(texts)
    assert [each["labels"] for each in explained] == list(labels)
    assert "<span" in explained._repr_html_()
    assert model.evaluate(texts, tags)["micro_f1"] > 0.9


def test_audit_finds_a_missing_tag():
    texts, tags = tagged()
    first = bagwise.audit(["oven1 oven2 oven3 how", *texts], [[], *tags])[0]
    assert (first["position"], first["label"], first["suggested"]) == (0, None, "oven")


def test_tags_false_counts_a_document_toward_each_label():
    model = Classifier(tags=False).fit(["up", "down", "both"], [[1], [2], [1, 2]])
    assert model.predict_proba(["both"]).sum() == pytest.approx(1)
    assert model.score(["up", "down"], [[1, 2], [1]]) == 0.5


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([["a"], "b"], "position 1 is str"),
        ([["a"], None], "position 1 is missing"),
        ([["a"], ["b", 1]], "position 1 is int"),
        (np.array([[1, 0], [2, 0]]), "position 1 are not 2 zeros and ones"),
        (np.array([[1, 0], [np.nan, 0]]), "position 1 is missing"),
        (pd.DataFrame({"a": ["x", "y"], "b": ["x", "y"]}), "position 0 are not"),
    ],
)
def test_bad_tags_are_named(labels, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Classifier().fit(["x", "y"], labels)


@pytest.mark.parametrize(("alpha", "ngrams", "min_df"), [(1.0, 1, 1), (0.1, 2, 2)])
@pytest.mark.parametrize(
    ("method", "peer"),
    [("multinomial", MultinomialNB), ("complement", ComplementNB), ("bernoulli", BernoulliNB)],
)
def test_a_textbook_method_equals_scikit_learns_one_against_the_rest(
    method, peer, alpha, ngrams, min_df
):
    texts, tags = tagged(40)
    queries = [*tagged(40, seed=1)[0], "how unknown", "oven1 bread2", "eggs0 " * 50]
    ours = Classifier(method=method, alpha=alpha, ngrams=ngrams, min_df=min_df)
    terms = CountVectorizer(ngram_range=(1, ngrams), min_df=min_df)
    theirs = make_pipeline(terms, OneVsRestClassifier(peer(alpha=alpha)))
    for model in ours, theirs:
        model.fit(texts, matrix_of(tags))
    np.testing.assert_allclose(
        ours.predict_proba(queries), theirs.predict_proba(queries), atol=1e-5
    )
    assert ours.predict(queries).tolist() == theirs.predict(queries).tolist()


@pytest.mark.parametrize("scoring", ["roc_auc", "average_precision"])
def test_two_tags_are_not_taken_for_one_yes_or_no(scoring):
    texts = ["bake bread", "boil eggs", "bake eggs", "sharpen a knife"] * 10
    matrix = np.array([[1, 0], [0, 1], [1, 1], [0, 0]] * 10)
    pipeline = make_pipeline(Classifier(method="multinomial"))
    assert cross_val_score(pipeline, texts, matrix, cv=2, scoring=scoring).tolist() == [1, 1]
    assert not hasattr(Classifier().fit(texts, matrix[:, 0]), "decision_function")


def test_a_renamed_tag_keeps_its_column():
    matrix = pd.DataFrame({"b": [1, 0, 1], "c": [0, 1, 1], "a": [0, 0, 1]})
    tagger = Classifier().fit(["bread", "eggs", "bread and eggs"], matrix)
    assert tagger.relabel("b", "z").retire("a").classes_.tolist() == ["z", "c"]
