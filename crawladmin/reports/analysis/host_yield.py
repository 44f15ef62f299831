"""What each host gave, from the crawl's counters."""

from collections.abc import Iterator
from typing import NamedTuple

from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Tally
from crawladmin.reports.analysis.tables import MAX_ROWS, Table
from crawladmin.reports.live.host_list import top_hosts
from fetcher.outcomes import Outcome

_AT_ONCE = 400


class HostCounts(NamedTuple):
    name: str
    fetched: int
    kept: int
    queued: int


class HostYield:
    def __init__(self) -> None:
        self.largest: dict[str, HostCounts] = {}
        self._total = 0

    def read(self, crawl_id: int) -> Steps:
        after: str | None = ""
        while after is not None:
            page = top_hosts(crawl_id, Tally.PAGES, after, _AT_ONCE)
            for each in page.rows[: MAX_ROWS - len(self.largest)]:
                counts = (each.tally[name] for name in (Tally.PAGES, Outcome.INDEXED, Outcome.QUEUED))
                self.largest[each.host] = HostCounts(each.host, *counts)
            self._total += len(page.rows)
            after = page.after or None
            yield

    def tables(self) -> Iterator[Table]:
        hosts = sorted(self.largest.values(), key=lambda host: (-host.fetched, host.name))
        yield Table("hosts", (host._asdict() for host in hosts), self._total)
        wasteful = sorted(
            (host for host in hosts if host.fetched > host.kept), key=lambda host: host.kept - host.fetched
        )
        yield Table("wasteful-hosts", (host._asdict() for host in wasteful), len(wasteful))
