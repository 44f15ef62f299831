"""Bringing a stored crawl in line with some rules. Applying and previewing both run this, step by step."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from crawladmin.crawls import sql
from crawladmin.crawls.content import header_values
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.ledger import Ledger
from crawladmin.crawls.models import Job, Tally, Url, Via
from crawladmin.crawls.rules import CrawlRules
from crawladmin.crawls.tuning.reach import Reach
from fetcher.documents.formats import is_refusal_lifted
from fetcher.outcomes import Outcome

OpenLedger = Callable[[], AbstractContextManager[Ledger]]
STEP_SECONDS = 0.08
_READ_AHEAD = 5000
_AT_ONCE = 100


def sweep(job: Job, rules: CrawlRules, reach: Reach, step: OpenLedger) -> Steps:
    """Queues the seeds and judges the URLs again. It goes on from `job.done` and `job.result`."""
    seeds = list(rules.seeds) if reach.urls else []
    tally = Tally.of(job.crawl_id)
    counted = list(Outcome) if reach.urls else [Tally.PAGES] * reach.words
    job.total = len(seeds) + sum(tally.get(name, 0) for name in counted)
    while job.done < len(seeds):
        with step() as ledger:
            ledger.add_seeds(
                seed for seed in seeds[job.done : job.done + _AT_ONCE] if seed in ledger.rules.seeds
            )
        job.done = min(job.done + _AT_ONCE, len(seeds))
        yield
    # Found outside any transaction, since stored pages may lie far apart among the URLs.
    which = "" if reach.urls else "AND result = 'page'"
    find = f"SELECT id, url FROM crawls_url WHERE crawl_id = %s AND url > %s {which} ORDER BY url LIMIT %s"
    while counted and (ahead := sql.rows(find, job.crawl_id, job.result.get("after", ""), _READ_AHEAD)):
        while ahead:
            with step() as ledger:
                count = _judge_for_a_step(ledger, [url_id for url_id, _ in ahead], reach)
            job.result["after"], ahead = ahead[count - 1][1], ahead[count:]
            job.done = min(job.done + count, job.total)
            yield


def judge_again(ledger: Ledger, found: list[Url], reach: Reach) -> None:
    ledger.book.load_pages(found)
    if reach.words:
        ledger.filter_again(found)
    for url in found:
        if url.via == Via.SEED and url.url not in ledger.rules.seeds:
            url.via = Via.LINK.value
        if url.result == Outcome.UNSUPPORTED and _is_wanted_now(ledger, url):
            url.result = ""
            ledger.fetch_again(url)
        ledger.settle(url)


def _judge_for_a_step(ledger: Ledger, url_ids: list[int], reach: Reach) -> int:
    """Gives how many were judged."""
    deadline, count = time.monotonic() + STEP_SECONDS, 0
    for chunk in sql.chunks(url_ids, _AT_ONCE):
        judge_again(ledger, ledger.book.by_ids(chunk), reach)
        ledger.finish()
        count += len(chunk)
        if time.monotonic() > deadline:
            break
    return count


def _is_wanted_now(ledger: Ledger, url: Url) -> bool:
    """Whether a body that was passed over for its type has since become one of the file types."""
    headers = sql.rows("SELECT headers FROM crawls_visit WHERE url_id = %s ORDER BY id DESC LIMIT 1", url.pk)
    content_type = next(iter(header_values(headers[0][0] if headers else "", "content-type")), "")
    return is_refusal_lifted(url.result_reason, content_type, url.url, ledger.rules.settings.file_types)
