"""Writes the fetch log, which keeps each URL's last few visits. Plain SQL, since it runs for each page."""

from crawladmin.crawls.models import Visit
from crawladmin.crawls.secrets import secrets_in
from crawladmin.db import sql
from crawladmin.frontier import FrontierTransaction
from crawladmin.frontier.fetch_task import Fetch, FetchTask
from crawladmin.frontier.quotas import HOUR
from fetcher.download import Failure
from fetcher.responses.headers import Secrets, stored_headers
from fetcher.responses.redirect_chain import RedirectChain

_VISITS = sql.table(Visit)


def log_visits(frontier: FrontierTransaction, fetches: list[Fetch]) -> None:
    """Call before the URLs are changed."""
    rows = []
    for fetch in fetches:
        task, answer = fetch.download.task, fetch.download.answer
        row = _VISITS.new(crawl_id=frontier.crawl.pk, url_id=task.url_id, at=task.ended_at)
        row.seconds, row.status = answer.seconds, answer.status
        if isinstance(answer, Failure):
            row.failure = answer.reason
        else:
            row.failure = task.not_stored_because
            row.headers = stored_headers(answer.headers, secrets_of(task))
        rows.append(row)
    _VISITS.insert(rows)
    tasks = [fetch.download.task for fetch in fetches]
    probed = {task.url_id for task in tasks if task.is_probe}
    found = frontier.by_ids([task.url_id or 0 for task in tasks])
    repeated = [url.pk for url in found if url.fetched_at or url.attempts or url.pk in probed]
    # The last visit that brought a page stays, since a 304 does not repeat its headers.
    # So do those of the last hour, which a new quota counts.
    sql.run_many(
        "DELETE FROM crawls_visit WHERE url_id = %s AND at < %s AND id NOT IN "
        "(SELECT id FROM crawls_visit WHERE url_id = %s ORDER BY id DESC LIMIT %s) AND id <> "
        "(SELECT COALESCE(MAX(id), 0) FROM crawls_visit "
        "WHERE url_id = %s AND status BETWEEN 200 AND 299 AND failure = '')",
        [(url_id, frontier.now - HOUR, url_id, Visit.KEPT, url_id) for url_id in repeated],
    )


def secrets_of(task: FetchTask) -> Secrets:
    """Returns what the log must not show: the request's credentials, and its redirect chain's cookies."""
    secrets = secrets_in(task.rules.settings.site_access, task.rules.settings.proxy)
    if task.redirect_chain:
        cookies = RedirectChain.load(task.redirect_chain).cookie_header(task.url)
        return secrets.with_headers([("Cookie", cookies)])
    return secrets
