"""Whether a page has changed since its last visit. Missing a real change is the worse error."""

import re

from fetcher.documents.document import Document
from fetcher.documents.passing import is_advertisement, without_passing
from fetcher.similarity import are_near, is_rewording, says_not_found

_MOST_CHANGED_LINES = 20
_LONGEST_ADVERTISEMENT = 200
_LONGEST_CLOCK = 100
_SECONDS = re.compile(r"\d:\d\d:\d\d")
_ZONE = re.compile(r"[A-Z]{2,5}|at|\W+")
_LONGEST_OUTAGE_NOTICE = 600
_OUTAGE = re.compile(
    r"\b(?:(?:for|under(?:going)?|scheduled) maintenance|maintenance mode|be (?:right )?back (?:soon|shortly)"
    r"|(?:service|temporarily|currently) (?:unavailable|offline)|account (?:has been )?suspended"
    r"|(?:server|database|fatal|critical|unexpected) error|database connection|bad gateway|gateway time-?out"
    r"|something went wrong|an error (?:has )?occurred)\b",
    re.IGNORECASE,
)


def has_changed(old: Document, new: Document) -> bool:
    """Clocks, counters, advertisements, menus and footers do not count."""
    if (old.title, old.description) != (new.title, new.description):
        return True
    old_lines, new_lines = old.text.split("\n"), new.text.split("\n")
    differing = set(old_lines) ^ set(new_lines)
    if len(differing) > 2 * _MOST_CHANGED_LINES:
        return True
    old_lasting, new_lasting = (_lasting(lines, differing) for lines in (old_lines, new_lines))
    if len(old_lasting) != len(new_lasting):
        return True
    swaps = [pair for pair in zip(old_lasting, new_lasting, strict=True) if pair[0] != pair[1]]
    # One short line that gives way to an unrelated one, in a long article, is an unlabelled advertisement.
    return bool(swaps) and (len(swaps) > 1 or is_rewording(*swaps[0]) or not are_near(old, new))


def is_error_page(document: Document) -> bool:
    """Whether it says little more than that the page is missing or the site is down."""
    content = f"{document.title}\n{document.text}"
    is_outage = len(content) <= _LONGEST_OUTAGE_NOTICE and bool(_OUTAGE.search(content))
    return is_outage or says_not_found(content)


def _lasting(lines: list[str], differing: set[str]) -> list[str]:
    return list(filter(None, (_lasting_part(line) if line in differing else line for line in lines)))


def _lasting_part(line: str) -> str:
    if is_advertisement(line) and len(line) <= _LONGEST_ADVERTISEMENT:
        return ""
    if len(line) <= _LONGEST_CLOCK:
        # A date or time among other words may be the very news, unless it runs to seconds.
        rest = without_passing(line, is_article=True)
        is_bare_clock = ":" in line and rest != line and all(map(_ZONE.fullmatch, rest.split()))
        if is_bare_clock or _SECONDS.search(line):
            return rest
    return without_passing(line, is_article=False)
