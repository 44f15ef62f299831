"""Each URL's last few fetches."""

from crawladmin.crawls import sql
from crawladmin.crawls.ledger import Ledger
from crawladmin.crawls.models import Visit as VisitRow
from crawladmin.crawls.quotas import HOUR
from crawladmin.crawls.recording.errand import Errand, Visit
from crawladmin.crawls.secrets import secrets_in
from fetcher.download import Failure
from fetcher.headers import Secrets, stored_headers
from fetcher.trail import Trail

_VISITS = sql.table(VisitRow)


def log_visits(ledger: Ledger, visits: list[Visit]) -> None:
    """Call before their URLs are changed."""
    rows = []
    for visit in visits:
        errand, answer = visit.download.errand, visit.download.answer
        row = _VISITS.new(crawl_id=ledger.crawl.pk, url_id=errand.url_id, at=errand.ended_at)
        row.seconds, row.status = answer.seconds, answer.status
        if isinstance(answer, Failure):
            row.failure = answer.reason
        else:
            row.failure = errand.not_stored_because
            row.headers = stored_headers(answer.headers, secrets_of(errand))
        rows.append(row)
    _VISITS.insert(rows)
    errands = [visit.download.errand for visit in visits]
    probed = {errand.url_id for errand in errands if errand.is_probe}
    found = ledger.book.by_ids([errand.url_id or 0 for errand in errands])
    repeated = [url.pk for url in found if url.fetched_at or url.attempts or url.pk in probed]
    # The last visit that brought a page stays, since a 304 does not repeat its headers.
    # So do those of the last hour, which a new quota counts.
    sql.run_many(
        "DELETE FROM crawls_visit WHERE url_id = %s AND at < %s AND id NOT IN "
        "(SELECT id FROM crawls_visit WHERE url_id = %s ORDER BY id DESC LIMIT %s) AND id <> "
        "(SELECT COALESCE(MAX(id), 0) FROM crawls_visit "
        "WHERE url_id = %s AND status BETWEEN 200 AND 299 AND failure = '')",
        [(url_id, ledger.now - HOUR, url_id, VisitRow.KEPT, url_id) for url_id in repeated],
    )


def secrets_of(errand: Errand) -> Secrets:
    """Those of the settings under which the request was sent, and the cookies of its redirect chain."""
    secrets = secrets_in(errand.rules.settings.site_access, errand.rules.settings.proxy)
    if errand.trail:
        return secrets.with_headers([("Cookie", Trail.load(errand.trail).cookie_header(errand.url))])
    return secrets
