"""An estimator's parameters, to the library's options and back."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from . import _core

# A parameter's name to its text, or to its list's lines.
Options: TypeAlias = dict[str, str | tuple[str, ...]]


def _optional(text: str) -> str | None:
    return None if text == "none" else text


# Each parameter's option, and how to read that option's text.
_PARAMETERS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "method": ("method", str),
    "weight": ("weight", str),
    "alpha": ("alpha", float),
    "unseen": ("unseen", str),
    "prior": ("prior", str),
    "ngrams": ("ngrams", int),
    "tokens": ("tokens", str),
    "keep_case": ("keep-case", "true".__eq__),
    "stop_words": ("stop-words", _optional),
    "stem": ("stem", _optional),
    "vocabulary": ("vocabulary", _optional),
    "min_df": ("min-df", int),
    "max_df": ("max-df", float),
    "max_terms": ("max-terms", lambda text: int(text) or None),
    "label_matching": ("labels", str),
    "forgettable": ("forget", "true".__eq__),
}
_LISTS = ("stop_words", "vocabulary")


def whole_number(name: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}")
    return min(int(value), 2**31 - 1)  # above every limit of the library, and safe in any C type


def _lines(name: str, words: Any) -> tuple[str, ...]:
    if not isinstance(words, Collection):
        raise TypeError(f"{name} must be a list of words or phrases, not {type(words).__name__}")
    for position, word in enumerate(words):
        if not isinstance(word, str):
            raise TypeError(f"{name} has {word!r} at position {position}, which is not a str")
    return tuple(sorted(word.replace("\n", " ") for word in words))


def from_parameters(parameters: Mapping[str, Any]) -> Options:
    options: Options = {}
    for name in _PARAMETERS:
        value = parameters[name]
        if value is None:
            continue
        if name in _LISTS and not isinstance(value, str):
            options[name] = _lines(name, value)
        else:
            options[name] = str(value).lower() if isinstance(value, bool | np.bool_) else str(value)
    return options


def parameters_of(model: _core.Model) -> dict[str, Any]:
    parameters = {}
    for name, (option, read) in _PARAMETERS.items():
        text = _core.model_option(model, option)
        if text == "list":
            parameters[name] = [
                line for line in _core.model_list(model, option).split("\n") if line
            ]
        elif text is not None:
            parameters[name] = read(text)
    return parameters


def new_trainer(options: Options) -> _core.Trainer:
    handle = _core.options_new()
    for name, value in options.items():
        option, _ = _PARAMETERS[name]
        try:
            if isinstance(value, str):
                _core.options_set(handle, option, value)
            else:
                _core.options_set_list(handle, option, "\n".join(value))
        except ValueError as error:
            raise ValueError(f"bad value for {name}: {error}") from None
    return _core.trainer_new(handle)
