"""The geometry of the dashboard's chart, in percent of its width and height."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime

from django.utils import timezone

from crawladmin.reports.live.history import Totals

_SERIES = (("queued", "Queued", "waiting"), ("pages", "Fetched", "passed"), ("indexed", "Indexed", "kept"))
_STEPS = 4


@dataclass(frozen=True, slots=True)
class Series:
    label: str
    tone: str
    points: str


@dataclass(frozen=True, slots=True)
class Tick:
    at: int
    label: str


@dataclass(frozen=True, slots=True)
class Chart:
    lines: list[Series]
    counts: list[Tick]
    times: list[Tick]


def chart_of(history: list[Totals]) -> Chart | None:
    if len(history) < 2:
        return None
    start, seconds = history[0].at, history[-1].at - history[0].at
    step = _round_up(max(max(each.pages, each.queued) for each in history) / _STEPS)

    def points(name: str) -> str:
        return " ".join(
            f"{100 * (each.at - start) / seconds:.2f},{100 - 100 * getattr(each, name) / step / _STEPS:.2f}"
            for each in history
        )

    return Chart(
        [Series(label, tone, points(name)) for name, label, tone in _SERIES],
        [Tick(100 - 100 * number // _STEPS, _short(number * step)) for number in range(_STEPS + 1)],
        [Tick(share, _time(start + seconds * share / 100, seconds)) for share in (0, 50, 100)],
    )


def _round_up(step: float) -> int:
    """Rounds an axis step up to a round whole number."""
    power = 10 ** math.floor(math.log10(max(step, 1)))
    return math.ceil(next(power * factor for factor in (1, 1.5, 2, 3, 5, 8, 10) if power * factor >= step))


def _short(count: int) -> str:
    return f"{count / 1e6:g}M" if count >= 1e6 else f"{count / 1e3:g}k" if count >= 1e4 else f"{count:,}"


def _time(at: float, span: float) -> str:
    moment = timezone.localtime(datetime.fromtimestamp(at, UTC))
    return moment.strftime("%H:%M:%S" if span < 600 else "%H:%M" if span < 86_400 else "%b %d, %H:%M")
