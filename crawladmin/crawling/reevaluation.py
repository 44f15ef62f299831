"""The job that reevaluates what a batch had no time for, and origins whose robots.txt or state changed."""

from crawladmin.crawling.freshness.changes import note_host_changes
from crawladmin.crawls import jobs
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Job, Origin, Url
from crawladmin.frontier import FrontierTransaction, frontier_step

_URLS_AT_ONCE = 500
_ORIGINS_AT_ONCE = 50


def reevaluate_marked(job: Job) -> Steps:
    while True:
        with frontier_step(job.crawl_id) as frontier:
            if not (frontier.reevaluate_marked() or _reevaluate_origins(frontier)):
                jobs.close(job)
                return
        yield


def _reevaluate_origins(frontier: FrontierTransaction) -> bool:
    room = _URLS_AT_ONCE
    marked = Origin.objects.filter(crawl=frontier.crawl, reevaluate_from__isnull=False).defer("robots_text")
    origins = list(marked[:_ORIGINS_AT_ONCE])
    for origin in origins:
        left = Url.objects.filter(
            crawl=frontier.crawl, url__gte=origin.reevaluate_from, url__lt=origin.url_range[1]
        )
        found = frontier.load(left.order_by("url")[: room + 1])
        frontier.load_pages(found)
        for url in found:
            frontier.reevaluate(url)
        note_host_changes(frontier, found)
        rest = found[-1].url if len(found) > room else None
        frontier.update_origin(origin, reevaluate_from=rest)
        if (room := room - len(found)) <= 0:
            break
    return bool(origins)
