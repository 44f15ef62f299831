"""Each URL's last few fetches."""

from crawladmin.crawls import sql
from crawladmin.crawls.ledger import Ledger
from crawladmin.crawls.models import Url
from crawladmin.crawls.models import Visit as VisitRow
from crawladmin.crawls.recording.errand import Visit
from fetcher.download import Failure
from fetcher.rules.access import MASK

MAX_STORED_HEADERS = 16_384
_VISITS = sql.table(VisitRow)


def log_visits(ledger: Ledger, visits: list[Visit], known: dict[int, Url]) -> None:
    rows = []
    for visit in visits:
        errand, answer = visit.download.errand, visit.download.answer
        row = _VISITS.new(crawl_id=ledger.crawl.pk, url_id=errand.url_id, at=errand.ended_at)
        row.seconds, row.status = answer.seconds, answer.status
        if isinstance(answer, Failure):
            row.failure = answer.reason
        else:
            row.failure = errand.not_stored_because
            lines = [
                f"{name}: {MASK if 'cookie' in name.lower() else value}" for name, value in answer.headers
            ]
            row.headers = "\n".join(lines)[:MAX_STORED_HEADERS]
        rows.append(row)
    _VISITS.insert(rows)
    # The last visit that brought a page stays, since a 304 does not repeat its headers.
    sql.run_many(
        "DELETE FROM crawls_visit WHERE url_id = %s AND id NOT IN "
        "(SELECT id FROM crawls_visit WHERE url_id = %s ORDER BY id DESC LIMIT %s) AND id <> "
        "(SELECT COALESCE(MAX(id), 0) FROM crawls_visit "
        "WHERE url_id = %s AND status BETWEEN 200 AND 299 AND failure = '')",
        [(url.pk, url.pk, VisitRow.KEPT, url.pk) for url in known.values() if url.fetched_at or url.attempts],
    )
