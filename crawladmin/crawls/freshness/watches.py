"""The watches of a batch of URLs: what their visits teach, and where the scheduler then puts them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from crawladmin.crawls import sql
from crawladmin.crawls.freshness.policy import Role, Standing, standings_of, tally_name
from crawladmin.crawls.ledger import Ledger
from crawladmin.crawls.models import Freshness, Url, Watch
from fetcher import revisits
from fetcher.revisits import DAY, Array, Layer

WATCHES = sql.table(Watch)
RARE_CYCLES = 3
_COLUMNS = [field.attname for field in Watch._meta.concrete_fields if not field.primary_key]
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


def columns_of(watches: Sequence[Watch], standings: Sequence[Standing]) -> revisits.Pages:
    """Whatever is no page counts as pinned to the base layer, so that it takes nothing from the budgets."""
    return revisits.Pages(
        scores=np.array([watch.score for watch in watches]),
        beliefs=beliefs_of(watch.belief for watch in watches),
        has_changed=np.array([watch.changes > 0 for watch in watches], bool),
        pins=np.array([each.pin if each.role is Role.PAGE else Layer.BASE.value for each in standings], str),
        slots=np.array([watch.slot for watch in watches]),
    )


class Watches:
    """Makes a watch for each of the URLs that has none. Nothing is stored before `write()`."""

    def __init__(self, ledger: Ledger, found: Sequence[Url]) -> None:
        self._ledger = ledger
        self.urls = list({url.pk: url for url in found}.values())
        stored = WATCHES.select_in("url_id IN ({})", [url.pk for url in self.urls])
        self._before = {watch.url_id: watch.__dict__.copy() for watch in stored}
        self.by_id = {watch.url_id: watch for watch in stored}
        self.rows = [self.by_id.get(url.pk) or self._create(url) for url in self.urls]

    def learn(self, findings: dict[int, Finding]) -> None:
        watches = [self.by_id[url_id] for url_id in findings]
        seconds = np.array([finding.seconds for finding in findings.values()])
        changed = np.array([finding.changed for finding in findings.values()], bool)
        beliefs = revisits.learn(beliefs_of(watch.belief for watch in watches), seconds, changed)
        for watch, finding, belief in zip(watches, findings.values(), beliefs, strict=True):
            watch.belief = _packed(belief)
            watch.visits += 1
            watch.changes += finding.changed
            watch.false_alarms = 0 if finding.changed else watch.false_alarms + watch.is_announced
            if watch.layer == Layer.FEEDS:
                watch.interval *= _POLL_FACTORS[finding.changed]

    def score(self) -> list[Standing]:
        standings = standings_of(self._ledger, self.urls)
        for watch, standing in zip(self.rows, standings, strict=True):
            watch.score = watch.importance * standing.factor if standing.role is Role.PAGE else 0.0
        return standings

    def place(self, freshness: Freshness) -> None:
        """Gives each watch its layer and its next time."""
        cycle_days, standings = self._ledger.rules.settings.cycle_days, self.score()
        prices = revisits.Prices(*freshness.prices)
        rungs = revisits.choose_rungs(columns_of(self.rows, standings), cycle_days, prices)
        chosen = zip(revisits.RUNG_LAYERS[rungs].tolist(), revisits.intervals(cycle_days)[rungs], strict=True)
        for url, watch, standing, rung in zip(self.urls, self.rows, standings, chosen, strict=True):
            layer, interval = rung if standing.role is Role.PAGE else self._fixed(url, watch, standing.role)
            if layer != watch.layer:
                self._ledger.tallies.add(url.host, tally_name(layer))
                if watch.layer:
                    self._ledger.tallies.add(url.host, tally_name(watch.layer), -1)
            watch.layer, watch.interval = str(layer), float(interval)
        self._set_times()

    def write(self) -> None:
        WATCHES.insert([watch for watch in self.rows if watch.url_id not in self._before])
        known = (watch for watch in self.rows if watch.url_id in self._before)
        WATCHES.update([watch for watch in known if watch.__dict__ != self._before[watch.url_id]], _COLUMNS)

    def _fixed(self, url: Url, watch: Watch, role: Role) -> tuple[str, float]:
        settings = self._ledger.rules.settings
        shortest = settings.feed_minutes * 60
        if role is Role.LISTED_FEED:
            return Layer.FEEDS, shortest
        if role is Role.FOUND_FEED:
            interval = watch.interval if watch.layer == Layer.FEEDS else _FIRST_POLL_SECONDS
            return Layer.FEEDS, max(shortest, min(interval, DAY))
        if role is Role.DORMANT and watch.layer == Layer.FEEDS and url.depth == 0 and not url.redirect_to:
            # One bad answer must not silence a listed feed for months.
            return Layer.FEEDS, max(shortest, _FIRST_POLL_SECONDS)
        if role is Role.SITEMAP:
            return Layer.SITEMAPS, DAY
        return Layer.BASE, settings.cycle_days * DAY * (RARE_CYCLES if role is Role.DORMANT else 1)

    def _set_times(self) -> None:
        columns = np.array([(watch.checked_at, watch.interval, watch.slot) for watch in self.rows])
        checked_at, seconds, slots = columns.reshape(-1, 3).T
        is_base = np.array([watch.layer == Layer.BASE for watch in self.rows], bool)
        # A dormant URL skips cycles, and keeps its segment.
        cycle = self._ledger.rules.settings.cycle_days * DAY
        skipped = np.where(is_base, seconds - cycle, 0)
        times = revisits.next_visits(checked_at + skipped, seconds - skipped, slots, is_base)
        for url, watch, time in zip(self.urls, self.rows, times.tolist(), strict=True):
            if url.due_at is not None and not url.verdict:
                watch.next_at = None
            elif not (watch.is_announced and watch.next_at):
                watch.next_at = time

    def _create(self, url: Url) -> Watch:
        self.by_id[url.pk] = WATCHES.new(
            url_id=url.pk,
            crawl_id=url.crawl_id,
            slot=revisits.slot_of(url.pk),
            checked_at=url.fetched_at or self._ledger.now,
            # Until the links are analysed, nearness to a seed stands for importance.
            importance=max(0.5, 8 * 0.5**url.depth),
            belief=_packed(revisits.PRIOR),
        )
        return self.by_id[url.pk]
