"""Numbers, times and outcomes as people read them."""

from datetime import UTC, datetime

from django.utils import timezone

from fetcher.outcomes import Outcome

# A refusal is the crawl's rules at work, and never counts as an error.
GROUPS: dict[str, tuple[Outcome, ...]] = {
    "kept": (Outcome.INDEXED,),
    "waiting": (Outcome.QUEUED,),
    "passed": (Outcome.FILTERED, Outcome.FOLLOWED, Outcome.NOINDEX, Outcome.DUPLICATE, Outcome.REDIRECT),
    "refused": (
        Outcome.OUT_OF_SCOPE,
        Outcome.DISALLOWED,
        Outcome.ROBOTS,
        Outcome.PRIVATE,
        Outcome.TRAP,
        Outcome.LIMIT,
        Outcome.UNSUPPORTED,
    ),
    "errors": (Outcome.GONE, Outcome.FAILED),
}
GROUP_LABELS = {
    "kept": "In the index",
    "waiting": "Waiting",
    "passed": "Not indexed",
    "refused": "Refused",
    "errors": "Errors",
}
_JOB_LABELS = {
    "import": "Importing WARC files",
    "index": "Indexing",
    "reindex": "Shrinking the index",
    "links": "Link analysis",
    "survey": "The yield report",
    "comparison": "The comparison",
    "apply": "Applying the options",
    "quotas": "Counting the last hour’s requests",
    "clock": "Correcting stored times",
    "settle": "Judging URLs again",
    "refresh": "Queueing every page again",
    "revisit": "Queueing revisits",
    "layers": "Placing URLs in layers",
    "lastmod": "Comparing sitemap dates",
    "holds": "Reviewing removals",
}
_FAR_FUTURE = 32_503_680_000  # the year 3000
_GROUP_OF = {outcome.value: group for group, outcomes in GROUPS.items() for outcome in outcomes}


def group_of(outcome: str) -> str:
    return _GROUP_OF.get(outcome, "")


def outcome_label(outcome: str) -> str:
    return outcome.replace("_", " ")


def job_label(kind: str) -> str:
    return _JOB_LABELS.get(kind, f"The {kind} job")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def size(byte_count: float) -> str:
    """Formats a size in powers of 1,000, as `max_gigabytes` counts."""
    for unit, power in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if byte_count >= power:
            return f"{byte_count / power:,.1f} {unit}"
    return f"{byte_count:.0f} B"


def time_of_day(at: float) -> str:
    """Formats a time, with its date if that is not today's."""
    moment = _local(at)
    return f"{moment:%H:%M %Z}" if moment.date() == timezone.localdate() else day_and_time(at)


def day_and_time(at: float) -> str:
    return f"{_local(at):%Y-%m-%d %H:%M %Z}"


def _local(at: float) -> datetime:
    return timezone.localtime(datetime.fromtimestamp(min(at, _FAR_FUTURE), UTC))


def duration(seconds: float) -> str:
    for unit, length, least in (("days", 86_400, 2), ("h", 3600, 2), ("min", 60, 1.5)):
        if seconds >= least * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} s"
