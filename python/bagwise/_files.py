"""Saving a model without erasing what someone else has saved there."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from . import _core
from ._model import Model

Path: TypeAlias = str | os.PathLike[str]

# For each file that a classifier was loaded from, the checksum that it had. A file that it has only
# written has None, and may hold whatever this process last wrote there.
Seen: TypeAlias = dict[str, int | None]

_last_written: dict[str, int] = {}
_locked: set[tuple[str, int, int]] = set()  # a file, a process and a thread


def identity(path: Path) -> str:
    return os.path.normcase(os.path.realpath(path))


def _refuse_own_lock(path: Path) -> tuple[str, int, int]:
    holder = identity(path), os.getpid(), threading.get_ident()
    if holder in _locked:
        raise RuntimeError(f"{path} is being updated, and is saved when that `with` block ends")
    return holder


def save(model: Model, path: Path, seen: Seen, overwrite: bool) -> None:
    file, *_ = _refuse_own_lock(path)
    expected = (seen[file] or _last_written.get(file, 0)) if file in seen and not overwrite else 0
    _core.model_save(model.handle, os.fsencode(path), expected, not overwrite)
    _last_written[file] = model.checksum
    seen[file] = model.checksum if seen.get(file) else None


@contextmanager
def locked(path: Path) -> Iterator[Callable[[Model], None]]:
    """Takes the file's lock, and gives the function that saves under it."""
    holder, encoded = _refuse_own_lock(path), os.fsencode(path)
    lock = _core.lock_new(encoded)

    def save_once(model: Model) -> None:
        if holder[1] == os.getpid():
            _core.lock_save(lock, model.handle, encoded)

    try:
        _locked.add(holder)
        yield save_once
    finally:
        _locked.discard(holder)
        if holder[1] == os.getpid():  # a forked child shares the lock, but it is the parent's
            _core.lock_free(lock)
