"""What an operator may order for stored URLs, on a screen or through the API. Each may raise `Refused`."""

from crawladmin.crawls import jobs
from crawladmin.crawls.control import Refused
from crawladmin.crawls.models import Crawl, Job
from crawladmin.tuning.explain import explain
from crawladmin.tuning.refetch import fetch_now


def order_fetch(crawl: Crawl, text: str) -> None:
    if refusal := next((check for check in explain(crawl, text).checks if not check.passed), None):
        raise Refused(f"Nothing was queued: {refusal.detail}.")
    fetch_now(crawl, text)


def order_retry(crawl: Crawl, host: str) -> Job:
    """Of every failure of the host or, with none, of the crawl."""
    # A new job would replace it, and its host's failures would be left.
    if crawl.jobs.filter(kind="retry", state=Job.State.OPEN).exists():
        raise Refused("Other failures are still being queued. Try again in a moment.")
    return jobs.request(crawl.pk, "retry", host=host)


def order_purge(crawl: Crawl) -> Job:
    # Until then, pages that the rules have let back in may still be marked as refused.
    if crawl.jobs.filter(kind="apply").exclude(state=Job.State.DONE).exists():
        raise Refused("Nothing was purged, since the options are still being applied.")
    return crawl.jobs.filter(kind="purge", state=Job.State.OPEN).first() or jobs.request(crawl.pk, "purge")
