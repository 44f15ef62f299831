"""Explains to the operator which layer a URL is in, why, and when it is next revisited."""

from collections.abc import Iterator
from dataclasses import dataclass

from crawladmin import wording
from crawladmin.crawling.freshness.policy import RevisitPolicy, UrlKind, policies_of
from crawladmin.crawling.freshness.schedules import beliefs_of
from crawladmin.crawls.models import RevisitSchedule, Url
from crawladmin.crawls.settings import boosts
from crawladmin.frontier import FrontierTransaction
from fetcher.scheduling import revisits
from fetcher.scheduling.revisits import DAY, Layer

_EARNED: dict[str, str] = {
    Layer.REALTIME: "It was seen to change, and is among the pages that gain most from frequent visits.",
    Layer.DAILY: "It is among the pages that gain most from a daily visit.",
    Layer.BASE: "More visits would gain too little to earn it a place in a faster layer’s budget.",
}


@dataclass(frozen=True, slots=True)
class Placement:
    layer: str
    interval_seconds: float
    next_at: float | None  # None while it is queued
    score: float
    changes_per_day: float
    why: list[str]


def placement_of(frontier: FrontierTransaction, url: Url) -> Placement | None:
    """Returns None unless the crawl stays fresh and has fetched the URL."""
    schedule = RevisitSchedule.objects.filter(pk=url.pk).first() if frontier.crawl.stays_fresh else None
    if schedule is None:
        return None
    rate = revisits.rate_of(beliefs_of([schedule.belief])[0])
    (policy,) = policies_of(frontier, [url])
    why = [*_reasons(schedule, policy, rate), _timing(schedule, frontier.rules.settings.cycle_days)]
    return Placement(schedule.layer, schedule.interval, schedule.next_at, schedule.score, rate, why)


def _reasons(schedule: RevisitSchedule, policy: RevisitPolicy, rate: float) -> Iterator[str]:
    if policy.kind is not UrlKind.PAGE:
        yield policy.kind.value
        return
    yield f"It is pinned by {policy.pin_line}." if policy.pin else _EARNED.get(schedule.layer, "")
    boosted = "".join(f", times {boosts.FACTOR} for {boost}" for boost in policy.boosts)
    yield f"Its score is {schedule.score:.3g}, from an importance of {schedule.importance:.3g}{boosted}."
    yield (
        f"It changes about every {wording.duration(DAY / rate)}, going by "
        f"{wording.counted(schedule.changes, 'change')} in {wording.counted(schedule.visits, 'revisit')}."
    )


def _timing(schedule: RevisitSchedule, cycle_days: int) -> str:
    is_base = schedule.layer == Layer.BASE
    segment = f", in segment {int(schedule.slot * cycle_days) + 1} of {cycle_days}" if is_base else ""
    due = f"next at {wording.time_of_day(schedule.next_at)}" if schedule.next_at else "and is queued now"
    announced = ", since a sitemap says that it changed" if schedule.is_announced else ""
    return f"It is revisited every {wording.duration(schedule.interval)}{segment}, {due}{announced}."
