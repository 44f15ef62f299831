"""The job that takes in new link ranks, sets the layers' prices, and places every watched URL by them."""

from collections.abc import Callable, Iterator

import numpy as np
from django.conf import settings
from django.utils.module_loading import import_string

from crawladmin.crawls import clock, jobs, sql
from crawladmin.crawls.freshness.policy import Standing, redirects_for_now, tally_name
from crawladmin.crawls.freshness.refresh import fetched_ids
from crawladmin.crawls.freshness.watches import Watches, columns_of
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.ledger import Ledger
from crawladmin.crawls.models import Crawl, Freshness, Job, Tally, Watch
from crawladmin.crawls.rules import rules_of
from crawladmin.crawls.tuning.settle import job_ledger
from fetcher import revisits
from fetcher.revisits import DAY, Layer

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
    for ids in _watched_ids(crawl.pk, 1):
        with job_ledger(crawl.pk) as ledger:
            watches = _ranked(ledger, ids, ranks_of)
            watches.place(freshness)
            watches.write()
        job.done = min(job.done + len(ids), job.total)
        yield
    # A young crawl changes quickly, so it is placed again soon, and then ever less often.
    rest = min(max(2 * freshness.rest, FIRST_REST_SECONDS), DAY)
    Freshness.set(crawl.pk, revision=crawl.revision, placed_at=clock.now(), rest=rest)
    jobs.request(crawl.pk, "revisit")


def _enrol(job: Job, freshness: Freshness) -> Steps:
    """Watches the URLs that were fetched while the crawl did not stay fresh."""
    for ids in fetched_ids(job):
        watched = sql.rows_in("SELECT url_id FROM crawls_watch WHERE url_id IN ({})", ids)
        if missing := set(ids) - {url_id for (url_id,) in watched}:
            with job_ledger(job.crawl_id) as ledger:
                watches = Watches(ledger, ledger.book.by_ids(missing))
                watches.place(freshness)
                watches.write()
        yield


def _set_prices(crawl: Crawl, freshness: Freshness, ranks_of: RanksOf, count: int) -> Steps:
    share = min(1.0, revisits.SAMPLE_SIZE / max(count, 1))
    rows: list[Watch] = []
    standings: list[Standing] = []
    for ids in _watched_ids(crawl.pk, share):
        watches = _ranked(Ledger(crawl), ids, ranks_of)
        standings += watches.score()
        rows += watches.rows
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


def _ranked(ledger: Ledger, ids: list[int], ranks_of: RanksOf) -> Watches:
    watches = Watches(ledger, ledger.book.by_ids(ids))
    targets = ledger.book.find_all([url.redirect_to for url in watches.urls if redirects_for_now(url)])
    ranks = ranks_of([*ids, *(target.pk for target in targets.values())])
    for url, watch in zip(watches.urls, watches.rows, strict=True):
        target = targets.get(url.redirect_to)
        stands_for = target.pk if target and target.parent_id == url.pk else url.pk
        if rank := max(ranks.get(url.pk, 0), ranks.get(stands_for, 0)):
            # Rounded, so that a rank which barely moved costs no write.
            watch.importance = float(f"{rank:.2g}")
    return watches


def _watched_ids(crawl_id: int, share: float) -> Iterator[list[int]]:
    find = (
        "SELECT url_id, slot FROM crawls_watch WHERE crawl_id = %s AND slot > %s AND slot < %s "
        f"ORDER BY slot LIMIT {_AT_ONCE}"
    )
    after = -1.0
    while found := sql.rows(find, crawl_id, after, share):
        yield [url_id for url_id, _ in found]
        after = found[-1][1]
