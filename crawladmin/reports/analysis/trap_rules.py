"""A disallow rule for each trap. Several are drafted and tried on every URL, and the least harmful wins."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import pairwise

from django.db.models import Q

from crawladmin.crawls.models import Trap, Via
from crawladmin.crawls.rules import CrawlRules
from crawladmin.reports.analysis.scan import UrlRow
from crawladmin.reports.analysis.tables import ReportTable, Row
from crawladmin.tuning.advice import Fix
from fetcher import urls
from fetcher.outcomes import Outcome
from fetcher.reasons import in_english
from fetcher.rules.lines import Line
from fetcher.rules.site_rule import SiteRule, parse_site_rule
from fetcher.rules.sites import SiteList
from fetcher.rules.traps import with_any_numbers

MAX_TRAPS = 200
_EXAMPLES = 5
_FOLDERS_TRIED = 4
_PARAMETERS_TRIED = 6
_OF_INTEREST = {Outcome.TRAP, Outcome.INDEXED, Outcome.QUEUED, Outcome.DUPLICATE, Outcome.FOLLOWED}


@dataclass(slots=True)
class _TrialRule:
    rule: SiteRule
    trapped: int = 0  # refused as a trap already
    repeats: int = 0  # pages that add nothing, and queued URLs that only such pages link to
    kept: int = 0  # all that would leave the index, repeats too
    real: int = 0
    real_examples: list[Row] = field(default_factory=list)

    def add(self, url: UrlRow) -> None:
        self.kept += url.outcome == Outcome.INDEXED
        if url.outcome == Outcome.TRAP:
            self.trapped += 1
        elif url.via != Via.SEED and (url.repeats if url.result else url.suspect):
            self.repeats += 1
        elif url.outcome != Outcome.DUPLICATE:
            self.real += 1
            if self.real <= _EXAMPLES:
                self.real_examples.append({"url_id": url.id, "url": url.url})

    @property
    def junk(self) -> int:
        return self.trapped + self.repeats


class TrapRules:
    def __init__(self, crawl_id: int, rules: CrawlRules) -> None:
        found = Trap.objects.filter(Q(confirmed=True) | Q(refused__gt=0), crawl_id=crawl_id)
        self._drafts: list[_TrialRule] = []
        self._by_trap = {
            trap: list(self._draft(trap))
            for trap in found.order_by("-refused", "pk")[:MAX_TRAPS]
            if not _has_a_rule(trap, rules)
        }
        self._sites = SiteList(draft.rule for draft in self._drafts)

    def add_urls(self, found: list[UrlRow]) -> None:
        for url in found if self._drafts else ():
            if url.outcome in _OF_INTEREST:
                for rule in self._sites.all_matches(url.url):
                    self._drafts[rule.line].add(url)

    def table(self) -> ReportTable:
        rows: dict[str, Row] = {}
        for trap, drafts in self._by_trap.items():
            if drafts:
                best = _best(drafts)
                rows.setdefault(best.rule.pattern, _row(trap, best))
        return ReportTable("traps", rows.values(), len(rows))

    def _draft(self, trap: Trap) -> Iterator[_TrialRule]:
        for text in dict.fromkeys(candidate_lines(trap.pattern, trap.example)):
            with suppress(ValueError):  # as when the example is longer than a line may be
                self._drafts.append(_TrialRule(parse_site_rule(Line(len(self._drafts), text))))
                yield self._drafts[-1]


def candidate_lines(pattern: str, example: str) -> Iterator[str]:
    """Yields site rules that match the example, roughly from the narrowest to the widest."""
    parts = urls.split(example)
    host = parts.origin.partition("://")[2]
    path, mark, query = parts.target.partition("?")
    if mark:
        names = [pair.partition("=")[0] for pair in query.split("&") if "=" in pair]
        yield from (f"{host}{path}?*{'&*' * count}" for count in (2, 1) if query.count("&") >= count)
        for name in names[:_PARAMETERS_TRIED]:
            yield f"{host}{path}?{name}=" if query.startswith(f"{name}=") else f"{host}{path}?*&{name}="
        yield f"{host}{path}?"
    folders = path.split("/")[1:-1]
    for (first, second), count in Counter(pairwise(folders)).most_common(1):
        if count > 1:
            yield f"{host}/*{first}/{second}/*{first}/{second}"
    for depth in range(min(len(folders), _FOLDERS_TRIED), 0, -1):
        folder = with_any_numbers("/".join(folders[:depth]))
        yield from [f"{host}/{folder}/*/"] * (len(folders) > depth)
        yield f"{host}/{folder}/"
    yield pattern


def _has_a_rule(trap: Trap, rules: CrawlRules) -> bool:
    lists = rules.urls.not_traps, rules.urls.disallowed, rules.urls.blocked
    return any(each.first_match(trap.example) for each in lists)


def _best(drafts: list[_TrialRule]) -> _TrialRule:
    """Picks the rule that refuses the fewest real pages, of those that catch half the most junk or more."""
    most = max(draft.junk for draft in drafts)
    return min(
        (draft for draft in drafts if 2 * draft.junk >= most), key=lambda draft: (draft.real, -draft.junk)
    )


def _row(trap: Trap, draft: _TrialRule) -> Row:
    counts = {name: getattr(draft, name) for name in ("trapped", "repeats", "kept", "real", "real_examples")}
    fix = Fix("Disallow", "disallowed", draft.rule.text)
    return counts | {
        "name": trap.pattern,
        "kind": in_english(trap.kind),
        "example": trap.example,
        "line": draft.rule.text,
        "fix": asdict(fix) if draft.real <= draft.junk else None,
    }
