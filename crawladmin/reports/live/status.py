"""How a crawl is doing, from its counters and small bounded reads."""

import shutil
from collections import Counter
from dataclasses import dataclass

from django.conf import settings
from django.db.models import Count, Q

from crawladmin.crawls.host_trouble import HOSTS_NAMED, HostTrouble, origins_in_trouble, troubles_of
from crawladmin.crawls.models import Crawl, Job, QuotaUse, Shift, Supervisor, Tally, Url, Visit
from crawladmin.crawls.refresh_report import RefreshReport, refresh_report
from crawladmin.crawls.rules import rules_of
from crawladmin.db import clock, disk
from crawladmin.frontier import quotas
from crawladmin.reports.live import history
from crawladmin.reports.live.host_list import Counts, counts_of
from crawladmin.reports.live.lists import urls_by_id
from crawladmin.reports.live.queue_list import backlogs
from crawladmin.reports.live.waiting import Cause, Waiting, waiting_of
from fetcher.outcomes import Outcome
from fetcher.rules.site_rule import SiteRule

QUOTAS_SHOWN = 20


@dataclass(frozen=True, slots=True)
class QuotaStatus:
    rule: SiteRule
    used: int  # in the last hour
    backlog: int

    @property
    def seconds_left(self) -> float:
        """The time to clear the backlog, in whole hours beyond what this hour has room for."""
        per_hour = self.rule.quota or 1
        return quotas.HOUR * -(-max(0, self.backlog + self.used - per_hour) // per_hour)


@dataclass(frozen=True, slots=True)
class Workers:
    supervisors: list[Supervisor]  # the living ones that may fetch this crawl
    shifts: int


@dataclass(frozen=True, slots=True)
class Status:
    counts: Counts
    pages_per_second: float
    waiting: Waiting | None  # None unless it is running
    troubles: list[HostTrouble]  # the first few, the latest first
    refresh: RefreshReport | None
    quotas: list[QuotaStatus]  # the largest backlogs first
    quota_count: int
    workers: Workers
    jobs: list[Job]  # open and failed
    free_bytes: int
    disk_shortage: str | None

    @property
    def seconds_left(self) -> float | None:
        """The time to fetch the URLs known so far. The rate, the slowest host or a quota decides."""
        if not (self.waiting and self.workers.supervisors) or self.disk_shortage:
            return None
        if all(group.cause is Cause.UNREACHABLE for group in self.waiting.groups):
            return None
        at_pace = self.counts.tally[Outcome.QUEUED] / self.pages_per_second if self.pages_per_second else 0
        limits = [self.waiting.slowest_seconds, *(quota.seconds_left for quota in self.quotas)]
        return max(0 if self.waiting.only_quota_backlog else at_pace, *limits) or None

    @property
    def bytes_needed(self) -> float:
        """The space to store the queued URLs, if they are like the pages so far."""
        tally = self.counts.tally
        return tally[Tally.STORED_BYTES] / max(1, tally[Tally.PAGES]) * tally[Outcome.QUEUED]


def status_of(crawl: Crawl) -> Status:
    now = clock.now()
    rules = list(rules_of(crawl).quotas.values())
    return Status(
        counts=counts_of(crawl.pk, [Tally.WHOLE_CRAWL])[0],
        pages_per_second=history.pages_per_second(crawl, now),
        waiting=waiting_of(crawl, now) if crawl.state == Crawl.State.RUNNING else None,
        troubles=troubles_of(list(origins_in_trouble(crawl.pk).order_by("failures", "pk")[:HOSTS_NAMED])),
        refresh=refresh_report(crawl.pk),
        quotas=_quotas(crawl.pk, rules, now) if rules else [],
        quota_count=len(rules),
        workers=_workers(crawl.pk, now),
        jobs=list(crawl.jobs.exclude(state=Job.State.DONE).defer("arguments", "result").order_by("pk")),
        free_bytes=shutil.disk_usage(settings.DATA_DIR).free,
        disk_shortage=disk.shortage(),
    )


def totals_of(crawls: list[Crawl]) -> dict[int, Counts]:
    totals = {crawl.pk: Counts(Tally.WHOLE_CRAWL, Counter()) for crawl in crawls}
    for tally in Tally.objects.filter(crawl_id__in=totals, host=Tally.WHOLE_CRAWL):
        totals[tally.crawl_id].tally[tally.name] = tally.count
    return totals


def recent_urls(crawl_id: int, count: int) -> list[Url]:
    visits = Visit.objects.filter(crawl_id=crawl_id).order_by("-pk").values_list("url_id", flat=True)
    return urls_by_id(list(dict.fromkeys(visits[:count])))


def _quotas(crawl_id: int, rules: list[SiteRule], now: float) -> list[QuotaStatus]:
    backlog: Counter[str] = Counter()
    for patterns, size in backlogs(crawl_id).items():
        backlog.update(dict.fromkeys(patterns.split("\n"), size))
    shown = sorted(rules, key=lambda rule: -backlog.get(rule.pattern, 0))[:QUOTAS_SHOWN]
    uses = QuotaUse.objects.filter(
        crawl_id=crawl_id, pattern__in=[rule.pattern for rule in shown], ended_at__gt=now - quotas.HOUR
    )
    used = dict(uses.values_list("pattern").annotate(Count("pk")))
    return [QuotaStatus(rule, used.get(rule.pattern, 0), backlog[rule.pattern]) for rule in shown]


def _workers(crawl_id: int, now: float) -> Workers:
    serving = Q(only_crawl_id=None) | Q(only_crawl_id=crawl_id)
    return Workers(
        list(Supervisor.objects.filter(serving, seen_at__gt=now - Supervisor.ALIVE_SECONDS)),
        Shift.objects.filter(serving, expires_at__gt=now, pid__isnull=False).count(),
    )
