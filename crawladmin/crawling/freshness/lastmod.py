"""The "lastmod" job: makes a page due now if a sitemap's `lastmod` is later than its last fetch."""

from collections.abc import Sequence
from datetime import UTC, datetime

from crawladmin.crawling.freshness.policy import source_of
from crawladmin.crawling.freshness.schedules import SCHEDULES
from crawladmin.crawls import jobs, stored_pages
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Job, RevisitSchedule
from crawladmin.db import sql
from crawladmin.frontier import FrontierTransaction, frontier_step
from fetcher.scheduling.revisits import DAY

MAX_FALSE_ALARMS = 2  # some sitemaps date every page today


def compare_dates(job: Job) -> Steps:
    unread = RevisitSchedule.objects.filter(crawl_id=job.crawl_id, is_unread=True)
    while True:
        with frontier_step(job.crawl_id):
            if (sitemap := unread.first()) is None:
                jobs.request(job.crawl_id, "revisit")
                jobs.close(job)
                return
        links = stored_pages.links_of(sitemap.url_id)
        dated = [entry for entry in zip(links.targets, links.dates, strict=False) if entry[1]]
        for entries in sql.chunks(dated):
            with frontier_step(job.crawl_id) as frontier:
                _announce(frontier, entries)
            yield
        # One that was fetched again meanwhile stays unread.
        unread.filter(pk=sitemap.pk, visits=sitemap.visits).update(is_unread=False)
        yield


def _announce(frontier: FrontierTransaction, entries: Sequence[tuple[str, str]]) -> None:
    found = frontier.find_all([text for text, _ in entries])
    newer = {
        (source_of(frontier, url) or url).pk: date
        for text, date in entries
        if (url := found.get(text)) and url.fetched_at and _latest_time(date) > url.fetched_at
    }
    announced = [
        schedule
        for schedule in RevisitSchedule.objects.filter(pk__in=newer)
        if schedule.next_at
        and schedule.lastmod != newer[schedule.url_id]
        and schedule.false_alarms < MAX_FALSE_ALARMS
    ]
    for schedule in announced:
        schedule.lastmod, schedule.is_announced = newer[schedule.url_id], True
        schedule.next_at = min(schedule.next_at or frontier.now, frontier.now)
    SCHEDULES.update(announced, ("lastmod", "is_announced", "next_at"))


def _latest_time(date: str) -> float:
    """Returns the latest time that the date can mean, such as the end of its day, or 0 if it is invalid."""
    try:
        moment = datetime.fromisoformat(date.upper())
    except ValueError:
        return 0.0
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() + (0 if ":" in date else DAY)
