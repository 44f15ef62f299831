"""Bodies between the socket and the parser. All those of one process share a memory budget.

A small body needs no share, so it never waits. A larger one takes a share, or else goes to a temporary file.
If the disk is short too, one body at a time may overdraw the budget. The others wait, and it can always end.
"""

import os
import shutil
import tempfile
import threading
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from typing import IO, Protocol

import zstandard

SMALL_BYTES = 128 * 1024
_LARGEST_SHARE = 2 * 1024**2  # while the disk has room; it leaves the budget to the many bodies below it


@dataclass
class Budget:
    free_bytes: int = 32 * 1024**2
    folder: Path = field(default_factory=lambda: Path(tempfile.gettempdir()))
    disk_reserve: int = 500 * 1000**2
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def take(self, size: int) -> bool:
        with self._lock:
            is_granted = size <= self.free_bytes
            self.free_bytes -= size if is_granted else 0
            return is_granted

    def give_back(self, size: int) -> None:
        with self._lock:
            self.free_bytes += size


BUDGET = Budget()
_OVERDRAFT = threading.Lock()
# Large bodies line up here. Otherwise hundreds of busy threads would crowd out the small pages and the shift.
_DISK_TURN = threading.Lock()


class Writer(Protocol):
    def paused(self) -> AbstractContextManager[None]:
        """The time within does not count against the writer."""

    def wait_for_room(self) -> None:
        """Returns after a moment, or raises to give up."""


class BodyBuffer:
    """One thread uses it at a time, and the last must close it."""

    def __init__(self, overdraft: threading.Lock = _OVERDRAFT) -> None:
        self.size = 0
        self.start = b""  # the first few bytes
        self._memory = bytearray()  # what follows the file's part
        self._share = 0
        self._overdraft, self._overdraws = overdraft, False
        self._file: IO[bytes] | None = None
        self._frame_ends = [0]

    def write(self, piece: bytes, writer: Writer) -> None:
        """Returns once there is room for more."""
        if self.size < 8:
            self.start += piece[: 8 - self.size]
        self.size += len(piece)
        self._memory += piece
        while len(self._memory) > SMALL_BYTES + self._share and not self._find_room(writer):
            writer.wait_for_room()

    def read(self) -> bytes:
        if self._file is None:
            return bytes(self._memory)
        whole = BytesIO()
        for start, end in pairwise(self._frame_ends):
            whole.write(zstandard.decompress(os.pread(self._file.fileno(), end - start, start)))
        whole.write(self._memory)
        return whole.getvalue()

    def close(self) -> None:
        self._free_memory()
        if self._file:
            self._file.close()
        if self._overdraws:
            self._overdraws = False
            self._overdraft.release()

    def _find_room(self, writer: Writer) -> bool:
        prefers_memory = self._file is None and self.size <= _LARGEST_SHARE
        if (prefers_memory and self._take_share()) or self._overdraws:
            return True
        with writer.paused(), _DISK_TURN:
            if self._move_to_disk():
                return True
        self._overdraws = self._overdraft.acquire(blocking=False)
        return self._overdraws or self._take_share()

    def _take_share(self) -> bool:
        wanted = len(self._memory) - self._share
        is_granted = BUDGET.take(wanted)
        self._share += wanted if is_granted else 0
        return is_granted

    def _move_to_disk(self) -> bool:
        """Compressed, so that a compression bomb cannot fill the disk either."""
        try:
            if shutil.disk_usage(BUDGET.folder).free < BUDGET.disk_reserve:
                return False
            # It has no name, so it is gone however the process ends.
            self._file = self._file or tempfile.TemporaryFile(dir=BUDGET.folder, buffering=0)  # noqa: SIM115
            frame, end = zstandard.compress(self._memory, level=-1), self._frame_ends[-1]
            if os.pwrite(self._file.fileno(), frame, end) < len(frame):
                return False
        except OSError:
            return False
        self._frame_ends.append(end + len(frame))
        self._free_memory()
        return True

    def _free_memory(self) -> None:
        self._memory = bytearray()
        if self._share:
            BUDGET.give_back(self._share)
            self._share = 0
