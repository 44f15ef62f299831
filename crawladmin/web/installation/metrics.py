"""Prometheus metrics. All are read from the database's counters, so one target covers every machine."""

import shutil
from collections.abc import Iterable, Iterator

from django.conf import settings
from django.db.models import Count
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from crawladmin.crawls.models import Crawl, Job, Tally
from crawladmin.reports.live.machines import Machine, machines
from crawladmin.reports.live.status import totals_of
from fetcher.outcomes import Outcome

CONTENT_TYPE = CONTENT_TYPE_PLAIN_0_0_4
Family = type[GaugeMetricFamily] | type[CounterMetricFamily]
_Gauge, _Counter = GaugeMetricFamily, CounterMetricFamily

_OF_CRAWLS: list[tuple[Family, str, str]] = [
    (_Gauge, Tally.PAGES, "Pages fetched, whatever their outcome"),
    (_Gauge, Tally.STORED_BYTES, "Bytes of stored pages"),
    (_Counter, Tally.REQUESTS, "Requests sent, robots.txt included"),
    (_Counter, Tally.WIRE_BYTES, "Bytes received"),
]


def exposition() -> bytes:
    return generate_latest(_Installation())


class _Installation(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _crawls(list(Crawl.visible().only("name", "state")))
        yield from _workers(machines())
        jobs = dict(Job.objects.values_list("state").annotate(Count("pk")))
        states = ((state, jobs.get(state, 0)) for state in (Job.State.OPEN.value, Job.State.FAILED.value))
        yield _family(_Gauge, "jobs", "Long jobs that are open or have failed", ["state"], states)
        free = shutil.disk_usage(settings.DATA_DIR).free
        yield _family(_Gauge, "disk_free_bytes", "Room on the data folder's disk", [], [(free,)])


def _crawls(crawls: list[Crawl]) -> Iterator[Metric]:
    totals = totals_of(crawls)
    tallies = {crawl.name: totals[crawl.pk].tally for crawl in crawls}
    states = [state for state in Crawl.State.values if state != Crawl.State.DELETING]
    in_state = ((crawl.name, state, crawl.state == state) for crawl in crawls for state in states)
    yield _family(_Gauge, "crawl_state", "1 for the state that a crawl is in", ["crawl", "state"], in_state)
    urls = ((name, each.value, tally[each]) for name, tally in tallies.items() for each in Outcome)
    yield _family(_Gauge, "crawl_urls", "Known URLs, by outcome", ["crawl", "outcome"], urls)
    for kind, key, meaning in _OF_CRAWLS:
        counts = ((name, tally[key]) for name, tally in tallies.items())
        yield _family(kind, f"crawl_{key}", meaning, ["crawl"], counts)


def _workers(found: list[Machine]) -> Iterator[Metric]:
    labels = [(each.supervisor.machine, each.supervisor.command, str(each.supervisor.pk)) for each in found]

    def family(kind: Family, name: str, meaning: str, values: Iterable[float]) -> Metric:
        samples = ((*label, value) for label, value in zip(labels, values, strict=True))
        return _family(kind, f"worker_{name}", meaning, ["machine", "command", "id"], samples)

    yield family(_Gauge, "up", "1 while its heartbeat is fresh", (each.is_alive for each in found))
    yield family(
        _Gauge, "silent_seconds", "Since its last heartbeat", (each.silent_seconds for each in found)
    )
    yield family(_Gauge, "shifts", "Shifts at work", (each.shifts for each in found))
    yield family(_Gauge, "hosts", "Hosts that its shifts have leased", (each.hosts for each in found))
    yield family(_Counter, "requests", "Requests sent", (each.supervisor.requests for each in found))
    failures = (each.supervisor.failures for each in found)
    yield family(_Counter, "failures", "Requests that got no answer, or a server error", failures)


def _family(kind: Family, name: str, meaning: str, labels: list[str], samples: Iterable[tuple]) -> Metric:
    """Builds a metric from samples of the form (*labels, value)."""
    family = kind(f"crawladmin_{name}", meaning, labels=labels)
    for *values, value in samples:
        family.add_metric(values, value)
    return family
