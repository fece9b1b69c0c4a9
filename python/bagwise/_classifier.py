"""The estimator that users see."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _model, _options
from ._estimator import Estimator, not_fitted
from ._explain import Explanation, explain
from ._input import Examples, text_batches
from ._model import Model
from ._options import Options, new_trainer, whole_number
from ._tally import Tally

if TYPE_CHECKING:
    from typing_extensions import Self

Texts: TypeAlias = Iterable[str | bytes]
Labels: TypeAlias = Iterable[Any]


class Classifier(Estimator):
    """A Naive Bayes classifier of raw text, and a scikit-learn estimator.

    Texts and labels come in lists, arrays, data frame columns or generators. Labels are all of
    one type: str, bytes, int, float or bool. A call that fails or is interrupted changes nothing.

    Parameters
    ----------
    method : "auto", "multinomial", "complement" or "bernoulli"
        "auto" is a calibrated blend that needs no tuning. The others are the textbook methods.
    weight : "count" (if None), "binary" or "tfidf"
        Not for "auto".
    alpha : float above 0; 1 if None
        Smoothing. Not for "auto".
    unseen : "ignore" (if None) or "smooth"
        What a term outside the vocabulary does. For "multinomial" only.
    prior : "data" (if None) or "uniform"
        Not for "complement", which uses no prior.
    ngrams : int from 1 to 8
        The longest run of tokens that is a term. If None, 1, and "auto" picks its own.
    tokens : "words" or "whitespace"
    keep_case : bool
    stop_words : "english" or a collection of words
    stem : a Snowball language, such as "english"
    vocabulary : a collection of words and phrases, the only ones to score
    min_df : int
        Scores only terms found in at least this many documents.
    max_df : float
        Scores only terms found in at most this share of the documents.
    max_terms : int
        Scores at most this many terms.
    label_matching : "exact", "cased" or "folded"
        "cased" trims and normalises labels. "folded" also ignores case, as the command does.
    forgettable : bool
        Whether to keep the 8 bytes a document that `forget` needs.
    threads : int
        The most threads to use; all usable cores if None. It never changes a result.
    """

    def __init__(
        self,
        *,
        method: str = "auto",
        weight: str | None = None,
        alpha: float | None = None,
        unseen: str | None = None,
        prior: str | None = None,
        ngrams: int | None = None,
        tokens: str = "words",
        keep_case: bool = False,
        stop_words: str | Collection[str] | None = None,
        stem: str | None = None,
        vocabulary: Collection[str] | None = None,
        min_df: int = 1,
        max_df: float = 1.0,
        max_terms: int | None = None,
        label_matching: str = "exact",
        forgettable: bool = True,
        threads: int | None = None,
    ) -> None:
        self.method = method
        self.weight = weight
        self.alpha = alpha
        self.unseen = unseen
        self.prior = prior
        self.ngrams = ngrams
        self.tokens = tokens
        self.keep_case = keep_case
        self.stop_words = stop_words
        self.stem = stem
        self.vocabulary = vocabulary
        self.min_df = min_df
        self.max_df = max_df
        self.max_terms = max_terms
        self.label_matching = label_matching
        self.forgettable = forgettable
        self.threads = threads

    def fit(self, X: Texts, y: Labels) -> Self:
        """Learns the texts `X` with the labels `y`, in place of anything learnt before."""
        options = self._options()
        model = _model.learn(new_trainer(options), Examples(X, y), self._threads())
        if model is None:
            raise ValueError("there are no texts to learn from")
        self._tally = Tally(options, model)
        return self

    def partial_fit(self, X: Texts, y: Labels, classes: Labels | None = None) -> Self:
        """Learns more, with the very result that `fit` gives on all the documents.

        New words and classes may come at any time, so scikit-learn's `classes` is ignored.
        """
        tally, threads = self._open_tally(), self._threads()
        part = _model.learn(new_trainer(tally.options), Examples(X, y, tally.label_type), threads)
        if part is not None:
            tally.add(part, threads)
        return self

    def forget(self, X: Texts, y: Labels) -> Self:
        """Takes documents out exactly. Each must have been learnt, with the same label."""
        examples, threads = Examples(X, y, self._fitted().label_type), self._threads()
        self._tally.replace(lambda model: _model.forget(model, examples, threads), threads)
        return self

    def merge(self, *others: Classifier) -> Self:
        """Adds all that `others` have learnt. They must have this classifier's parameters."""
        for other in others:
            if not isinstance(other, Classifier):
                raise TypeError(f"merge takes Classifiers, not {type(other).__name__}")
        if others:
            self._open_tally().add_now([other._fitted() for other in others], self._threads())
        return self

    def predict(self, X: Texts) -> NDArray[Any]:
        """The likeliest label of each text. Ties go to the first in `classes_`."""
        labels, _ = self.predict_with_confidence(X)
        return labels

    def predict_with_confidence(self, X: Texts) -> tuple[NDArray[Any], NDArray[np.float64]]:
        """The likeliest label of each text and its probability, with no table of all classes."""
        model, threads = self._fitted(), self._threads()
        answers = [model.answer(batch, threads) for batch in text_batches(X, model.batch_texts)]
        if not answers:
            return model.classes[:0].copy(), np.empty(0)
        columns, confidences = zip(*answers, strict=True)
        return model.classes[np.concatenate(columns)], np.concatenate(confidences)

    def predict_log_proba(self, X: Texts) -> NDArray[np.float64]:
        """The natural logarithm of `predict_proba`, computed without underflow."""
        model, threads = self._fitted(), self._threads()
        logs = [model.log_probabilities(b, threads) for b in text_batches(X, model.batch_texts)]
        return np.concatenate(logs) if logs else np.empty((0, len(model.classes)))

    def predict_proba(self, X: Texts) -> NDArray[np.float64]:
        """A row for each text, with a probability for each of `classes_`."""
        logs = self.predict_log_proba(X)
        return np.exp(logs, out=logs)

    def score(self, X: Texts, y: Labels, sample_weight: ArrayLike | None = None) -> float:
        """The share of the texts that are labelled rightly."""
        model, threads = self._fitted(), self._threads()
        batches = Examples(X, y, model.label_type).batches(model.batch_texts)
        parts = [model.is_right(batch, threads) for batch in batches]
        if not parts:
            raise ValueError("there are no texts to score")
        right = np.concatenate(parts)
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        if weights is not None and weights.shape != right.shape:
            raise ValueError(f"sample_weight has shape {weights.shape} for {len(right)} texts")
        return float(np.average(right, weights=weights))

    @overload
    def explain(self, X: str | bytes, top: int | None = 3) -> Explanation: ...  # type: ignore[overload-overlap]
    @overload
    def explain(self, X: Texts, top: int | None = 3) -> list[Explanation]: ...
    def explain(
        self, X: str | bytes | Texts, top: int | None = 3
    ) -> Explanation | list[Explanation]:
        """The terms and arithmetic behind the `top` best classes (all if None).

        One text gives one explanation, and several give a list.
        """
        top = None if top is None else whole_number("top", top, 1)
        if isinstance(X, str | bytes):
            return self.explain([X], top)[0]
        return explain(self._fitted(), X, top, self._threads())

    def export(self, min_df: int = 3, max_terms: int | None = None) -> Classifier:
        """A small copy to hand out, which can only predict and explain.

        It holds no sample or fingerprints, and no term found in fewer than `min_df` documents.
        """
        least = whole_number("min_df", min_df, 1)
        most = 0 if max_terms is None else whole_number("max_terms", max_terms, 1)
        small = _core.model_export(self._fitted().handle, least, most, self._threads())
        return _holding(small).set_params(threads=self.threads)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the command's model file atomically. It overwrites nothing but a model."""
        _core.model_save(self._fitted().handle, os.fsencode(path))

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels learnt, in order. They name the columns of `predict_proba`."""
        return self._fitted().classes.copy()

    @property
    def expected_accuracy_(self) -> float:
        """The accuracy that an "auto" model expects on new text; NaN if it cannot tell."""
        return self._fitted().expected_accuracy

    def __sklearn_is_fitted__(self) -> bool:
        return bool(vars(self).get("_tally"))

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        # A tally of its own, so that teaching a shallow copy leaves the original alone.
        if tally := state.pop("_tally", None):
            state["_tally"] = Tally(tally.options, self._fitted())
        return state

    def _options(self) -> Options:
        return _options.from_parameters(vars(self))

    def _threads(self) -> int:
        return 0 if self.threads is None else whole_number("threads", self.threads, 1)

    def _fitted(self) -> Model:
        if not self.__sklearn_is_fitted__():
            raise not_fitted()
        return self._tally.total(self._threads())

    def _open_tally(self) -> Tally:
        """The tally to add to, which must have been made with today's parameters."""
        options = self._options()
        tally: Tally = vars(self).setdefault("_tally", Tally(options))
        if not tally:
            tally.options = options
        changed = sorted({name for name, _ in options.items() ^ tally.options.items()})
        if changed:
            raise ValueError(
                f"{', '.join(changed)} changed since fitting; change back, or start again with fit"
            )
        return tally


def _holding(handle: _core.Model) -> Classifier:
    classifier = Classifier(**_options.parameters_of(handle))
    classifier._tally = Tally(classifier._options(), Model(handle))
    return classifier


def load(path: str | os.PathLike[str]) -> Classifier:
    """Reads a model that `Classifier.save` or the command wrote. Its options become parameters."""
    return _holding(_core.model_load(os.fsencode(path)))
