"""Categories for texts that have none."""

from __future__ import annotations

import json
from typing import Any

from . import _core, _input
from ._classifier import Classifier
from ._display import Rows
from ._encoder import Encoder, Source
from ._options import new_options, whole_number
from ._predictor import Texts


class Topics(Rows):
    """A list of topics, which shows as a table without their long lists of documents."""

    def _repr_html_(self) -> str | None:
        return Rows(
            {
                "name": topic["name"],
                "texts": len(topic["documents"]),
                "terms": ", ".join(topic["terms"]),
                "example": topic["examples"][0] if topic["examples"] else None,
            }
            for topic in self
        )._repr_html_()


def topics(
    X: Texts,
    topics: int | None = None,
    *,
    new_to: Classifier | None = None,
    encoder: Source | None = None,
    threads: int | None = None,
) -> list[dict[str, Any]]:
    """Proposes at most `topics` categories, the largest first.

    Each has the keys of `bagwise topics --json`, and its texts' `positions` from 0. With `new_to`,
    it gives only groups of texts which that classifier finds unfamiliar or is unsure of.
    `encoder` is as for `Classifier`.
    """
    most = 0 if topics is None else whole_number("topics", topics, 1)
    model = None if new_to is None else new_to._fitted()
    batch = _input.one_batch((_input.Texts(X) if model is None else model.texts(X)).batches())
    workers = 0 if threads is None else whole_number("threads", threads, 1)
    options = new_options({} if encoder is None else {"encoder": Encoder(encoder)})
    found = _core.topics(batch, most, None if model is None else model.handle, options, workers)
    return Topics(
        {**topic, "positions": [number - 1 for number in topic["documents"]]}
        for topic in json.loads(f"[{found}]")
    )
