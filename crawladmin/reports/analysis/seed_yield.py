"""What each seed led to, and why some led to nothing."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawladmin.crawls.jobs import Steps
from crawladmin.db import sql
from crawladmin.reports.analysis.lineage import SeedCounts
from crawladmin.reports.analysis.tables import MAX_ROWS, Row, Table
from crawladmin.wording import GROUPS
from fetcher import urls
from fetcher.outcomes import Outcome
from fetcher.reasons import in_english

_MAX_HOPS = 20
_DEAD = {*GROUPS["errors"], *GROUPS["refused"], Outcome.FILTERED}
_FATES = (
    "SELECT id, url, outcome, redirect_to, "
    "COALESCE(NULLIF(verdict_reason, ''), NULLIF(page_reason, ''), result_reason) FROM crawls_url WHERE "
)


class _Fate(NamedTuple):
    id: int
    url: str
    outcome: str
    redirect_to: str
    reason: str


class SeedYield:
    def __init__(self, crawl_id: int, counts: SeedCounts, unreachable: dict[str, str]) -> None:
        self._crawl_id, self._counts, self._unreachable = crawl_id, counts, unreachable
        self._dead: list[Row] = []
        self._dead_count = 0

    def find_dead(self) -> Steps:
        for ids in sql.chunks(self._counts.ids.tolist()):
            seeds = sorted(_fates("id IN ({})", ids))
            dead = [
                row for pair in zip(seeds, self._ends_of(seeds), strict=True) if (row := self._death(*pair))
            ]
            self._dead += dead[: MAX_ROWS - len(self._dead)]
            self._dead_count += len(dead)
            yield

    def tables(self) -> Iterator[Table]:
        ids, fetched, kept, _ = self._counts
        yield Table("seeds", self._rows(np.argsort(-fetched, kind="stable")), len(ids))
        wasteful = np.argsort(kept - fetched, kind="stable")[: np.count_nonzero(fetched > kept)]
        yield Table("wasteful-seeds", self._rows(wasteful), len(wasteful))
        yield Table("dead-seeds", self._dead, self._dead_count)

    def _rows(self, order: NDArray[np.int64]) -> Iterator[Row]:
        for positions in sql.chunks(order[:MAX_ROWS].tolist()):
            ids, fetched, kept, host_pages = (column[positions].tolist() for column in self._counts)
            seeds = {seed.id: seed for seed in _fates("id IN ({})", ids)}
            hosts = dict(sql.rows_in("SELECT id, host FROM crawls_url WHERE id IN ({})", host_pages))
            for pk, pages, indexed, host_page in zip(ids, fetched, kept, host_pages, strict=True):
                seed = seeds[pk]
                yield {
                    "name": seed.url,
                    "url_id": pk,
                    "outcome": seed.outcome,
                    "fetched": pages,
                    "kept": indexed,
                    "listed_by": {"host": hosts[host_page]} if host_page else None,
                }

    def _ends_of(self, ends: list[_Fate]) -> list[_Fate]:
        """Where each one's redirects lead."""
        for _ in range(_MAX_HOPS):
            targets = {end.redirect_to for end in ends if end.outcome == Outcome.REDIRECT}
            found = {
                fate.url: fate
                for fate in _fates("crawl_id = %s AND url IN ({})", list(targets), self._crawl_id)
            }
            if not found:
                break
            ends = [
                found.get(end.redirect_to, end) if end.outcome == Outcome.REDIRECT else end for end in ends
            ]
        return ends

    def _death(self, seed: _Fate, end: _Fate) -> Row | None:
        reason = in_english(end.reason) if end.outcome in _DEAD else None
        if end.outcome == Outcome.QUEUED:
            reason = self._unreachable.get(urls.split(end.url).origin)
        if reason is None:
            return None
        redirects_to = "" if end is seed else end.url
        return {
            "name": seed.url,
            "url_id": seed.id,
            "outcome": end.outcome,
            "reason": reason,
            "redirects_to": redirects_to,
        }


def _fates(where: str, values: Sequence[object], *params: object) -> list[_Fate]:
    return [_Fate._make(row) for row in sql.rows_in(_FATES + where, values, *params)]
