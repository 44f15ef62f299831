"""What can become of a URL, and what may be done with a page."""

from dataclasses import dataclass
from enum import IntFlag, StrEnum

from fetcher.reasons import Reason


class Outcome(StrEnum):
    QUEUED = "queued"
    INDEXED = "indexed"
    FILTERED = "filtered"
    FOLLOWED = "followed"
    NOINDEX = "noindex"
    DUPLICATE = "duplicate"
    REDIRECT = "redirect"
    OUT_OF_SCOPE = "out_of_scope"
    DISALLOWED = "disallowed"
    ROBOTS = "robots"
    PRIVATE = "private"
    TRAP = "trap"
    LIMIT = "limit"
    UNSUPPORTED = "unsupported"
    GONE = "gone"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Verdict:
    outcome: Outcome
    reason: Reason

    @property
    def stored(self) -> tuple[str, str]:
        return self.outcome.value, self.reason.stored


class Directive(IntFlag):
    """Restrictions on a page, from the site or the word filter. The values are stored."""

    NOINDEX = 1
    NOFOLLOW = 2
    NOARCHIVE = 4
    NOSNIPPET = 8


NO_DIRECTIVES = Directive(0)
