"""Importance-weighted staleness under the scheduler of revisits, on a simulated clock.

Beside it stand round-robin and the best schedule for the true rates, each with the same number of fetches.
Every page is fetched at the start, and then changes as a Poisson process.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fetcher.scheduling import revisits
from fetcher.scheduling.revisits import DAY, Array, Layer

TICK = 300.0
Draw = Callable[[np.random.Generator, int], Array]
IMPORTANCE: dict[str, Draw] = {
    "Zipf": lambda chance, count: 1 / (1 + chance.permutation(count)),
    "Pareto 1.1": lambda chance, count: (1 - (chance.permutation(count) + 0.5) / count) ** (-1 / 1.1),
    "log-normal 1": lambda chance, count: chance.lognormal(0, 1, count),
}
RATES: dict[str, Draw] = {
    "log-normal": lambda chance, count: chance.lognormal(np.log(1 / 30), 2, count),
    "log-uniform": lambda chance, count: np.exp(chance.uniform(np.log(1 / 365), np.log(24), count)),
}


@dataclass
class Web:
    """Knows when each page first changed after its last fetch, and adds up the time spent stale."""

    weights: Array
    rates: Array  # changes a day
    chance: np.random.Generator
    fetches: int = 0
    stale_seconds: float = 0.0

    def __post_init__(self) -> None:
        self.changes_at = self.chance.exponential(DAY / self.rates)

    def fetch(self, pages: Array, now: float) -> Array:
        """Gives which of them had changed."""
        stale_for = np.maximum(now - self.changes_at[pages], 0)
        self.stale_seconds += float(self.weights[pages] @ stale_for)
        self.changes_at[pages] = now + self.chance.exponential(DAY / self.rates[pages])
        self.fetches += len(pages)
        return np.asarray(stale_for > 0)

    def staleness(self, end: float) -> float:
        still_stale = float(self.weights @ np.maximum(end - self.changes_at, 0))
        return (self.stale_seconds + still_stale) / end / float(self.weights.sum())


class LayeredCrawl:
    """Calls the scheduler as the product's jobs do, with arrays in place of rows. It never sees the rates."""

    def __init__(self, scores: Array, cycle_days: int) -> None:
        count = len(scores)
        self.cycle_days = cycle_days
        self.budgets = {
            layer: revisits.default_budget(layer, count, 0) for layer in (Layer.DAILY, Layer.REALTIME)
        }
        self.allowances = {layer: float(budget) for layer, budget in self.budgets.items()}
        slots = np.array([revisits.slot_of(number + 1) for number in range(count)])
        beliefs = np.tile(revisits.PRIOR, (count, 1))
        self.pages = revisits.Pages(scores, beliefs, np.zeros(count, bool), np.full(count, ""), slots)
        self.visited_at, self.next_at, self.rungs = np.zeros(count), np.zeros(count), np.zeros(count, int)
        self.prices = revisits.Prices()

    def place_all(self) -> None:
        share = min(1.0, revisits.SAMPLE_SIZE / len(self.rungs))
        sample = self._some(np.flatnonzero(self.pages.slots < share))
        self.prices = revisits.set_prices(sample, share, self.cycle_days, self.budgets)
        self._place(np.arange(len(self.rungs)))

    def tick(self, web: Web, now: float) -> None:
        due = np.flatnonzero(self.next_at <= now)
        due = due[np.argsort(self.next_at[due])]
        layers = revisits.RUNG_LAYERS[self.rungs[due]]
        taken = [due[layers == Layer.BASE]]
        for layer, budget in self.budgets.items():
            allowance = revisits.allowance(self.allowances[layer], budget, TICK)
            taken.append(due[layers == layer][: int(allowance)])
            self.allowances[layer] = allowance - len(taken[-1])
        which, pages = np.concatenate(taken), self.pages
        changed = web.fetch(which, now)
        pages.beliefs[which] = revisits.learn(pages.beliefs[which], now - self.visited_at[which], changed)
        pages.has_changed[which] |= changed
        self.visited_at[which] = now
        self._place(which)

    def _place(self, which: Array) -> None:
        pages = self._some(which)
        self.rungs[which] = rungs = revisits.choose_rungs(pages, self.cycle_days, self.prices)
        seconds, is_base = (
            revisits.intervals(self.cycle_days)[rungs],
            revisits.RUNG_LAYERS[rungs] == Layer.BASE,
        )
        self.next_at[which] = revisits.next_visits(self.visited_at[which], seconds, pages.slots, is_base)

    def _some(self, which: Array) -> revisits.Pages:
        pages = self.pages
        columns = pages.scores, pages.beliefs, pages.has_changed, pages.pins, pages.slots
        return revisits.Pages(*(column[which] for column in columns))


def run_layers(web: Web, days: int, cycle_days: int) -> float:
    crawl = LayeredCrawl(web.weights / web.weights.mean(), cycle_days)
    for now in np.arange(0, days * DAY, TICK):
        if now % DAY == 0:
            crawl.place_all()
        crawl.tick(web, now)
    return web.staleness(days * DAY)


def run_round_robin(web: Web, days: int, fetches: int) -> float:
    times = np.arange(TICK, days * DAY, TICK)
    for now, turns in zip(times, np.array_split(np.arange(fetches), len(times)), strict=True):
        web.fetch(turns % len(web.rates), now)
    return web.staleness(days * DAY)


def best_staleness(web: Web, days: int, fetches: int) -> float:
    """Expected, with each page's fetches evenly spaced and each fetch given to the page that gains most."""

    def loss(visits: Array) -> Array:
        changes = web.rates * days / (visits + 1)
        return np.asarray(web.weights * (1 + np.expm1(-changes) / changes))

    def visits_at(price: float) -> Array:
        # A page's gains first rise and then fall, so each count is weighed whole.
        return np.asarray(counts[(losses + price * counts[:, None]).argmin(axis=0)])

    counts = np.unique(np.geomspace(1, 20_000, 150).astype(int)) - 1
    losses = np.array([loss(count) for count in counts], np.float32)
    low, high = 1e-12, 1e3
    for _ in range(20):
        middle = (low * high) ** 0.5
        low, high = (middle, high) if visits_at(middle).sum() > fetches else (low, middle)
    return float(loss(visits_at(low)).sum() / web.weights.sum())


def compare(web: Web, days: int, cycle_days: int) -> tuple[int, float, float, float]:
    """The number of fetches, and the staleness of the layers, of round-robin and of the best schedule."""
    untouched = replace(web)
    layered = run_layers(web, days, cycle_days)
    round_robin = run_round_robin(untouched, days, web.fetches)
    return web.fetches, layered, round_robin, best_staleness(web, days, web.fetches)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--cycle-days", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print("| Importance | Rates | Fetches | Layers | Round-robin | Ratio | Best | Best’s ratio |")
    print("|---|---|---|---|---|---|---|---|")
    for importance, draw_weights in IMPORTANCE.items():
        for rates, draw_rates in RATES.items():
            chance = np.random.default_rng(options.seed)
            web = Web(draw_weights(chance, options.pages), draw_rates(chance, options.pages), chance)
            fetches, layered, round_robin, best = compare(web, options.days, options.cycle_days)
            print(
                f"| {importance} | {rates} | {fetches:,} | {layered:.1%} | {round_robin:.1%} "
                f"| {layered / round_robin:.2f} | {best:.1%} | {best / round_robin:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
