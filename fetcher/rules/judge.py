"""Decides whether a URL may be fetched. Crawling, explaining and previewing all ask here, so they agree."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from fetcher import urls
from fetcher.documents.formats import unwanted_extension
from fetcher.download import AddressGuard
from fetcher.outcomes import Outcome, Verdict
from fetcher.reasons import Code, load_reason
from fetcher.rules import traps
from fetcher.rules.robots import Robots
from fetcher.rules.scope import Scope
from fetcher.rules.sites import SiteList


@dataclass(frozen=True, slots=True)
class UrlRules:
    blocked: SiteList
    disallowed: SiteList
    scope: Scope
    guard: AddressGuard
    not_traps: SiteList
    formats: tuple[str, ...]
    skip_query_urls: bool
    max_depth: int | None
    max_pages: int | None
    max_pages_per_host: int | None


class UrlFacts(NamedTuple):
    url: str
    parts: urls.UrlParts
    depth: int = 0
    is_seed: bool = False
    is_fetched: bool = False  # it has a result, so a refusal takes any page of it out of the index
    is_linked: bool = True
    is_suspect: bool = False  # only pages that repeat others link to it, so it may be in a trap


class Permission(NamedTuple):
    """An origin's robots.txt rules, and any other reason not to fetch from it."""

    robots: Robots | None = None
    turned_away: str = ""
    private_address: str = ""
    gone: str = ""  # why its pages are out of the index, once its trouble has outlasted the grace period


class Knowledge:
    """What a crawl has learned by fetching. This base knows nothing, like a crawl that has not begun."""

    def permission(self, origin: str) -> Permission:
        return Permission()

    def pages_fetched(self, host: str = "") -> int:
        """Returns the count for one host, or for the whole crawl."""
        return 0

    def original_of(self, facts: UrlFacts) -> str | None:
        """Returns the URL to fetch in place of this one, if its host is a mirror."""
        return None

    def trap_kind(self, pattern: str) -> str | None:
        return None


def judge_url(facts: UrlFacts, rules: UrlRules, knowledge: Knowledge) -> Verdict | None:
    """Returns why the URL must not be fetched or kept, or None if it may be."""
    for check in CHECKS.values():
        if verdict := check(facts, rules, knowledge):
            return verdict
    return None


def _blocklist(facts: UrlFacts, rules: UrlRules, _: Knowledge) -> Verdict | None:
    if rule := rules.blocked.first_match(facts.url):
        return Verdict(Outcome.DISALLOWED, Code.BLOCKLIST(rule.text))
    return None


def _disallowed(facts: UrlFacts, rules: UrlRules, _: Knowledge) -> Verdict | None:
    if rule := rules.disallowed.first_match(facts.url):
        return Verdict(Outcome.DISALLOWED, Code.DISALLOWED(rule.text))
    return None


def _scope(facts: UrlFacts, rules: UrlRules, _: Knowledge) -> Verdict | None:
    if rules.scope.grant(facts.url, facts.parts) is None:
        return Verdict(Outcome.OUT_OF_SCOPE, rules.scope.refusal)
    return None


def _address(facts: UrlFacts, rules: UrlRules, knowledge: Knowledge) -> Verdict | None:
    if rules.guard.host_refusal(facts.parts.host):
        return Verdict(Outcome.PRIVATE, Code.PRIVATE_HOST(facts.parts.host.strip("[]")))
    address = "" if facts.is_fetched else knowledge.permission(facts.parts.origin).private_address
    if address and rules.guard.refusal(address):
        return Verdict(Outcome.PRIVATE, Code.PRIVATE_ADDRESS(facts.parts.host, address))
    return None


def _linked(facts: UrlFacts, _: UrlRules, __: Knowledge) -> Verdict | None:
    if not (facts.is_linked or facts.is_fetched):
        return Verdict(Outcome.OUT_OF_SCOPE, Code.UNLINKED())
    return None


def _length_query_and_type(facts: UrlFacts, rules: UrlRules, _: Knowledge) -> Verdict | None:
    if len(facts.url) > urls.MAX_URL_LENGTH:
        return Verdict(Outcome.LIMIT, Code.LONG_URL(f"{urls.MAX_URL_LENGTH:,}"))
    if facts.is_seed:
        return None
    if rules.skip_query_urls and "?" in facts.url:
        return Verdict(Outcome.DISALLOWED, Code.QUERY())
    if not facts.is_fetched and (extension := unwanted_extension(facts.url, rules.formats)):
        return Verdict(Outcome.UNSUPPORTED, Code.FILE_TYPE(f".{extension}"))
    return None


def _depth(facts: UrlFacts, rules: UrlRules, _: Knowledge) -> Verdict | None:
    if rules.max_depth is not None and facts.depth > rules.max_depth:
        return Verdict(Outcome.LIMIT, Code.MAX_DEPTH(facts.depth, rules.max_depth))
    return None


def _mirror(facts: UrlFacts, _: UrlRules, knowledge: Knowledge) -> Verdict | None:
    if not (facts.is_fetched or facts.is_seed) and (original := knowledge.original_of(facts)):
        return Verdict(Outcome.DUPLICATE, Code.MIRROR(original))
    return None


def _trap(facts: UrlFacts, rules: UrlRules, knowledge: Knowledge) -> Verdict | None:
    if facts.is_seed or facts.is_fetched:
        return None
    found = None
    if kind := traps.endless_shape(facts.parts):
        found = Code.TRAP(kind, traps.pattern_of(facts.parts))
    elif facts.is_suspect:
        patterns = traps.pattern_of(facts.parts), traps.site_pattern_of(facts.parts)
        kinds = ((knowledge.trap_kind(pattern), pattern) for pattern in patterns)
        found = next((Code.TRAP(load_reason(kind), pattern) for kind, pattern in kinds if kind), None)
    if found and not rules.not_traps.first_match(facts.url):
        return Verdict(Outcome.TRAP, found)
    return None


def _robots(facts: UrlFacts, _: UrlRules, knowledge: Knowledge) -> Verdict | None:
    permission = knowledge.permission(facts.parts.origin)
    if permission.turned_away and not facts.is_fetched:
        return Verdict(Outcome.ROBOTS, Code.TURNED_AWAY(load_reason(permission.turned_away)))
    if permission.robots and (line := permission.robots.refusal(facts.url)):
        return Verdict(Outcome.ROBOTS, Code.ROBOTS_LINE(line))
    return None


def _page_limits(facts: UrlFacts, rules: UrlRules, knowledge: Knowledge) -> Verdict | None:
    if facts.is_fetched:
        return None
    if rules.max_pages and knowledge.pages_fetched() >= rules.max_pages:
        return Verdict(Outcome.LIMIT, Code.MAX_PAGES(rules.max_pages))
    if rules.max_pages_per_host and knowledge.pages_fetched(facts.parts.host) >= rules.max_pages_per_host:
        return Verdict(Outcome.LIMIT, Code.MAX_HOST_PAGES(rules.max_pages_per_host))
    return None


def _host_gone(facts: UrlFacts, _: UrlRules, knowledge: Knowledge) -> Verdict | None:
    if facts.is_fetched and (reason := knowledge.permission(facts.parts.origin).gone):
        return Verdict(Outcome.GONE, load_reason(reason))
    return None


# The first to refuse gives the verdict. Explain shows these names.
CHECKS: dict[str, Callable[[UrlFacts, UrlRules, Knowledge], Verdict | None]] = {
    "Blocklist": _blocklist,
    "Disallowed sites": _disallowed,
    "Scope": _scope,
    "Address": _address,
    "Links to it": _linked,
    "Length, query and file type": _length_query_and_type,
    "Depth": _depth,
    "Mirrors": _mirror,
    "Traps": _trap,
    "robots.txt": _robots,
    "Page limits": _page_limits,
    "Host still there": _host_gone,  # last, so that a probe can tell that nothing else refuses a URL
}
