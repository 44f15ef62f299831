"""What a supervisor asks of search. Each call is cheap enough for several a second."""

import time

from crawladmin.crawls import jobs
from crawladmin.db import sql
from crawladmin.search.index import storage
from crawladmin.search.links import schedule

INDEXER_LOCK = "indexer"
# How often the files of every crawl are looked at, unless a command is waiting for them.
SURVEY_SECONDS = 2.0

_INDEXING_JOB = f"SELECT 1 FROM crawls_job WHERE crawl_id = c.id AND kind = '{jobs.INDEXING}'"
_surveyed_at: dict[str, float] = {}


def needs_indexer(only_crawl_id: int | None, *, is_awaited: bool = True) -> bool:
    if crawls_with_changes(only_crawl_id):
        return True
    return (is_awaited or _is_time_for("pages")) and bool(crawls_to_rebuild(only_crawl_id))


def request_due_jobs(only_crawl_id: int | None, *, is_awaited: bool = True) -> None:
    if is_awaited or _is_time_for("links"):
        for snapshot in schedule.snapshots(only_crawl_id):
            if snapshot.is_due():
                jobs.request(snapshot.crawl_id, schedule.JOB)


def is_up_to_date(crawl_id: int) -> bool:
    """Whether every page is searchable and ranked."""
    if crawls_with_changes(crawl_id) or crawls_to_rebuild(crawl_id):
        return False
    return all(snapshot.is_current() or snapshot.has_failed for snapshot in schedule.snapshots(crawl_id))


def crawls_with_changes(only_crawl_id: int | None) -> list[int]:
    changes = "SELECT 1 FROM crawls_indexchange WHERE crawl_id = c.id"
    return _crawls(f"{changes} UNION ALL {_INDEXING_JOB} AND state = 'open'", only_crawl_id)


def crawls_to_rebuild(only_crawl_id: int | None) -> list[int]:
    with_pages = _crawls(
        "SELECT 1 FROM crawls_tally WHERE crawl_id = c.id AND host = '' AND name = 'indexed' AND count > 0",
        only_crawl_id,
    )
    return [crawl_id for crawl_id in with_pages if not storage.is_built(crawl_id)]


def _crawls(having: str, only_crawl_id: int | None) -> list[int]:
    """Not those whose indexing has failed, until it is tried again."""
    found = sql.rows(
        f"SELECT id FROM crawls_crawl c WHERE state <> 'deleting' AND EXISTS ({having}) "
        f"AND NOT EXISTS ({_INDEXING_JOB} AND state = 'failed')"
    )
    return [pk for (pk,) in found if only_crawl_id in (None, pk)]


def _is_time_for(survey: str) -> bool:
    if time.monotonic() - _surveyed_at.get(survey, float("-inf")) < SURVEY_SECONDS:
        return False
    _surveyed_at[survey] = time.monotonic()
    return True
