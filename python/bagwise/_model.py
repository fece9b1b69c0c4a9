"""The library's immutable model, with typed labels in scikit-learn's order."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._input import Batch, Examples
from ._labels import LabelType, common_type, decode_labels

_LABEL_TYPE_NOTE = "label-type"
_BATCH_PROBABILITIES = 1 << 22
_ANSWER = np.dtype([("class", np.intp), ("confidence", np.float64), ("known", np.intp)], align=True)


class Model:
    """The library numbers classes by their labels' bytes, so 10 comes before 2. Here a "column" is
    a class's place by value, and `class_indices[column]` is the library's number for it."""

    def __init__(self, handle: _core.Model) -> None:
        self.handle = handle
        names, self.size, self.expected_accuracy = _core.model_summary(handle)
        noted = _core.model_note(handle, _LABEL_TYPE_NOTE) or "str"
        labels, self.label_type = decode_labels(names, noted)
        self.class_indices = np.argsort(labels, kind="stable")
        self.classes = labels[self.class_indices]
        self.batch_texts = _BATCH_PROBABILITIES // len(labels)
        self._reordered = bool((np.diff(self.class_indices) < 0).any())

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, (_core.model_bytes(self.handle),)

    def _predict(self, batch: Batch, threads: int, with_logs: bool) -> tuple[NDArray[Any], ...]:
        answers, logs = _core.predict(self.handle, batch.texts, batch.start, threads, with_logs)
        table = np.frombuffer(logs, np.float64).reshape(-1, len(self.classes))
        if self._reordered:
            table = table[:, self.class_indices]
        return np.frombuffer(answers, _ANSWER), table

    def log_probabilities(self, batch: Batch, threads: int) -> NDArray[np.float64]:
        _, logs = self._predict(batch, threads, with_logs=True)
        return logs

    def answer(self, batch: Batch, threads: int) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """Each text's best column and its probability. Ties go to the first column."""
        answers, logs = self._predict(batch, threads, with_logs=self._reordered)
        return logs.argmax(axis=1) if self._reordered else answers["class"], answers["confidence"]

    def is_right(self, batch: Batch, threads: int) -> NDArray[np.bool_]:
        index = {label: _core.model_find_class(self.handle, label) for label in set(batch.labels)}
        columns, _ = self.answer(batch, threads)
        return np.asarray(self.class_indices[columns] == [index[label] for label in batch.labels])


def _from_bytes(data: bytes) -> Model:
    return Model(_core.model_from_bytes(data))


def _finish(trainer: _core.Trainer, label_type: LabelType | None, threads: int) -> Model:
    if label_type is not None and label_type != "str":
        _core.trainer_set_note(trainer, _LABEL_TYPE_NOTE, label_type)
    return Model(_core.trainer_finish(trainer, threads))


def _update(trainer: _core.Trainer, batches: Iterable[Batch], threads: int, forget: bool) -> bool:
    """Returns whether there were any documents."""
    batch = None
    for batch in batches:
        _core.trainer_update(trainer, batch.texts, batch.labels, batch.start, threads, forget)
    return batch is not None


def learn(trainer: _core.Trainer, examples: Examples, threads: int) -> Model | None:
    """None if there are no examples."""
    if not _update(trainer, examples.batches(), threads, forget=False):
        return None
    return _finish(trainer, examples.label_type, threads)


def forget(model: Model, examples: Examples, threads: int) -> Model:
    trainer = _core.trainer_resume(model.handle)
    if not _update(trainer, examples.batches(), threads, forget=True):
        return model
    return _finish(trainer, model.label_type, threads)


def merge(trainer: _core.Trainer, models: Sequence[Model], threads: int) -> Model:
    label_type = None
    for model in models:
        label_type = common_type(label_type, model.label_type, "a label of the other model")
        _core.trainer_merge(trainer, model.handle)
    return _finish(trainer, label_type, threads)
