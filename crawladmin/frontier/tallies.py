"""Updates the counters that screens read. Plain SQL, since the ORM has no upsert that adds."""

from collections import Counter

from crawladmin.crawls.models import Sample, Tally
from crawladmin.db import sql
from fetcher.reasons import Code, Reason, load_reason


class Tallies:
    def __init__(self, crawl_id: int) -> None:
        self._crawl_id = crawl_id
        self._steps: Counter[tuple[str, str]] = Counter()
        self._trapped: Counter[tuple[str, str]] = Counter()  # by kind and pattern
        self._trap_examples: dict[str, str] = {}

    def add(self, host: str, name: str, step: int = 1) -> None:
        self._steps[host, name] += step

    def add_trapped(self, url: str, reason: str, step: int) -> None:
        match load_reason(reason):
            case Reason(Code.TRAP, (Reason() as kind, str() as pattern)):
                self._trapped[kind.stored, pattern] += step
                self._trap_examples.setdefault(pattern, url)

    def write(self, now: float) -> dict[str, int] | None:
        """Returns the crawl's totals, if any changed."""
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
        totals = Tally.of(self._crawl_id)
        Sample.record(self._crawl_id, now, totals)
        return totals

    def _write_traps(self) -> None:
        sql.run_many(
            "INSERT INTO crawls_trap (crawl_id, kind, pattern, example, refused, evidence, confirmed) "
            "VALUES (%s, %s, %s, %s, %s, 0, FALSE) "
            "ON CONFLICT (crawl_id, pattern) DO UPDATE SET refused = crawls_trap.refused + excluded.refused",
            [
                (self._crawl_id, kind, pattern, self._trap_examples[pattern], step)
                for (kind, pattern), step in self._trapped.items()
                if step
            ],
        )
