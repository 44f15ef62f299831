"""Hosts that take far more of a crawl than the others, each with a drafted quota."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from statistics import median_low

from crawladmin.crawls.rules import CrawlRules
from crawladmin.frontier.quotas import HOUR
from crawladmin.reports.analysis.host_yield import HostCounts
from crawladmin.reports.analysis.tables import Row, Table
from crawladmin.tuning.advice import Fix
from fetcher.rules.site_patterns import bare_rule_host
from fetcher.rules.sites import SiteList, parse_site_rules

# A host's load is its fetched pages and queued URLs. One that floods passes all three.
MIN_LOAD = 100
MIN_SHARE = 0.05
MIN_TIMES_TYPICAL = 10
_HOURS_FOR_LOAD = 10


def floods(hosts: Iterable[HostCounts], rules: CrawlRules) -> Table:
    twins: dict[str, list[HostCounts]] = defaultdict(list)
    for host in hosts:
        twins[bare_rule_host(host.name)].append(host)
    loads = {name: sum(map(_load, pair)) for name, pair in twins.items()}
    total, typical = sum(loads.values()), median_low(loads.values() or [0])
    least = max(MIN_LOAD, MIN_SHARE * total, MIN_TIMES_TYPICAL * typical)
    heavy = sorted((name for name, load in loads.items() if load >= least), key=lambda name: -loads[name])
    rows = [
        _row(name, twins[name], total, typical, rules) for name in heavy if not _is_held_back(name, rules)
    ]
    return Table("floods", rows, len(rows))


def draft_quota(load: int, pause: float) -> int:
    """A round number that spreads the load over hours, and is well below what the pause lets through."""
    most = max(1, min(load / _HOURS_FOR_LOAD, HOUR / pause / 2 if pause else load))
    power: int = 10 ** math.floor(math.log10(most))
    return next(power * factor for factor in (5, 2, 1) if power * factor <= most)


def _load(host: HostCounts) -> int:
    return host.fetched + host.queued


def _is_held_back(host: str, rules: CrawlRules) -> bool:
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
