"""Hourly quotas. A request is booked before it is sent, and counts until an hour after it ends."""

from dataclasses import dataclass

from crawladmin.crawls import sql
from fetcher.rules.sites import SiteRule

HOUR = 3600
# Longer than a shift and its last request together.
_LATEST_END = 300
_RECHECK_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Full:
    quota: SiteRule
    until: float


def used(crawl_id: int, pattern: str, now: float) -> int:
    statement = "SELECT COUNT(*) FROM crawls_quotause WHERE crawl_id = %s AND pattern = %s AND ended_at > %s"
    return int(sql.rows(statement, crawl_id, pattern, now - HOUR)[0][0])


def book(
    crawl_id: int, shift_id: int, quotas: list[SiteRule], wanted: int, now: float
) -> list[tuple[int, ...]] | Full:
    """Permits for up to `wanted` requests under all these quotas. Call with the crawl's ledger open."""
    for quota in quotas:
        statement = "DELETE FROM crawls_quotause WHERE crawl_id = %s AND pattern = %s AND ended_at <= %s"
        sql.run(statement, crawl_id, quota.pattern, now - HOUR)
    room = {quota: (quota.quota or 0) - used(crawl_id, quota.pattern, now) for quota in quotas}
    if full := [
        Full(quota, _opens_at(crawl_id, quota, -left, now)) for quota, left in room.items() if left <= 0
    ]:
        return max(full, key=lambda each: each.until)
    # A permit that is in hand when its shift is killed counts as used, so few are held.
    count = min(wanted, *room.values(), *(max(1, (quota.quota or 0) // 200) for quota in quotas))
    insert = (
        "INSERT INTO crawls_quotause (crawl_id, pattern, shift_id, ended_at) "
        "VALUES (%s, %s, %s, %s) RETURNING id"
    )
    return [
        tuple(
            sql.rows(insert, crawl_id, quota.pattern, shift_id, now + _LATEST_END)[0][0] for quota in quotas
        )
        for _ in range(count)
    ]


def _opens_at(crawl_id: int, quota: SiteRule, excess: int, now: float) -> float:
    uses = "FROM crawls_quotause WHERE crawl_id = %s AND pattern = %s"
    if sql.rows(f"SELECT 1 {uses} AND ended_at > %s LIMIT 1", crawl_id, quota.pattern, now):
        return now + _RECHECK_SECONDS  # a permit that is still out may come back unused
    statement = f"SELECT ended_at {uses} ORDER BY ended_at LIMIT 1 OFFSET %s"
    return float(sql.rows(statement, crawl_id, quota.pattern, excess)[0][0]) + HOUR
