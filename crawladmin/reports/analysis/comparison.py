"""The job that finds the pages and hosts that another crawl gained and lost, by merging their URLs."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Crawl, Job, Tally, Url
from crawladmin.reports.analysis.scan import PercentDone
from crawladmin.reports.analysis.staleness import begin_report
from crawladmin.reports.analysis.tables import ReportTable, Row, store
from fetcher import urls
from fetcher.outcomes import Outcome

SAMPLES = 5000
UNSEEN = "unseen"
READ_AHEAD = 2000
_INDEXED = Outcome.INDEXED.value
_Url = tuple[str, int, str]  # a URL, its id and its outcome


@dataclass(slots=True)
class _HostPages:
    both: int = 0
    gained: int = 0
    lost: int = 0


class _Pages:
    """The pages that only one crawl indexed: their outcomes in the other, and a reservoir sample."""

    def __init__(self) -> None:
        self.causes: Counter[str] = Counter()
        self._count = 0
        self._sample: list[tuple[_Url, _Url | None]] = []
        self._random = random.Random(0)

    def add(self, kept: _Url, elsewhere: _Url | None) -> None:
        self.causes[elsewhere[2] if elsewhere else UNSEEN] += 1
        self._count += 1
        if self._count <= SAMPLES:
            self._sample.append((kept, elsewhere))
        elif (place := self._random.randrange(self._count)) < SAMPLES:
            self._sample[place] = kept, elsewhere

    def table(self, name: str) -> ReportTable:
        rows = (
            {
                "name": url,
                "url_id": pk,
                "cause": other[2] if other else UNSEEN,
                "cause_url_id": other and other[1],
            }
            for (url, pk, _), other in sorted(self._sample)
        )
        return ReportTable(name, rows, self._count)


class _Differences:
    def __init__(self) -> None:
        self._gained, self._lost = _Pages(), _Pages()
        self._hosts: dict[str, _HostPages] = defaultdict(_HostPages)

    def add(self, before: _Url | None, after: _Url | None) -> None:
        if after and after[2] == _INDEXED:
            host = self._hosts[urls.split(after[0]).host]
            if before and before[2] == _INDEXED:
                host.both += 1
            else:
                host.gained += 1
                self._gained.add(after, before)
        elif before and before[2] == _INDEXED:
            self._hosts[urls.split(before[0]).host].lost += 1
            self._lost.add(before, after)

    def summary(self) -> dict[str, Any]:
        return {
            "pages_in_both": sum(host.both for host in self._hosts.values()),
            "hosts_in_both": sum(_host_change(host) in ("changed", "same") for host in self._hosts.values()),
            "causes": {"gained": self._gained.causes.most_common(), "lost": self._lost.causes.most_common()},
        }

    def tables(self) -> Iterator[ReportTable]:
        yield self._gained.table("gained-pages")
        yield self._lost.table("lost-pages")
        for change in ("gained", "lost", "changed"):
            names = [name for name, host in self._hosts.items() if _host_change(host) == change]
            names.sort(key=lambda name: -self._hosts[name].gained - self._hosts[name].lost)
            yield ReportTable(f"{change}-hosts", map(self._host_row, names), len(names))

    def _host_row(self, name: str) -> Row:
        host = self._hosts[name]
        counts = {"before": host.both + host.lost, "after": host.both + host.gained}
        return {"name": name, **counts, "gained": host.gained, "lost": host.lost}


def compare_crawls(job: Job) -> Steps:
    other_id = job.arguments["other_id"]
    report, differences = begin_report(job.crawl_id, other_id), _Differences()
    progress = PercentDone(job, Tally.known_urls(job.crawl_id) + Tally.known_urls(other_id))
    for number, (before, after) in enumerate(_merge_join(job.crawl_id, other_id), start=1):
        differences.add(before, after)
        if number % READ_AHEAD == 0:
            progress.add(READ_AHEAD * (bool(before) + bool(after)))
            yield
    if Crawl.visible().filter(pk=other_id).exists():
        report.summary = differences.summary()
        yield from store(report, differences.tables())


def _host_change(host: _HostPages) -> str:
    if not (host.both or (host.gained and host.lost)):
        return "gained" if host.gained else "lost"
    return "changed" if host.gained or host.lost else "same"


def _merge_join(first_id: int, second_id: int) -> Iterator[tuple[_Url | None, _Url | None]]:
    firsts, seconds = _in_order(first_id), _in_order(second_id)
    first, second = next(firsts, None), next(seconds, None)
    while first or second:
        if first and second and first[0] == second[0]:
            yield first, second
            first, second = next(firsts, None), next(seconds, None)
        elif first and (second is None or first[0] < second[0]):
            yield first, None
            first = next(firsts, None)
        else:
            yield None, second
            second = next(seconds, None)


def _in_order(crawl_id: int) -> Iterator[_Url]:
    rows = Url.objects.filter(crawl_id=crawl_id).order_by("url").values_list("url", "pk", "outcome")
    after = ""
    while found := list(rows.filter(url__gt=after)[:READ_AHEAD]):
        yield from found
        after = found[-1][0]
