"""Histograms of a crawl's fetches over types, languages, statuses and depths."""

from collections import Counter
from http.client import responses
from typing import Any

from django.conf.locale import LANG_INFO

from crawladmin.crawls.models import PAGE
from crawladmin.reports.analysis.discovery_tree import StoredPage
from crawladmin.reports.analysis.scan import UrlRow
from crawladmin.reports.analysis.tables import Row
from fetcher.outcomes import Outcome

MAX_BARS = 15
_ONLY_BY_FETCHING = {Outcome.INDEXED, Outcome.REDIRECT, Outcome.GONE, Outcome.FAILED}


class _Histogram:
    def __init__(self) -> None:
        self.fetched: Counter[Any] = Counter()
        self.kept: Counter[Any] = Counter()

    def add(self, value: str | int, outcome: str) -> None:
        self.fetched[value] += 1
        self.kept[value] += outcome == Outcome.INDEXED

    def bar(self, name: str, values: list[Any]) -> Row:
        return {
            "name": name,
            "value": values[0] if len(values) == 1 else None,
            "fetched": sum(self.fetched[value] for value in values),
            "kept": sum(self.kept[value] for value in values),
        }

    def commonest(self, names: dict[Any, str]) -> list[Row]:
        values = sorted(self.fetched, key=lambda value: (-self.fetched[value], value))
        return self.bars(values, names, "others")

    def bars(self, values: list[Any], names: dict[Any, str], rest: str) -> list[Row]:
        bars = [self.bar(names.get(value, str(value)), [value]) for value in values[:MAX_BARS]]
        return [*bars, self.bar(rest, values[MAX_BARS:])] if values[MAX_BARS:] else bars


class Distributions:
    def __init__(self) -> None:
        self._types, self._languages, self._statuses, self._depths = (
            _Histogram(),
            _Histogram(),
            _Histogram(),
            _Histogram(),
        )
        self._outcomes: Counter[tuple[int, str]] = Counter()  # by status
        self._known: Counter[str] = Counter()  # every URL, by outcome

    def add_urls(self, found: list[UrlRow]) -> None:
        self._known.update(url.outcome for url in found)
        for url in found:
            if url.result:
                self._outcomes[url.status, url.outcome] += 1
                self._statuses.add(url.status, url.outcome)
                if url.result == PAGE:
                    self._depths.add(url.depth, url.outcome)

    def add_page(self, page: StoredPage) -> None:
        if page.result == PAGE:
            self._types.add(page.format, page.outcome)
            self._languages.add(page.language, page.outcome)

    def summary(self) -> dict[str, Any]:
        statuses = {int(code): f"{code:d} {phrase}" for code, phrase in responses.items()} | {0: "no answer"}
        languages = {code: info.get("name", code) for code, info in LANG_INFO.items()}
        return {
            "fetched": self._depths.fetched.total(),
            "kept": self._depths.kept.total(),
            "outcomes": dict(self._known),
            "charts": {
                "types": self._types.commonest({}),
                "languages": self._languages.commonest(languages | {"": "unknown"}),
                "statuses": [self._with_outcome(bar) for bar in self._statuses.commonest(statuses)],
                "depths": self._depths.bars(sorted(self._depths.fetched), {}, "deeper"),
            },
        }

    def _with_outcome(self, bar: Row) -> Row:
        """Names the outcome whose URLs are just those of this status, if there is one."""
        outcomes = {outcome for status, outcome in self._outcomes if status == bar["value"]}
        statuses = {status for status, outcome in self._outcomes if outcome in outcomes}
        is_exact = len(outcomes) == len(statuses) == 1 and outcomes <= _ONLY_BY_FETCHING
        return bar | {"outcome": outcomes.pop() if is_exact else ""}
