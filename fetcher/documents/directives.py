"""Parses robots meta tags, X-Robots-Tag headers and refreshes."""

import re
from collections.abc import Iterable

from fetcher.documents.document import Redirect
from fetcher.identity import ROBOTS_TOKEN
from fetcher.outcomes import NO_DIRECTIVES, Directive
from fetcher.urls import normalize

_PERMANENT_SECONDS = 1
_TEMPORARY_SECONDS = 10

_DIRECTIVES = {
    "noindex": Directive.NOINDEX,
    "nofollow": Directive.NOFOLLOW,
    "none": Directive.NOINDEX | Directive.NOFOLLOW,
    "noarchive": Directive.NOARCHIVE,
    "nocache": Directive.NOARCHIVE,
    "nosnippet": Directive.NOSNIPPET,
}
# A name starts with a letter, so the time in a date is never taken for one.
_TERM = re.compile(r"(?<![\w-])([a-z*][\w./*-]*)(\s*:)?")
_VALUE = re.compile(r"(max-[a-z-]+)\s*[:=]\s*([\w-]*)")
_DATE = re.compile(r"unavailable[_-]after\s*:|\d[\dtz:.+/-]*(?<=\d)|\b(?:gmt|utc)[+-]")
_REFRESH = re.compile(
    r"\s*(\d+(?:\.\d*)?|\.\d+)?(?(1)(?=[\s;,])|(?=;|url\s*=))\s*[;,]?\s*(?:url\s*=\s*)?(.*)",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)


def parse_directives(values: Iterable[str]) -> Directive:
    """Each value is one meta tag or header line. `name:` limits the rest of its line to that bot."""
    found = NO_DIRECTIVES
    for value in values:
        applies = True
        for name, colon in _TERM.findall(_DATE.sub(" ", _VALUE.sub(_plain_term, value.lower()))):
            if colon and name not in _DIRECTIVES:
                applies = name.partition("/")[0] in (ROBOTS_TOKEN.lower(), "robots", "*")
            elif applies:
                found |= _DIRECTIVES.get(name, NO_DIRECTIVES)
    return found


def _plain_term(setting: re.Match[str]) -> str:
    """Of the settings with a value only one matters, and `max-image-preview: none` is not `none`."""
    return "nosnippet" if setting.groups() == ("max-snippet", "0") else ""


def parse_refresh(value: str, base_url: str) -> Redirect | None:
    """Returns the redirect that a meta refresh or Refresh header amounts to, if any."""
    seconds, href = split_refresh(value)
    target = normalize(href, base_url) if href else None
    return None if target is None or target == base_url else timed_redirect(seconds, target)


def timed_redirect(seconds: float, target: str) -> Redirect | None:
    """After a long delay the page was there to be read, so it is no redirect."""
    return Redirect(target, seconds <= _PERMANENT_SECONDS) if seconds <= _TEMPORARY_SECONDS else None


def split_refresh(value: str) -> tuple[float, str]:
    """Returns the delay and the address as written, which is empty when there is none."""
    match = _REFRESH.match(value)
    if match is None:
        return 0, ""
    href = match[2].strip()
    if href.startswith(("'", '"')):
        href = href[1:].partition(href[0])[0]
    return float(match[1] or 0), href
