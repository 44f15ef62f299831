"""The job that deletes for good the content of pages that the rules refuse."""

from django.db import connection

from crawladmin.crawls import sql
from crawladmin.crawls.freshness.changes import erase_versions
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Job, Tally
from crawladmin.crawls.tuning.settle import job_ledger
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
_FIND = (
    "SELECT u.id FROM crawls_url u JOIN crawls_page p ON p.url_id = u.id "
    "WHERE u.crawl_id = %s AND u.outcome = %s AND u.id > %s AND p.stored_bytes > 0 ORDER BY u.id LIMIT %s"
)
_ERASE = (
    "UPDATE crawls_page SET title = '', stored_bytes = 0, "
    "fingerprint = %s, links = %s, content = %s, body = %s WHERE url_id IN ({})"
)


def purge_refused(job: Job) -> Steps:
    """Each URL keeps its outcome. If the rules let it in again, it is fetched again."""
    job.total, job.result = len(REFUSED), {"pages": 0, "bytes": 0} | job.result
    _on_sqlite("PRAGMA secure_delete = ON")
    for job.done, outcome in enumerate(REFUSED):
        ids = [0]
        while ids := [pk for (pk,) in sql.rows(_FIND, job.crawl_id, outcome.value, ids[-1], _AT_ONCE)]:
            with job_ledger(job.crawl_id) as ledger:
                refused = [url for url in ledger.book.by_ids(ids) if url.is_stored and url.outcome in REFUSED]
                ledger.book.load_pages(refused)
                sizes = [ledger.book.page(url).stored_bytes for url in refused]
                for url, size in zip(refused, sizes, strict=True):
                    ledger.tallies.add(url.host, Tally.STORED_BYTES, -size)
                sql.run_in(_ERASE, [url.pk for url in refused], *[b""] * 4)
            job.result = {
                "pages": job.result["pages"] + len(sizes),
                "bytes": job.result["bytes"] + sum(sizes),
            }
            yield
    yield from _purge_versions(job)
    _on_sqlite("PRAGMA wal_checkpoint(TRUNCATE)")


def _purge_versions(job: Job) -> Steps:
    """Every previous version goes, since the rules judge only a page's present text."""
    find = (
        "SELECT id, url_id FROM crawls_change WHERE crawl_id = %s AND id > %s AND LENGTH(old_content) > 0 "
        "ORDER BY id LIMIT %s"
    )
    found = [(0, 0)]
    while found := sql.rows(find, job.crawl_id, found[-1][0], _AT_ONCE):
        with job_ledger(job.crawl_id) as ledger:
            freed = erase_versions(ledger, ledger.book.by_ids([url_id for _, url_id in found]))
        job.result["bytes"] += freed
        yield


def _on_sqlite(statement: str) -> None:
    """SQLite would otherwise leave the bytes in its free pages and its log."""
    if connection.vendor == "sqlite":
        sql.rows(statement)
