"""Judges a stored crawl by new rules, a step at a time. Applying and previewing both run this."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from django.db.models import Max, Q, Value

from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import PAGE, Job, Tally, Url, Visit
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
URLS_AT_ONCE = 100


def sweep(job: Job, rules: CrawlRules, reach: Reach, step: OpenFrontier) -> Steps:
    """Queues the seeds and judges the affected URLs again. It resumes from `job.done` and `job.result`."""
    is_reached = reach.url_test()
    # A running crawl adds URLs about as fast as they can be judged, and judges those by itself.
    last_id = Url.objects.aggregate(pk=Max("pk", default=0))["pk"]
    seeds = list(filter(is_reached, rules.seeds))
    job.total = len(seeds) + Tally.known_urls(job.crawl_id)
    while job.done < len(seeds):
        with step() as frontier:
            frontier.add_seeds(
                seed for seed in seeds[job.done : job.done + URLS_AT_ONCE] if seed in frontier.rules.seeds
            )
        job.done = min(job.done + URLS_AT_ONCE, len(seeds))
        yield
    # Found outside any transaction, since they may lie far apart. Unless words count, only an index is read.
    is_page = Q(result=PAGE) if reach.words else Value(False)
    rows = (
        Url.objects.filter(crawl_id=job.crawl_id)
        .annotate(is_page=is_page)
        .values_list("url", "pk", "is_page")
    )
    for ahead in sql.batches(rows, "url", job.result.get("after", ""), _READ_AHEAD):
        older = [row for row in ahead if row[1] <= last_id]
        left = [(url_id, text) for text, url_id, to_filter in older if to_filter or is_reached(text)]
        passed_over = len(older) - len(left)
        while left:
            with step() as frontier:
                count = _judge_for_a_step(frontier, [url_id for url_id, _ in left], reach)
            _advance(job, left[count - 1][1], count)
            left = left[count:]
            yield
        _advance(job, ahead[-1][0], passed_over)
        yield


def _advance(job: Job, after: str, count: int) -> None:
    job.result["after"], job.done = after, min(job.done + count, job.total)


def judge_again(frontier: FrontierTransaction, found: list[Url], reach: Reach) -> None:
    for url in found:
        if url.result == Outcome.UNSUPPORTED and _is_wanted_now(frontier, url):
            frontier.fetch_as_new(url)
    frontier.apply_rules(found, refilter=reach.words)


def _judge_for_a_step(frontier: FrontierTransaction, url_ids: list[int], reach: Reach) -> int:
    """Returns how many were judged before the time was up."""
    deadline, count = time.monotonic() + STEP_SECONDS, 0
    for chunk in sql.chunks(url_ids, URLS_AT_ONCE):
        judge_again(frontier, frontier.by_ids(chunk), reach)
        frontier.propagate()
        count += len(chunk)
        if time.monotonic() > deadline:
            break
    return count


def _is_wanted_now(frontier: FrontierTransaction, url: Url) -> bool:
    """Whether a body that was passed over for its type has since become one of the file types."""
    headers = Visit.objects.filter(url_id=url.pk).values_list("headers", flat=True).last()
    content_type = next(iter(header_values(headers or "", "content-type")), "")
    reason = load_reason(url.result_reason)
    return is_refusal_lifted(reason, content_type, url.url, frontier.rules.settings.file_types)
