"""Brings the warnings of a supervisor's processes into the database, for the Workers screen.

A process that has something to warn of is often in a failed transaction, or cannot reach the database at
all. So it sends a datagram to its supervisor, which stores it when it can.
"""

import logging
import socket
import traceback
from collections import deque
from contextlib import suppress

from crawladmin.crawls.models import WorkerWarning
from crawladmin.db import clock
from crawladmin.terminal import for_terminal

_MAX_BYTES = 2000  # macOS refuses a longer datagram
_MAX_WAITING = 100
# Not Django's own: what they log holds the addresses and names that visitors typed.
_LOGGERS = ("crawladmin", "fetcher", "django-q")


class _Sender(logging.Handler):
    def __init__(self, outbox: socket.socket) -> None:
        super().__init__(logging.WARNING)
        self._outbox = outbox

    def emit(self, record: logging.LogRecord) -> None:
        text = f"{record.levelname.lower()} {record.getMessage()}"
        if record.exc_info and record.exc_info[1]:
            text += "\n" + "".join(traceback.format_exception_only(record.exc_info[1]))
        # Standard error has it too, so a full buffer is no reason to wait.
        with suppress(OSError):
            self._outbox.send(text.encode(errors="replace")[:_MAX_BYTES], socket.MSG_DONTWAIT)


def send_warnings_to(outbox: socket.socket) -> None:
    for name in _LOGGERS:
        logging.getLogger(name).addHandler(_Sender(outbox))


class WarningLog:
    def __init__(self) -> None:
        self._inbox, self.outbox = socket.socketpair(type=socket.SOCK_DGRAM)
        self._waiting: deque[tuple[float, str]] = deque(maxlen=_MAX_WAITING)
        send_warnings_to(self.outbox)

    def collect(self) -> None:
        with suppress(BlockingIOError):
            while True:
                text = self._inbox.recv(_MAX_BYTES, socket.MSG_DONTWAIT).decode(errors="ignore")
                if not self._waiting or self._waiting[-1][1] != text:
                    self._waiting.append((clock.ticks(), for_terminal(text)))

    def store(self) -> None:
        if not self._waiting:
            return
        machine, offset = socket.gethostname(), clock.now() - clock.ticks()
        parts = ((at, text.partition(" ")) for at, text in self._waiting)
        stored = WorkerWarning.objects.bulk_create(
            WorkerWarning(machine=machine, at=at + offset, level=level, message=message.strip())
            for at, (level, _, message) in parts
        )
        self._waiting.clear()
        WorkerWarning.objects.filter(pk__lte=stored[-1].pk - WorkerWarning.KEPT).delete()
