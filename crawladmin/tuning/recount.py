"""The job that counts the last hour's requests under a crawl's quotas, after their patterns have changed.

It has two sources. Quota uses hold every request that some quota covered, and visits hold the others. No
quota of the crawl is booked until it is done, and running it again counts nothing twice.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from crawladmin.crawls.jobs import Steps, writing_step
from crawladmin.crawls.models import Crawl, Job, QuotaUse, Shift, Visit
from crawladmin.crawls.rules import rules_of
from crawladmin.db import clock, sql
from crawladmin.db.concurrency import lock_crawl
from crawladmin.frontier.quotas import HOUR, LATEST_END
from fetcher.rules.site_rule import SiteRule
from fetcher.rules.sites import SiteList

_AT_ONCE = 500
NOTICE_SECONDS = 2  # within this, each shift has seen the edit and booked the requests that it has in flight


def recount_quotas(job: Job) -> Steps:
    if Shift.objects.exists():
        time.sleep(NOTICE_SECONDS)
    yield from Recount(job.crawl).steps()


class Recount:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl_id = crawl.pk
        self._rules = rules_of(crawl)
        self._now = clock.now()
        self._overlapping = cache(self._patterns_overlapping)
        # For each URL, when each of its booked requests ended, by permit.
        self._booked: dict[str, dict[int, float]] = defaultdict(dict)

    def steps(self) -> Steps:
        visits = Visit.objects.filter(crawl_id=self._crawl_id).order_by("-pk")
        # Later visits are counted as they are stored.
        last_visit_id = visits.values_list("pk", flat=True).first() or 0
        uses = QuotaUse.objects.filter(crawl_id=self._crawl_id, ended_at__gt=self._now - HOUR)
        for ids in sql.chunks(list(uses.values_list("pk", flat=True)), _AT_ONCE):
            with writing_step():
                lock_crawl(self._crawl_id)
                found = QuotaUse.objects.filter(pk__in=ids)
                copies = [copy for use in found for copy in self._copies_of(use)]
                QuotaUse.objects.bulk_create(copies, ignore_conflicts=True)
            yield
        while page := list(
            visits.filter(pk__lte=last_visit_id).values_list("pk", "at", "seconds", "url__url")[:_AT_ONCE]
        ):
            if max(at for _, at, _, _ in page) <= self._now - HOUR - LATEST_END:
                return
            last_visit_id = page[-1][0] - 1
            if missing := [use for visit in page for use in self._uses_for(*visit)]:
                with writing_step():
                    lock_crawl(self._crawl_id)
                    QuotaUse.objects.bulk_create(missing, ignore_conflicts=True)
            yield

    def _copies_of(self, use: QuotaUse) -> Iterator[QuotaUse]:
        if use.url:
            self._booked[use.url][use.permit] = use.ended_at
        # A permit that is still out, or whose shift was killed, may stand for any URL of its quota.
        patterns = self._rules.quota_key(use.url).splitlines() if use.url else self._overlapping(use.pattern)
        common = {name: getattr(use, name) for name in ("crawl_id", "permit", "url", "shift_id", "ended_at")}
        return (QuotaUse(pattern=each, **common) for each in patterns if each != use.pattern)

    def _uses_for(self, visit_id: int, at: float, seconds: float, url: str) -> list[QuotaUse]:
        is_imported = not seconds
        if is_imported or not self._now - HOUR < at <= self._now or self._take_booked(url, at):
            return []
        common = {"crawl_id": self._crawl_id, "permit": -visit_id, "url": url, "ended_at": at}
        return [QuotaUse(pattern=each, **common) for each in self._rules.quota_key(url).splitlines()]

    def _take_booked(self, url: str, at: float) -> bool:
        """Whether this visit was booked already. Their times are equal unless the clock has been set back."""
        booked = self._booked.get(url, {})
        nearest = min(booked, key=lambda permit: abs(booked[permit] - at), default=None)
        if nearest is None or abs(booked[nearest] - at) > LATEST_END:
            return False
        del booked[nearest]
        return True

    def _patterns_overlapping(self, pattern: str) -> list[str]:
        earlier = SiteList([SiteRule(pattern, pattern, None, 0)])
        return [each for each, quota in self._rules.quotas.items() if earlier.overlaps(quota)]
