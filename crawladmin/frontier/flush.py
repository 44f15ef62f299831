"""Writes a transaction's changes: URL rows, queues, counters and the change log, all or nothing."""

from functools import partial

from django.db import transaction
from django.utils import timezone

from crawladmin.crawls import change_log, jobs
from crawladmin.crawls.control import disk_limit_reached
from crawladmin.crawls.events import announce
from crawladmin.crawls.models import LISTING, PAGE, Crawl, Page, Queue, Tally, Url, Via
from crawladmin.db import sql
from crawladmin.frontier import page_moves
from crawladmin.frontier.evaluator import Evaluator
from crawladmin.frontier.queues import QueueChanges, reevaluate_origins
from crawladmin.frontier.row_cache import Before
from fetcher.outcomes import Outcome

_STORED = (PAGE, LISTING)
_NEW: Before = {"outcome": "", "queue_id": None, "verdict": "", "directives": 0, "restriction": 0}


def flush(evaluator: Evaluator) -> None:
    """Propagates, then derives each URL's queue and outcome. No transition sets those two itself."""
    evaluator.propagate()
    queues = QueueChanges(evaluator.crawl.pk, evaluator.knowledge)
    for url in evaluator.judged.values():
        is_wanted = url.due_at is not None and not url.verdict
        url.queue_id = queues.id_for(url.url, evaluator.rules.quota_key(url.url)) if is_wanted else None
    changes = list(evaluator.rows.changes())
    to_index = {
        url.pk for url in evaluator.rows.by_ids(evaluator.new_content) if url.outcome == Outcome.INDEXED
    }
    for before, url in changes:
        url.outcome = url.derive_outcome()
        before = before or _NEW
        queues.note(before["queue_id"], url)
        _count(evaluator, before, url)
        if _concerns_index(before, url):
            to_index.add(url.pk)
    evaluator.rows.write(changes)
    dropped = [
        url.pk for before, url in changes if before and before["result"] in _STORED and not url.is_stored
    ]
    sql.table(Page).delete(dropped)
    evaluator.fingerprints.write()
    queues.write(evaluator.now)
    change_log.append(evaluator.crawl.pk, to_index)
    page_moves.announce(evaluator, changes, to_index)
    if totals := evaluator.tallies.write(evaluator.now):
        _enforce_limits(evaluator, totals)
    if any(url.needs_reevaluation for _, url in changes):
        jobs.ensure(evaluator.crawl.pk, "settle")  # runs `crawling/reevaluation.py`
    transaction.on_commit(partial(_remember_links, evaluator))


def _count(evaluator: Evaluator, before: Before, url: Url) -> None:
    if before["outcome"] != url.outcome:
        evaluator.tallies.add(url.host, url.outcome)
        if before["outcome"]:
            evaluator.tallies.add(url.host, before["outcome"], -1)
    if before["restriction"] != url.restriction and before["outcome"] not in ("", Outcome.QUEUED):
        evaluator.tallies.add(url.host, Tally.RESTRICTION_CHANGES)
    if before["verdict"] == Outcome.TRAP:
        evaluator.tallies.add_trapped(url.url, before["verdict_reason"], -1)
    if url.verdict == Outcome.TRAP:
        evaluator.tallies.add_trapped(url.url, url.verdict_reason, 1)


def _concerns_index(before: Before, url: Url) -> bool:
    was_in, is_in = before["outcome"] == Outcome.INDEXED, url.outcome == Outcome.INDEXED
    return was_in != is_in or (
        is_in and (before["directives"], before["restriction"]) != (url.directives, url.restriction)
    )


def _enforce_limits(evaluator: Evaluator, totals: dict[str, int]) -> None:
    """Has queued URLs refused once a page limit is reached, and pauses the crawl at its disk limit."""
    settings, knowledge, crawl_id = evaluator.rules.settings, evaluator.knowledge, evaluator.crawl.pk
    hosts = [host for host, added in knowledge.new_pages.items() if host and added > 0]
    if not hosts:
        return
    if settings.max_pages and totals[Tally.PAGES] >= settings.max_pages:
        filled = Queue.objects.filter(crawl_id=crawl_id, size__gt=0)
        reevaluate_origins(crawl_id, pk__in=filled.values("origin_id"))
    elif settings.max_pages_per_host:
        pages = Tally.objects.filter(crawl_id=crawl_id, name=Tally.PAGES, host__in=hosts)
        full = [
            host for host, count in pages.values_list("host", "count") if count >= settings.max_pages_per_host
        ]
        reevaluate_origins(crawl_id, host__in=full)
    if reason := disk_limit_reached(settings.max_gigabytes, totals):
        running = Crawl.objects.filter(pk=crawl_id, state=Crawl.State.RUNNING)
        if running.update(state=Crawl.State.PAUSED, state_reason=reason, state_changed_at=timezone.now()):
            announce(crawl_id, "paused", reason)


def _remember_links(evaluator: Evaluator) -> None:
    """Adds the URLs that were linked to the URL-seen cache."""
    # Under importance order, each further link to a queued URL raises its credit.
    counts_links = evaluator.rules.settings.order == "importance"
    for (text, restriction), url in evaluator.linked.items():
        if url.via >= Via.LINK and not url.suspect and not (counts_links and url.outcome == Outcome.QUEUED):
            evaluator.seen[url.link_restriction if restriction is None else restriction][text] = url.depth
