"""Cross-validation, and the audit of labels that rests on it."""

from __future__ import annotations

from typing import Any

from . import _core, _evaluate
from ._classifier import Classifier
from ._display import Rows
from ._evaluate import Evaluation
from ._examples import Examples
from ._input import Batch, one_batch
from ._mix import label_to_find
from ._model import Policy
from ._options import new_options, whole_number
from ._predictor import Labels, Texts


def _held_out(
    X: Texts, y: Labels, folds: int | None, policy: Policy | None, parameters: dict[str, Any]
) -> tuple[_core.Evaluation, Batch, Examples]:
    """With no policy, an audit."""
    recipe, examples = Classifier(**parameters), Examples(X, y)
    options = new_options(recipe._options(examples.has_tags))
    count = 0 if folds is None else whole_number("folds", folds, 2)
    everything = one_batch(examples.batches())
    handle = _core.cross_validate(
        options, everything, policy or Policy(), count, recipe._threads(), policy is None
    )
    return handle, everything, examples


def cross_validate(
    X: Texts,
    y: Labels,
    folds: int = 10,
    precision: float | None = None,
    min_confidence: float | None = None,
    *,
    find: Any = None,
    recall: float | None = None,
    **options: Any,
) -> Evaluation:
    """Tests each fold on a model of the others. `options` are those of `Classifier`."""
    policy = Policy(precision, min_confidence, find=label_to_find(find, None), recall=recall)
    handle, _, _ = _held_out(X, y, folds, policy, options)
    return Evaluation(handle)


def audit(
    X: Texts, y: Labels, top: int | None = None, folds: int | None = None, **options: Any
) -> list[dict[str, Any]]:
    """The labels that look wrong, the most suspect first. `options` are those of `Classifier`."""
    most = None if top is None else whole_number("top", top, 1)
    handle, everything, examples = _held_out(X, y, folds, None, options)
    return Rows(_evaluate.suspects(handle, everything, examples.schema.label_type)[:most])
