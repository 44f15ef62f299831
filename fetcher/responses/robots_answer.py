"""Interprets the response to a request for robots.txt: its redirects and errors, after RFC 9309."""

from dataclasses import dataclass

from fetcher import urls
from fetcher.documents.html import read_html
from fetcher.domains import is_address, site_of
from fetcher.download import Failure, FailureKind, Response
from fetcher.reasons import Code, Reason
from fetcher.responses.page_answer import REDIRECTS, redirect_in
from fetcher.responses.redirect_chain import MAX_HOPS as MAX_PAGE_HOPS
from fetcher.responses.redirect_chain import RedirectChain
from fetcher.rules.judge import UrlRules
from fetcher.rules.robots import decode_robots
from fetcher.scheduling.politeness import is_transient

MAX_HOPS = 5
_REFRESH_WITHIN = 4096  # bytes; more is not parsed, since no parser process guards this


@dataclass(frozen=True, slots=True)
class Read:
    text: str = ""  # empty when there are no rules
    is_file: bool = True  # false for an error or a web page


@dataclass(frozen=True, slots=True)
class Hop:
    url: str


@dataclass(frozen=True, slots=True)
class TurnedAway:
    """robots.txt redirects somewhere that the crawler must not go, or that has no rules."""

    reason: Reason
    is_deliberate: bool = True  # false where it may lead to an outage's notice


@dataclass(frozen=True, slots=True)
class Private:
    address: str


@dataclass(frozen=True, slots=True)
class Unavailable:
    reason: str


Meaning = Read | Hop | TurnedAway | Private | Unavailable


def interpret(host: str, url: str, hops: int, answer: Response | Failure, rules: UrlRules) -> Meaning:
    """`url` is the one that was requested: the host's own robots.txt, or where `hops` redirects led."""
    elsewhere = site_of(urls.split(url).host) != site_of(host) and not _looks_like_robots(url)
    if isinstance(answer, Failure):
        if answer.kind is FailureKind.PRIVATE and not hops:
            return Private(answer.address)
        if answer.kind is FailureKind.PRIVATE or elsewhere:
            return _sent_to(url, is_deliberate=answer.kind is FailureKind.PRIVATE)
        return Unavailable(answer.reason)
    # A cookie check may take as many hops as it does for a page.
    may_go_on = hops < (MAX_PAGE_HOPS if answer.header("Set-Cookie") else MAX_HOPS)
    if answer.status in REDIRECTS and (target := urls.normalize(answer.location, url)) and may_go_on:
        return hop_refusal(host, target, rules) or Hop(target)
    is_success = 200 <= answer.status < 300
    text = decode_robots(answer.body or b"") if is_success else ""
    is_text_file = is_success and (bool(text) or "html" not in answer.header("Content-Type").lower())
    if elsewhere and not is_text_file:
        return _sent_to(url, is_deliberate=False)
    if is_transient(answer) or answer.status >= 500:
        return Unavailable(f"robots.txt answered HTTP {answer.status}")
    return Read(text, is_text_file)


def past_cookie_check(root: str, url: str, answer: Response, chain: RedirectChain) -> Hop | None:
    """Returns the next request, if what came in place of robots.txt may be a cookie check."""
    own_url = f"{root}/robots.txt"
    if answer.status in (404, 410) or sum(each[0] == chain.requests[0][0] for each in chain.requests) > 1:
        return None
    if chain.cookie_header(own_url):
        return Hop(own_url)
    start = (answer.body or b"")[:_REFRESH_WITHIN] if answer.status < 300 else b""
    redirect = redirect_in(url, answer) or (read_html(url, "text/html", start).refresh if start else None)
    is_own = redirect and redirect.target.startswith(f"{root}/") and not chain.dead_end(redirect.target)
    return Hop(redirect.target) if redirect and is_own else None


def hop_refusal(host: str, target: str, rules: UrlRules) -> TurnedAway | None:
    """robots.txt is exempt from scope, but not from the address guard or the sites to leave alone."""
    target_host = urls.split(target).host
    if len(target) > urls.MAX_URL_LENGTH or rules.guard.host_refusal(target_host):
        return _sent_to(target[: urls.MAX_URL_LENGTH])
    if target_host == host:
        return None
    # A site that points at a bare address is sending the crawler back to itself.
    sends_back = _is_bare(target_host) and not (_is_bare(host) and _looks_like_robots(target))
    if sends_back or rules.blocked.first_match(target) or rules.disallowed.first_match(target):
        return _sent_to(target, is_deliberate=sends_back and not _is_bare(host))
    return None


def _is_bare(host: str) -> bool:
    return host == "localhost" or is_address(host)


def _looks_like_robots(url: str) -> bool:
    path = urls.split(url).target.partition("?")[0].lower()
    return path.endswith(".txt")


def _sent_to(url: str, *, is_deliberate: bool = True) -> TurnedAway:
    return TurnedAway(Code.ROBOTS_REDIRECT(url), is_deliberate)
