"""Politeness and retries: the pause after a request, with exponential back-off and Retry-After."""

from dataclasses import dataclass

from fetcher.download import Failure, FailureKind, Response

SLOW_HOST_FACTOR = 2  # so a host spends at most a third of its time on us
MAX_SLOW_PAUSE = 30
MAX_BACKOFF = 600
MAX_RETRY_AFTER = 7 * 86_400
OVERLOADED = (429, 503)
NO_CONNECTION = (FailureKind.UNREACHABLE, FailureKind.PRIVATE)

PAGE_RETRY_SECONDS = (2, 8)
# A host that asks us to slow down gets its pauses from the back-off, and more attempts.
OVERLOAD_ATTEMPTS = 5
RETRY_AFTER_ATTEMPTS = 10
DAY = 86_400
# The pause between probes is as long as the trouble has lasted, within these bounds.
FIRST_PROBE_SECONDS = 3
EARLY_PROBE_SECONDS = 20  # at most, in the first minute; a longer pause is not waited for by a command
_EARLY_SECONDS = 60
# How long the pages of a host in trouble stay in the index. Silence may be the crawler's own network.
GRACE_SECONDS = 3 * DAY
GRACE_SECONDS_WHEN_DOWN = 30 * DAY


@dataclass(frozen=True, slots=True)
class Pause:
    pause: float  # the total, in seconds
    asked: float  # the part that the site asked for, which no setting can shorten
    backoff: float


def pause_after(answer: Response | Failure, delay: float, crawl_delay: float, backoff: float) -> Pause:
    retry_after = answer.retry_after() if isinstance(answer, Response) and answer.status >= 400 else None
    if answer.status in OVERLOADED and retry_after is None:
        backoff = min(max(2 * backoff, 2), MAX_BACKOFF)
    elif answer.status in OVERLOADED:
        backoff = max(backoff, 1)
    else:
        backoff = backoff / 2 if backoff > 0.2 else 0
    asked = max(crawl_delay, backoff, min(retry_after or 0, MAX_RETRY_AFTER))
    for_slowness = min(SLOW_HOST_FACTOR * answer.seconds, MAX_SLOW_PAUSE) if delay else 0
    return Pause(max(delay, for_slowness, asked), asked, backoff)


def is_transient(answer: Response | Failure) -> bool:
    if isinstance(answer, Failure):
        return answer.kind not in (FailureKind.TOO_LARGE, FailureKind.TOO_SLOW)
    return answer.status in (408, 425, 429) or (answer.status >= 500 and answer.status != 501)


def page_retry_in(answer: Response | Failure, attempts: int) -> float | None:
    """Returns the seconds until the next attempt after this many have failed, or None to give up."""
    if not is_transient(answer):
        return None
    if isinstance(answer, Response) and answer.status in OVERLOADED:
        allowed = OVERLOAD_ATTEMPTS if answer.retry_after() is None else RETRY_AFTER_ATTEMPTS
        return PAGE_RETRY_SECONDS[0] if attempts < allowed else None
    return PAGE_RETRY_SECONDS[attempts - 1] if attempts <= len(PAGE_RETRY_SECONDS) else None


def probe_in(age: float, has_answered: bool) -> float:
    """Returns the seconds until the next probe of a host that has been in trouble for `age` seconds."""
    longest = EARLY_PROBE_SECONDS if has_answered and age < _EARLY_SECONDS else DAY
    return min(max(age, FIRST_PROBE_SECONDS), longest)
