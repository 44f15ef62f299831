"""A crawl's totals over time, from a fixed number of look-ups however long it has run."""

from dataclasses import dataclass

from crawladmin.crawls.models import Crawl, Sample
from crawladmin.db import sql

POINTS = 80
_RATE_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Totals:
    at: int
    pages: int
    indexed: int
    queued: int


def history_of(crawl: Crawl, now: float) -> list[Totals]:
    """Returns totals from just before the first page until now, or the last change if not running."""
    samples = Sample.objects.filter(crawl=crawl).order_by("at").values_list("at", flat=True)
    first = samples.filter(pages__gt=0).first()
    if first is None:
        return []
    start = first - Sample.SECONDS
    end = max(first, int(now)) if crawl.state == Crawl.State.RUNNING else samples.last() or first
    times = {start + (end - start) * step // POINTS for step in range(POINTS)}
    return _totals_at(crawl.pk, sorted({at - at % Sample.SECONDS for at in times} | {end}))


def pages_per_second(crawl: Crawl, now: float) -> float:
    """Returns the rate over the last minute, or since the crawl was started if that is shorter."""
    if crawl.state != Crawl.State.RUNNING:
        return 0
    seconds = max(Sample.SECONDS, min(_RATE_SECONDS, now - crawl.state_changed_at.timestamp()))
    before, after = _totals_at(crawl.pk, [int(now - seconds) - Sample.SECONDS, int(now)])
    return max(0, after.pages - before.pages) / seconds


def _totals_at(crawl_id: int, times: list[int]) -> list[Totals]:
    # SQL, since the ORM cannot join to a list of values, and would need a query for each.
    moments = ", ".join(f"({at:d})" for at in times)
    rows = sql.rows(
        f"WITH moment (at) AS (VALUES {moments}) SELECT moment.at, s.pages, s.indexed, s.queued FROM moment "
        "LEFT JOIN crawls_sample s ON s.id = (SELECT id FROM crawls_sample WHERE crawl_id = %s "
        "AND at <= moment.at ORDER BY at DESC LIMIT 1) ORDER BY moment.at",
        crawl_id,
    )
    return [Totals(*(value or 0 for value in row)) for row in rows]
