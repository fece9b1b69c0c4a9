"""Each textbook method against scikit-learn's, and the estimator inside scikit-learn's tools."""

import subprocess
import sys
from itertools import product

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import accuracy_score, log_loss
from sklearn.model_selection import (
    GridSearchCV,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
    learning_curve,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import check_is_fitted

from bagwise import Classifier

PEERS = {"multinomial": MultinomialNB, "complement": ComplementNB, "bernoulli": BernoulliNB}


def peer(method="multinomial", alpha=1.0, prior="data", weight="count", ngrams=1, **terms):
    vectorizer = CountVectorizer(binary=weight == "binary", ngram_range=(1, ngrams), **terms)
    return make_pipeline(vectorizer, PEERS[method](alpha=alpha, fit_prior=prior == "data"))


OPTIONS = [
    {},
    {"alpha": 0.01},
    {"weight": "binary"},
    {"ngrams": 2},
    {"ngrams": 3, "alpha": 2.5, "min_df": 2},
    {"max_df": 0.2},
    {"vocabulary": ["w1", "w2", "w5", "w30"]},
    {"stop_words": ["w0", "w3"]},
]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("method", "options"),
    [*product(PEERS, OPTIONS), *product(["multinomial", "bernoulli"], [{"prior": "uniform"}])],
    ids=str,
)
def test_a_textbook_method_equals_scikit_learn(corpus, method, options, seed):
    classes = [(0, 1), (10, 2, -1), tuple("abcdefg")][seed]
    texts, labels = corpus(classes=classes, seed=seed)
    queries = [*corpus(40, classes, seed + 100)[0], "", "unknown words", "w1 " * 500]
    ours = Classifier(method=method, **options).fit(texts, labels)
    theirs = peer(method, **options).fit(texts, labels)

    assert ours.classes_.tolist() == theirs.classes_.tolist()
    expected = theirs.predict_log_proba(queries)
    np.testing.assert_allclose(ours.predict_log_proba(queries), expected, rtol=1e-6, atol=1e-6)
    np.testing.assert_allclose(ours.predict_proba(queries), np.exp(expected), atol=1e-6)
    second, first = np.sort(expected)[:, -2:].T
    clear = first - second > 1e-5
    assert ours.predict(queries)[clear].tolist() == theirs.predict(queries)[clear].tolist()


@pytest.mark.parametrize("scoring", [None, "f1_macro", "neg_log_loss"])
def test_cross_validation_scores_equal_scikit_learns(corpus, scoring):
    texts, labels = corpus(classes=(10, 2, 33))
    ours = cross_val_score(Classifier(method="multinomial"), texts, labels, scoring=scoring)
    assert ours == pytest.approx(cross_val_score(peer(), texts, labels, scoring=scoring), abs=1e-6)


def test_grid_search_in_other_processes_finds_the_same_alpha(corpus):
    alphas = [0.1, 1.0, np.float64(300)]
    ours = GridSearchCV(Classifier(method="multinomial"), {"alpha": alphas}, n_jobs=2)
    theirs = GridSearchCV(peer(), {"multinomialnb__alpha": alphas})
    scores = [search.fit(*corpus()).cv_results_["mean_test_score"] for search in (ours, theirs)]
    assert scores[0] == pytest.approx(scores[1])
    assert ours.best_estimator_.alpha == theirs.best_params_["multinomialnb__alpha"]


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "step",
    [
        FunctionTransformer(lambda frame: frame["text"]),
        make_column_transformer(("passthrough", ["text"])),
    ],
)
def test_it_ends_a_pipeline(corpus, step, routing):
    texts, labels = corpus()
    frame = pd.DataFrame({"id": range(len(texts)), "text": texts})
    alone = Classifier(ngrams=1).fit(texts, labels)
    with sklearn.config_context(enable_metadata_routing=routing):
        pipeline = make_pipeline(step, Classifier()).set_params(classifier__ngrams=1)
        assert pipeline.fit(frame, labels).score(frame, labels) == alone.score(texts, labels)
        assert (pipeline.predict_proba(frame) == alone.predict_proba(texts)).all()
    assert "Classifier(ngrams=1)" in pipeline._repr_html_()


@pytest.mark.parametrize(
    "wrap",
    [
        CalibratedClassifierCV,
        OneVsRestClassifier,
        lambda one: VotingClassifier([("one", one), ("peer", peer())], voting="soft"),
    ],
)
def test_it_works_inside_a_meta_estimator(corpus, wrap):
    assert wrap(Classifier()).fit(*corpus()).score(*corpus(seed=1)) > 0.7


def test_out_of_fold_probabilities_line_up_with_the_classes(corpus):
    texts, labels = corpus(240, classes=tuple(range(12)))
    folds = StratifiedKFold(2)
    found = cross_val_predict(Classifier(), texts, labels, cv=folds, method="predict_proba")
    assert log_loss(labels, found) < np.log(12) / 2


def test_an_incremental_learning_curve_equals_the_plain_one(corpus):
    curves = [
        learning_curve(Classifier(), *corpus(), cv=2, exploit_incremental_learning=incremental)[2]
        for incremental in (True, False)
    ]
    assert curves[0].tolist() == curves[1].tolist()


def test_score_takes_weights(corpus):
    model = Classifier().fit(*corpus(10))
    texts, labels = corpus(seed=1)
    weights = np.arange(len(texts))
    expected = accuracy_score(labels, model.predict(texts), sample_weight=weights)
    assert model.score(texts, labels, weights) == pytest.approx(expected)
    with pytest.raises(ValueError, match=r"sample_weight.*119.*120 texts"):
        model.score(texts, labels, weights[1:])


def test_a_clone_has_the_parameters_and_nothing_learnt(corpus):
    model = Classifier(method="complement", stop_words=["w1"], threads=1).fit(*corpus())
    copy = clone(model)
    assert is_classifier(copy)
    assert repr(copy) == "Classifier(method='complement', stop_words=['w1'], threads=1)"
    assert not hasattr(copy, "classes_")
    check_is_fitted(model)
    with pytest.raises(NotFittedError):
        check_is_fitted(copy)
    with pytest.raises(NotFittedError):
        copy.predict(["w1"])


def test_it_needs_nothing_but_numpy():
    script = """if True:
        import sys
        sys.modules.update(dict.fromkeys(["sklearn", "pandas", "pyspark", "typing_extensions"]))
        import bagwise
        print(bagwise.Classifier().fit(["up", "down"], [1, 0]).predict(["up"]))
        for attempt in ("bagwise.Classifier().predict([])", "import bagwise.spark"):
            try:
                exec(attempt)
            except (ValueError, ImportError) as error:
                print(error)
    """
    output = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert output[0] == "[1]"
    assert "not fitted" in output[1]
    assert "bagwise[spark]" in output[2]
