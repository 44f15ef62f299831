"""Hosts that share a public address share a rate limit."""

import threading
from collections import defaultdict

from crawladmin.crawls.models import Host
from crawladmin.db import sql
from fetcher.download import is_public


class AddressGate:
    """Spaces this shift's requests to each shared address, by its share of the hosts leased there."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._intervals: dict[str, float] = {}
        self._unknown_interval = 0.0
        self._free_at: dict[str, float] = defaultdict(float)

    def reshare(self, shift_id: int, live_shifts: int, per_second: float) -> None:
        leased = sql.rows(
            "SELECT address, COUNT(*), SUM(CASE WHEN shift_id = %s THEN 1 ELSE 0 END) FROM crawls_host "
            "WHERE shift_id IS NOT NULL AND address <> '' GROUP BY address",
            shift_id,
        )
        self._unknown_interval = live_shifts / per_second
        self._intervals = {
            address: hosts / (mine * per_second) if hosts > 1 else 0.0
            for address, hosts, mine in leased
            if mine
        }

    def follow_clock(self, seconds: float) -> None:
        with self._lock:
            for address in self._free_at:
                self._free_at[address] += seconds

    def book(self, address: str, now: float) -> float:
        """The time of this request's turn."""
        if not address or not is_public(address):
            return now
        with self._lock:
            turn = max(now, self._free_at[address])
            self._free_at[address] = turn + self._intervals.get(address, self._unknown_interval)
            return turn

    def admit(self, host: Host, address: str, now: float) -> bool:
        """For a host whose address was not known when its request started. Called from download threads."""
        if address == host.address or not is_public(address):
            return True
        with self._lock:
            self._intervals[address] = self._intervals.get(address) or self._unknown_interval
            if self._free_at[address] > now:
                return False
            self._free_at[address] = now + self._intervals[address]
            return True
