"""Noticing that something is due, and the job that moves due URLs from their watches into the queues."""

import math

from crawladmin.crawls import clock, control, jobs, sql
from crawladmin.crawls.freshness.policy import source_of
from crawladmin.crawls.freshness.refresh_report import end_refresh
from crawladmin.crawls.freshness.watches import Watches
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.ledger import Ledger
from crawladmin.crawls.models import Crawl, Freshness, Job
from crawladmin.crawls.tuning.settle import job_ledger
from fetcher import revisits
from fetcher.revisits import DAY, Layer

_AT_ONCE = 300
# At a busy host the faster layers go first, but not before what has waited this much longer.
_HEAD_STARTS = {Layer.FEEDS: DAY, Layer.REALTIME: DAY, Layer.SITEMAPS: DAY / 2, Layer.DAILY: DAY / 2}


def fresh_among(crawl_ids: list[int]) -> set[int]:
    """Those that stay fresh, and so never finish by themselves."""
    return set(Crawl.objects.filter(pk__in=crawl_ids, options__stay_fresh=True).values_list("pk", flat=True))


def request_due_jobs(crawl: Crawl) -> None:
    """For a running crawl. It reads a few index entries, however many URLs are waiting."""
    now = clock.now()
    if sql.rows("SELECT 1 FROM crawls_hold WHERE crawl_id = %s AND review_at <= %s LIMIT 1", crawl.pk, now):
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
            with job_ledger(job.crawl_id) as ledger:
                is_wanted = ledger.crawl.state == Crawl.State.RUNNING and ledger.crawl.stays_fresh
                has_more = is_wanted and _queue_some(ledger, layer, until)
            yield


def _queue_some(ledger: Ledger, layer: Layer, until: float) -> bool:
    freshness = Freshness.of(ledger.crawl.pk)
    allowance = _allowance(freshness, layer, ledger.now)
    if not (ids := _due_ids(ledger.crawl.pk, layer, until, min(_AT_ONCE, allowance))):
        return False
    watches = Watches(ledger, ledger.book.by_ids(ids))
    wanted = [url for url in watches.urls if not source_of(ledger, url)]
    queued = ledger.revisit(wanted, _HEAD_STARTS.get(layer, 0))
    for url in queued:
        if layer is Layer.FEEDS and url.depth == 0:
            ledger.fetch_again(url, first=True)
    for watch in watches.rows:
        # For those that were passed over, this turn is spent all the same.
        watch.checked_at, watch.next_at = ledger.now, None
    watches.place(freshness)
    watches.write()
    if layer in freshness.budgets:
        left = {layer.value: [allowance - len(queued), ledger.now]}
        Freshness.set(ledger.crawl.pk, allowances=freshness.allowances | left)
    return True


def _allowance(freshness: Freshness, layer: Layer, now: float) -> float:
    if (budget := freshness.budgets.get(layer)) is None:
        return math.inf
    left, at = freshness.allowances.get(layer, (budget, now))
    return revisits.allowance(left, budget, now - at)


def _due_ids(crawl_id: int, layer: Layer, until: float, limit: float) -> list[int]:
    statement = (
        "SELECT url_id FROM crawls_watch WHERE crawl_id = %s AND layer = %s AND next_at <= %s "
        "ORDER BY next_at LIMIT %s"
    )
    return [url_id for (url_id,) in sql.rows(statement, crawl_id, layer.value, until, max(0, int(limit)))]
