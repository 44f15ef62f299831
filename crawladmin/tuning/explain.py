"""Why a URL was or would be fetched, kept or refused. The crawler's code answers, on a `DraftFrontier`."""

from dataclasses import dataclass

from crawladmin.crawling.freshness.placement import Placement, placement_of
from crawladmin.crawls.models import PAGE, Crawl, Url, Via, Visit
from crawladmin.crawls.reasons import reason_of
from crawladmin.crawls.rules import CrawlRules, rules_of
from crawladmin.frontier import DraftFrontier, FrontierTransaction, facts_of, quotas
from crawladmin.tuning.advice import Fix, fix_for
from crawladmin.tuning.reach import Reach
from crawladmin.tuning.sweep import judge_again
from fetcher.outcomes import Outcome, Verdict
from fetcher.reasons import load_reason
from fetcher.rules.judge import CHECKS, UrlFacts
from fetcher.rules.words import RuleTrace

MAX_PATH = 100
MAX_DUPLICATES = 20


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    passed: bool
    detail: str


@dataclass(frozen=True, slots=True)
class QuotaState:
    line: str
    used: int
    limit: int


@dataclass(frozen=True, slots=True)
class Explanation:
    url: str
    url_id: int | None  # None if the crawl has not seen it
    outcome: str
    reason: str
    depth: int | None
    path: list[str]  # from a seed to this URL
    checks: list[Check]  # in order; the first that fails decides
    quotas: list[QuotaState]
    word_rules: list[RuleTrace]  # empty unless the page's text is stored
    duplicate_of: str | None
    duplicates: list[str]  # the first few pages that are duplicates of this one
    visits: list[Visit]  # newest first
    fix: Fix | None
    placement: Placement | None


def explain(crawl: Crawl, text: str, proposed: CrawlRules | None = None) -> Explanation:
    """`text` is a normalised URL. With `proposed`, the answer is for those rules, saved or not."""
    frontier = DraftFrontier(crawl, proposed or rules_of(crawl))
    is_seed = text in frontier.rules.seeds
    url = frontier.suppose_found(text)
    judge_again(frontier, [url], Reach(urls=True, words=True))
    facts, original = facts_of(url), frontier.by_id(url.duplicate_of_id)
    document = frontier.documents_of([url.pk]).get(url.pk) if _has_text(frontier, url) else None
    return Explanation(
        url=text,
        url_id=url.pk,
        outcome=url.derive_outcome(),
        reason=_reason(url, crawl, is_seed),
        depth=url.depth if url.pk or is_seed else None,
        path=_path(frontier, url) if url.pk else [],
        checks=_checks(frontier, facts),
        quotas=_quotas(frontier, text),
        word_rules=frontier.rules.words.trace(text, document.title, document.text) if document else [],
        duplicate_of=original.url if original else None,
        duplicates=_duplicates(url),
        visits=list(Visit.objects.filter(url_id=url.pk).order_by("-pk")[: Visit.KEPT]) if url.pk else [],
        fix=_fix(frontier, url, facts),
        placement=placement_of(frontier, url),
    )


def _has_text(frontier: FrontierTransaction, url: Url) -> bool:
    return url.result == PAGE and frontier.page(url).stored_bytes > 0


def _reason(url: Url, crawl: Crawl, is_seed: bool) -> str:
    if url.pk is None and not (url.verdict or is_seed):
        return "the rules allow it, but no followed page has linked to it yet"
    return reason_of(url, crawl)


def _path(frontier: FrontierTransaction, url: Url) -> list[str]:
    path = [url.url]
    while url.via != Via.SEED and len(path) < MAX_PATH:
        parent = frontier.by_id(url.parent_id)
        if parent is None or parent.url in path:
            break
        path.append((url := parent).url)
    return path[::-1]


def _checks(frontier: FrontierTransaction, facts: UrlFacts) -> list[Check]:
    rules = frontier.rules.urls
    origin = frontier.origin(facts.parts.origin)
    when_passed = {
        "Scope": rules.scope.grant(facts.url, facts.parts) or "",
        "robots.txt": "no line refuses it" if origin and origin.robots_read_at else "not read yet",
    }
    verdicts = {name: check(facts, rules, frontier.knowledge) for name, check in CHECKS.items()}
    return [
        Check(name, verdict is None, str(verdict.reason) if verdict else when_passed.get(name, ""))
        for name, verdict in verdicts.items()
    ]


def _quotas(frontier: FrontierTransaction, text: str) -> list[QuotaState]:
    rules = [
        frontier.rules.quotas[pattern] for pattern in frontier.rules.quota_key(text).split("\n") if pattern
    ]
    return [
        QuotaState(rule.text, quotas.used(frontier.crawl.pk, rule.pattern, frontier.now), rule.quota or 0)
        for rule in rules
    ]


def _duplicates(url: Url) -> list[str]:
    if url.pk is None:
        return []
    return list(Url.objects.filter(duplicate_of_id=url.pk).values_list("url", flat=True)[:MAX_DUPLICATES])


def _fix(frontier: FrontierTransaction, url: Url, facts: UrlFacts) -> Fix | None:
    if not url.verdict:
        return None
    address = frontier.knowledge.permission(facts.parts.origin).private_address
    verdict = Verdict(Outcome(url.verdict), load_reason(url.verdict_reason))
    return fix_for(url.url, verdict, frontier.rules, address)
