"""Keeping the counters that screens read in step with the rows."""

from collections import Counter

from crawladmin.crawls.models import Sample, Tally
from crawladmin.db import sql
from fetcher.outcomes import Outcome
from fetcher.rules.judge import TRAP_SEPARATOR


class Tallies:
    def __init__(self, crawl_id: int) -> None:
        self._crawl_id = crawl_id
        self._steps: Counter[tuple[str, str]] = Counter()
        self._trapped: Counter[str] = Counter()
        self._trap_examples: dict[str, str] = {}

    def add(self, host: str, name: str, step: int = 1) -> None:
        self._steps[host, name] += step

    def add_trapped(self, url: str, reason: str, step: int) -> None:
        self._trapped[reason] += step
        self._trap_examples.setdefault(reason, url)

    def write(self, now: float) -> dict[str, int] | None:
        """Gives the crawl's totals, if any changed."""
        self._write_traps()
        steps = Counter({key: step for key, step in self._steps.items() if step})
        if not steps:
            return None
        for (_, name), step in list(steps.items()):
            steps[Tally.WHOLE_CRAWL, name] += step
        sql.run_many(
            "INSERT INTO crawls_tally (crawl_id, host, name, count) VALUES (%s, %s, %s, %s) "
            "ON CONFLICT (crawl_id, host, name) DO UPDATE SET count = crawls_tally.count + excluded.count",
            [(self._crawl_id, host, name, step) for (host, name), step in steps.items()],
        )
        totals = dict(
            sql.rows("SELECT name, count FROM crawls_tally WHERE crawl_id = %s AND host = ''", self._crawl_id)
        )
        sql.run(
            "INSERT INTO crawls_sample (crawl_id, at, pages, indexed, queued) VALUES (%s, %s, %s, %s, %s) "
            "ON CONFLICT (crawl_id, at) DO UPDATE "
            "SET pages = excluded.pages, indexed = excluded.indexed, queued = excluded.queued",
            self._crawl_id,
            int(now) // Sample.SECONDS * Sample.SECONDS,
            *(totals.get(name, 0) for name in (Tally.PAGES, Outcome.INDEXED, Outcome.QUEUED)),
        )
        return totals

    def _write_traps(self) -> None:
        sql.run_many(
            "INSERT INTO crawls_trap (crawl_id, kind, pattern, example, refused, evidence, confirmed) "
            "VALUES (%s, %s, %s, %s, %s, 0, FALSE) "
            "ON CONFLICT (crawl_id, pattern) DO UPDATE SET refused = crawls_trap.refused + excluded.refused",
            [
                (self._crawl_id, *reason.split(TRAP_SEPARATOR, 1), self._trap_examples[reason], step)
                for reason, step in self._trapped.items()
                if step
            ],
        )
