"""Parses the lines of an allowed or disallowed list."""

import re
from functools import partial
from typing import NamedTuple

from fetcher.rules.lines import Line, parse_each
from fetcher.rules.site_patterns import canonical_pattern
from fetcher.urls import MAX_URL_LENGTH

MAX_QUOTA = 1_000_000_000

_SPACED_DOMAIN = re.compile(r"domain\s*:\s*", re.IGNORECASE)
_SITE = re.compile(r"[^\s#]*")
# `#` begins a comment only after white space, and only when no number follows it.
_COMMENT = re.compile(r"\s(?:;|#(?![-+]?\d|\s+\d+\s*$))")
_QUOTA = re.compile(r"[0-9]{1,12}|[0-9]{1,3}(?:,[0-9]{3}){1,3}")


class SiteRule(NamedTuple):
    text: str  # as typed
    pattern: str  # the same for lines that match the same URLs, whatever their quotas
    quota: int | None  # URLs an hour
    line: int

    @property
    def precision(self) -> tuple[int, bool]:
        """Orders rules that match one URL: by length, and then an address above a domain."""
        return len(self.pattern), self.pattern.startswith("http:")


def parse_site_rules(text: str, *, quotas: bool = False) -> list[SiteRule]:
    return parse_each(text, _parse_with_quota if quotas else parse_site_rule)


def parse_site_rule(line: Line, *, quotas: bool = False) -> SiteRule:
    if len(line.text) > MAX_URL_LENGTH:
        raise ValueError(f"the line is longer than {MAX_URL_LENGTH:,} characters")
    site, rest = split_line(line.text)
    quota = _quota(rest, quotas) if rest else None
    return SiteRule(line.text, canonical_pattern(site), quota, line.number)


def split_line(text: str) -> tuple[str, str]:
    """Returns the site, and the quota or comment that follows it."""
    if prefix := _SPACED_DOMAIN.match(text):
        text = "domain:" + text[prefix.end() :]
    site = _SITE.match(text)[0]  # type: ignore[index]
    return site, text[len(site) :]


_parse_with_quota = partial(parse_site_rule, quotas=True)


def _quota(rest: str, quotas: bool) -> int | None:
    rest = _COMMENT.split(rest, maxsplit=1)[0].strip()
    if not rest:
        return None
    if not rest.startswith("#"):
        raise ValueError(
            f"“{rest}” follows the site: write one site on each line, a space in a path as %20, "
            "and ; before a comment"
        )
    number = rest[1:].strip()
    if not _QUOTA.fullmatch(number):
        raise ValueError(f"“{rest}” is not a quota: write a whole number of URLs an hour, such as #100")
    if not quotas:
        raise ValueError(f"a quota such as “{rest}” belongs in Disallowed Sites/Sites with Quotas")
    quota = int(number.replace(",", ""))
    if quota > MAX_QUOTA:
        raise ValueError(f"a quota may be at most {MAX_QUOTA:,} URLs an hour")
    return quota or None
