"""Users' columns of texts and labels, checked and cut into batches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Set, Sized
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from ._labels import LabelType, encode_labels, refuse_missing, utf8

# Large enough to repay starting threads, small enough that Ctrl-C is felt at once.
BATCH_BYTES = 16 << 20
BATCH_TEXTS = 1 << 16
SLICE_VALUES = 1 << 11


class Batch(NamedTuple):
    start: int  # the position of its first text in the whole input
    texts: tuple[str | bytes, ...]
    labels: tuple[bytes, ...] = ()


def _column(values: Any, what: str) -> Iterable[Any]:
    """`values` as one ordered sequence, or an error if it is anything else."""
    kind = type(values).__name__
    if isinstance(values, str | bytes | bytearray):
        raise TypeError(f"expected a list of {what}s, not a single {kind}; wrap it: [{what}]")
    if isinstance(values, Mapping | Set):
        raise TypeError(f"expected a list of {what}s, not a {kind}; pass them in a list, in order")
    shape: Any = getattr(values, "shape", (None,))
    if len(shape) != 1:
        if len(shape) != 2 or shape[1] != 1 or not hasattr(values, "__array__"):
            raise ValueError(f"expected one column of raw {what}s, not a {kind} of shape {shape}")
        values = np.asanyarray(values)[:, 0]
    elif hasattr(values, "__array__") and not hasattr(values, "to_numpy"):
        values = np.asanyarray(values)
    if not isinstance(values, Iterable) and not hasattr(values, "__getitem__"):
        raise TypeError(f"expected a list of {what}s, not {kind}")
    column: Iterable[Any] = values
    return column


def _slices(column: Any, what: str) -> Iterator[Iterable[Any]]:
    by_position = getattr(column, "iloc", column)
    for start in range(0, len(column), SLICE_VALUES):
        part = by_position[start : start + SLICE_VALUES]
        # Arrow's to_numpy refuses to copy, and Polars' __array__ pads strings to one width.
        array = np.asarray(part) if hasattr(part, "to_pylist") else part.to_numpy()
        if array.dtype.kind == "f":  # as integers become, if one of them is null
            for index in np.flatnonzero(np.isnan(array)):
                refuse_missing(array[index], what, start + int(index))
        yield array.tolist() if array.dtype == object else array


def _values(column: Iterable[Any], what: str) -> Iterator[Any]:
    """The iterators of pandas, Polars and Arrow are slow, and widen or wrap their values."""
    if hasattr(column, "to_numpy"):
        return chain.from_iterable(_slices(column, what))
    return iter(column)


def _text_bytes(text: object, position: int) -> bytes:
    if isinstance(text, str):
        return utf8(text, "text", position)
    if isinstance(text, bytes):
        return text
    refuse_missing(text, "text", position)
    raise TypeError(f"the text at position {position} is {type(text).__name__}, not str or bytes")


def text_batches(texts: Any, most: int = BATCH_TEXTS) -> Iterator[Batch]:
    """Reads `texts` lazily, at most `most` at a time."""
    remaining = _values(_column(texts, "text"), "text")
    start = 0
    while True:
        batch: list[str | bytes] = []
        size = 0
        for text in islice(remaining, min(most, BATCH_TEXTS)):
            # ASCII is read in place. Reading any other str that way would make Python attach a
            # UTF-8 copy to it for life.
            if type(text) is not str or not text.isascii():
                text = _text_bytes(text, start + len(batch))
            batch.append(text)
            size += len(text)
            if size >= BATCH_BYTES:
                break
        if not batch:
            return
        yield Batch(start, tuple(batch))
        start += len(batch)


def _unequal(texts: int, labels: int, counts: str = "") -> ValueError:
    position = min(texts, labels)
    spare, lacking = ("text", "label") if texts > labels else ("label", "text")
    return ValueError(
        f"texts and labels differ in length{counts}: the {spare} at position {position} "
        f"has no {lacking}"
    )


class Examples:
    """Labelled texts, to be read once. `label_type` grows to cover the labels read so far."""

    def __init__(self, texts: Any, labels: Any, label_type: LabelType | None = None) -> None:
        self.label_type = label_type
        self._texts = _column(texts, "text")
        self._labels = _column(labels, "label")
        if isinstance(self._texts, Sized) and isinstance(self._labels, Sized):
            lengths = len(self._texts), len(self._labels)
            if lengths[0] != lengths[1]:
                raise _unequal(*lengths, f" ({lengths[0]} and {lengths[1]})")

    def batches(self, most: int = BATCH_TEXTS) -> Iterator[Batch]:
        remaining = _values(self._labels, "label")
        end = 0
        for start, texts, _ in text_batches(self._texts, most):
            labels = list(islice(remaining, len(texts)))
            end = start + len(texts)
            if len(labels) < len(texts):
                raise _unequal(end, start + len(labels))
            encoded, self.label_type = encode_labels(labels, start, self.label_type)
            yield Batch(start, texts, encoded)
        for _ in remaining:
            raise _unequal(end, end + 1)
