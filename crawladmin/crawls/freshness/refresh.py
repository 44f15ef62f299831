"""Revisiting everything at the operator's word."""

from collections.abc import Iterator

from django.db import transaction

from crawladmin.crawls import clock, control, jobs, sql
from crawladmin.crawls.freshness.policy import source_of
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Crawl, Freshness, Job, Tally
from crawladmin.crawls.tuning.settle import job_ledger

_AT_ONCE = 500


def refresh_now(crawl: Crawl) -> None:
    """Starts the crawl, and a job that queues every fetched URL again. Raises `control.Refused`."""
    with transaction.atomic():
        control.start(crawl)
        # A crawl that has fetched nothing has nothing to refresh, and its first pages are no changes.
        if any(map(Tally.of(crawl.pk).get, (Tally.REQUESTS, Tally.PAGES))):
            Freshness.set(crawl.pk, refreshed_at=clock.now())
            jobs.request(crawl.pk, "refresh")


def queue_everything(job: Job) -> Steps:
    """The "refresh" job. It spends no layer's budget."""
    began_at = Freshness.of(job.crawl_id).refreshed_at or 0
    job.total = max(job.total, Tally.of(job.crawl_id).get(Tally.PAGES, 0))
    for ids in fetched_ids(job):
        with job_ledger(job.crawl_id) as ledger:
            found = [url for url in ledger.book.by_ids(ids) if (url.fetched_at or 0) < began_at]
            ledger.book.by_ids({url.parent_id for url in found if url.parent_id})
            ledger.revisit([url for url in found if not source_of(ledger, url)])
        job.done = min(job.done + len(ids), job.total)
        yield
    # Removals wait for this job, to be weighed together.
    with transaction.atomic():
        jobs.close(job)
        jobs.request(job.crawl_id, "holds")


def fetched_ids(job: Job) -> Iterator[list[int]]:
    """In batches, from where `job.result` says that the last run stopped."""
    find = (
        "SELECT id, url FROM crawls_url WHERE crawl_id = %s AND url > %s AND result <> '' "
        f"ORDER BY url LIMIT {_AT_ONCE}"
    )
    while found := sql.rows(find, job.crawl_id, job.result.get("after", "")):
        yield [url_id for url_id, _ in found]
        job.result = {"after": found[-1][1]}
