"""The shape in which a model's texts and labels came, so that answers can go back in it."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import NamedTuple

from . import _core
from ._labels import LabelType, common_type

_LABEL_TYPE = "label-type"
_TAG_COLUMNS = "tag-columns"
_TEXT_COLUMN = "text-column"  # the command keeps and reads this one too


class Schema(NamedTuple):
    label_type: LabelType | None = None
    tag_columns: tuple[str, ...] = ()  # the labels of a 0/1 matrix, in its order
    text_columns: str | None = None  # names, joined by commas

    def widened(self, other: Schema, subject: str) -> Schema:
        """One that covers both, whichever comes first. `subject` names `other`'s labels."""
        label_type = self.label_type
        if other.label_type is not None:
            label_type = common_type(label_type, other.label_type, subject)
        longer, shorter = sorted((self.tag_columns, other.tag_columns), key=lambda c: (-len(c), c))
        return Schema(
            label_type,
            tuple(dict.fromkeys(longer + shorter)),
            min(filter(None, (self.text_columns, other.text_columns)), default=None),
        )

    def store(self, trainer: _core.Trainer) -> None:
        notes = {
            _LABEL_TYPE: self.label_type != "str" and self.label_type,
            _TAG_COLUMNS: self.tag_columns and json.dumps(self.tag_columns),
            _TEXT_COLUMN: self.text_columns,
        }
        for key, value in notes.items():
            if value:
                _core.trainer_set_note(trainer, key, value)


def schema_of(model: _core.Model) -> Schema:
    columns: tuple[str, ...] = ()
    with suppress(TypeError, ValueError):
        columns = tuple(map(str, json.loads(_core.model_note(model, _TAG_COLUMNS) or "[]")))
    return Schema(
        _core.model_note(model, _LABEL_TYPE) or "str",
        columns,
        _core.model_note(model, _TEXT_COLUMN),
    )
