"""Starts the freshness jobs that are due, and queues due revisits. Each budget is a token bucket."""

import math

from crawladmin.crawling.freshness.policy import source_of
from crawladmin.crawling.freshness.schedules import RevisitSchedules
from crawladmin.crawls import control, jobs
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Crawl, Freshness, Job
from crawladmin.crawls.refresh_report import end_refresh
from crawladmin.db import clock, sql
from crawladmin.frontier import FrontierTransaction, frontier_step
from fetcher.scheduling import revisits
from fetcher.scheduling.revisits import DAY, Layer

_AT_ONCE = 300
# At a busy host the faster layers go first, but not before what has waited this much longer.
_HEAD_STARTS = {Layer.FEEDS: DAY, Layer.REALTIME: DAY, Layer.SITEMAPS: DAY / 2, Layer.DAILY: DAY / 2}


def fresh_among(crawl_ids: list[int]) -> set[int]:
    """Returns the crawls that stay fresh, and so never finish by themselves."""
    return set(Crawl.objects.filter(pk__in=crawl_ids, options__stay_fresh=True).values_list("pk", flat=True))


def request_due_jobs(crawl: Crawl) -> None:
    """Call regularly for a running crawl. It reads a few index entries, however many URLs are waiting."""
    now = clock.now()
    if crawl.holds.filter(review_at__lte=now).exists():
        jobs.ensure(crawl.pk, "holds")
    if not crawl.stays_fresh:
        return
    freshness = Freshness.of(crawl.pk)
    if freshness.is_refreshing and not control.has_queued(crawl.pk):
        end_refresh(crawl.pk)
    is_outdated = freshness.revision != crawl.revision or now >= (freshness.placed_at or 0) + freshness.rest
    if is_outdated:
        jobs.ensure(crawl.pk, "layers")
    if any(_due_ids(crawl.pk, layer, now, min(1, _allowance(freshness, layer, now))) for layer in Layer):
        jobs.ensure(crawl.pk, "revisit")


def queue_due(job: Job) -> Steps:
    """The "revisit" job. What falls due while it runs is left to the next."""
    until = clock.now()
    for layer in Layer:
        has_more = True
        while has_more:
            with frontier_step(job.crawl_id) as frontier:
                is_wanted = frontier.crawl.state == Crawl.State.RUNNING and frontier.crawl.stays_fresh
                has_more = is_wanted and _queue_some(frontier, layer, until)
            yield


def _queue_some(frontier: FrontierTransaction, layer: Layer, until: float) -> bool:
    freshness = Freshness.of(frontier.crawl.pk)
    allowance = _allowance(freshness, layer, frontier.now)
    if not (ids := _due_ids(frontier.crawl.pk, layer, until, min(_AT_ONCE, allowance))):
        return False
    schedules = RevisitSchedules(frontier, frontier.by_ids(ids))
    wanted = [url for url in schedules.urls if not source_of(frontier, url)]
    queued = frontier.revisit(wanted, _HEAD_STARTS.get(layer, 0))
    for url in queued:
        if layer is Layer.FEEDS and url.depth == 0:
            frontier.fetch_again(url, first=True)
    for schedule in schedules.rows:
        # A URL that was not queued also waits for its next turn.
        schedule.checked_at, schedule.next_at = frontier.now, None
    schedules.save(freshness)
    if layer in freshness.budgets:
        left = {layer.value: [allowance - len(queued), frontier.now]}
        Freshness.set(frontier.crawl.pk, allowances=freshness.allowances | left)
    return True


def _allowance(freshness: Freshness, layer: Layer, now: float) -> float:
    if (budget := freshness.budgets.get(layer)) is None:
        return math.inf
    left, at = freshness.allowances.get(layer, (budget, now))
    return revisits.allowance(left, budget, now - at)


def _due_ids(crawl_id: int, layer: Layer, until: float, limit: float) -> list[int]:
    # Plain SQL, since an idle supervisor runs this for each layer of each crawl.
    statement = (
        "SELECT url_id FROM crawls_revisitschedule WHERE crawl_id = %s AND layer = %s AND next_at <= %s "
        "ORDER BY next_at LIMIT %s"
    )
    return [url_id for (url_id,) in sql.rows(statement, crawl_id, layer.value, until, max(0, int(limit)))]
