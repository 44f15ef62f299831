"""The "layers" job: reads the new link ranks, sets the layers' prices, and gives every URL its layer."""

from collections.abc import Callable, Iterator

import numpy as np
from django.conf import settings
from django.utils.module_loading import import_string

from crawladmin.crawling.freshness.policy import RevisitPolicy, is_temporary_redirect, tally_name
from crawladmin.crawling.freshness.refresh import fetched_ids
from crawladmin.crawling.freshness.schedules import RevisitSchedules, columns_of
from crawladmin.crawls import jobs
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Crawl, Freshness, Job, RevisitSchedule, Tally
from crawladmin.crawls.rules import rules_of
from crawladmin.db import clock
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
        yield from _add_missing_schedules(job, freshness)
    tally = Tally.of(crawl.pk)
    job.done, job.total = 0, sum(tally.get(tally_name(layer), 0) for layer in Layer)
    yield from _set_prices(crawl, freshness, ranks_of, job.total)
    for ids in _scheduled_ids(crawl.pk, 1):
        with frontier_step(crawl.pk) as frontier:
            _with_ranks(frontier, ids, ranks_of).save(freshness)
        job.done = min(job.done + len(ids), job.total)
        yield
    # A young crawl changes quickly, so this job runs again soon, and then ever less often.
    rest = min(max(2 * freshness.rest, FIRST_REST_SECONDS), DAY)
    Freshness.set(crawl.pk, revision=crawl.revision, placed_at=clock.now(), rest=rest)
    jobs.request(crawl.pk, "revisit")


def _add_missing_schedules(job: Job, freshness: Freshness) -> Steps:
    """Schedules the URLs that were fetched while the crawl did not stay fresh."""
    for ids in fetched_ids(job):
        if missing := set(ids) - set(RevisitSchedule.objects.filter(pk__in=ids).values_list("pk", flat=True)):
            with frontier_step(job.crawl_id) as frontier:
                RevisitSchedules(frontier, frontier.by_ids(missing)).save(freshness)
        yield


def _set_prices(crawl: Crawl, freshness: Freshness, ranks_of: RanksOf, count: int) -> Steps:
    share = min(1.0, revisits.SAMPLE_SIZE / max(count, 1))
    rows: list[RevisitSchedule] = []
    policies: list[RevisitPolicy] = []
    for ids in _scheduled_ids(crawl.pk, share):
        schedules = _with_ranks(FrontierTransaction(crawl), ids, ranks_of)
        policies += schedules.score()
        rows += schedules.rows
        yield
    options, sample = rules_of(crawl).settings, columns_of(rows, policies)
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


def _with_ranks(frontier: FrontierTransaction, ids: list[int], ranks_of: RanksOf) -> RevisitSchedules:
    schedules = RevisitSchedules(frontier, frontier.by_ids(ids))
    targets = frontier.find_all([url.redirect_to for url in schedules.urls if is_temporary_redirect(url)])
    ranks = ranks_of([*ids, *(target.pk for target in targets.values())])
    for url, schedule in zip(schedules.urls, schedules.rows, strict=True):
        target = targets.get(url.redirect_to)
        stands_for = target.pk if target and target.parent_id == url.pk else url.pk
        if rank := max(ranks.get(url.pk, 0), ranks.get(stands_for, 0)):
            # Rounded, so that a rank which barely moved costs no write.
            schedule.importance = float(f"{rank:.2g}")
    return schedules


def _scheduled_ids(crawl_id: int, share: float) -> Iterator[list[int]]:
    """Yields batches of URL ids. Slots are spread evenly from 0 to 1, so a `share` of them is a sample."""
    sample = RevisitSchedule.objects.filter(crawl=crawl_id, slot__lt=share).order_by("slot")
    after = -1.0
    while found := list(sample.filter(slot__gt=after).values_list("pk", "slot")[:_AT_ONCE]):
        yield [url_id for url_id, _ in found]
        after = found[-1][1]
