"""Unfinished files that do not outlast the process that writes them, however it ends."""

import fcntl
import os
import secrets
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_PREFIX = ".crawladmin-partial-"
_LOCK = ".lock"
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# Its input ends when this process does, even by SIGKILL.
_CLEANER = ["/bin/sh", "-c", 'read -r line; rm -rf -- "$0"']


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A private folder. After a power cut, the next one made in the same parent removes it."""
    remove_abandoned(parent)
    folder = parent / f"{_PREFIX}{secrets.token_hex(8)}"
    with subprocess.Popen([*_CLEANER, folder], stdin=subprocess.PIPE, start_new_session=True):
        folder.mkdir(mode=0o700)
        with (folder / _LOCK).open("w") as lock:
            with suppress(OSError):  # on a file system with no locks, nobody takes it for abandoned
                fcntl.flock(lock, fcntl.LOCK_EX)
            yield folder


def remove_abandoned(parent: Path) -> None:
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError), (folder / _LOCK).open("r+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(folder)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a path to write to, which then atomically replaces the target. Call on the main thread."""
    with scratch_folder(target.parent) as folder, _removed_on_stop(folder):
        draft = folder / "draft"
        yield draft
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(target)


@contextmanager
def _removed_on_stop(folder: Path) -> Iterator[None]:
    """The handler ends the process itself, since SQLite swallows an exception raised during a statement."""

    def stop(number: int, frame: object) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(128 + number)

    with ExitStack() as handlers:
        for number in _STOP_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:
                handlers.callback(signal.signal, number, signal.signal(number, stop))
        yield
