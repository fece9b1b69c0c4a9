"""The library's errors, as Python's."""

from __future__ import annotations

import os
import re

# The parameters whose names are not just their options' with _ for -.
RENAMED = {"labels": "label_matching", "forget": "forgettable"}


class ConflictError(ValueError):
    """Saving would erase what the file now holds."""

    __module__ = "bagwise"


def parameter_name(option: str) -> str:
    return RENAMED.get(option, option.replace("-", "_"))


def exception(kind: str, text: bytes, errno: int, position: int, path: bytes | None) -> Exception:
    """What _core raises. `position` is that of the document at fault, or -1."""
    message = re.sub("`([a-z-]+)`", lambda m: parameter_name(m[1]), text.decode(errors="replace"))
    name = None if path is None else os.fsdecode(path)
    if kind == "memory":
        return MemoryError(message)
    if kind == "system":
        return OSError(errno, message, name)
    if kind == "conflict":
        return ConflictError(f"{name}: {message}; or use bagwise.updating, or overwrite=True")
    if position >= 0:
        return ValueError(f"the document at position {position}: {message}")
    return ValueError(message if name is None else f"{name}: {message}")
