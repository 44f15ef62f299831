"""The scheduler of revisits: how fast pages change, which layer each belongs in, and when it is next due.

Changes are modelled as a Poisson process, with a Bayesian belief about each page's rate. A page takes the
interval that minimises its score times its expected staleness, plus the price of the fetches. Each layer's
price is a Lagrange multiplier, set so that its pages just fill its budget. Everything works on whole batches.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

Array = np.ndarray
DAY = 86_400.0
SAMPLE_SIZE = 20_000  # pages from which prices are set


class Layer(StrEnum):
    """The values are stored. Feeds and sitemaps keep schedules of their own, beside the three layers."""

    FEEDS = "feeds"
    REALTIME = "realtime"
    SITEMAPS = "sitemaps"
    DAILY = "daily"
    BASE = "base"


# A belief gives the chance that a page has each of these rates, in changes a day.
RATES = np.geomspace(1 / 1000, 100, 11)
PRIOR = np.exp(-0.5 * (np.log(RATES * 20) / 2.5) ** 2)
PRIOR /= PRIOR.sum()
_MEMORY_DAYS = 365  # pages change their habits, so a belief drifts back to the prior

_REALTIME_MINUTES = np.array([720, 360, 180, 90, 45, 20, 10])
_SLOWEST_PINNED_MINUTES = 180
# A rung is one interval that a page may take: the cycle, a day, or one of the real-time ones.
RUNG_LAYERS = np.array([Layer.BASE, Layer.DAILY, *[Layer.REALTIME] * len(_REALTIME_MINUTES)])
_DEFAULT_SHARE = 0.05
_LEAST_BUDGETS = {Layer.DAILY: 5, Layer.REALTIME: 100}
_PROHIBITIVE = 1e9


class Prices(NamedTuple):
    """What one more fetch a day must save in staleness, weighted by score."""

    daily: float = _PROHIBITIVE
    realtime: float = _PROHIBITIVE


# A budget that is larger than the pages need stays unspent.
_LEAST_PRICES = Prices(0.02, 0.005)


@dataclass(frozen=True, slots=True)
class Pages:
    """Columns of equal length."""

    scores: Array
    beliefs: Array
    has_changed: Array  # only a page that was seen to change earns the real-time layer
    pins: Array  # a layer, or empty
    slots: Array


def slot_of(url_id: int) -> float:
    """Returns a page's place in the cycle, from 0 to 1. Any run of ids spreads evenly."""
    return (url_id * 0x9E3779B97F4A7C15 % 2**64 >> 11) / 2**53


def segment_at(time: float, cycle_days: int) -> int:
    """Returns which segment of the base layer is due on that day, from 0. Days are those of UTC."""
    return int(time // DAY) % cycle_days


def learn(beliefs: Array, seconds: Array, changed: Array) -> Array:
    """Updates the beliefs by Bayes' rule, from whether each page changed in the `seconds` between visits."""
    days = np.maximum(seconds, 1)[:, None] / DAY
    would_change = -np.expm1(-RATES * days)
    beliefs = beliefs * np.where(changed[:, None], would_change, 1 - would_change) + 1e-30
    kept = np.exp(-days / _MEMORY_DAYS)
    return np.asarray(kept * beliefs / beliefs.sum(axis=1, keepdims=True) + (1 - kept) * PRIOR)


def rate_of(belief: Array) -> float:
    """Returns the estimated number of changes a day."""
    return float(np.exp(belief @ np.log(RATES)))


def chance_fresh(beliefs: Array, seconds: Array) -> Array:
    """Returns the chance that each page is still unchanged after `seconds`."""
    return np.asarray((beliefs * np.exp(-RATES * np.maximum(seconds, 0)[:, None] / DAY)).sum(axis=1))


def intervals(cycle_days: int) -> Array:
    """Returns each rung's interval, in seconds."""
    return np.array([cycle_days * DAY, DAY, *_REALTIME_MINUTES * 60.0])


def choose_rungs(pages: Pages, cycle_days: int, prices: Prices) -> Array:
    return _cheapest(_losses(pages, cycle_days), DAY / intervals(cycle_days), prices)


def next_visits(visited_at: Array, seconds: Array, slots: Array, is_base: Array) -> Array:
    """A page of the base layer waits for its slot in the cycle, unless that is too soon after the visit."""
    earliest = visited_at + np.minimum(seconds / 4, DAY)
    in_slot = earliest + (slots * seconds - earliest) % seconds
    return np.where(is_base, in_slot, visited_at + seconds)


def default_budget(layer: Layer, page_count: int, pinned_count: float) -> int:
    """Returns fetches a day. The budget grows with the crawl, and has room for the pinned pages besides."""
    each_pinned = 1 if layer is Layer.DAILY else 1440 / _SLOWEST_PINNED_MINUTES
    return round(max(_LEAST_BUDGETS[layer], _DEFAULT_SHARE * page_count) + each_pinned * pinned_count)


def allowance(left: float, budget: float, seconds: float) -> float:
    """Refills a layer's token bucket, which had `left` fetches `seconds` ago, up to one day's budget."""
    return min(budget, left + budget * seconds / DAY)


def set_prices(sample: Pages, share: float, cycle_days: int, budgets: dict[Layer, int]) -> Prices:
    """Finds by bisection the lowest prices that keep the budgets, from a sample of `share` of the pages."""
    if not len(sample.scores):
        return Prices()
    losses, fetches = _losses(sample, cycle_days), DAY / intervals(cycle_days)
    prices = _LEAST_PRICES
    # A page that one layer turns away goes to the other, so the two prices are set in turns.
    for layer in (Layer.REALTIME, Layer.DAILY) * 4:
        low, high = getattr(_LEAST_PRICES, layer), _PROHIBITIVE
        charged = fetches * (layer == RUNG_LAYERS)
        for _ in range(18):
            middle = (low * high) ** 0.5
            spent = charged[_cheapest(losses, fetches, prices._replace(**{layer.value: middle}))].sum()
            low, high = (middle, high) if spent > budgets[layer] * share else (low, middle)
        prices = prices._replace(**{layer.value: high if budgets[layer] else _PROHIBITIVE})
    return prices


def _losses(pages: Pages, cycle_days: int) -> Array:
    """For each page and rung, the score times the share of time spent stale; infinite where it may not be."""
    seconds = intervals(cycle_days)
    changes = RATES[:, None] * seconds / DAY
    staleness = pages.beliefs @ (1 + np.expm1(-changes) / changes)
    is_realtime, pins = RUNG_LAYERS == Layer.REALTIME, pages.pins[:, None]
    as_pinned = (pins == RUNG_LAYERS) & ~(is_realtime & (seconds > _SLOWEST_PINNED_MINUTES * 60))
    is_open = np.where(pins == "", ~is_realtime | pages.has_changed[:, None], as_pinned)
    # The slot breaks ties, or pages that are all alike would have to enter a layer together or not at all.
    scores = pages.scores * (1 + pages.slots / 10)
    return np.where(is_open, scores[:, None] * staleness, np.inf)


def _cheapest(losses: Array, fetches: Array, prices: Prices) -> Array:
    by_rung = np.array([0, prices.daily, *[prices.realtime] * len(_REALTIME_MINUTES)])
    return np.asarray((losses + by_rung * fetches).argmin(axis=1))
