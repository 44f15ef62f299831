"""Tells visitors apart, for the rate limit and for counting a click once. Nothing here is stored."""

import ipaddress
import threading
import time
from collections import Counter

from django.http import HttpRequest


def visitor_of(request: HttpRequest) -> str:
    if request.user.is_authenticated:
        return f"user {request.user.pk}"
    peer = request.META.get("REMOTE_ADDR", "")
    try:
        address = ipaddress.IPv6Address(peer)
    except ValueError:
        return str(peer)
    # One subscriber has a whole /64.
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))


class RateLimit:
    """A fixed-window rate limiter. It counts in memory, since there is one web process."""

    def __init__(self, seconds: float = 60) -> None:
        self._seconds = seconds
        self._lock = threading.Lock()
        self._counts: Counter[str] = Counter()
        self._ends_at = 0.0

    def seconds_to_wait(self, visitor: str, per_period: int) -> float:
        with self._lock:
            if (now := time.monotonic()) >= self._ends_at:
                self._counts, self._ends_at = Counter(), now + self._seconds
            self._counts[visitor] += 1
            return self._ends_at - now if self._counts[visitor] > per_period else 0
