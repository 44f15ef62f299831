"""The watches of a batch of URLs: what their visits teach, and where the scheduler then puts them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from crawladmin.crawling.freshness.policy import Role, Standing, standings_of, tally_name
from crawladmin.crawls.models import Freshness, RevisitSchedule, Url
from crawladmin.db import sql
from crawladmin.frontier import FrontierTransaction
from fetcher.scheduling import revisits
from fetcher.scheduling.revisits import DAY, Array, Layer

SCHEDULES = sql.table(RevisitSchedule)
RARE_CYCLES = 3
_COLUMNS = [field.attname for field in RevisitSchedule._meta.concrete_fields if not field.primary_key]
_FIRST_POLL_SECONDS = 3600
_POLL_FACTORS = {True: 0.25, False: 1.5}  # by whether the feed had changed


class Finding(NamedTuple):
    """Whether a revisit found a change, so long after the visit before."""

    seconds: float
    changed: bool


def beliefs_of(packed: Iterable[bytes | memoryview]) -> Array:
    return np.frombuffer(b"".join(packed), "<f4").reshape(-1, len(revisits.RATES)).astype(float)


def _packed(belief: Array) -> bytes:
    return belief.astype("<f4").tobytes()


def columns_of(schedules: Sequence[RevisitSchedule], standings: Sequence[Standing]) -> revisits.Pages:
    """Whatever is no page counts as pinned to the base layer, so that it takes nothing from the budgets."""
    return revisits.Pages(
        scores=np.array([schedule.score for schedule in schedules]),
        beliefs=beliefs_of(schedule.belief for schedule in schedules),
        has_changed=np.array([schedule.changes > 0 for schedule in schedules], bool),
        pins=np.array([each.pin if each.role is Role.PAGE else Layer.BASE.value for each in standings], str),
        slots=np.array([schedule.slot for schedule in schedules]),
    )


class RevisitSchedules:
    """Makes a watch for each of the URLs that has none. Nothing is stored before `write()`."""

    def __init__(self, frontier: FrontierTransaction, found: Sequence[Url]) -> None:
        self._frontier = frontier
        self.urls = list({url.pk: url for url in found}.values())
        stored = SCHEDULES.select_in("url_id IN ({})", [url.pk for url in self.urls])
        self._before = {schedule.url_id: schedule.__dict__.copy() for schedule in stored}
        self.by_id = {schedule.url_id: schedule for schedule in stored}
        self.rows = [self.by_id.get(url.pk) or self._create(url) for url in self.urls]

    def learn(self, findings: dict[int, Finding]) -> None:
        schedules = [self.by_id[url_id] for url_id in findings]
        seconds = np.array([finding.seconds for finding in findings.values()])
        changed = np.array([finding.changed for finding in findings.values()], bool)
        beliefs = revisits.learn(beliefs_of(schedule.belief for schedule in schedules), seconds, changed)
        for schedule, finding, belief in zip(schedules, findings.values(), beliefs, strict=True):
            schedule.belief = _packed(belief)
            schedule.visits += 1
            schedule.changes += finding.changed
            schedule.false_alarms = 0 if finding.changed else schedule.false_alarms + schedule.is_announced
            if schedule.layer == Layer.FEEDS:
                schedule.interval *= _POLL_FACTORS[finding.changed]

    def score(self) -> list[Standing]:
        standings = standings_of(self._frontier, self.urls)
        for schedule, standing in zip(self.rows, standings, strict=True):
            schedule.score = schedule.importance * standing.factor if standing.role is Role.PAGE else 0.0
        return standings

    def place(self, freshness: Freshness) -> None:
        """Gives each watch its layer and its next time."""
        cycle_days, standings = self._frontier.rules.settings.cycle_days, self.score()
        prices = revisits.Prices(*freshness.prices)
        rungs = revisits.choose_rungs(columns_of(self.rows, standings), cycle_days, prices)
        chosen = zip(revisits.RUNG_LAYERS[rungs].tolist(), revisits.intervals(cycle_days)[rungs], strict=True)
        for url, schedule, standing, rung in zip(self.urls, self.rows, standings, chosen, strict=True):
            layer, interval = (
                rung if standing.role is Role.PAGE else self._fixed(url, schedule, standing.role)
            )
            if layer != schedule.layer:
                self._frontier.tallies.add(url.host, tally_name(layer))
                if schedule.layer:
                    self._frontier.tallies.add(url.host, tally_name(schedule.layer), -1)
            schedule.layer, schedule.interval = str(layer), float(interval)
        self._set_times()

    def write(self) -> None:
        SCHEDULES.insert([schedule for schedule in self.rows if schedule.url_id not in self._before])
        known = (schedule for schedule in self.rows if schedule.url_id in self._before)
        SCHEDULES.update(
            [schedule for schedule in known if schedule.__dict__ != self._before[schedule.url_id]], _COLUMNS
        )

    def _fixed(self, url: Url, schedule: RevisitSchedule, role: Role) -> tuple[str, float]:
        settings = self._frontier.rules.settings
        shortest = settings.feed_minutes * 60
        if role is Role.LISTED_FEED:
            return Layer.FEEDS, shortest
        if role is Role.FOUND_FEED:
            interval = schedule.interval if schedule.layer == Layer.FEEDS else _FIRST_POLL_SECONDS
            return Layer.FEEDS, max(shortest, min(interval, DAY))
        if role is Role.DORMANT and schedule.layer == Layer.FEEDS and url.depth == 0 and not url.redirect_to:
            # One bad answer must not silence a listed feed for months.
            return Layer.FEEDS, max(shortest, _FIRST_POLL_SECONDS)
        if role is Role.SITEMAP:
            return Layer.SITEMAPS, DAY
        return Layer.BASE, settings.cycle_days * DAY * (RARE_CYCLES if role is Role.DORMANT else 1)

    def _set_times(self) -> None:
        columns = np.array(
            [(schedule.checked_at, schedule.interval, schedule.slot) for schedule in self.rows]
        )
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
            # Until the links are analysed, nearness to a seed stands for importance.
            importance=max(0.5, 8 * 0.5**url.depth),
            belief=_packed(revisits.PRIOR),
        )
        return self.by_id[url.pk]
