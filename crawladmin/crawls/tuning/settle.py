"""The job that goes on with what batches left over, and with origins of which something new was learned."""

from collections.abc import Iterator
from contextlib import contextmanager

from crawladmin.crawls import jobs, sql
from crawladmin.crawls.freshness.changes import note_host_changes
from crawladmin.crawls.jobs import Steps, writing_step
from crawladmin.crawls.ledger import Ledger, open_ledger
from crawladmin.crawls.ledger.knowledge import ORIGINS
from crawladmin.crawls.models import Job

_URLS_AT_ONCE = 500
_PAGES_AT_ONCE = 50


@contextmanager
def job_ledger(crawl_id: int) -> Iterator[Ledger]:
    with writing_step(), open_ledger(crawl_id) as ledger:
        yield ledger


def settle_marked(job: Job) -> Steps:
    while True:
        with job_ledger(job.crawl_id) as ledger:
            if not (settle_urls(ledger) or _settle_origins(ledger)):
                jobs.close(job)
                return
        yield


def settle_urls(ledger: Ledger) -> bool:
    found = ledger.book.select(
        "crawl_id = %s AND unsettled ORDER BY id LIMIT %s", ledger.crawl.pk, _PAGES_AT_ONCE
    )
    for url in found:
        ledger.settle_anew(url)
    return bool(found)


def _settle_origins(ledger: Ledger) -> bool:
    room = _URLS_AT_ONCE
    origins = ORIGINS.select("crawl_id = %s AND unsettled_from IS NOT NULL LIMIT 50", ledger.crawl.pk)
    for origin in origins:
        where = "crawl_id = %s AND url >= %s AND url < %s ORDER BY url LIMIT %s"
        found = ledger.book.select(
            where, ledger.crawl.pk, origin.unsettled_from, origin.url_range[1], room + 1
        )
        ledger.book.load_pages(found)
        for url in found:
            ledger.settle(url)
        note_host_changes(ledger, found)
        rest = found[-1].url if len(found) > room else None
        sql.run("UPDATE crawls_origin SET unsettled_from = %s WHERE id = %s", rest, origin.pk)
        if (room := room - len(found)) <= 0:
            break
    return bool(origins)
