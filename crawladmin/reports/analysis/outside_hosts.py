"""Hosts out of scope, ranked by how many of the crawl's kept hosts link to them."""

import heapq
from dataclasses import asdict, dataclass

from crawladmin.crawls.rules import CrawlRules
from crawladmin.reports.analysis.discovery_tree import StoredPage
from crawladmin.reports.analysis.tables import ReportTable, Row
from crawladmin.tuning.advice import fix_for
from fetcher import urls
from fetcher.documents.document import LinkKind, Links
from fetcher.domains import without_www
from fetcher.outcomes import Directive, Outcome, Verdict
from fetcher.rules.judge import Knowledge, UrlFacts, judge_url

MAX_COUNTED = 300_000
MAX_SUGGESTED = 5000
_LINKERS_NAMED = 3
_NOTHING_KNOWN = Knowledge()
_NOFOLLOW = LinkKind.NOFOLLOW.value


@dataclass(slots=True)
class _Outside:
    example: str
    hosts: int = 0
    pages: int = 0
    last_linker: str = ""
    last_page: int = 0
    linkers: tuple[str, ...] = ()


class OutsideHosts:
    def __init__(self, rules: CrawlRules) -> None:
        self._rules = rules
        self._by_host: dict[str, _Outside] = {}
        self.is_complete = True

    def is_source(self, page: StoredPage) -> bool:
        is_followed = not page.directives & Directive.NOFOLLOW.value
        return page.outcome == Outcome.INDEXED and is_followed and self._rules.settings.scope != "web"

    def add_page(self, page: StoredPage, links: Links) -> None:
        """The pages of one host must come in a row, so that it counts once with no set of pairs in memory."""
        linker, home = without_www(page.host), f"{urls.split(page.url).origin}/"
        for target, kind in zip(links.targets, links.kinds, strict=True):
            if kind != _NOFOLLOW and not target.startswith(home):
                parts = urls.split(target)
                if (host := without_www(parts.host)) != linker and self._is_outside(target, parts):
                    self._count(host, target, linker, page)
        if len(self._by_host) > MAX_COUNTED:
            self._by_host = dict(self._most_linked(MAX_COUNTED // 2))
            self.is_complete = False

    def table(self) -> ReportTable:
        rows = (self._row(each) for _, each in self._most_linked(MAX_SUGGESTED))
        return ReportTable("outside-hosts", rows, len(self._by_host))

    def _is_outside(self, target: str, parts: urls.UrlParts) -> bool:
        """Returns whether scope alone keeps the crawl from its host."""
        rules = self._rules.urls
        if rules.scope.grant(target, parts):
            return False
        verdict = judge_url(UrlFacts(target, parts), rules, _NOTHING_KNOWN)
        return bool(
            verdict and verdict.outcome is Outcome.OUT_OF_SCOPE and not rules.guard.host_refusal(parts.host)
        )

    def _count(self, host: str, target: str, linker: str, page: StoredPage) -> None:
        outside = self._by_host.get(host) or self._by_host.setdefault(host, _Outside(target))
        outside.pages += outside.last_page != page.id
        outside.last_page = page.id
        if outside.last_linker != linker:
            outside.last_linker = linker
            outside.hosts += 1
            outside.linkers = (*outside.linkers, page.host)[:_LINKERS_NAMED]

    def _most_linked(self, count: int) -> list[tuple[str, _Outside]]:
        return heapq.nsmallest(
            count, self._by_host.items(), key=lambda each: (-each[1].hosts, -each[1].pages, each[0])
        )

    def _row(self, outside: _Outside) -> Row:
        verdict = Verdict(Outcome.OUT_OF_SCOPE, self._rules.urls.scope.refusal)
        fix = fix_for(outside.example, verdict, self._rules)
        assert fix, "the example is out of scope"
        return {
            "name": urls.split(outside.example).host,
            "hosts": outside.hosts,
            "pages": outside.pages,
            "linkers": list(outside.linkers),
            "example": outside.example,
            "fix": asdict(fix),
        }
