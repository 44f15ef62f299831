"""Bringing a stored crawl in line with some rules. Applying and previewing both run this, step by step."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Job, Tally, Url
from crawladmin.crawls.rules import CrawlRules
from crawladmin.crawls.stored_pages import header_values
from crawladmin.db import sql
from crawladmin.frontier import FrontierTransaction
from crawladmin.tuning.reach import Reach
from fetcher.documents.formats import is_refusal_lifted
from fetcher.outcomes import Outcome
from fetcher.reasons import load_reason

OpenFrontier = Callable[[], AbstractContextManager[FrontierTransaction]]
STEP_SECONDS = 0.08
_READ_AHEAD = 5000
_AT_ONCE = 100


def sweep(job: Job, rules: CrawlRules, reach: Reach, step: OpenFrontier) -> Steps:
    """Queues the seeds and judges the URLs in reach again. It goes on from `job.done` and `job.result`."""
    is_reached = reach.url_test()
    # A running crawl adds URLs about as fast as they can be judged, and judges those by itself.
    last_id = sql.rows("SELECT MAX(id) FROM crawls_url")[0][0] or 0
    seeds = list(filter(is_reached, rules.seeds))
    job.total = len(seeds) + Tally.known_urls(job.crawl_id)
    while job.done < len(seeds):
        with step() as frontier:
            frontier.add_seeds(
                seed for seed in seeds[job.done : job.done + _AT_ONCE] if seed in frontier.rules.seeds
            )
        job.done = min(job.done + _AT_ONCE, len(seeds))
        yield
    # Found outside any transaction, since they may lie far apart. Unless words count, the index has it all.
    to_filter = "result = 'page'" if reach.words else "FALSE"
    find = (
        f"SELECT id, url, {to_filter} FROM crawls_url WHERE crawl_id = %s AND url > %s ORDER BY url LIMIT %s"
    )
    while ahead := sql.rows(find, job.crawl_id, job.result.get("after", ""), _READ_AHEAD):
        older = [row for row in ahead if row[0] <= last_id]
        left = [(url_id, text) for url_id, text, is_page in older if is_page or is_reached(text)]
        passed_over = len(older) - len(left)
        while left:
            with step() as frontier:
                count = _judge_for_a_step(frontier, [url_id for url_id, _ in left], reach)
            _advance(job, left[count - 1][1], count)
            left = left[count:]
            yield
        _advance(job, ahead[-1][1], passed_over)
        yield


def _advance(job: Job, after: str, count: int) -> None:
    job.result["after"], job.done = after, min(job.done + count, job.total)


def judge_again(frontier: FrontierTransaction, found: list[Url], reach: Reach) -> None:
    for url in found:
        if url.result == Outcome.UNSUPPORTED and _is_wanted_now(frontier, url):
            frontier.fetch_as_new(url)
    frontier.apply_rules(found, refilter=reach.words)


def _judge_for_a_step(frontier: FrontierTransaction, url_ids: list[int], reach: Reach) -> int:
    """Gives how many were judged."""
    deadline, count = time.monotonic() + STEP_SECONDS, 0
    for chunk in sql.chunks(url_ids, _AT_ONCE):
        judge_again(frontier, frontier.by_ids(chunk), reach)
        frontier.propagate()
        count += len(chunk)
        if time.monotonic() > deadline:
            break
    return count


def _is_wanted_now(frontier: FrontierTransaction, url: Url) -> bool:
    """Whether a body that was passed over for its type has since become one of the file types."""
    headers = sql.rows("SELECT headers FROM crawls_visit WHERE url_id = %s ORDER BY id DESC LIMIT 1", url.pk)
    content_type = next(iter(header_values(headers[0][0] if headers else "", "content-type")), "")
    reason = load_reason(url.result_reason)
    return is_refusal_lifted(reason, content_type, url.url, frontier.rules.settings.file_types)
