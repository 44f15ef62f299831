"""The job that brings forward the revisits of pages which a changed sitemap dates after their last fetch."""

from collections.abc import Sequence
from datetime import UTC, datetime

from crawladmin.crawls import content, jobs, sql
from crawladmin.crawls.freshness.policy import source_of
from crawladmin.crawls.freshness.watches import WATCHES
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.ledger import Ledger
from crawladmin.crawls.models import Job, Watch
from crawladmin.crawls.tuning.settle import job_ledger
from fetcher.revisits import DAY

MAX_FALSE_ALARMS = 2  # some sitemaps date every page today


def compare_dates(job: Job) -> Steps:
    unread = Watch.objects.filter(crawl_id=job.crawl_id, is_unread=True)
    while True:
        with job_ledger(job.crawl_id):
            if (sitemap := unread.first()) is None:
                jobs.request(job.crawl_id, "revisit")
                jobs.close(job)
                return
        links = content.links_of(sitemap.url_id)
        dated = [entry for entry in zip(links.targets, links.dates, strict=False) if entry[1]]
        for entries in sql.chunks(dated):
            with job_ledger(job.crawl_id) as ledger:
                _announce(ledger, entries)
            yield
        # One that was fetched again meanwhile stays unread.
        unread.filter(pk=sitemap.pk, visits=sitemap.visits).update(is_unread=False)
        yield


def _announce(ledger: Ledger, entries: Sequence[tuple[str, str]]) -> None:
    found = ledger.book.find_all([text for text, _ in entries])
    newer = {
        (source_of(ledger, url) or url).pk: date
        for text, date in entries
        if (url := found.get(text)) and url.fetched_at and _latest_time(date) > url.fetched_at
    }
    announced = [
        watch
        for watch in WATCHES.select_in("url_id IN ({})", newer)
        if watch.next_at and watch.lastmod != newer[watch.url_id] and watch.false_alarms < MAX_FALSE_ALARMS
    ]
    for watch in announced:
        watch.lastmod, watch.is_announced = newer[watch.url_id], True
        watch.next_at = min(watch.next_at or ledger.now, ledger.now)
    WATCHES.update(announced, ("lastmod", "is_announced", "next_at"))


def _latest_time(date: str) -> float:
    """A day without a time stands for its end. What is no date is long ago."""
    try:
        moment = datetime.fromisoformat(date.upper())
    except ValueError:
        return 0.0
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() + (0 if ":" in date else DAY)
