"""The rate limit for each public IP address, which all the hosts at that address share."""

import threading
from collections import defaultdict

from crawladmin.crawls.models import Host
from crawladmin.db import sql
from fetcher.download import is_public


class AddressLimiter:
    """Spaces this shift's requests to an address. Shifts split the rate by their number of hosts there."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._intervals: dict[str, float] = {}
        self._unknown_interval = 0.0
        self._free_at: dict[str, float] = defaultdict(float)

    def update_shares(self, shift_id: int, live_shifts: int, per_second: float) -> None:
        counts = sql.rows(  # four times a second
            "SELECT address, COUNT(*), COUNT(*) FILTER (WHERE shift_id = %s) FROM crawls_host "
            "WHERE shift_id IS NOT NULL AND address <> '' GROUP BY address",
            shift_id,
        )
        self._unknown_interval = live_shifts / per_second
        self._intervals = {
            address: hosts / (mine * per_second) if hosts > 1 else 0.0
            for address, hosts, mine in counts
            if mine
        }

    def correct_times(self, seconds: float) -> None:
        with self._lock:
            for address in self._free_at:
                self._free_at[address] += seconds

    def reserve(self, address: str, now: float) -> float:
        """Reserves the address's next free slot for one request, and returns its time."""
        if not address or not is_public(address):
            return now
        with self._lock:
            turn = max(now, self._free_at[address])
            self._free_at[address] = turn + self._intervals.get(address, self._unknown_interval)
            return turn

    def admit(self, host: Host, address: str, now: float) -> bool:
        """Whether a request may go to an address that is new for its host. Download threads call this."""
        if address == host.address or not is_public(address):
            return True
        with self._lock:
            self._intervals[address] = self._intervals.get(address) or self._unknown_interval
            if self._free_at[address] > now:
                return False
            self._free_at[address] = now + self._intervals[address]
            return True
