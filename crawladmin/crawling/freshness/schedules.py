"""Updates the revisit schedules of a batch of URLs, by the model in `fetcher.scheduling.revisits`."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from crawladmin.crawling.freshness.policy import RevisitPolicy, UrlKind, policies_of, tally_name
from crawladmin.crawls.models import Freshness, RevisitSchedule, Url
from crawladmin.db import sql
from crawladmin.frontier import FrontierTransaction
from fetcher.scheduling import revisits
from fetcher.scheduling.revisits import DAY, Array, Layer

SCHEDULES = sql.table(RevisitSchedule)  # plain SQL, since each fetch of a fresh crawl rewrites a row
RARE_CYCLES = 3
_COLUMNS = [field.attname for field in RevisitSchedule._meta.concrete_fields if not field.primary_key]
_FIRST_POLL_SECONDS = 3600
_POLL_FACTORS = {True: 0.25, False: 1.5}  # by whether the feed had changed


class Observation(NamedTuple):
    """Whether a revisit found a change, and the seconds since the fetch before it."""

    seconds: float
    changed: bool


def beliefs_of(packed: Iterable[bytes | memoryview]) -> Array:
    return np.frombuffer(b"".join(packed), "<f4").reshape(-1, len(revisits.RATES)).astype(float)


def _packed(belief: Array) -> bytes:
    return belief.astype("<f4").tobytes()


def columns_of(schedules: Sequence[RevisitSchedule], policies: Sequence[RevisitPolicy]) -> revisits.Pages:
    """Returns the model's input. What is not a page is pinned to the base layer, to use no budget."""
    return revisits.Pages(
        scores=np.array([schedule.score for schedule in schedules]),
        beliefs=beliefs_of(schedule.belief for schedule in schedules),
        has_changed=np.array([schedule.changes > 0 for schedule in schedules], bool),
        pins=np.array(
            [each.pin if each.kind is UrlKind.PAGE else Layer.BASE.value for each in policies], str
        ),
        slots=np.array([schedule.slot for schedule in schedules]),
    )


class RevisitSchedules:
    """Loads each URL's schedule, or creates one. Nothing is stored before `save()`."""

    def __init__(self, frontier: FrontierTransaction, found: Sequence[Url]) -> None:
        self._frontier = frontier
        self.urls = list({url.pk: url for url in found}.values())
        stored = SCHEDULES.select_in("url_id IN ({})", [url.pk for url in self.urls])
        self._before = {schedule.url_id: schedule.__dict__.copy() for schedule in stored}
        self.by_id = {schedule.url_id: schedule for schedule in stored}
        self.rows = [self.by_id.get(url.pk) or self._create(url) for url in self.urls]

    def learn(self, observations: dict[int, Observation]) -> None:
        """Updates the estimated rates of change. It ignores the ids that are not in this batch."""
        known = {pk: seen for pk, seen in observations.items() if pk in self.by_id}
        schedules = [self.by_id[pk] for pk in known]
        seconds = np.array([seen.seconds for seen in known.values()])
        changed = np.array([seen.changed for seen in known.values()], bool)
        beliefs = revisits.learn(beliefs_of(schedule.belief for schedule in schedules), seconds, changed)
        for schedule, seen, belief in zip(schedules, known.values(), beliefs, strict=True):
            schedule.belief = _packed(belief)
            schedule.visits += 1
            schedule.changes += seen.changed
            schedule.false_alarms = 0 if seen.changed else schedule.false_alarms + schedule.is_announced
            if schedule.layer == Layer.FEEDS:
                schedule.interval *= _POLL_FACTORS[seen.changed]

    def score(self) -> list[RevisitPolicy]:
        policies = policies_of(self._frontier, self.urls)
        for schedule, policy in zip(self.rows, policies, strict=True):
            schedule.score = schedule.importance * policy.factor if policy.kind is UrlKind.PAGE else 0.0
        return policies

    def save(self, freshness: Freshness) -> None:
        """Gives each schedule its layer and its next time, and writes those that have changed."""
        self._set_layers(freshness)
        self._set_times()
        changed = [row for row in self.rows if vars(row) != self._before.get(row.url_id)]
        SCHEDULES.insert([row for row in changed if row.url_id not in self._before])
        SCHEDULES.update([row for row in changed if row.url_id in self._before], _COLUMNS)

    def _set_layers(self, freshness: Freshness) -> None:
        cycle_days, policies = self._frontier.rules.settings.cycle_days, self.score()
        prices = revisits.Prices(*freshness.prices)
        rungs = revisits.choose_rungs(columns_of(self.rows, policies), cycle_days, prices)
        chosen = zip(revisits.RUNG_LAYERS[rungs].tolist(), revisits.intervals(cycle_days)[rungs], strict=True)
        for url, schedule, policy, rung in zip(self.urls, self.rows, policies, chosen, strict=True):
            layer, interval = rung
            if policy.kind is not UrlKind.PAGE:
                layer, interval = self._fixed_interval(url, schedule, policy.kind)
            if layer != schedule.layer:
                self._frontier.count(url.host, tally_name(layer))
                if schedule.layer:
                    self._frontier.count(url.host, tally_name(schedule.layer), -1)
            schedule.layer, schedule.interval = str(layer), float(interval)

    def _fixed_interval(self, url: Url, schedule: RevisitSchedule, kind: UrlKind) -> tuple[str, float]:
        settings = self._frontier.rules.settings
        shortest = settings.feed_minutes * 60
        if kind is UrlKind.LISTED_FEED:
            return Layer.FEEDS, shortest
        if kind is UrlKind.FOUND_FEED:
            interval = schedule.interval if schedule.layer == Layer.FEEDS else _FIRST_POLL_SECONDS
            return Layer.FEEDS, max(shortest, min(interval, DAY))
        if (
            kind is UrlKind.DORMANT
            and schedule.layer == Layer.FEEDS
            and url.depth == 0
            and not url.redirect_to
        ):
            # One bad answer must not silence a listed feed for months.
            return Layer.FEEDS, max(shortest, _FIRST_POLL_SECONDS)
        if kind is UrlKind.SITEMAP:
            return Layer.SITEMAPS, DAY
        return Layer.BASE, settings.cycle_days * DAY * (RARE_CYCLES if kind is UrlKind.DORMANT else 1)

    def _set_times(self) -> None:
        columns = np.array([(row.checked_at, row.interval, row.slot) for row in self.rows])
        checked_at, seconds, slots = columns.reshape(-1, 3).T
        is_base = np.array([schedule.layer == Layer.BASE for schedule in self.rows], bool)
        # A dormant URL skips cycles, and keeps its segment.
        cycle = self._frontier.rules.settings.cycle_days * DAY
        skipped = np.where(is_base, seconds - cycle, 0)
        times = revisits.next_visits(checked_at + skipped, seconds - skipped, slots, is_base)
        for url, schedule, time in zip(self.urls, self.rows, times.tolist(), strict=True):
            if url.due_at is not None and not url.verdict:
                schedule.next_at = None
            elif not (schedule.is_announced and schedule.next_at):
                schedule.next_at = time

    def _create(self, url: Url) -> RevisitSchedule:
        self.by_id[url.pk] = SCHEDULES.new(
            url_id=url.pk,
            crawl_id=url.crawl_id,
            slot=revisits.slot_of(url.pk),
            checked_at=url.fetched_at or self._frontier.now,
            # Until the links are analysed, nearness to a seed serves as importance.
            importance=max(0.5, 8 * 0.5**url.depth),
            belief=_packed(revisits.PRIOR),
        )
        return self.by_id[url.pk]
