"""What an estimator has learnt, kept so that many small additions take linear time."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from numpy.typing import NDArray

from . import _core, _model
from ._model import Model
from ._options import Options, new_trainer
from ._schema import Schema


class Tally:
    """A sum of models that share `options`.

    Adding to a model rebuilds all of it. So small parts wait until the sum is wanted, or until they
    outweigh it. Models never change, so a failure leaves the sum as it was.
    """

    def __init__(self, options: Options, model: Model | None = None) -> None:
        self.options = options
        self.schema = model.schema if model else Schema()
        self._parts = [model] if model else []
        self._spare_bytes = self._spare_classes = 0
        self._lock = threading.RLock()
        _tallies.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tally, (self.options, self.total(threads=1) if self else None)

    def __bool__(self) -> bool:
        return bool(self._parts)

    def classes(self) -> NDArray[Any]:
        """The newest part knows every column of a 0/1 matrix, so those need no adding up."""
        return (self._parts[-1] if self.schema.tag_columns else self.total(threads=0)).classes

    def total(self, threads: int) -> Model:
        with self._lock:
            if len(self._parts) > 1:
                self.add_now([], threads)
            return self._parts[0]

    def add(self, part: Model, threads: int) -> None:
        """Adds a model that was trained with `options`.

        A part waits only if its merge is sure to be allowed: an earlier merge has worked, and there
        is room for its classes.
        """
        with self._lock:
            if not self._parts:
                self._become(part)
            elif part.size > self._spare_bytes or len(part.classes) > self._spare_classes:
                self.add_now([part], threads)
            else:
                schema = self.schema.widened(part.schema, "a new label")
                self._spare_bytes -= part.size
                self._spare_classes -= len(part.classes)
                self._parts.append(part)
                self.schema = schema

    def add_now(self, models: Sequence[Model], threads: int) -> None:
        with self._lock:
            total = _model.merge(new_trainer(self.options), [*self._parts, *models], threads)
            self._become(total)
            self._spare_bytes = total.size
            self._spare_classes = _core.MAX_CLASSES - len(total.classes)

    def replace(self, change: Callable[[Model], Model], threads: int) -> None:
        with self._lock:
            self._become(change(self.total(threads)))

    def _become(self, model: Model) -> None:
        self._parts, self.schema = [model], model.schema


_tallies: weakref.WeakSet[Tally] = weakref.WeakSet()


def _renew_locks() -> None:
    """The thread that held a lock is not in a forked child. What it was adding is left out."""
    for tally in _tallies:
        tally._lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_locks)
