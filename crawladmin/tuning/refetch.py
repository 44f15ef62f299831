"""Fetches URLs again when the operator asks. The rules, pauses and quotas hold as ever."""

from collections.abc import Collection

from crawladmin.crawls import control, jobs
from crawladmin.crawls.control import Refused
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Crawl, Job, Tally, Url, Via
from crawladmin.frontier import DiscoveredLink, FrontierTransaction, frontier_step, open_frontier
from crawladmin.tuning.explain import explain
from fetcher import urls
from fetcher.outcomes import Outcome

_AT_ONCE = 500


def order_fetch(crawl: Crawl, text: str) -> None:
    """Like `fetch_now`, but raises `Refused` for a URL that the rules refuse."""
    if refusal := next((check for check in explain(crawl, text).checks if not check.passed), None):
        raise Refused(f"Nothing was queued: {refusal.detail}.")
    fetch_now(crawl, text)


def order_retry(crawl: Crawl, host: str) -> Job:
    """Starts a job that queues every failure of the host or, with none, of the crawl."""
    # A new job would replace it, and its host's failures would be left.
    if crawl.jobs.filter(kind="retry", state=Job.State.OPEN).exists():
        raise Refused("Other failures are still being queued. Try again in a moment.")
    return jobs.request(crawl.pk, "retry", host=host)


def fetch_now(crawl: Crawl, text: str) -> None:
    """Puts a URL, known or not, at the front of its host's queue."""
    with open_frontier(crawl.pk) as frontier:
        url = frontier.find(text)
        # It counts as a link only where there is none, so that a frame stays part of its parent.
        if url is None or url.via == Via.UNLINKED:
            frontier.discover(
                text, DiscoveredLink(url.depth if url else 0, url.parent_id if url else None, Via.LINK.value)
            )
        frontier.propagate()
        frontier.fetch_again(frontier.find_all([text])[text], first=True)
        control.retry_hosts(crawl.pk, urls.split(text).host)
        control.reopen_if_finished(crawl)


def retry(crawl: Crawl, url_ids: Collection[int]) -> int:
    """Queues those of the URLs that failed or were gone, and returns how many."""
    with open_frontier(crawl.pk) as frontier:
        count = _retry(frontier, [url for url in frontier.by_ids(url_ids) if url.crawl_id == crawl.pk])
        if count:
            control.reopen_if_finished(crawl)
    return count


def retry_failures(job: Job) -> Steps:
    """The "retry" job: every failed URL of the crawl, or of the host in its arguments."""
    host = job.arguments.get("host", "")
    job.total = max(job.total, Tally.of(job.crawl_id, host).get(Outcome.FAILED, 0))
    failed = Url.objects.filter(crawl_id=job.crawl_id, outcome=Outcome.FAILED).order_by("pk")
    failed = failed.filter(host=host) if host else failed
    while True:
        with frontier_step(job.crawl_id) as frontier:
            found = frontier.load(failed.filter(pk__gt=job.result.get("after", 0))[:_AT_ONCE])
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
