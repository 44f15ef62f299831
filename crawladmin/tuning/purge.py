"""The job that deletes for good the content of pages that the rules refuse."""

from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.db.models.functions import Length

from crawladmin.crawling.freshness.changes import erase_versions
from crawladmin.crawls import jobs
from crawladmin.crawls.control import Refused
from crawladmin.crawls.jobs import GivingUp, Steps
from crawladmin.crawls.models import Change, Crawl, Job, Page, Tally, Url
from crawladmin.crawls.signals import pages_purged
from crawladmin.database import PAGE_BYTES
from crawladmin.db import sql
from crawladmin.db.space.reclaim import reclaim_space, rows_that_fit
from crawladmin.frontier import FrontierTransaction, frontier_step
from fetcher.outcomes import Outcome

REFUSED = (
    Outcome.FILTERED,
    Outcome.DISALLOWED,
    Outcome.OUT_OF_SCOPE,
    Outcome.ROBOTS,
    Outcome.PRIVATE,
    Outcome.LIMIT,
)
_AT_ONCE = 200
_MOST_MOVED_FOR_EACH = 4
_ERASED = {"title": "", "stored_bytes": 0, "fingerprint": b"", "links": b"", "content": b"", "body": b""}


def order_purge(crawl: Crawl) -> Job:
    # Until then, pages that the rules have let back in may still be marked as refused.
    if crawl.jobs.filter(kind="apply").exclude(state=Job.State.DONE).exists():
        raise Refused("Nothing was purged, since the options are still being applied.")
    return crawl.jobs.filter(kind="purge", state=Job.State.OPEN).first() or jobs.request(crawl.pk, "purge")


def purge_refused(job: Job) -> Steps:
    """Each URL keeps its outcome. If the rules let it in again, it is fetched again."""
    if job.error and job.crawl.jobs.filter(kind="apply", pk__gt=job.pk).exists():
        raise GivingUp("The options have changed since it was ordered, so it waits for you to try it again.")
    job.total, job.result = len(REFUSED), {"pages": 0, "bytes": 0} | job.result
    if connection.vendor == "sqlite":
        sql.rows("PRAGMA secure_delete = ON")  # or the bytes would stay in pages that are still in use
    for job.done, outcome in enumerate(REFUSED):
        kept = Url.objects.filter(crawl_id=job.crawl_id, outcome=outcome, page__stored_bytes__gt=0)
        rows, after = kept.order_by("pk").values_list("pk", "page__stored_bytes"), 0
        while found := rows_that_fit(list(rows.filter(pk__gt=after)[:_AT_ONCE])):
            after = found[-1][0]
            with frontier_step(job.crawl_id) as frontier:
                sizes = _erase(frontier, [pk for pk, _ in found])
            job.result["pages"] += len(sizes)
            job.result["bytes"] += sum(sizes)
            yield
    yield from _purge_versions(job)
    yield from reclaim_space(Tally.bytes_in_all_crawls)
    pages_purged.send(Crawl, crawl_id=job.crawl_id)


def _erase(frontier: FrontierTransaction, url_ids: list[int]) -> list[int]:
    """Erases the pages that are still refused, and returns the size that each had."""
    hosts = {url.pk: url.host for url in frontier.by_ids(url_ids) if url.is_stored and url.outcome in REFUSED}
    pages = Page.objects.filter(pk__in=hosts)
    sizes = dict(pages.values_list("pk", "stored_bytes"))
    for url_id, size in sizes.items():
        frontier.count(hosts[url_id], Tally.STORED_BYTES, -size)
    pages.update(**_ERASED)
    _pack(_with_neighbours(list(sizes)))
    return list(sizes.values())


def _with_neighbours(url_ids: list[int]) -> QuerySet[Page]:
    """Adds the small rows that share disk pages with these, since they must move too. Unless many."""
    between = Page.objects.filter(pk__gte=min(url_ids, default=0), pk__lte=max(url_ids, default=0))
    is_dense = not between[_MOST_MOVED_FOR_EACH * len(url_ids) :].exists()
    return between.filter(stored_bytes__lt=PAGE_BYTES) if is_dense else Page.objects.filter(pk__in=url_ids)


def _pack(rows: QuerySet[Any]) -> None:
    """Deletes and inserts the rows, since SQLite frees a disk page only when its rows leave it."""
    if connection.vendor == "sqlite":
        shrunk = list(rows.order_by("pk"))
        sql.table(rows.model).delete([row.pk for row in shrunk])
        rows.model.objects.bulk_create(shrunk)


def _purge_versions(job: Job) -> Steps:
    """Every previous version goes, since the rules judge only a page's present text."""
    versions = Change.objects.filter(crawl_id=job.crawl_id).annotate(size=Length("old_content"))
    rows, after = versions.filter(size__gt=0).order_by("pk").values_list("pk", "url_id", "size"), 0
    while found := rows_that_fit(list(rows.filter(pk__gt=after)[:_AT_ONCE])):
        after, url_ids = found[-1][0], [url_id for _, url_id, _ in found]
        with frontier_step(job.crawl_id) as frontier:
            freed = erase_versions(frontier, frontier.by_ids(url_ids))
            _pack(Change.objects.filter(url_id__in=url_ids))
        job.result["bytes"] += freed
        yield
