"""A refresh: revisits every fetched URL of a crawl, at the operator's request or on a schedule."""

from collections.abc import Iterator

from django.db import transaction

from crawladmin.crawling import clock_jumps
from crawladmin.crawling.freshness.policy import source_of
from crawladmin.crawls import control, jobs
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Crawl, Freshness, Job, Origin, Tally, Url
from crawladmin.db import clock, sql
from crawladmin.frontier import frontier_step
from crawladmin.frontier.queues import schedule_robots

_AT_ONCE = 500


def refresh_now(crawl: Crawl) -> None:
    """Starts the crawl, and a job that queues every fetched URL again. Raises `control.Refused`."""
    clock_jumps.recover()
    with transaction.atomic():
        control.start(crawl)
        # A crawl that has fetched nothing has nothing to refresh, and its first pages are no changes.
        if any(map(Tally.of(crawl.pk).get, (Tally.REQUESTS, Tally.PAGES))):
            Freshness.set(crawl.pk, refreshed_at=clock.now(), is_refreshing=True, refresh_checked=0)
            jobs.request(crawl.pk, "refresh")


def queue_everything(job: Job) -> Steps:
    """The "refresh" job. It spends no layer's budget."""
    yield from clock_jumps.await_correction(job.crawl_id)
    began_at = Freshness.of(job.crawl_id).refreshed_at or 0
    job.total = max(job.total, Tally.of(job.crawl_id).get(Tally.PAGES, 0))
    yield from _expire_robots(job.crawl_id, began_at)
    for ids in fetched_ids(job):
        with frontier_step(job.crawl_id) as frontier:
            found = [url for url in frontier.by_ids(ids) if (url.fetched_at or 0) < began_at]
            frontier.by_ids({url.parent_id for url in found if url.parent_id})
            frontier.revisit([url for url in found if not source_of(frontier, url)])
        job.done = min(job.done + len(ids), job.total)
        yield
    # Removals wait for this job, so that they are judged together.
    with transaction.atomic():
        jobs.close(job)
        jobs.request(job.crawl_id, "holds")


def _expire_robots(crawl_id: int, began_at: float) -> Steps:
    """What a site permits may have changed along with its pages."""
    origins = Origin.objects.filter(crawl_id=crawl_id, robots_read_at__lt=began_at, robots_expires_at__gt=0)
    for ids in sql.chunks(list(origins.values_list("pk", flat=True)), _AT_ONCE):
        with frontier_step(crawl_id) as frontier:
            for origin_id in origins.filter(pk__in=ids).values_list("pk", flat=True):
                frontier.expire_robots(origin_id)
                schedule_robots(origin_id, frontier.now)
        yield


def fetched_ids(job: Job) -> Iterator[list[int]]:
    """Yields the ids of the crawl's fetched URLs in batches. It resumes from the cursor in `job.result`."""
    fetched = Url.objects.filter(crawl=job.crawl_id).exclude(result="").values_list("pk", "url")
    while found := list(fetched.filter(url__gt=job.result.get("after", "")).order_by("url")[:_AT_ONCE]):
        yield [url_id for url_id, _ in found]
        job.result = {"after": found[-1][1]}
