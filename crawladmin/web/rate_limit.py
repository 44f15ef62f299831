"""Limits how often one visitor may use a public page. The counts live in the web process's memory."""

import time
from collections import OrderedDict
from contextlib import suppress
from ipaddress import IPv6Address
from threading import Lock

from django.http import HttpRequest

MAX_VISITORS = 50_000


class RateLimit:
    """Allows a burst of `count` requests, and then that many in each period, evenly spread."""

    def __init__(self, count: int, seconds: float) -> None:
        self._seconds = seconds
        self._cost = seconds / count
        self._rested_at: OrderedDict[str, float] = OrderedDict()  # when each has its whole burst again
        self._lock = Lock()

    def wait_for(self, request: HttpRequest) -> float:
        """Counts the request and gives 0, or gives the seconds until it would be allowed."""
        visitor, now = _visitor(request), time.monotonic()
        with self._lock:
            owed = max(self._rested_at.pop(visitor, now) - now, 0)
            wait = max(owed + self._cost - self._seconds, 0)
            self._rested_at[visitor] = now + owed + (0 if wait else self._cost)
            if len(self._rested_at) > MAX_VISITORS:
                self._rested_at.popitem(last=False)
        return wait


def _visitor(request: HttpRequest) -> str:
    """One IPv6 subscriber has a whole /64 to pick addresses from."""
    address = request.META.get("REMOTE_ADDR", "")
    with suppress(ValueError):
        ip = IPv6Address(address)
        return str(ip.ipv4_mapped or ip.packed[:8].hex())
    return address
