"""File locks elect one process on the indexer's machine. The system frees them however it dies."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from django.conf import settings


@contextmanager
def file_lock(name: str, *, wait: bool = False) -> Iterator[bool]:
    """Yields whether the lock is held."""
    with _open(name) as file:
        if wait:
            fcntl.flock(file, fcntl.LOCK_EX)
        if not _try(file, fcntl.LOCK_EX):
            time.sleep(0.05)  # `is_locked` holds a free lock for an instant
        yield _try(file, fcntl.LOCK_EX)


@contextmanager
def try_file_lock(name: str) -> Iterator[bool]:
    """Like `file_lock`, but never waits. Do not use it for a name that `is_locked` is asked about."""
    with _open(name) as file:
        yield _try(file, fcntl.LOCK_EX)


def is_locked(name: str) -> bool:
    with _open(name) as file:
        return not _try(file, fcntl.LOCK_SH)


def _open(name: str) -> TextIO:
    folder = settings.DATA_DIR / "locks"
    folder.mkdir(exist_ok=True)
    return (folder / name).open("a")


def _try(file: TextIO, mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
