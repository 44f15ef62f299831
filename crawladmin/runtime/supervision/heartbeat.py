"""A supervisor's row, by which other machines know that it lives and how fast it goes."""

import os
import socket
import time
from collections import deque

from crawladmin.crawls.models import Supervisor
from crawladmin.db import clock

_SECONDS = 3
_BEATS_IN_RATE = 5


class Heartbeat:
    def __init__(self, workers: int, only_crawl_id: int | None, keeps_index: bool) -> None:
        now = clock.now()
        self.row = Supervisor.objects.create(
            machine=socket.gethostname(),
            pid=os.getpid(),
            workers=workers,
            only_crawl_id=only_crawl_id,
            keeps_index=keeps_index,
            started_at=now,
            seen_at=now,
        )
        self._counts = deque([(now, 0)], maxlen=_BEATS_IN_RATE)
        self._due_at = 0.0

    @property
    def is_due(self) -> bool:
        return clock.ticks() >= self._due_at

    def beat(self, *, is_stalled: bool = False) -> None:
        row, now = self.row, clock.now()
        # The shifts write the counts.
        stored = Supervisor.objects.filter(pk=row.pk).values_list("requests", "failures").first()
        row.requests, row.failures = stored or (row.requests, row.failures)
        if now < self._counts[-1][0]:  # the clock was set back
            self._counts = deque([(now, row.requests)], maxlen=_BEATS_IN_RATE)
        since, requests_then = self._counts[0]
        row.rate = (row.requests - requests_then) / max(now - since, _SECONDS)
        row.seen_at, row.clock_ahead, row.is_stalled = now, time.time() - now, is_stalled
        # After a day's silence, another supervisor will have removed the row.
        row.save(update_fields=["seen_at", "rate", "clock_ahead", "is_stalled"] if stored else None)
        self._counts.append((now, row.requests))
        self._due_at = clock.ticks() + _SECONDS
