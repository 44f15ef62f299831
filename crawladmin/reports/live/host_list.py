"""A crawl's hosts, and what is known of one."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Q

from crawladmin.crawls.host_trouble import HostTrouble, origins_in_trouble, troubles_of
from crawladmin.crawls.models import Host, Installation, Mirror, Origin, Tally, Url
from crawladmin.reports.live.lists import PAGE_SIZE, Paged, UrlFilter, list_urls, number_in, paged
from crawladmin.wording import GROUPS
from fetcher.download import is_public

_SHOWN = 10


@dataclass(frozen=True, slots=True)
class Counts:
    """The tallies of a host, or of a whole crawl. A missing one is 0."""

    host: str
    tally: Counter[str]

    @property
    def refused(self) -> int:
        return sum(self.tally[outcome] for outcome in GROUPS["refused"])

    @property
    def errors(self) -> int:
        return sum(self.tally[outcome] for outcome in GROUPS["errors"])


@dataclass(frozen=True, slots=True)
class HostReport:
    counts: Counts
    pace: Host | None  # None until one of its URLs is queued
    origins: list[Origin]
    troubles: list[HostTrouble]
    mirrors: list[Mirror]
    errors: list[Url]
    neighbours: list[str]  # some of the other hosts at its address
    address_limit: float | None  # requests a second; None for a private or unknown address


def counts_of(crawl_id: int, hosts: list[str]) -> list[Counts]:
    counts = {host: Counts(host, Counter()) for host in hosts}
    tallies = Tally.objects.filter(crawl_id=crawl_id, host__in=hosts)
    for host, name, count in tallies.values_list("host", "name", "count"):
        counts[host].tally[name] = count
    return list(counts.values())


def top_hosts(crawl_id: int, by: str, after: str = "", size: int = PAGE_SIZE) -> Paged[Counts]:
    """Lists the hosts with the most of one tally."""
    tallies = Tally.objects.filter(crawl_id=crawl_id, name=by).exclude(host=Tally.WHOLE_CRAWL)
    ranked = tallies.order_by("-count", "-pk").values_list("host", "count", "pk")
    count, _, pk = after.partition("-")
    if number_in(count):
        rows = [
            *ranked.filter(count=number_in(count), pk__lt=number_in(pk))[: size + 1],
            *ranked.filter(count__gt=0, count__lt=number_in(count))[: size + 1],
        ]
    else:
        rows = list(ranked.filter(count__gt=0)[: size + 1])
    page = paged(rows, lambda row: f"{row[1]}-{row[2]}", size)
    return Paged(counts_of(crawl_id, [row[0] for row in page.rows]), page.after)


def hosts_starting(crawl_id: int, start: str, after: str = "") -> Paged[Counts]:
    onward = Q(host__gt=after) if after >= start else Q(host__gte=start)
    names = Tally.objects.filter(onward, crawl_id=crawl_id).order_by("host").values_list("host", flat=True)
    page = paged([name for name in names.distinct()[: PAGE_SIZE + 1] if name.startswith(start)], str)
    return Paged(counts_of(crawl_id, page.rows), page.after)


def hosts_in_trouble(crawl_id: int, after: str = "") -> Paged[HostTrouble]:
    """Lists the latest trouble first, which is that with the fewest failed probes."""
    failing = origins_in_trouble(crawl_id).order_by("failures", "pk")
    failures, _, pk = after.partition("-")
    if number_in(failures):
        failing = failing.filter(failures__gte=number_in(failures))
        failing = failing.exclude(failures=number_in(failures), pk__lte=number_in(pk))
    page = paged(list(failing[: PAGE_SIZE + 1]), lambda row: f"{row.failures}-{row.pk}")
    return Paged(troubles_of(page.rows), page.after)


def report_on(crawl_id: int, host: str) -> HostReport | None:
    (counts,) = counts_of(crawl_id, [host])
    if not counts.tally:
        return None
    pace = Host.objects.filter(name=host).first()
    origins = list(Origin.objects.filter(crawl_id=crawl_id, host=host)[:_SHOWN])
    roots = [origin.root for origin in origins]
    mirrors = Mirror.objects.filter(
        Q(copy__in=roots) | Q(original__in=roots), crawl_id=crawl_id, confirmed=True
    )
    address = pace.address if pace and pace.address and is_public(pace.address) else ""
    others = Host.objects.filter(address=address).exclude(name=host).values_list("name", flat=True)
    return HostReport(
        counts,
        pace,
        origins,
        troubles_of([origin for origin in origins if origin.failures]),
        list(mirrors[:_SHOWN]),
        list_urls(crawl_id, UrlFilter(host, GROUPS["errors"]), size=_SHOWN).rows,
        list(others[:_SHOWN]) if address else [],
        Installation.get().requests_per_address if address else None,
    )
