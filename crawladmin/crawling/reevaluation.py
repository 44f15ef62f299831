"""The job that goes on with what batches left over, and with origins of which something new was learned."""

from crawladmin.crawling.freshness.changes import note_host_changes
from crawladmin.crawls import jobs
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Job
from crawladmin.db import sql
from crawladmin.frontier import FrontierTransaction, frontier_step
from crawladmin.frontier.knowledge import ORIGINS

_URLS_AT_ONCE = 500
_PAGES_AT_ONCE = 50


def reevaluate_marked(job: Job) -> Steps:
    while True:
        with frontier_step(job.crawl_id) as frontier:
            if not (reevaluate_urls(frontier) or _reevaluate_origins(frontier)):
                jobs.close(job)
                return
        yield


def reevaluate_urls(frontier: FrontierTransaction) -> bool:
    found = frontier.book.select(
        "crawl_id = %s AND needs_reevaluation ORDER BY id LIMIT %s", frontier.crawl.pk, _PAGES_AT_ONCE
    )
    for url in found:
        frontier.reevaluate_links(url)
    return bool(found)


def _reevaluate_origins(frontier: FrontierTransaction) -> bool:
    room = _URLS_AT_ONCE
    origins = ORIGINS.select("crawl_id = %s AND reevaluate_from IS NOT NULL LIMIT 50", frontier.crawl.pk)
    for origin in origins:
        where = "crawl_id = %s AND url >= %s AND url < %s ORDER BY url LIMIT %s"
        found = frontier.book.select(
            where, frontier.crawl.pk, origin.reevaluate_from, origin.url_range[1], room + 1
        )
        frontier.book.load_pages(found)
        for url in found:
            frontier.reevaluate(url)
        note_host_changes(frontier, found)
        rest = found[-1].url if len(found) > room else None
        sql.run("UPDATE crawls_origin SET reevaluate_from = %s WHERE id = %s", rest, origin.pk)
        if (room := room - len(found)) <= 0:
            break
    return bool(origins)
