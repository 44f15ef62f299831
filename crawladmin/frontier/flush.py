"""Writing what a ledger worked out: rows, queues, counters and index changes, in its one transaction."""

from functools import partial
from typing import TYPE_CHECKING

from django.db import transaction
from django.utils import timezone

from crawladmin.crawls import change_log, jobs
from crawladmin.crawls.control import disk_limit_reached
from crawladmin.crawls.events import announce
from crawladmin.crawls.models import LISTING, PAGE, Crawl, Page, Tally, Url, Via
from crawladmin.db import sql
from crawladmin.frontier import successions
from crawladmin.frontier.queues import Queues
from crawladmin.frontier.row_cache import Before
from fetcher.outcomes import Outcome

if TYPE_CHECKING:
    from crawladmin.frontier.transaction import FrontierTransaction

_STORED = (PAGE, LISTING)
_NEW: Before = {"outcome": "", "queue_id": None, "verdict": "", "directives": 0, "restriction": 0}


def write(frontier: FrontierTransaction) -> None:
    queues = Queues(frontier.crawl.pk, frontier.knowledge)
    for url in frontier.judged.values():
        is_wanted = url.due_at is not None and not url.verdict
        url.queue_id = queues.id_for(url.url, frontier.rules.quota_key(url.url)) if is_wanted else None
    changes = list(frontier.book.changes())
    to_index = {
        url.pk for url in frontier.book.by_ids(frontier.new_content) if url.outcome == Outcome.INDEXED
    }
    for before, url in changes:
        url.outcome = url.derive_outcome()
        before = before or _NEW
        queues.note(before["queue_id"], url)
        _count(frontier, before, url)
        if _concerns_index(before, url):
            to_index.add(url.pk)
    frontier.book.write(changes)
    dropped = [
        url.pk for before, url in changes if before and before["result"] in _STORED and not url.is_stored
    ]
    sql.table(Page).delete(dropped)
    frontier.fingerprints.write()
    queues.write(frontier.now)
    change_log.append(frontier.crawl.pk, to_index)
    successions.announce(frontier, changes, to_index)
    if totals := frontier.tallies.write(frontier.now):
        _keep_limits(frontier, totals)
    if any(url.needs_reevaluation for _, url in changes):
        jobs.ensure(frontier.crawl.pk, "settle")
    transaction.on_commit(partial(_remember_links, frontier))


def reevaluate_origins(crawl_id: int, where: str, *params: object) -> None:
    """Has a job judge every URL of these origins again."""
    if sql.run(
        f"UPDATE crawls_origin SET reevaluate_from = root || '/' WHERE crawl_id = %s AND {where}",
        crawl_id,
        *params,
    ):
        jobs.ensure(crawl_id, "settle")


def announce_finding(frontier: FrontierTransaction, root: str) -> None:
    """A trap or a mirror is confirmed at this origin. Every process judges by it from its next batch."""
    forget_known_links(frontier)
    reevaluate_origins(frontier.crawl.pk, "root = %s", root)


def forget_known_links(frontier: FrontierTransaction) -> None:
    """Every process drops what it has cached of this crawl's links and findings."""
    frontier.crawl.findings_version += 1
    frontier.crawl.save(update_fields=["findings_version"])
    for depths in frontier.known:
        depths.clear()


def _count(frontier: FrontierTransaction, before: Before, url: Url) -> None:
    if before["outcome"] != url.outcome:
        frontier.tallies.add(url.host, url.outcome)
        if before["outcome"]:
            frontier.tallies.add(url.host, before["outcome"], -1)
    if before["restriction"] != url.restriction and before["outcome"] not in ("", Outcome.QUEUED):
        frontier.tallies.add(url.host, Tally.RESTRICTION_CHANGES)
    if before["verdict"] == Outcome.TRAP:
        frontier.tallies.add_trapped(url.url, before["verdict_reason"], -1)
    if url.verdict == Outcome.TRAP:
        frontier.tallies.add_trapped(url.url, url.verdict_reason, 1)


def _concerns_index(before: Before, url: Url) -> bool:
    was_in, is_in = before["outcome"] == Outcome.INDEXED, url.outcome == Outcome.INDEXED
    return was_in != is_in or (
        is_in and (before["directives"], before["restriction"]) != (url.directives, url.restriction)
    )


def _keep_limits(frontier: FrontierTransaction, totals: dict[str, int]) -> None:
    settings, knowledge, crawl_id = frontier.rules.settings, frontier.knowledge, frontier.crawl.pk
    hosts = [host for host, added in knowledge.new_pages.items() if host and added > 0]
    if not hosts:
        return
    if settings.max_pages and totals[Tally.PAGES] >= settings.max_pages:
        reevaluate_origins(
            crawl_id, "id IN (SELECT origin_id FROM crawls_queue WHERE crawl_id = %s AND size > 0)", crawl_id
        )
    elif settings.max_pages_per_host:
        statement = (
            "SELECT host FROM crawls_tally WHERE crawl_id = %s AND name = %s AND count >= %s AND host IN ({})"
        )
        for (host,) in sql.rows_in(statement, hosts, crawl_id, Tally.PAGES, settings.max_pages_per_host):
            reevaluate_origins(crawl_id, "host = %s", host)
    if reason := disk_limit_reached(settings.max_gigabytes, totals):
        running = Crawl.objects.filter(pk=crawl_id, state=Crawl.State.RUNNING)
        if running.update(state=Crawl.State.PAUSED, state_reason=reason, state_changed_at=timezone.now()):
            announce(crawl_id, "paused", reason)


def _remember_links(frontier: FrontierTransaction) -> None:
    # Under importance order, each further link to a queued URL raises its credit.
    counts_links = frontier.rules.settings.order == "importance"
    for (text, restriction), url in frontier.linked.items():
        if url.via >= Via.LINK and not url.suspect and not (counts_links and url.outcome == Outcome.QUEUED):
            frontier.known[url.link_restriction if restriction is None else restriction][text] = url.depth
