"""Detects crawler traps: endless URL spaces.

Some show in the URL alone. Otherwise it takes evidence: a URL is suspect when only pages that repeat
others link to it, and each suspect that turns out to be one more repeat counts against its pattern. One that
holds something new clears the pattern. So a real archive is crawled whole, however long.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from fetcher import urls
from fetcher.documents.document import Document
from fetcher.documents.volatile_text import CALENDAR_WORDS
from fetcher.domains import site_of, without_www
from fetcher.reasons import Code, Reason

MAX_SEGMENTS = 32
MAX_HOST_LABELS = 10
MAX_PARAMETERS = 24
MAX_YEARS_AHEAD = 30
EVIDENCE_NEEDED = 12_000
# The weight of one more repeat. Pages that differ only in numbers may well be real, so they weigh little.
_STRONG, _MEDIUM, _WEAK = 400, 60, 1
_SITE_WEIGHT = 20

_DATE_NAME = r"(?:cal(?:endar)?_?)?(?:year|yr|month|week|day|date)"
_CALENDAR = re.compile(
    rf"calend|kalend|agenda|[?&](?:{_DATE_NAME}|y|m)=-?\d|(?<!\d)(?:19|20)\d\d[-/](?:0?[1-9]|1[0-2])(?!\d)"
    rf"|/(?:{_DATE_NAME})/\d|(?<!\d)(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d(?!\d)"
    r"|(?:events?|diary|schedule)/(?:19|20)\d\d(?!\d)",
    re.IGNORECASE,
)
_SAYS_EMPTY = re.compile(
    r"\b(?:nothing (?:\w+ )?(?:planned|scheduled|found|here|to|on|yet)|not found|is empty"
    r"|no (?:\w+ )?(?:results|posts|entries|items|articles|products|records|matches|events|bookings)"
    r"|keine (?:ergebnisse|einträge|termine|veranstaltungen)|aucun (?:résultat|article|événement)"
    r"|(?:no hay|sin) (?:resultados|eventos)|ничего не найдено)\b",
    re.IGNORECASE,
)
_YEAR = re.compile(
    r"[?&](?:cal(?:endar)?_?)?(?:year=(\d{4,9})(?!\d)|(?:month|date|day)=(\d{4})-\d)", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Sign:
    kind: Reason
    weight: int

    @property
    def may_be_real(self) -> bool:
        return self.weight == _WEAK

    @property
    def site_weight(self) -> int:
        """The whole site takes a little, for traps whose URLs share no folder."""
        return min(self.weight, _SITE_WEIGHT)


def endless_shape(parts: urls.UrlParts) -> Reason | None:
    """Returns the kind of trap that the URL alone shows, if any."""
    path, _, query = parts.target.partition("?")
    if path.count("/") > 3 and (found := _endless_path([segment for segment in path.split("/") if segment])):
        return found
    if parts.host.count(".") >= MAX_HOST_LABELS:
        return Code.LONG_HOST(MAX_HOST_LABELS)
    if query:
        pairs = query.split("&")
        if len(pairs) > MAX_PARAMETERS or (len(pairs) > 2 and max(Counter(pairs).values()) > 2):
            return Code.GROWING_QUERY()
        year = _YEAR.search(parts.target)
        # Thai and Hebrew calendars count from other years, so only the century ahead is taken for the future.
        if year and MAX_YEARS_AHEAD < int(year[1] or year[2]) - date.today().year < 100:
            return Code.FAR_CALENDAR(MAX_YEARS_AHEAD)
    return None


def pattern_of(parts: urls.UrlParts) -> str:
    """Returns a site rule for the URLs that one script or folder probably serves along with this one."""
    path, mark, _ = parts.target.lower().partition("?")
    first, slash, _ = path[1:].partition("/")
    folder = with_any_numbers(first)
    if slash or mark:
        return f"{_hosts_like(parts)}/{folder}{slash or mark}"
    return site_pattern_of(parts)


def with_any_numbers(path: str) -> str:
    """Replaces numbers with `*`, for a site rule. The digits of a percent-escape stay."""
    return re.sub(r"(%[0-9A-Fa-f]{2})|[\d*$]+", lambda found: found[1] or "*", path)


def site_pattern_of(parts: urls.UrlParts) -> str:
    return f"{_hosts_like(parts)}/"


def offers_facets(url: str, parent: str, targets: Iterable[str], suspect: bool) -> bool:
    """Whether the page narrows a list that its parent showed, and offers to narrow it further."""
    script, _, query = url.partition("?")
    parent_script, _, parent_query = parent.partition("?")
    if not query or script != parent_script:
        return False
    filters = _filters(query)
    if not (suspect or _filters(parent_query) < filters):
        return False
    variants = (target.partition("?")[2] for target in targets if target.startswith(f"{script}?"))
    return sum(filters < _filters(variant) for variant in variants) >= 2


def sign_of(url: str, parent: str, page: Document, *, is_copy: bool, is_facet: bool) -> Sign:
    """Returns the kind of trap, and the weight of evidence, for a repeat that only repeats link to."""
    parts = urls.split(url)
    if is_facet:
        return Sign(Code.FACETS(), _STRONG)
    if parent and parts.host != urls.split(parent).host:
        return Sign(Code.SUBDOMAINS(), _STRONG)
    if _CALENDAR.search(parts.target):
        return Sign(Code.EMPTY_CALENDAR(), _STRONG)
    if is_copy:
        return Sign(Code.COPIES(), _STRONG)
    if _SAYS_EMPTY.search(page.text):
        return Sign(Code.EMPTY_PAGES(), _STRONG)
    if not CALENDAR_WORDS.isdisjoint(page.title.lower().split()):
        return Sign(Code.ONLY_DATES(), _MEDIUM)
    return Sign(Code.ONLY_NUMBERS(), _WEAK)


def _hosts_like(parts: urls.UrlParts) -> str:
    site = site_of(parts.host)
    port = parts.origin.rpartition(parts.host)[2]
    return f"{site}{port}" if without_www(parts.host) == site else f"*.{site}{port}"


def _endless_path(segments: list[str]) -> Reason | None:
    if len(segments) > MAX_SEGMENTS:
        return Code.DEEP_PATH(MAX_SEGMENTS)
    # Numbers repeat in real dates, ids and tile maps, and short names in hashed folders.
    names = [segment for segment in segments if len(segment) > 2 and not segment.isdigit()]
    if len(segments) - len(set(segments)) < 3:
        return None
    pairs = Counter(pairwise(segments))
    if any(count >= (3 if set(pair) & set(names) else 8) for pair, count in pairs.items()):
        return Code.REPEATING_PATH()
    return None


def _filters(query: str) -> set[tuple[str, str]]:
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    return {(name, each) for name, _, value in pairs for each in re.split(r",|%2C|%7C", value)}
