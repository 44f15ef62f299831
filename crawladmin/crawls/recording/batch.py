"""Storing a batch of visits."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace

from crawladmin.crawls import quotas
from crawladmin.crawls.ledger import Ledger
from crawladmin.crawls.ledger.origins import expire_robots
from crawladmin.crawls.machines.sharing import is_outage
from crawladmin.crawls.models import Crawl, Tally
from crawladmin.crawls.recording.errand import Visit
from crawladmin.crawls.recording.origins import record_robots
from crawladmin.crawls.recording.pages import record_pages
from crawladmin.crawls.recording.visit_log import log_visits
from crawladmin.crawls.shifts.lease import LeaseLost
from crawladmin.crawls.trouble.weighing import Weighing
from fetcher import urls
from fetcher.download import Failure, FailureKind
from fetcher.outcomes import Outcome, Verdict
from fetcher.pace import NO_CONNECTION

logger = logging.getLogger(__name__)

# These say nothing of the URL, which stays in its queue.
_INCONCLUSIVE = (FailureKind.STALE, FailureKind.NOT_SENT, FailureKind.ABORTED)


def store_batch(
    open_ledger: Callable[[], AbstractContextManager[Ledger]],
    visits: list[Visit],
    record: Callable[[Ledger, list[Visit]], None],
    *,
    is_last_try: bool = False,
) -> None:
    try:
        with open_ledger() as ledger:
            if ledger.crawl.state != Crawl.State.DELETING:
                record(ledger, visits)
    except Crawl.DoesNotExist:
        return
    except LeaseLost:
        raise
    except Exception as error:
        # One bad page must cost that page alone, and not come back to spoil each later batch.
        if is_last_try or is_outage(error):
            raise
        if len(visits) == 1:
            logger.exception("Could not store %s", visits[0].download.errand.url)
            failed = replace(visits[0], reading=Verdict(Outcome.FAILED, "it could not be stored"))
            store_batch(open_ledger, [failed], record, is_last_try=True)
        else:
            for visit in visits:
                store_batch(open_ledger, [visit], record)


def record_batch(ledger: Ledger, visits: list[Visit]) -> None:
    page_visits = []
    for visit in visits:
        errand, answer = visit.download.errand, visit.download.answer
        kind = answer.kind if isinstance(answer, Failure) else None
        if kind not in (FailureKind.NOT_SENT, FailureKind.PRIVATE):
            host = urls.split(errand.url).host
            ledger.tallies.add(host, Tally.REQUESTS)
            ledger.tallies.add(host, Tally.WIRE_BYTES, answer.wire_bytes)
        if errand.url_id is not None and kind in NO_CONNECTION:
            # robots.txt is the cheapest probe for that, and spends no quota.
            expire_robots(ledger, errand.origin_id)
        if kind in _INCONCLUSIVE:
            continue
        if errand.url_id is None:
            record_robots(ledger, errand, answer)
        else:
            page_visits.append(visit)
    if page_visits:
        weighing = Weighing(ledger, page_visits)
        own, deferred = weighing.sort()
        record_pages(ledger, own)
        log_visits(ledger, deferred)
        weighing.finish()
    quotas.count_ended(ledger.rules, (visit.download.errand for visit in visits))
