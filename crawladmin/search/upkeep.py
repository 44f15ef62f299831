"""Finds the indexing and link analysis that are due. A supervisor polls this several times a second."""

import time
from typing import Any

from crawladmin.crawls import change_log, jobs
from crawladmin.crawls.jobs import Steps, writing_step
from crawladmin.crawls.models import Crawl, Job, Tally, Url
from crawladmin.db import sql
from crawladmin.search.index import storage
from crawladmin.search.links import schedule
from fetcher.outcomes import Outcome

INDEXER_LOCK = "indexer"
REINDEX_JOB = "reindex"
# How often the files of every crawl are looked at, unless a command is waiting for them.
SURVEY_SECONDS = 2.0

_MIN_REMOVED_SHARE = 0.1
_REINDEXED_AT_ONCE = 2000
_surveyed_at: dict[str, float] = {}


def needs_indexer(only_crawl_id: int | None, *, is_awaited: bool = True) -> bool:
    if crawls_with_changes(only_crawl_id):
        return True
    return (is_awaited or _is_time_for("pages")) and bool(crawls_to_rebuild(only_crawl_id))


def request_due_jobs(only_crawl_id: int | None, *, is_awaited: bool = True) -> None:
    if is_awaited or _is_time_for("links"):
        for snapshot in schedule.snapshots(only_crawl_id):
            if snapshot.is_due():
                jobs.request(snapshot.crawl.pk, schedule.JOB)


def is_up_to_date(crawl_id: int) -> bool:
    """Whether every page is searchable and ranked."""
    if crawls_with_changes(crawl_id) or crawls_to_rebuild(crawl_id):
        return False
    return all(snapshot.is_current() or snapshot.has_failed for snapshot in schedule.snapshots(crawl_id))


def crawls_with_changes(only_crawl_id: int | None) -> list[int]:
    return _indexable(change_log.crawls_behind(change_log.INDEXER) | _with_job(Job.State.OPEN), only_crawl_id)


def crawls_to_rebuild(only_crawl_id: int | None) -> list[int]:
    indexed = Tally.objects.filter(crawl__in=Crawl.visible(), host=Tally.WHOLE_CRAWL, name=Outcome.INDEXED)
    with_pages = set(indexed.filter(count__gt=0).values_list("crawl_id", flat=True))
    return [crawl_id for crawl_id in _indexable(with_pages, only_crawl_id) if not storage.is_built(crawl_id)]


def _indexable(crawl_ids: set[int], only_crawl_id: int | None) -> list[int]:
    """Leaves out deleted crawls, and those whose indexing has failed until it is retried."""
    if not (wanted := {pk for pk in crawl_ids if only_crawl_id in (None, pk)}):
        return []
    return sorted((wanted & Crawl.states().keys()) - _with_job(Job.State.FAILED))


def _with_job(state: str) -> set[int]:
    # Plain SQL, since the supervisor and the indexer poll this.
    found = sql.rows(
        "SELECT crawl_id FROM crawls_job WHERE kind = %s AND state = %s", jobs.INDEXING, str(state)
    )
    return {crawl_id for (crawl_id,) in found}


def _is_time_for(survey: str) -> bool:
    if time.monotonic() - _surveyed_at.get(survey, float("-inf")) < SURVEY_SECONDS:
        return False
    _surveyed_at[survey] = time.monotonic()
    return True


def reindex_after_purge(crawl_id: int, **signal: Any) -> None:
    """tantivy keeps a deleted page until its segment is merged or empty, and Python cannot ask for a merge.

    Writing the remaining pages again empties the old segments, while search goes on.
    """
    entries = storage.count_entries(crawl_id)
    if entries - Tally.of(crawl_id).get(Outcome.INDEXED, 0) > _MIN_REMOVED_SHARE * entries:
        jobs.request(crawl_id, REINDEX_JOB)


def reindex(job: Job) -> Steps:
    indexed = Url.objects.filter(crawl_id=job.crawl_id, outcome=Outcome.INDEXED).values_list("pk", flat=True)
    while ids := list(indexed.filter(pk__gt=job.result.get("after", 0)).order_by("pk")[:_REINDEXED_AT_ONCE]):
        with writing_step():
            change_log.append(job.crawl_id, ids)
        job.result = {"after": ids[-1]}
        yield
