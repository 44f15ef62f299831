"""Storing a batch of visits."""

from crawladmin.crawls import sql
from crawladmin.crawls.ledger import Ledger
from crawladmin.crawls.models import Tally
from crawladmin.crawls.recording.errand import Visit
from crawladmin.crawls.recording.origins import doubt_origin, record_robots
from crawladmin.crawls.recording.pages import record_pages
from fetcher import urls
from fetcher.download import Failure, FailureKind

# These say nothing of the URL, which stays in its queue.
_INCONCLUSIVE = (FailureKind.STALE, FailureKind.NOT_SENT, FailureKind.ABORTED)


def record_batch(ledger: Ledger, visits: list[Visit]) -> None:
    page_visits = []
    for visit in visits:
        errand, answer = visit.download.errand, visit.download.answer
        kind = answer.kind if isinstance(answer, Failure) else None
        if kind not in (FailureKind.NOT_SENT, FailureKind.PRIVATE):
            host = urls.split(errand.url).host
            ledger.tallies.add(host, Tally.REQUESTS)
            ledger.tallies.add(host, Tally.WIRE_BYTES, answer.wire_bytes)
        if errand.doubts_origin:
            doubt_origin(ledger, errand.origin_id)
        if kind in _INCONCLUSIVE:
            continue
        if errand.url_id is None:
            record_robots(ledger, errand, answer)
        else:
            page_visits.append(visit)
    record_pages(ledger, page_visits)
    errands = (visit.download.errand for visit in visits)
    sql.run_many(
        "UPDATE crawls_quotause SET ended_at = %s, shift_id = NULL WHERE id = %s",
        [(errand.ended_at, use_id) for errand in errands for use_id in errand.permit],
    )
