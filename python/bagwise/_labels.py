"""Labels of Python's and NumPy's types, to the library's text and back.

A label's type is the name of a NumPy dtype, "str" or "bytes". A model keeps it in a note.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

LabelType: TypeAlias = str

# bool is first because it is also an int.
_PYTHON_TYPES = {bool: "bool", str: "str", bytes: "bytes", int: "int64", float: "float64"}
_WRITE: dict[str, Callable[[Any], str]] = {
    "str": str.__str__,  # the value, even of an enum
    "bytes": bytes.decode,
    "bool": str,
    "int": lambda label: str(int(label)),
    "float": lambda label: repr(float(label) + 0.0),  # adding 0 turns -0.0 into 0.0
}
_READ: dict[str, Callable[[str], Any]] = {"bool": "True".__eq__, "int": int, "float": float}


def is_missing(value: object) -> bool:
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    return value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant")


def refuse_missing(value: object, what: str, position: int) -> None:
    if is_missing(value):
        shown = "NaN" if isinstance(value, float | np.floating) else value
        raise ValueError(
            f"the {what} at position {position} is missing ({shown}); drop that row or fill it in"
        )


def utf8(text: str, what: str, position: int) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise ValueError(
            f"the {what} at position {position} has a lone surrogate, {text[error.start]!a}, at "
            f"character {error.start}; decode its source with the right encoding"
        ) from None


def _family(label_type: LabelType) -> str:
    return label_type.removeprefix("u").rstrip("0123456789")


def common_type(known: LabelType | None, new: LabelType, subject: str) -> LabelType:
    """The narrowest type that covers both. `subject` names the new labels in an error."""
    if known is None or known == new:
        return new
    if _family(known) != _family(new):
        raise TypeError(
            f"{subject} is {_family(new)}, but the labels so far are {_family(known)}; "
            "convert them to one type"
        )
    wider = np.promote_types(known, new).name
    return wider if _family(wider) == _family(new) else "int64"  # NumPy: int + uint64 = float


def _type_of(label: object, position: int) -> LabelType:
    refuse_missing(label, "label", position)
    # A longdouble is left out, since two of them may be one float.
    if isinstance(label, np.generic) and label.dtype.kind in "biuf" and label.itemsize <= 8:
        return label.dtype.name
    for python_type, label_type in _PYTHON_TYPES.items():
        if isinstance(label, python_type):
            return label_type
    raise TypeError(
        f"the label at position {position} is {type(label).__name__}, not str, bytes, int, float "
        "or bool; convert the labels, as with map(str, labels)"
    )


def encode_labels(
    labels: list[Any], positions: Sequence[int], label_type: LabelType | None
) -> tuple[tuple[bytes, ...], LabelType]:
    """The text of each label (there is at least one), and `label_type` widened to cover them."""
    # Types are checked apart from values, because 1, 1.0 and True are one key of a dict.
    types = list(map(type, labels))
    for index in map(types.index, dict.fromkeys(types)):
        found = _type_of(labels[index], positions[index])
        label_type = common_type(label_type, found, f"the label at position {positions[index]}")
    assert label_type is not None

    write = _WRITE[_family(label_type)]
    first_positions = dict(zip(reversed(labels), reversed(positions), strict=True))
    encoded = {}
    for label, position in sorted(first_positions.items(), key=lambda item: item[1]):
        refuse_missing(label, "label", position)
        try:
            encoded[label] = utf8(write(label), "label", position)
        except UnicodeDecodeError:
            raise ValueError(f"the label at position {position} is not UTF-8; decode it") from None
    return tuple(map(encoded.__getitem__, labels)), label_type


def decode_labels(names: Sequence[str], noted: LabelType) -> tuple[NDArray[Any], LabelType]:
    """A model's labels in the noted type.

    The command can teach a model labels that do not fit that type. They are all given a wider one
    then, or left as text.
    """
    if noted == "bytes":
        return np.array([name.encode() for name in names], object), noted
    family = _family(noted)
    for dtype in (noted, f"{family}64", "object") if family in _READ else ():
        with suppress(OverflowError, TypeError, ValueError), np.errstate(over="ignore"):
            labels = np.array([_READ[family](name) for name in names], dtype)
            if [_WRITE[family](label) for label in labels] == names:
                return labels, noted
    return np.array(names, object), "str"
