"""Fetching again at the operator's word. The rules, pauses and quotas hold as ever."""

from collections.abc import Collection

from crawladmin.crawls import control
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Crawl, Job, Tally, Url, Via
from crawladmin.frontier import FrontierTransaction, frontier_step, open_frontier
from crawladmin.frontier.links import DiscoveredLink
from fetcher import urls
from fetcher.outcomes import Outcome

_AT_ONCE = 500


def fetch_now(crawl: Crawl, text: str) -> None:
    """Puts a URL, known or not, at the front of its host's queue."""
    with open_frontier(crawl.pk) as frontier:
        url = frontier.book.find(text)
        # The order stands in for a link only where there is none, so a frame stays part of its parent.
        if url is None or url.via == Via.UNLINKED:
            frontier.discover(
                text, DiscoveredLink(url.depth if url else 0, url.parent_id if url else None, Via.LINK.value)
            )
        frontier.finish()
        frontier.fetch_again(frontier.book.find_all([text])[text], first=True)
        control.retry_hosts(crawl.pk, urls.split(text).host)
        control.reopen_if_finished(crawl)


def retry(crawl: Crawl, url_ids: Collection[int]) -> int:
    """Queues those of the URLs that failed or were gone, and gives how many."""
    with open_frontier(crawl.pk) as frontier:
        count = _retry(frontier, [url for url in frontier.book.by_ids(url_ids) if url.crawl_id == crawl.pk])
        if count:
            control.reopen_if_finished(crawl)
    return count


def retry_failures(job: Job) -> Steps:
    """The "retry" job: every failed URL of the crawl, or of the host in its arguments."""
    host = job.arguments.get("host", "")
    job.total = max(job.total, Tally.of(job.crawl_id, host).get(Outcome.FAILED, 0))
    on_host = "AND host = %s" if host else ""
    where = f"crawl_id = %s AND outcome = 'failed' AND id > %s {on_host} ORDER BY id LIMIT {_AT_ONCE}"
    while True:
        with frontier_step(job.crawl_id) as frontier:
            found = frontier.book.select(
                where, job.crawl_id, job.result.get("after", 0), *filter(None, [host])
            )
            if not _retry(frontier, found):
                return
            control.reopen_if_finished(job.crawl)
        job.done, job.result = min(job.total, job.done + len(found)), {"after": found[-1].pk}
        yield


def _retry(frontier: FrontierTransaction, found: list[Url]) -> int:
    failed = [url for url in found if url.outcome in (Outcome.FAILED, Outcome.GONE)]
    for url in failed:
        frontier.fetch_again(url)
    return len(failed)
