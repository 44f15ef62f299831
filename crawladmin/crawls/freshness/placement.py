"""A URL's layer, and why it is there."""

from collections.abc import Iterator
from dataclasses import dataclass

from crawladmin.crawls import wording
from crawladmin.crawls.freshness import favours
from crawladmin.crawls.freshness.policy import Role, Standing, standings_of
from crawladmin.crawls.freshness.watches import beliefs_of
from crawladmin.crawls.ledger import Ledger
from crawladmin.crawls.models import Url, Watch
from crawladmin.crawls.wording import time_of_day
from fetcher import revisits
from fetcher.revisits import DAY, Layer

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


def placement_of(ledger: Ledger, url: Url) -> Placement | None:
    """None unless the crawl stays fresh and has fetched the URL."""
    if (
        not (ledger.crawl.stays_fresh and url.pk)
        or (watch := Watch.objects.filter(pk=url.pk).first()) is None
    ):
        return None
    rate = revisits.rate_of(beliefs_of([watch.belief])[0])
    (standing,) = standings_of(ledger, [url])
    why = [*_reasons(watch, standing, rate), _timing(watch, ledger.rules.settings.cycle_days)]
    return Placement(watch.layer, watch.interval, watch.next_at, watch.score, rate, why)


def _reasons(watch: Watch, standing: Standing, rate: float) -> Iterator[str]:
    if standing.role is not Role.PAGE:
        yield standing.role.value
        return
    yield f"It is pinned by {standing.pin_line}." if standing.pin else _EARNED.get(watch.layer, "")
    favoured = "".join(f", times {favours.FACTOR} for {favour}" for favour in standing.favours)
    yield f"Its score is {watch.score:.3g}, from an importance of {watch.importance:.3g}{favoured}."
    yield (
        f"It changes about every {wording.duration(DAY / rate)}, going by "
        f"{wording.counted(watch.changes, 'change')} in {wording.counted(watch.visits, 'revisit')}."
    )


def _timing(watch: Watch, cycle_days: int) -> str:
    is_base = watch.layer == Layer.BASE
    segment = f", in segment {int(watch.slot * cycle_days) + 1} of {cycle_days}" if is_base else ""
    due = f"next at {time_of_day(watch.next_at)}" if watch.next_at else "and is queued now"
    announced = ", since a sitemap says that it changed" if watch.is_announced else ""
    return f"It is revisited every {wording.duration(watch.interval)}{segment}, {due}{announced}."
