"""The arithmetic behind a label, in the shape that `bagwise explain --json` prints."""

from __future__ import annotations

from typing import Any, TypedDict

import numpy as np

from . import _core
from ._input import text_batches
from ._model import Model


class _Term(TypedDict):
    term: str
    count: int
    contribution: float


class ExplainedTerm(_Term, total=False):
    likelihood: float  # P(term | class), where the method has one


class ExplainedClass(TypedDict):
    label: Any
    probability: float  # the softmax of all classes' scores
    score: float  # base plus all contributions
    base: float
    terms: list[ExplainedTerm]


class Explanation(TypedDict):
    label: Any
    classes: list[ExplainedClass]  # best first


def _term(text: str, count: float, contribution: float, likelihood: float) -> ExplainedTerm:
    term = ExplainedTerm(term=text, count=int(count), contribution=contribution)
    if not np.isnan(likelihood):
        term["likelihood"] = likelihood
    return term


def _class(model: Model, scorer: _core.Scorer, column: int) -> ExplainedClass:
    probability, score, base, terms = _core.scorer_explain(scorer, model.class_indices[column])
    return ExplainedClass(
        label=model.classes.item(column),
        probability=probability,
        score=score,
        base=base,
        terms=[_term(*term) for term in terms],
    )


def explain(model: Model, texts: Any, top: int | None, threads: int) -> list[Explanation]:
    explanations = []
    scorer = _core.scorer_new(model.handle)
    for batch in text_batches(texts, model.batch_texts):
        for text, logs in zip(batch.texts, model.log_probabilities(batch, threads), strict=True):
            _core.scorer_score(scorer, text)
            best = np.argsort(-logs, kind="stable")[:top]
            classes = [_class(model, scorer, column) for column in best]
            explanations.append(Explanation(label=classes[0]["label"], classes=classes))
    return explanations
