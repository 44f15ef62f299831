"""What each seed led to, and why some led to nothing."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Url
from crawladmin.db import sql
from crawladmin.reports.analysis.discovery_tree import SeedCounts
from crawladmin.reports.analysis.tables import MAX_ROWS, ReportTable, Row
from crawladmin.wording import GROUPS
from fetcher import urls
from fetcher.outcomes import Outcome
from fetcher.reasons import in_english

_MAX_HOPS = 20
_DEAD = {*GROUPS["errors"], *GROUPS["refused"], Outcome.FILTERED}


class SeedYield:
    def __init__(self, crawl_id: int, counts: SeedCounts, unreachable: dict[str, str]) -> None:
        self._crawl_id, self._counts, self._unreachable = crawl_id, counts, unreachable
        self._dead: list[Row] = []
        self._dead_count = 0

    def find_dead(self) -> Steps:
        for ids in sql.chunks(self._counts.ids.tolist()):
            seeds = sorted(_url_rows(pk__in=ids))
            dead = list(filter(None, map(self._row_if_dead, seeds, self._ends_of(seeds), strict=True)))
            self._dead += dead[: MAX_ROWS - len(self._dead)]
            self._dead_count += len(dead)
            yield

    def tables(self) -> Iterator[ReportTable]:
        ids, fetched, kept, _ = self._counts
        yield ReportTable("seeds", self._rows(np.argsort(-fetched, kind="stable")), len(ids))
        wasteful = np.argsort(kept - fetched, kind="stable")[: np.count_nonzero(fetched > kept)]
        yield ReportTable("wasteful-seeds", self._rows(wasteful), len(wasteful))
        yield ReportTable("dead-seeds", self._dead, self._dead_count)

    def _rows(self, order: NDArray[np.int64]) -> Iterator[Row]:
        for positions in sql.chunks(order[:MAX_ROWS].tolist()):
            ids, fetched, kept, host_pages = (column[positions].tolist() for column in self._counts)
            seeds = {seed.id: seed for seed in _url_rows(pk__in=ids)}
            hosts = dict(Url.objects.filter(pk__in=host_pages).values_list("pk", "host"))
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

    def _ends_of(self, ends: list[Any]) -> list[Any]:
        """Returns the last URL of each one's redirect chain."""
        for _ in range(_MAX_HOPS):
            targets = {end.redirect_to for end in ends if end.outcome == Outcome.REDIRECT}
            found = {row.url: row for row in _url_rows(crawl_id=self._crawl_id, url__in=targets)}
            if not found:
                break
            ends = [
                found.get(end.redirect_to, end) if end.outcome == Outcome.REDIRECT else end for end in ends
            ]
        return ends

    def _row_if_dead(self, seed: Any, end: Any) -> Row | None:
        reason = None
        if end.outcome in _DEAD:
            reason = in_english(end.verdict_reason or end.page_reason or end.result_reason)
        elif end.outcome == Outcome.QUEUED:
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


def _url_rows(**which: object) -> list[Any]:
    columns = "id", "url", "outcome", "redirect_to", "verdict_reason", "page_reason", "result_reason"
    return list(Url.objects.filter(**which).values_list(*columns, named=True))
