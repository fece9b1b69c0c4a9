"""What an estimator has learnt, kept so that many small additions take linear time."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import Any

from . import _core, _model
from ._labels import LabelType, common_type
from ._model import Model
from ._options import Options, new_trainer


class Tally:
    """A sum of models that share `options`.

    Adding to a model rebuilds all of it. So small parts wait until the sum is wanted, or until they
    outweigh it. Models never change, so a failure leaves the sum as it was.
    """

    def __init__(self, options: Options, model: Model | None = None) -> None:
        self.options = options
        self.label_type: LabelType | None = model.label_type if model else None
        self._parts = [model] if model else []
        self._spare_bytes = self._spare_classes = 0
        self._lock = threading.RLock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Tally, (self.options, self.total(threads=1) if self else None)

    def __bool__(self) -> bool:
        return bool(self._parts)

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
                label_type = common_type(self.label_type, part.label_type, "a new label")
                self._spare_bytes -= part.size
                self._spare_classes -= len(part.classes)
                self._parts.append(part)
                self.label_type = label_type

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
        self._parts, self.label_type = [model], model.label_type
