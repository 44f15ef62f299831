"""Every URL's answer in words: the rule or event behind its outcome."""

from django.db.models import QuerySet

from crawladmin.crawls.models import Crawl, Host, Queue, Url, Wait
from crawladmin.crawls.schedule import closed_until
from crawladmin.db import clock
from crawladmin.wording import time_of_day
from fetcher.outcomes import Outcome
from fetcher.reasons import in_english


def with_reasons(rows: QuerySet[Url]) -> QuerySet[Url]:
    """Brings along what `reason_of` needs, so that it makes no query."""
    related = rows.select_related("duplicate_of", "queue__origin", "queue__host")
    return related.defer("queue__origin__robots_text")


def reason_of(url: Url, crawl: Crawl) -> str:
    if url.verdict:
        return in_english(url.verdict_reason)
    if url.is_stored:
        if url.duplicate_of and not url.page_verdict:
            return f"a duplicate of {url.duplicate_of.url}"
        return in_english(url.page_reason) or "in scope, and no rule refuses it"
    if url.due_at is not None:
        return _waits_for(url, crawl)
    if url.result == Outcome.REDIRECT:
        how = f"HTTP {url.status}" if url.status >= 300 else "refresh"
        return (
            f"{'permanent' if url.redirect_permanent else 'temporary'} redirect ({how}) to {url.redirect_to}"
        )
    return in_english(url.result_reason)


def _waits_for(url: Url, crawl: Crawl) -> str:
    if crawl.state == Crawl.State.RUNNING and (opens_at := closed_until(crawl, clock.now())):
        return f"waits for the crawl’s fetching hours, which begin at {time_of_day(opens_at)}"
    if url.queue and (reason := queue_waits_for(url.queue)):
        return reason
    if url.attempts:
        return f"waits to be tried again after {in_english(url.result_reason)}"
    if crawl.state != Crawl.State.RUNNING:
        return f"waits for the crawl to {'start' if crawl.state == Crawl.State.NEW else 'be resumed'}"
    return "waits for its turn"


def queue_waits_for(queue: Queue) -> str | None:
    now, origin, host = clock.now(), queue.origin, queue.host
    if origin.failures:
        return f"waits for its host, which is in trouble: {origin.failure}"
    if origin.in_doubt:
        return "waits for a probe to show that its host works"
    if queue.waits_for == Wait.QUOTA and queue.due_at:
        until = f" until {time_of_day(queue.due_at)}" if queue.due_at > now + 2 else ""
        return f"waits for the quota {queue.waits_on}{until}"
    if queue.waits_for == Wait.ROBOTS:
        return "waits for robots.txt"
    if host.next_at > now + 2:
        return f"waits until {time_of_day(host.next_at)}: {pause_cause(host)}"
    return None


def pause_cause(host: Host) -> str:
    if host.backoff and host.pause > host.crawl_delay:
        return "the host asked the crawler to slow down"
    if host.crawl_delay:
        return f"robots.txt sets a Crawl-delay of {host.crawl_delay:,.10g} s"
    return "the host’s pause is not over"
