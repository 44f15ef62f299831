"""Reduces a response to a signature that does not depend on its URL, so that responses can be compared."""

from enum import StrEnum
from typing import NamedTuple

from fetcher import urls
from fetcher.documents.document import Redirect
from fetcher.download import Failure, FailureKind, Response
from fetcher.outcomes import Outcome, Verdict
from fetcher.parse.parsed_page import ParsedPage
from fetcher.responses.redirect_chain import RedirectChain
from fetcher.scheduling import politeness

_LABEL_LENGTH = 200


class Kind(StrEnum):
    DOWN = "down"  # no answer, or one that may pass: 5xx, 429
    REFUSED = "refused"  # any other error
    MISSING = "missing"  # 404 or 410
    REDIRECT = "redirect"  # temporary
    MOVED = "moved"
    PAGE = "page"


ERRORS = (Kind.DOWN, Kind.REFUSED)  # with nothing to compare them to, these still mean trouble
CONTENT = (Kind.REDIRECT, Kind.MOVED, Kind.PAGE)  # these differ from URL to URL on a healthy site


class Signature(NamedTuple):
    kind: Kind
    key: str  # equal for one and the same answer
    label: str  # for the operator
    # How many URLs in a row must give it before the host is checked. More where healthy sites often do.
    needed: int = 3
    outline: str = ""  # a page's key, less all numbers


def signature_of(
    url: str, chain: str, answer: Response | Failure, meaning: ParsedPage | Redirect | Verdict
) -> Signature | None:
    """Returns None for an answer that says nothing about the host."""
    if isinstance(meaning, ParsedPage):
        key, outline, is_short = meaning.keys
        title = f": “{meaning.title[:_LABEL_LENGTH]}”" if meaning.title else ""
        return Signature(Kind.PAGE, key, f"one page for every URL{title}", 2 if is_short else 3, outline)
    if isinstance(meaning, Redirect):
        return _of_redirect(url, chain, answer, meaning) if isinstance(answer, Response) else None
    if isinstance(answer, Failure) and answer.kind is FailureKind.TOO_LARGE:
        return None
    if isinstance(answer, Failure) or politeness.is_transient(answer):
        # A failing server mixes resets, 502 and 503, so they count as one answer.
        return Signature(Kind.DOWN, Kind.DOWN.value, str(meaning.reason))
    if answer.status < 300:
        key = f"{meaning.reason} {answer.header('Content-Length') or url}"
        return Signature(Kind.PAGE, key, f"one file for every URL: {meaning.reason}")
    if meaning.outcome is Outcome.GONE:
        return Signature(Kind.MISSING, Kind.MISSING.value, str(meaning.reason))
    return Signature(Kind.REFUSED, str(answer.status), str(meaning.reason), 2)


def place_of(redirect: Redirect) -> str:
    """Returns the target, without the query if it is temporary, which mostly names the way back."""
    return (redirect.target if redirect.permanent else redirect.target.partition("?")[0])[:_LABEL_LENGTH]


def keeps_path(url: str, redirect: Redirect) -> bool:
    """Whether the page has moved for good to the same name elsewhere, which no outage looks like."""
    old, new = (urls.split(each).target.rstrip("/") for each in (url, redirect.target))
    return redirect.permanent and (new.endswith(old) if old else not new)


def _of_redirect(url: str, chain: str, answer: Response, redirect: Redirect) -> Signature:
    if reason := RedirectChain.load(chain).after(url, answer).dead_end(redirect.target):
        return Signature(Kind.REFUSED, "loop", str(reason), 2)
    place = place_of(redirect)
    if redirect.permanent:
        return Signature(Kind.MOVED, place, f"a redirect to {place}")
    return Signature(Kind.REDIRECT, place, f"a redirect to {place}", 2)
