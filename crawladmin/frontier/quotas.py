"""Hourly quotas. A request is booked before it is sent, and counts until an hour after it ends."""

import random
from collections.abc import Iterable
from dataclasses import dataclass

from crawladmin.crawls.models import QuotaUse
from crawladmin.crawls.rules import CrawlRules
from crawladmin.db import sql
from crawladmin.frontier.fetch_task import FetchTask
from fetcher.rules.sites import SiteRule

HOUR = 3600
LATEST_END = 300  # longer than a shift and its last request together
RECOUNT_JOB = "quotas"
USES = sql.table(QuotaUse)
_RECHECK_SECONDS = 1.0
_OF_QUOTA = "FROM crawls_quotause WHERE crawl_id = %s AND pattern = %s"


@dataclass(frozen=True, slots=True)
class Full:
    quota: SiteRule
    until: float


def used(crawl_id: int, pattern: str, now: float) -> int:
    return int(
        sql.rows(f"SELECT COUNT(*) {_OF_QUOTA} AND ended_at > %s", crawl_id, pattern, now - HOUR)[0][0]
    )


def book(crawl_id: int, shift_id: int, quotas: list[SiteRule], wanted: int, now: float) -> list[int] | Full:
    """Permits for up to `wanted` requests under all these quotas. Call with the crawl's ledger open."""
    recounting = "SELECT 1 FROM crawls_job WHERE crawl_id = %s AND kind = %s AND state <> 'done'"
    if sql.rows(recounting, crawl_id, RECOUNT_JOB):
        return Full(quotas[0], now + _RECHECK_SECONDS)
    for quota in quotas:
        _prune(crawl_id, quota.pattern, now)
    room = {quota: (quota.quota or 0) - used(crawl_id, quota.pattern, now) for quota in quotas}
    if full := [
        Full(quota, _opens_at(crawl_id, quota, -left, now)) for quota, left in room.items() if left <= 0
    ]:
        return max(full, key=lambda each: each.until)
    # A permit that is in hand when its shift is killed counts as used, so few are held.
    count = min(wanted, *room.values(), *(max(1, (quota.quota or 0) // 200) for quota in quotas))
    permits = [_new_permit() for _ in range(count)]
    common = {"crawl_id": crawl_id, "shift_id": shift_id, "ended_at": now + LATEST_END}
    USES.insert(
        [USES.new(pattern=quota.pattern, permit=permit, **common) for permit in permits for quota in quotas]
    )
    return permits


def give_back(permits: list[int]) -> None:
    sql.run_in("DELETE FROM crawls_quotause WHERE permit IN ({})", permits)


def count_ended(rules: CrawlRules, tasks: Iterable[FetchTask]) -> None:
    """Counts requests under the quotas that cover them now, which an edit may have changed."""
    counted = [task for task in tasks if task.permit or _is_newly_covered(task, rules)]
    _count(rules, [(task, task.ended_at) for task in counted], None)


def count_in_flight(rules: CrawlRules, tasks: Iterable[FetchTask], shift_id: int, now: float) -> None:
    """Books requests that were sent before an edit under the quotas that cover them now."""
    counted = [task for task in tasks if _is_newly_covered(task, rules)]
    _count(rules, [(task, now + LATEST_END) for task in counted], shift_id)


def _is_newly_covered(task: FetchTask, rules: CrawlRules) -> bool:
    if task.rules is rules or task.url_id is None:
        return False
    return rules.quota_key(task.url) not in ("", task.rules.quota_key(task.url))


def _count(rules: CrawlRules, endings: list[tuple[FetchTask, float]], shift_id: int | None) -> None:
    give_back([task.permit for task, _ in endings if task.permit])
    uses = []
    for task, ended_at in endings:
        task.permit = task.permit or _new_permit()
        common = {"crawl_id": task.crawl_id, "permit": task.permit, "url": task.url}
        # A quota that was just removed keeps the use, since it may be put back.
        patterns = rules.quota_key(task.url) or task.rules.quota_key(task.url)
        uses += [
            USES.new(pattern=pattern, shift_id=shift_id, ended_at=ended_at, **common)
            for pattern in patterns.splitlines()
        ]
    USES.insert(uses)


def _new_permit() -> int:
    return random.randrange(1, 2**63)


def _prune(crawl_id: int, pattern: str, now: float) -> None:
    """Keeps the last hour of expired uses, which count again if the clock turns out to have run ahead."""
    last_expired = f"SELECT MAX(ended_at) {_OF_QUOTA} AND ended_at <= %s"
    statement = f"DELETE {_OF_QUOTA} AND ended_at <= ({last_expired}) - {HOUR}"
    sql.run(statement, crawl_id, pattern, crawl_id, pattern, now - HOUR)


def _opens_at(crawl_id: int, quota: SiteRule, excess: int, now: float) -> float:
    later = f"SELECT ended_at {_OF_QUOTA} AND ended_at > %s ORDER BY ended_at LIMIT 1 OFFSET %s"
    if sql.rows(later, crawl_id, quota.pattern, now, 0):
        return now + _RECHECK_SECONDS  # a permit that is still out may come back unused
    found = sql.rows(later, crawl_id, quota.pattern, now - HOUR, excess)
    return float(found[0][0]) + HOUR if found else now
