"""The job that takes in new link ranks, sets the layers' prices, and places every watched URL by them."""

from collections.abc import Callable, Iterator

import numpy as np
from django.conf import settings
from django.utils.module_loading import import_string

from crawladmin.crawling.freshness.policy import Standing, redirects_for_now, tally_name
from crawladmin.crawling.freshness.refresh import fetched_ids
from crawladmin.crawling.freshness.schedules import RevisitSchedules, columns_of
from crawladmin.crawls import jobs
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Crawl, Freshness, Job, RevisitSchedule, Tally
from crawladmin.crawls.rules import rules_of
from crawladmin.db import clock, sql
from crawladmin.frontier import FrontierTransaction, frontier_step
from fetcher.scheduling import revisits
from fetcher.scheduling.revisits import DAY, Layer

RanksOf = Callable[[list[int]], dict[int, float]]
FIRST_REST_SECONDS = 60
_AT_ONCE = 400


def place_in_layers(job: Job) -> Steps:
    crawl = Crawl.objects.get(pk=job.crawl_id)
    freshness, ranks_of = Freshness.of(crawl.pk), import_string(settings.RANK_FINDER)(crawl.pk)
    if freshness.revision != crawl.revision:
        yield from _enrol(job, freshness)
    tally = Tally.of(crawl.pk)
    job.done, job.total = 0, sum(tally.get(tally_name(layer), 0) for layer in Layer)
    yield from _set_prices(crawl, freshness, ranks_of, job.total)
    for ids in _scheduled_ids(crawl.pk, 1):
        with frontier_step(crawl.pk) as frontier:
            schedules = _ranked(frontier, ids, ranks_of)
            schedules.place(freshness)
            schedules.write()
        job.done = min(job.done + len(ids), job.total)
        yield
    # A young crawl changes quickly, so it is placed again soon, and then ever less often.
    rest = min(max(2 * freshness.rest, FIRST_REST_SECONDS), DAY)
    Freshness.set(crawl.pk, revision=crawl.revision, placed_at=clock.now(), rest=rest)
    jobs.request(crawl.pk, "revisit")


def _enrol(job: Job, freshness: Freshness) -> Steps:
    """Watches the URLs that were fetched while the crawl did not stay fresh."""
    for ids in fetched_ids(job):
        scheduled = sql.rows_in("SELECT url_id FROM crawls_revisitschedule WHERE url_id IN ({})", ids)
        if missing := set(ids) - {url_id for (url_id,) in scheduled}:
            with frontier_step(job.crawl_id) as frontier:
                schedules = RevisitSchedules(frontier, frontier.book.by_ids(missing))
                schedules.place(freshness)
                schedules.write()
        yield


def _set_prices(crawl: Crawl, freshness: Freshness, ranks_of: RanksOf, count: int) -> Steps:
    share = min(1.0, revisits.SAMPLE_SIZE / max(count, 1))
    rows: list[RevisitSchedule] = []
    standings: list[Standing] = []
    for ids in _scheduled_ids(crawl.pk, share):
        schedules = _ranked(FrontierTransaction(crawl), ids, ranks_of)
        standings += schedules.score()
        rows += schedules.rows
        yield
    options, sample = rules_of(crawl).settings, columns_of(rows, standings)
    given = {Layer.DAILY: options.daily_budget, Layer.REALTIME: options.realtime_budget}
    budgets = {
        layer: revisits.default_budget(layer, count, np.sum(sample.pins == layer) / share)
        if budget is None
        else budget
        for layer, budget in given.items()
    }
    freshness.prices = list(revisits.set_prices(sample, share, options.cycle_days, budgets))
    if options.base_budget is not None:
        budgets[Layer.BASE] = options.base_budget
    Freshness.set(crawl.pk, prices=freshness.prices, budgets=budgets)


def _ranked(frontier: FrontierTransaction, ids: list[int], ranks_of: RanksOf) -> RevisitSchedules:
    schedules = RevisitSchedules(frontier, frontier.book.by_ids(ids))
    targets = frontier.book.find_all([url.redirect_to for url in schedules.urls if redirects_for_now(url)])
    ranks = ranks_of([*ids, *(target.pk for target in targets.values())])
    for url, schedule in zip(schedules.urls, schedules.rows, strict=True):
        target = targets.get(url.redirect_to)
        stands_for = target.pk if target and target.parent_id == url.pk else url.pk
        if rank := max(ranks.get(url.pk, 0), ranks.get(stands_for, 0)):
            # Rounded, so that a rank which barely moved costs no write.
            schedule.importance = float(f"{rank:.2g}")
    return schedules


def _scheduled_ids(crawl_id: int, share: float) -> Iterator[list[int]]:
    find = (
        "SELECT url_id, slot FROM crawls_revisitschedule WHERE crawl_id = %s AND slot > %s AND slot < %s "
        f"ORDER BY slot LIMIT {_AT_ONCE}"
    )
    after = -1.0
    while found := sql.rows(find, crawl_id, after, share):
        yield [url_id for url_id, _ in found]
        after = found[-1][1]
