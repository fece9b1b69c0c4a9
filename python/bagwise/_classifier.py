"""The estimator that users see: its parameters, and all that changes or saves its model."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from . import _core, _files, _input, _model, _options
from ._encoder import Encoder, Source
from ._estimator import not_fitted
from ._examples import Examples, keyword_examples
from ._files import Path
from ._model import Model
from ._options import Options, new_trainer, whole_number
from ._predictor import Labels, Predictor, Texts
from ._tally import Tally

if TYPE_CHECKING:
    from typing_extensions import Self


class Classifier(Predictor):
    """A Naive Bayes classifier of raw text, and a scikit-learn estimator.

    Texts and labels come in lists, arrays, data frame columns or generators. Labels are all of
    one type: str, bytes, int, float or bool. The columns of a frame of texts are joined. Lists or
    sets of labels, or a 0/1 matrix, make a tagger. A call that fails or is interrupted changes
    nothing.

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
    tags : bool
        Whether to say yes or no to each label. If None, the shape of the labels decides.
    tokenizer : 2 (if None) or 1
        1 is for a model that must merge with those of bagwise 0.1.0.
    encoder : "english", "multilingual", a name on Hugging Face, a folder, or an object
        Also goes by what texts mean. For "auto" only. An object needs a method `encode`, from a
        list of texts to their vectors. The others need the `encoder` extra.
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
        tags: bool | None = None,
        tokenizer: int | None = None,
        encoder: Source | None = None,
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
        self.tags = tags
        self.tokenizer = tokenizer
        self.encoder = encoder
        self.threads = threads

    def fit(
        self,
        X: Texts | None = None,
        y: Labels | None = None,
        unlabelled: Texts | None = None,
        keywords: Mapping[Any, str | Iterable[str]] | None = None,
    ) -> Self:
        """Learns the texts `X` with the labels `y`, in place of anything learnt before.

        "auto" also learns from `unlabelled` texts, and from `keywords`: a dict from each label to
        the words and phrases that speak for it. With those, `X` and `y` may be left out.
        """
        examples = Examples([], []) if X is None and y is None else Examples(X, y)
        options, threads = self._options(examples.has_tags), self._threads()
        trainer = new_trainer(options)
        taught = _model.update(trainer, "add", examples.batches(), threads)
        if keywords is not None:
            examples = keyword_examples(keywords, examples.schema)
            taught |= _model.update(trainer, "keywords", examples.batches(), threads)
        if not taught:
            raise ValueError("there are no texts to learn from")
        if unlabelled is not None:
            pool = _input.Texts(unlabelled, examples.schema.text_columns)
            _model.update(trainer, "unlabelled", pool.batches(), threads)
        self._tally = Tally(options, _model.finish(trainer, examples.schema, threads))
        return self

    def partial_fit(self, X: Texts, y: Labels, classes: Labels | None = None) -> Self:
        """Learns more, with the very result that `fit` gives on all the documents.

        New words and classes may come at any time, so scikit-learn's `classes` is ignored.
        """
        tally: Tally | None = vars(self).get("_tally")
        examples = Examples(X, y, tally.schema, tally.classes) if tally else Examples(X, y)
        tally, threads = self._open_tally(examples.has_tags), self._threads()
        trainer = new_trainer(tally.options)
        if not _model.update(trainer, "add", examples.batches(), threads):
            return self
        if examples.any_label or not tally:
            tally.add(_model.finish(trainer, examples.schema, threads), threads)
        else:  # texts with no tags make no model by themselves
            tally.replace(lambda model: _model.merge(trainer, [model], threads), threads)
        return self

    def forget(self, X: Texts, y: Labels | None = None) -> Self:
        """Takes documents out exactly. Each must have been learnt, with the same labels.

        They leave the unlabelled texts too. With no `y`, they leave only those.
        """
        if y is None:
            return self._change(lambda model, threads: _model.forget_unlabelled(model, X, threads))
        return self._change(lambda model, threads: _model.change(model, "forget", X, y, threads))

    def correct(self, X: Texts, y: Labels) -> Self:
        """Holds each text under the given labels, whether it is new or was learnt under others.

        A new text is a correction. It teaches like any other, but no estimate rests on it.
        """
        return self._change(lambda model, threads: _model.change(model, "correct", X, y, threads))

    def relabel(self, old: Any, new: Any) -> Self:
        """Renames a class or, if there is one called `new`, merges it into that."""
        return self._change(lambda model, threads: _model.relabel(model, [old, new], threads))

    def retire(self, label: Any) -> Self:
        """Takes a class out, with all that it has learnt."""
        return self._change(lambda model, threads: _model.relabel(model, [label], threads))

    def merge(self, *others: Classifier) -> Self:
        """Adds all that `others` have learnt. They must have this classifier's parameters."""
        for other in others:
            if not isinstance(other, Classifier):
                raise TypeError(f"merge takes Classifiers, not {type(other).__name__}")
        if others:
            models = [other._fitted() for other in others]
            self._open_tally(models[0].is_tagger).add_now(models, self._threads())
        return self

    def export(self, min_df: int = 3, max_terms: int | None = None) -> Classifier:
        """A small copy to hand out, which can only predict and explain.

        It holds no sample or fingerprints, and no term found in fewer than `min_df` documents.
        """
        least = whole_number("min_df", min_df, 1)
        most = 0 if max_terms is None else whole_number("max_terms", max_terms, 1)
        small = _core.model_export(self._fitted().handle, least, most, self._threads())
        return holding(small).set_params(threads=self.threads)

    def save(self, path: Path, *, overwrite: bool = False) -> None:
        """Writes the command's model file atomically. It overwrites nothing but a model.

        Unless `overwrite` is set, it raises ConflictError rather than erase a change made since it
        loaded or saved that file, erase another model's corrections, or put a model that cannot
        predict over one that can.
        """
        _files.save(self._fitted(), path, vars(self).setdefault("_seen", {}), overwrite)

    def __sklearn_is_fitted__(self) -> bool:
        return bool(vars(self).get("_tally"))

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        # A tally of its own, so that teaching a shallow copy leaves the original alone.
        if tally := state.pop("_tally", None):
            state["_tally"] = Tally(tally.options, self._fitted())
        if "_seen" in state:
            state["_seen"] = dict(state["_seen"])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"encoder": None} | state)
        if "tokenizer" not in state:  # pickled by 0.1.0
            self.tags = self.tokenizer = None
            if self.__sklearn_is_fitted__():
                self.tokenizer, self._tally.options["tokenizer"] = 1, "1"

    def _options(self, has_tags: bool = False) -> Options:
        inferred = {"tags": True} if has_tags and self.tags is None else {}
        return _options.from_parameters(vars(self) | inferred)

    def _threads(self) -> int:
        return 0 if self.threads is None else whole_number("threads", self.threads, 1)

    def _fitted(self) -> Model:
        if not self.__sklearn_is_fitted__():
            raise not_fitted()
        return self._tally.total(self._threads())

    def _change(self, change: Callable[[Model, int], Model]) -> Self:
        self._fitted()
        threads = self._threads()
        self._tally.replace(lambda model: change(model, threads), threads)
        return self

    def _open_tally(self, has_tags: bool) -> Tally:
        """The tally to add to, which must have been made with today's parameters."""
        if self.__sklearn_is_fitted__():
            has_tags = self._tally.options.get("tags") == "true"
        options = self._options(has_tags)
        tally: Tally = vars(self).setdefault("_tally", Tally(options))
        if not tally:
            tally.options = options
        changed = sorted({name for name, _ in options.items() ^ tally.options.items()})
        if changed:
            raise ValueError(
                f"{', '.join(changed)} changed since fitting; change back, or start again with fit"
            )
        return tally


def holding(handle: _core.Model, encoder: Source | None = None) -> Classifier:
    model = Model(handle, None if encoder is None else Encoder(encoder))
    classifier = Classifier(**_options.parameters_of(handle))
    options = classifier._options()
    if model.encoder:
        classifier.encoder, options["encoder"] = model.encoder.source, model.encoder
    classifier._tally = Tally(options, model)
    return classifier
