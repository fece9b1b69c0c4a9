"""How some texts differ from the training texts, so that a promise holds for them too."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import Any

from . import _core
from ._input import Batch
from ._labels import encode_labels
from ._model import Model, Policy


class PromiseWarning(UserWarning):
    """Keeping a precision costs more than usual, or a recall can only be estimated."""

    __module__ = "bagwise"


class Mix:
    """What `Classifier.mix` finds. A figure is NaN where the model cannot tell."""

    __module__ = "bagwise"

    def __init__(self, model: Model, batches: Iterable[Batch], threads: int) -> None:
        self._handle = _core.mix_new(model.handle)
        for batch in batches:
            _core.mix_add(self._handle, batch, threads)

    @property
    def differs(self) -> bool:
        """Whether the mix of classes is further from the training mix than chance explains."""
        return _core.mix_shift(self._handle)[0]

    @property
    def distance(self) -> float:
        """The share of the texts that would have to change class for the mixes to match."""
        return _core.mix_shift(self._handle)[1]

    @property
    def strangers(self) -> float:
        """The share that seem to belong to no class; 0 unless that is clear."""
        return _core.mix_shift(self._handle)[2]

    @property
    def unfamiliar(self) -> float:
        """The share with a familiarity below 0.05."""
        return _core.mix_shift(self._handle)[3]

    def __repr__(self) -> str:
        figures = "differs={}, distance={:.3f}, strangers={:.3f}, unfamiliar={:.3f}"
        return f"Mix({figures.format(*_core.mix_shift(self._handle))})"


def label_to_find(label: Any, label_type: str | None) -> bytes | None:
    return None if label is None else encode_labels([label], [0], label_type)[0][0]


def prepare(
    model: Model, policy: Policy, batches: Iterable[Batch], threads: int, mix: Mix | None = None
) -> tuple[Policy, Iterable[Batch]]:
    """The policy for these texts, with a warning of what it costs, and the texts to read again."""
    if policy.precision is None and policy.recall is None and not policy.adapt:
        return policy, batches
    if mix is None:
        batches = list(batches)
        mix = Mix(model, batches, threads)
    policy = policy._replace(mix=mix._handle)
    stricter, labels_needed, answered = _core.rule(model.handle, policy)
    reasons = []
    if stricter and mix.differs:
        reasons.append(f"the mix of classes differs from training by {mix.distance:.0%}")
    if stricter and mix.strangers:
        reasons.append(f"about {mix.strangers:.0%} of the texts are unlike every class")
    if labels_needed:
        reasons.append(f"the model has too few labels, and needs about {labels_needed:,} more")
    message = f"to keep its promise it withholds more: {'; '.join(reasons)}"
    if policy.recall is not None:
        message = (
            f"this recall is an estimate, for which it expects to flag {answered:.0%} of the texts;"
            f" a promise needs about {labels_needed:,} more with the label to find, drawn at random"
        )
    if reasons:
        warnings.warn(message, PromiseWarning, stacklevel=3)
    return policy, batches
