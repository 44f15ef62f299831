"""Reading all of a crawl's URLs in short steps, each once, even while the crawl changes them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crawladmin.crawls.models import Job
from crawladmin.db import sql
from fetcher.outcomes import Outcome

WINDOW = 5000


class UrlRow(NamedTuple):
    """Some columns of a Url row."""

    id: int
    url: str
    host: str
    outcome: str
    parent_id: int | None
    via: int
    depth: int
    result: str
    result_reason: str
    status: int
    fetched_at: float | None
    redirect_to: str
    repeats: bool
    suspect: bool


class PercentDone:
    """A job's progress in percent. A pass works in memory, so after a kill it begins again."""

    def __init__(self, job: Job, work: int) -> None:
        job.done, job.total = 0, 100
        self._job, self._work, self._done = job, max(work, 1), 0

    def add(self, work: int) -> None:
        self._done += work
        self._job.done = min(99, 100 * self._done // self._work)


def scan_urls(crawl_id: int, outcomes: Iterable[str] = Outcome) -> Iterator[list[UrlRow]]:
    """Yields URLs by ranges of ids, the table's order on disk. URLs found meanwhile are left out."""
    # SQL, since the ORM makes the whole survey a third slower.
    names = [str(outcome) for outcome in outcomes]
    marks = ", ".join(["%s"] * len(names))
    statement = (
        f"SELECT {', '.join(UrlRow._fields)} FROM crawls_url "
        f"WHERE crawl_id = %s AND outcome IN ({marks}) AND id >= %s AND id < %s"
    )
    last = max(_ends(crawl_id, names, 0, "DESC"), default=0)
    start = 0
    while (start := min(_ends(crawl_id, names, start, "ASC"), default=last + 1)) <= last:
        end = min(start + WINDOW, last + 1)
        yield sorted(map(UrlRow._make, sql.rows(statement, crawl_id, *names, start, end)))
        start = end


def _ends(crawl_id: int, outcomes: list[str], start: int, way: str) -> list[int]:
    """Returns the first or last id of each outcome, from `start` on."""
    end = (
        "(SELECT id FROM crawls_url WHERE crawl_id = %s AND outcome = %s "
        f"AND id >= %s ORDER BY id {way} LIMIT 1)"
    )
    params = [value for outcome in outcomes for value in (crawl_id, outcome, start)]
    return [pk for pk in sql.rows(f"SELECT {', '.join([end] * len(outcomes))}", *params)[0] if pk is not None]
