"""All that can be asked of a fitted classifier. None of it changes the model."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _evaluate, _mix, _shares
from ._display import Rows, document_row
from ._estimator import Estimator
from ._evaluate import Evaluation
from ._explain import Explanation, explain
from ._input import one_batch
from ._mix import Mix, label_to_find
from ._model import Model, Policy
from ._options import whole_number
from ._shares import Shares

Texts: TypeAlias = Iterable[str | bytes]
Labels: TypeAlias = Iterable[Any]


class Predictor(Estimator):
    def _fitted(self) -> Model:
        raise NotImplementedError

    def _threads(self) -> int:
        raise NotImplementedError

    def predict(self, X: Texts) -> NDArray[Any]:
        """The likeliest label of each text. Ties go to the first in `classes_`.

        A tagger gives a list of tags for each text, or a 0/1 matrix if it learnt from one.
        """
        model = self._fitted()
        if not model.schema.tag_columns or not model.is_tagger:
            return self.predict_with_confidence(X)[0]
        rows = [
            [model.columns[name] for name in each["labels"]]
            for batch in model.texts(X).batches()
            for each in model.decide(batch, Policy(), self._threads())
        ]
        matrix = np.zeros((len(rows), len(model.classes)), int)
        for row, columns in zip(matrix, rows, strict=True):
            row[columns] = 1
        return matrix

    def predict_with_confidence(self, X: Texts) -> tuple[NDArray[Any], NDArray[Any]]:
        """The likeliest label of each text and its probability, with no table of all classes.

        A tagger gives a list of tags and a list of their probabilities for each text.
        """
        model, threads = self._fitted(), self._threads()
        if model.is_tagger:
            decided = model.decided_columns(Policy(), model.texts(X).batches(), threads)
            return decided["labels"], decided["confidences"]
        answers = [model.answer(b, threads) for b in model.texts(X).batches(model.batch_texts)]
        if not answers:
            return model.classes[:0].copy(), np.empty(0)
        columns, confidences = zip(*answers, strict=True)
        return model.classes[np.concatenate(columns)], np.concatenate(confidences)

    def decide(
        self,
        X: Texts,
        precision: float | None = None,
        min_confidence: float | None = None,
        *,
        find: Any = None,
        recall: float | None = None,
        adapt: bool = False,
        mix: Mix | None = None,
    ) -> dict[str, NDArray[Any]]:
        """Labels only the texts that it can, as columns that pandas, Polars and Arrow take.

        `label` is None where `reason` is "no evidence", "unfamiliar" or "unsure". `precision` is
        the share of the labels given that must be right. `confidence` is that of the best guess,
        and `familiarity` about the share of ordinary texts that look less familiar. A tagger adds
        `labels` and their `confidences`, best first. A null text has no evidence.

        With `find`, a text gets that label or none, and `confidence` and `precision` are that
        label's own; or `recall` is the share of its texts to catch. A precision holds for the mix
        of classes in `X`, or in `mix` if that is given, and `adapt` answers under that mix.
        """
        model, threads = self._fitted(), self._threads()
        wanted = label_to_find(find, model.schema.label_type)
        policy = Policy(precision, min_confidence, find=wanted, recall=recall, adapt=adapt)
        batches = model.texts(X, nulls_are_empty=True).batches()
        return model.decided_columns(*_mix.prepare(model, policy, batches, threads, mix), threads)

    def mix(self, X: Texts) -> Mix:
        """How these texts differ from the training texts.

        Give it to `decide` where texts come a few at a time. It serves until the model changes.
        """
        model = self._fitted()
        return Mix(model, model.texts(X, nulls_are_empty=True).batches(), self._threads())

    def shares(
        self,
        X: Texts,
        by: Labels | None = None,
        weights: Iterable[float] | None = None,
        checked: Labels | None = None,
    ) -> Shares:
        """Each label's `share` of the texts, corrected for the model's mistakes.

        `low` and `high` are its 95% interval. `by` names each text's group, and `weights` are a
        survey's. `checked` has the true labels of some texts that were drawn at random and not
        learnt, and None for the rest; the intervals then hold however poor the model is.
        """
        return _shares.estimate(self._fitted(), X, by, weights, checked, self._threads())

    def predict_log_proba(self, X: Texts) -> NDArray[np.float64]:
        """The natural logarithm of `predict_proba`, computed without underflow."""
        model, threads = self._fitted(), self._threads()
        batches = model.texts(X).batches(model.batch_texts)
        logs = [model.log_probabilities(batch, threads) for batch in batches]
        return np.concatenate(logs) if logs else np.empty((0, len(model.classes)))

    def predict_proba(self, X: Texts) -> NDArray[np.float64]:
        """A row for each text, with a probability for each of `classes_`."""
        logs = self.predict_log_proba(X)
        return np.exp(logs, out=logs)

    @property
    def decision_function(self) -> Callable[[Texts], NDArray[np.float64]]:
        """A tagger's log odds of each tag.

        scikit-learn's scorers prefer this. They would take `predict_proba`'s two columns for two
        tags as a single yes or no.
        """
        if not self._fitted().is_tagger:
            raise AttributeError("only a tagger has decision_function; use predict_log_proba")

        def decision_function(X: Texts) -> NDArray[np.float64]:
            least, logs = np.finfo(float).tiny, self.predict_log_proba(X)
            odds: NDArray[np.float64] = np.maximum(logs, np.log(least))
            return odds - np.log(np.maximum(-np.expm1(logs), least))

        return decision_function

    def score(self, X: Texts, y: Labels, sample_weight: ArrayLike | None = None) -> float:
        """The share of the texts that are labelled rightly, or given exactly their tags."""
        model, threads = self._fitted(), self._threads()
        batches = model.examples(X, y).batches(model.batch_texts)
        parts = [model.is_right(batch, threads) for batch in batches]
        if not parts:
            raise ValueError("there are no texts to score")
        right = np.concatenate(parts)
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        if weights is not None and weights.shape != right.shape:
            raise ValueError(f"sample_weight has shape {weights.shape} for {len(right)} texts")
        return float(np.average(right, weights=weights))

    def evaluate(
        self,
        X: Texts,
        y: Labels,
        precision: float | None = None,
        min_confidence: float | None = None,
        *,
        find: Any = None,
        recall: float | None = None,
    ) -> Evaluation:
        """Tests it on texts that it has not learnt, and says what `decide` would have delivered."""
        model, threads = self._fitted(), self._threads()
        wanted = label_to_find(find, model.schema.label_type)
        policy = Policy(precision, min_confidence, find=wanted, recall=recall)
        batches = model.examples(X, y).batches()
        return _evaluate.evaluate(model, *_mix.prepare(model, policy, batches, threads), threads)

    @overload
    def explain(  # type: ignore[overload-overlap]
        self,
        X: str | bytes,
        top: int | None = 3,
        precision: float | None = None,
        min_confidence: float | None = None,
    ) -> Explanation: ...
    @overload
    def explain(
        self,
        X: Texts,
        top: int | None = 3,
        precision: float | None = None,
        min_confidence: float | None = None,
    ) -> list[Explanation]: ...
    def explain(
        self,
        X: str | bytes | Texts,
        top: int | None = 3,
        precision: float | None = None,
        min_confidence: float | None = None,
    ) -> Explanation | list[Explanation]:
        """The terms and arithmetic behind the `top` best classes (all if None).

        One text gives one explanation, and several give a list. The label is that of `predict` or,
        with `precision` or `min_confidence`, that of `decide`.
        """
        if isinstance(X, str | bytes):
            return self.explain([X], top, precision, min_confidence)[0]
        most = _core.MAX_CLASSES if top is None else whole_number("top", top, 1)
        model = self._fitted()
        guess = precision is None and min_confidence is None and not model.is_tagger
        policy, threads = Policy(precision, min_confidence, guess), self._threads()
        batches = model.texts(X).batches(max(1, model.batch_texts // 100))
        return explain(model, *_mix.prepare(model, policy, batches, threads), most, threads)

    def suggest(self, X: Texts, top: int = 20) -> list[dict[str, Any]]:
        """The texts most worth labelling next, none that it holds, each with its best guess."""
        model, most = self._fitted(), whole_number("top", top, 1)
        pool = one_batch(model.texts(X).batches())
        chosen = _core.suggest(model.handle, pool, min(most, len(pool.texts)), self._threads())
        return Rows(
            document_row(at, pool.texts[at], label=model.label(model.names[best]), confidence=sure)
            for at, best, sure in chosen
        )

    def top_terms(self, top: int = 8) -> dict[Any, list[str]]:
        """The terms that speak most for each class, the best first."""
        model = self._fitted()
        terms: dict[Any, list[str]] = {label: [] for label in model.classes.tolist()}
        for index, term in _core.model_top_terms(model.handle, whole_number("top", top, 1)):
            terms[model.label(model.names[index])].append(term)
        return terms

    def inspect(self, top: int = 8) -> dict[str, Any]:
        """Its settings, sizes and classes, as `bagwise inspect --json` gives them."""
        return dict(
            json.loads(_core.model_json(self._fitted().handle, whole_number("top", top, 0)))
        )

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels learnt, in order. They name the columns of `predict_proba`."""
        return self._fitted().classes.copy()

    @property
    def expected_accuracy_(self) -> float:
        """The accuracy that an "auto" model expects on new text; NaN if it cannot tell."""
        return self._fitted().expected_accuracy

    @property
    def expected_repeat_accuracy_(self) -> float:
        """The same on texts like one that it has learnt; NaN unless many texts repeat."""
        found = self.inspect(top=0).get("expected_repeat_accuracy")
        return np.nan if found is None else float(found)
