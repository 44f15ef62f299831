"""What each host gave, and a drafted quota for each host that takes far more of a crawl than the others."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from statistics import median_low
from typing import NamedTuple

from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Tally
from crawladmin.crawls.rules import CrawlRules
from crawladmin.frontier.quotas import HOUR
from crawladmin.reports.analysis.tables import MAX_ROWS, ReportTable, Row
from crawladmin.reports.live.host_list import top_hosts
from crawladmin.tuning.advice import Fix
from fetcher.outcomes import Outcome
from fetcher.rules.site_patterns import bare_rule_host
from fetcher.rules.site_rule import parse_site_rules
from fetcher.rules.sites import SiteList

_AT_ONCE = 400
# A host's load is its fetched pages and queued URLs. One that floods passes all three.
MIN_LOAD = 100
MIN_SHARE = 0.05
MIN_TIMES_TYPICAL = 10
_HOURS_FOR_LOAD = 10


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

    def tables(self) -> Iterator[ReportTable]:
        hosts = sorted(self.largest.values(), key=lambda host: (-host.fetched, host.name))
        yield ReportTable("hosts", (host._asdict() for host in hosts), self._total)
        wasteful = [host for host in hosts if host.fetched > host.kept]
        wasteful.sort(key=lambda host: host.kept - host.fetched)
        yield ReportTable("wasteful-hosts", (host._asdict() for host in wasteful), len(wasteful))


def floods(hosts: Iterable[HostCounts], rules: CrawlRules) -> ReportTable:
    twins: dict[str, list[HostCounts]] = defaultdict(list)
    for host in hosts:
        twins[bare_rule_host(host.name)].append(host)
    loads = {name: sum(map(_load, pair)) for name, pair in twins.items()}
    total, typical = sum(loads.values()), median_low(loads.values() or [0])
    least = max(MIN_LOAD, MIN_SHARE * total, MIN_TIMES_TYPICAL * typical)
    heavy = sorted((name for name, load in loads.items() if load >= least), key=lambda name: -loads[name])
    rows = [_row(name, twins[name], total, typical, rules) for name in heavy if not _is_limited(name, rules)]
    return ReportTable("floods", rows, len(rows))


def draft_quota(load: int, pause: float) -> int:
    """Returns a round quota that spreads the load over hours, and is well below the pause's rate."""
    most = max(1, min(load / _HOURS_FOR_LOAD, HOUR / pause / 2 if pause else load))
    power: int = 10 ** math.floor(math.log10(most))
    return next(power * factor for factor in (5, 2, 1) if power * factor <= most)


def _load(host: HostCounts) -> int:
    return host.fetched + host.queued


def _is_limited(host: str, rules: CrawlRules) -> bool:
    (site,) = parse_site_rules(f"{host}/")
    lists = SiteList(rules.quotas.values()), rules.urls.disallowed, rules.urls.blocked
    return any(each.covering(site) for each in lists)


def _row(name: str, twins: list[HostCounts], total: int, typical: int, rules: CrawlRules) -> Row:
    counts = {key: sum(getattr(host, key) for host in twins) for key in ("fetched", "kept", "queued")}
    load = sum(map(_load, twins))
    quota = draft_quota(load, rules.settings.delay_seconds)
    return counts | {
        "name": twins[0].name,
        "twin": twins[1].name if len(twins) > 1 else "",
        "percent": round(100 * load / total),
        "typical_load": typical,
        "quota": quota,
        "backlog_seconds": HOUR * math.ceil(counts["queued"] / quota),
        "fix": asdict(Fix(f"Limit to {quota:,} an hour", "disallowed", f"{name}#{quota}")),
    }
