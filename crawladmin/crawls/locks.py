"""File locks elect one process on the indexer's machine. The system frees them however it dies."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings


@contextmanager
def file_lock(name: str, *, wait: bool = False) -> Iterator[bool]:
    """Gives whether the lock is held."""
    folder = settings.DATA_DIR / "locks"
    folder.mkdir(exist_ok=True)
    with (folder / name).open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            yield False
        else:
            yield True


def is_locked(name: str) -> bool:
    with file_lock(name) as held:
        return not held
