"""Stores a batch of fetches in one transaction."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace

from crawladmin.crawling.recording.pages import record_pages
from crawladmin.crawling.recording.robots import record_final_answer, record_robots
from crawladmin.crawling.recording.visit_log import log_visits
from crawladmin.crawling.trouble.check import TroubleCheck
from crawladmin.crawls.models import Crawl, Tally
from crawladmin.db.concurrency import LeaseLost, is_outage
from crawladmin.frontier import FrontierTransaction, quotas
from crawladmin.frontier.fetch_task import Fetch
from fetcher import urls
from fetcher.download import Failure, FailureKind, Response
from fetcher.responses.page_answer import NOT_STORED
from fetcher.responses.robots_answer import Unavailable
from fetcher.scheduling.politeness import NO_CONNECTION

logger = logging.getLogger(__name__)

# These failures say nothing about the URL, which stays in its queue.
_INCONCLUSIVE = (FailureKind.STALE, FailureKind.NOT_SENT, FailureKind.ABORTED)


def store_batch(
    open_frontier: Callable[[], AbstractContextManager[FrontierTransaction]],
    fetches: list[Fetch],
    record: Callable[[FrontierTransaction, list[Fetch]], None],
    *,
    is_last_try: bool = False,
) -> None:
    """Calls `record` in a transaction. If that fails, it tries each fetch in a transaction of its own."""
    try:
        with open_frontier() as frontier:
            if frontier.crawl.state != Crawl.State.DELETING:
                record(frontier, fetches)
    except Crawl.DoesNotExist:
        return
    except LeaseLost:
        raise
    except Exception as error:
        # One bad page must cost that page alone, and not come back to spoil each later batch.
        if is_last_try or is_outage(error):
            raise
        if len(fetches) == 1:
            logger.exception("Could not store %s", fetches[0].download.task.url)
            failed = replace(fetches[0], parsed=NOT_STORED)
            store_batch(open_frontier, [failed], record, is_last_try=True)
        else:
            for fetch in fetches:
                store_batch(open_frontier, [fetch], record)


def record_batch(frontier: FrontierTransaction, fetches: list[Fetch]) -> None:
    """Records robots.txt answers, and then the pages' answers that the trouble check accepts."""
    page_fetches = []
    for fetch in fetches:
        task, answer = fetch.download.task, fetch.download.answer
        kind = answer.kind if isinstance(answer, Failure) else None
        if was_sent(answer):
            host = urls.split(task.url).host
            frontier.count(host, Tally.REQUESTS)
            frontier.count(host, Tally.WIRE_BYTES, answer.wire_bytes)
        if task.url_id is not None and kind in NO_CONNECTION:
            # robots.txt is the cheapest probe of an unreachable origin, and spends no quota.
            frontier.expire_robots(task.origin_id)
        if kind in _INCONCLUSIVE:
            continue
        if task.url_id is None and fetch.parsed == NOT_STORED:
            unavailable = Unavailable("robots.txt could not be stored")
            record_final_answer(frontier, frontier.origin_by_id(task.origin_id), unavailable)
        elif task.url_id is None:
            record_robots(frontier, task, answer)
        else:
            page_fetches.append(fetch)
    if page_fetches:
        check = TroubleCheck(frontier, page_fetches)
        accepted, deferred = check.split()
        record_pages(frontier, accepted)
        log_visits(frontier, deferred)
        check.save()
    quotas.count_ended(frontier.rules, (fetch.download.task for fetch in fetches))


def was_sent(answer: Response | Failure) -> bool:
    return not (isinstance(answer, Failure) and answer.kind in (FailureKind.NOT_SENT, FailureKind.PRIVATE))
