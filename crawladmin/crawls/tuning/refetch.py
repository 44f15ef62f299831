"""Fetching again at the operator's word. The rules, pauses and quotas hold as ever."""

from collections.abc import Collection

from crawladmin.crawls import control
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.ledger import Ledger, open_ledger
from crawladmin.crawls.ledger.links import Offer
from crawladmin.crawls.models import Crawl, Job, Tally, Url, Via
from crawladmin.crawls.tuning.settle import job_ledger
from fetcher import urls
from fetcher.outcomes import Outcome

_AT_ONCE = 500


def fetch_now(crawl: Crawl, text: str) -> None:
    """Puts a URL, known or not, at the front of its host's queue."""
    with open_ledger(crawl.pk) as ledger:
        url = ledger.book.find(text)
        # The order stands in for a link only where there is none, so a frame stays part of its parent.
        if url is None or url.via == Via.UNLINKED:
            ledger.offer(text, Offer(url.depth if url else 0, url.parent_id if url else None, Via.LINK.value))
        ledger.finish()
        ledger.fetch_again(ledger.book.find_all([text])[text], first=True)
        control.retry_hosts(crawl.pk, urls.split(text).host)
        control.reopen_if_finished(crawl)


def retry(crawl: Crawl, url_ids: Collection[int]) -> int:
    """Queues those of the URLs that failed or were gone, and gives how many."""
    with open_ledger(crawl.pk) as ledger:
        count = _retry(ledger, [url for url in ledger.book.by_ids(url_ids) if url.crawl_id == crawl.pk])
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
        with job_ledger(job.crawl_id) as ledger:
            found = ledger.book.select(where, job.crawl_id, job.result.get("after", 0), *filter(None, [host]))
            if not _retry(ledger, found):
                return
            control.reopen_if_finished(job.crawl)
        job.done, job.result = min(job.total, job.done + len(found)), {"after": found[-1].pk}
        yield


def _retry(ledger: Ledger, found: list[Url]) -> int:
    failed = [url for url in found if url.outcome in (Outcome.FAILED, Outcome.GONE)]
    for url in failed:
        ledger.fetch_again(url)
    return len(failed)
