"""Decides whether a URL may be fetched. Crawling, explaining and previewing all ask here, so they agree."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from fetcher import urls
from fetcher.documents.formats import type_refusal, unwanted_extension
from fetcher.download import AddressGuard
from fetcher.outcomes import Outcome, Verdict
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
    is_fetched: bool = False
    is_linked: bool = True
    is_suspect: bool = False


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
        return Verdict(Outcome.DISALLOWED, f"on the installation’s blocklist: {rule.text}")
    return None


def _disallowed(facts: UrlFacts, rules: UrlRules, _: Knowledge) -> Verdict | None:
    if rule := rules.disallowed.first_match(facts.url):
        return Verdict(Outcome.DISALLOWED, f"disallowed by {rule.text}")
    return None


def _scope(facts: UrlFacts, rules: UrlRules, _: Knowledge) -> Verdict | None:
    if rules.scope.grant(facts.url, facts.parts) is None:
        return Verdict(Outcome.OUT_OF_SCOPE, rules.scope.refusal)
    return None


def _address(facts: UrlFacts, rules: UrlRules, knowledge: Knowledge) -> Verdict | None:
    if reason := rules.guard.host_refusal(facts.parts.host):
        return Verdict(Outcome.PRIVATE, reason)
    address = "" if facts.is_fetched else knowledge.permission(facts.parts.origin).private_address
    if address and (reason := rules.guard.refusal(address)):
        return Verdict(Outcome.PRIVATE, f"{facts.parts.host} resolves to {address}, and {reason}")
    return None


def _linked(facts: UrlFacts, _: UrlRules, __: Knowledge) -> Verdict | None:
    if not (facts.is_linked or facts.is_fetched):
        return Verdict(Outcome.OUT_OF_SCOPE, "no followed page links to it any more")
    return None


def _form(facts: UrlFacts, rules: UrlRules, _: Knowledge) -> Verdict | None:
    if len(facts.url) > urls.MAX_URL_LENGTH:
        return Verdict(Outcome.LIMIT, f"the URL is longer than {urls.MAX_URL_LENGTH:,} characters")
    if facts.is_seed:
        return None
    if rules.skip_query_urls and "?" in facts.url:
        return Verdict(Outcome.DISALLOWED, "it has a query string, and skip_query_urls is on")
    if not facts.is_fetched and (extension := unwanted_extension(facts.url, rules.formats)):
        return Verdict(Outcome.UNSUPPORTED, type_refusal(f".{extension}"))
    return None


def _depth(facts: UrlFacts, rules: UrlRules, _: Knowledge) -> Verdict | None:
    if rules.max_depth is not None and facts.depth > rules.max_depth:
        return Verdict(Outcome.LIMIT, f"depth {facts.depth} is past max_depth = {rules.max_depth}")
    return None


def _mirror(facts: UrlFacts, _: UrlRules, knowledge: Knowledge) -> Verdict | None:
    if not (facts.is_fetched or facts.is_seed) and (original := knowledge.original_of(facts)):
        return Verdict(Outcome.DUPLICATE, f"its host is a mirror; the original is {original}")
    return None


def _trap(facts: UrlFacts, rules: UrlRules, knowledge: Knowledge) -> Verdict | None:
    if facts.is_seed or facts.is_fetched:
        return None
    found = None
    if kind := traps.endless_shape(facts.parts):
        found = kind, traps.pattern_of(facts.parts)
    elif facts.is_suspect:
        patterns = traps.pattern_of(facts.parts), traps.site_pattern_of(facts.parts)
        found = next(
            ((kind, pattern) for pattern in patterns if (kind := knowledge.trap_kind(pattern))), None
        )
    if found and not rules.not_traps.first_match(facts.url):
        return Verdict(Outcome.TRAP, TRAP_SEPARATOR.join(found))
    return None


def _robots(facts: UrlFacts, _: UrlRules, knowledge: Knowledge) -> Verdict | None:
    permission = knowledge.permission(facts.parts.origin)
    if permission.turned_away and not facts.is_fetched:
        return Verdict(Outcome.ROBOTS, f"the site turns the crawler away: {permission.turned_away}")
    if permission.robots and (line := permission.robots.refusal(facts.url)):
        return Verdict(Outcome.ROBOTS, f"robots.txt says {line}")
    return None


def _page_limits(facts: UrlFacts, rules: UrlRules, knowledge: Knowledge) -> Verdict | None:
    if facts.is_fetched:
        return None
    if rules.max_pages and knowledge.pages_fetched() >= rules.max_pages:
        return Verdict(Outcome.LIMIT, f"the crawl reached max_pages = {rules.max_pages}")
    if rules.max_pages_per_host and knowledge.pages_fetched(facts.parts.host) >= rules.max_pages_per_host:
        return Verdict(Outcome.LIMIT, f"its host reached max_pages_per_host = {rules.max_pages_per_host}")
    return None


def _host_gone(facts: UrlFacts, _: UrlRules, knowledge: Knowledge) -> Verdict | None:
    if facts.is_fetched and (reason := knowledge.permission(facts.parts.origin).gone):
        return Verdict(Outcome.GONE, reason)
    return None


TRAP_SEPARATOR = ", under "  # between a trap's kind and its pattern, in a reason
CHECKS: dict[str, Callable[[UrlFacts, UrlRules, Knowledge], Verdict | None]] = {
    "Blocklist": _blocklist,
    "Disallowed sites": _disallowed,
    "Scope": _scope,
    "Address": _address,
    "Links to it": _linked,
    "Length, query and file type": _form,
    "Depth": _depth,
    "Mirrors": _mirror,
    "Traps": _trap,
    "robots.txt": _robots,
    "Page limits": _page_limits,
    "Host still there": _host_gone,  # last, so that a probe can tell that nothing else refuses a URL
}
