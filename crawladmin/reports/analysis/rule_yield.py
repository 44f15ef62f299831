"""What each line of the rules matched, and what came of it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from crawladmin.crawls.models import PAGE
from crawladmin.crawls.rules import CrawlRules
from crawladmin.reports.analysis.discovery_tree import StoredPage
from crawladmin.reports.analysis.scan import UrlRow
from crawladmin.reports.analysis.tables import ReportTable, Row
from fetcher.outcomes import Outcome
from fetcher.rules.site_patterns import canonical_pattern
from fetcher.rules.site_rule import SiteRule, parse_site_rules
from fetcher.rules.sites import SiteList
from fetcher.rules.word_rule import parse_word_rules

EXAMPLES = 3
_INDEXED, _QUEUED, _DISALLOWED = Outcome.INDEXED.value, Outcome.QUEUED.value, Outcome.DISALLOWED.value


@dataclass(slots=True)
class _Matches:
    urls: int = 0
    fetched: int = 0
    kept: int = 0
    queued: int = 0
    examples: list[tuple[int, str]] = field(default_factory=list)
    start: str = ""  # what all of the URLs start with, after the scheme
    shared_outcome: str = ""  # empty unless all of them have it
    first_line: str = ""  # an earlier line that matched too; empty once this one was the first

    def add(self, url: UrlRow | StoredPage) -> None:
        rest = url.url.partition("://")[2]
        if self.urls < EXAMPLES:
            self.examples.append((url.id, url.url))
        if not self.urls:
            self.start, self.shared_outcome = rest, url.outcome
        elif url.outcome != self.shared_outcome:
            self.shared_outcome = ""
        while not rest.startswith(self.start):
            self.start = self.start[:-1]
        self.urls += 1
        self.fetched += url.result == PAGE
        self.kept += url.outcome == _INDEXED
        self.queued += url.outcome == _QUEUED

    def row(self, kind: str, line: int, text: str) -> Row:
        plain = {
            name: getattr(self, name) for name in ("urls", "fetched", "kept", "queued", "shared_outcome")
        }
        examples = [{"url_id": pk, "url": url} for pk, url in self.examples]
        return {"name": text, "kind": kind, "line": line, **plain, "examples": examples}


_NONE = _Matches()


class _SiteLines:
    """Each line counts every URL that it matches, whether or not another matches it too."""

    def __init__(self, kind: str, rules: list[SiteRule], sites: SiteList) -> None:
        self.kind, self.rules, self._sites = kind, rules, sites
        self._by_line: dict[int, _Matches] = defaultdict(_Matches)

    def add(self, found: list[UrlRow]) -> None:
        for url in found if self.rules else ():
            matching = self._sites.all_matches(url.url)
            for rule in matching:
                matches = self._by_line[rule.line]
                if rule is matching[0] or not matches.urls:
                    matches.first_line = "" if rule is matching[0] else matching[0].text
                matches.add(url)

    def rows(self) -> Iterator[Row]:
        for rule in sorted(self.rules, key=self._order):
            matches = self._by_line.get(rule.line, _NONE)
            yield matches.row(self.kind, rule.line, rule.text) | {"listed_by": _list_filter(rule, matches)}

    def idle(self) -> list[tuple[str, int, str, str]]:
        return [
            (self.kind, rule.line, rule.text, why) for rule in self.rules if (why := self._why_idle(rule))
        ]

    def _order(self, rule: SiteRule) -> tuple[int, int]:
        matches = self._by_line.get(rule.line, _NONE)
        return -matches.fetched, -matches.urls

    def _why_idle(self, rule: SiteRule) -> str:
        matches = self._by_line.get(rule.line, _NONE)
        if not matches.urls:
            return "no URL matches it"
        if self.kind == "quotas":  # every matching quota applies
            return "" if matches.fetched or matches.queued else "none of its URLs was fetched or is queued"
        return matches.first_line and f"earlier lines, such as {matches.first_line}, match all of its URLs"


class RuleYield:
    def __init__(self, rules: CrawlRules) -> None:
        settings = rules.settings
        disallowed = parse_site_rules(settings.disallowed, quotas=True)
        quotas = [rule for rule in disallowed if rule.quota]
        self._lists = self._allowed, self._disallowed, self._quotas = (
            _SiteLines("allowed", parse_site_rules(settings.allowed), rules.urls.scope.allowed),
            _SiteLines("disallowed", [rule for rule in disallowed if not rule.quota], rules.urls.disallowed),
            _SiteLines("quotas", quotas, SiteList(quotas)),
        )
        self._word_rules = parse_word_rules(settings.word_filter)
        self._why_unfired = (
            "it fired on no page" if settings.use_word_filter else "the word filter is switched off"
        )
        self._fired: dict[str, _Matches] = defaultdict(_Matches)

    def add_urls(self, found: list[UrlRow]) -> None:
        self._allowed.add(found)
        self._quotas.add(found)
        # These lines beat every other rule, so no URL with another outcome matches one.
        self._disallowed.add([url for url in found if url.outcome == _DISALLOWED])

    def add_page(self, page: StoredPage) -> None:
        for quoted in set(page.fired.split("\n")) if page.fired else ():
            self._fired[quoted].add(page)

    def tables(self) -> Iterator[ReportTable]:
        for lines in self._lists:
            yield ReportTable(lines.kind, lines.rows(), len(lines.rules))
        words = [
            self._fired.get(rule.quoted, _NONE).row("words", rule.line, rule.quoted)
            for rule in self._word_rules
        ]
        yield ReportTable("words", sorted(words, key=lambda row: -row["urls"]), len(words))
        idle = [each for lines in self._lists for each in lines.idle()]
        idle += [("words", row["line"], row["name"], self._why_unfired) for row in words if not row["urls"]]
        rows = ({"name": text, "kind": kind, "line": line, "reason": why} for kind, line, text, why in idle)
        yield ReportTable("idle-rules", rows, len(idle))


def _list_filter(rule: SiteRule, matches: _Matches) -> dict[str, str] | None:
    """Returns the filter of the URL list that gives just the rule's URLs, if there is one."""
    host, slash, _ = matches.start.partition("/")
    for name, value in {"host": host, "prefix": matches.start}.items() if slash else ():
        if not (name == "host" and ":" in host) and _covers_start(rule, value):
            return {name: value}
    return None


def _covers_start(rule: SiteRule, start: str) -> bool:
    try:
        pattern = canonical_pattern(f"{start}*" if "/" in start else f"{start}/")
    except ValueError:
        return False
    return SiteList([rule]).covering(SiteRule("", pattern, None, 0)) is not None
