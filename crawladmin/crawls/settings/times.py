"""The lines of the Schedule and Fetching hours options. They give wall-clock times in a time zone."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from fetcher.rules.lines import parse_each

ACTIONS = ("start", "refresh")
_DAY_MINUTES = 24 * 60
_WEEK = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_EVERY_DAY = frozenset(range(7))
_GROUPS = {
    "daily": _EVERY_DAY,
    "day": _EVERY_DAY,
    "weekday": frozenset(range(5)),
    "weekend": frozenset((5, 6)),
}
_CLOCK = r"\d{1,2}(?:[:.]\d\d(?: ?[ap]m)?| ?[ap]m)"
_FILLER = re.compile(r"\b(?:at|on|every|from|and)\b|,")
_DASH = re.compile(r" ?(?:[-‐‑–—−]|\bto\b) ?")
_ENTRY = re.compile(rf"(\S+) (?:(.*?) )??({_CLOCK}(?: {_CLOCK})*)")
_RANGE = rf"{_CLOCK}-{_CLOCK}"
_WINDOWS = re.compile(rf"([a-z -]*?) ?((?:{_RANGE} ?)*)")


@dataclass(frozen=True, slots=True)
class Days:
    weekdays: frozenset[int] = frozenset()
    of_month: int | None = None  # a shorter month has it on its last day
    once: date | None = None

    def starting(self, first: date) -> Iterator[date]:
        """Yields the matching days from `first` on, far enough to include the next one after it."""
        if self.once:
            yield self.once
        for day in (first + timedelta(count) for count in range(63)):
            last = calendar.monthrange(day.year, day.month)[1]
            if day.weekday() in self.weekdays or (self.of_month and day.day == min(self.of_month, last)):
                yield day


@dataclass(frozen=True, slots=True)
class ScheduleEntry:
    action: str
    days: Days
    minutes: tuple[int, ...]  # after midnight

    def next_after(self, after: float, zone: ZoneInfo) -> float | None:
        """Returns its next time. Daylight saving delays a skipped time, and a repeated one counts once."""
        moments = (
            (datetime.combine(day, time(), zone) + timedelta(minutes=minute)).timestamp()
            for day in self.days.starting(datetime.fromtimestamp(after, zone).date() - timedelta(1))
            for minute in self.minutes
        )
        return min((moment for moment in moments if moment > after), default=None)


@dataclass(frozen=True, slots=True)
class Window:
    start: int  # minutes after the start of Monday
    length: int

    def contains(self, wall: datetime) -> bool:
        minute = wall.weekday() * _DAY_MINUTES + wall.hour * 60 + wall.minute
        return (minute - self.start) % (7 * _DAY_MINUTES) < self.length


def parse_schedule(text: str) -> list[ScheduleEntry]:
    return parse_each(text, lambda line: _entry(line.text))


def parse_hours(text: str) -> list[Window]:
    return [window for windows in parse_each(text, lambda line: _windows(line.text)) for window in windows]


def _entry(line: str) -> ScheduleEntry:
    found = _ENTRY.fullmatch(_plain(line))
    if not found or found[1] not in ACTIONS:
        raise ValueError("write start or refresh, the days and the time, as in: refresh mon-fri at 03:00")
    return ScheduleEntry(found[1], _days(found[2] or ""), tuple(map(_minute, re.findall(_CLOCK, found[3]))))


def _windows(line: str) -> list[Window]:
    found = _WINDOWS.fullmatch(_plain(line))
    if not found or not found[0]:
        raise ValueError("write days, hours or both, as in: mon-fri 22:00-06:00")
    clocks = [_minute(clock) for clock in re.findall(_CLOCK, found[2])] or [0, 0]
    return [
        Window(day * _DAY_MINUTES + start, (end - start) % _DAY_MINUTES or _DAY_MINUTES)
        for day in _weekdays(found[1])
        for start, end in zip(clocks[::2], clocks[1::2], strict=True)
    ]


def _plain(line: str) -> str:
    if len(line) > 500:
        raise ValueError("the line is longer than 500 characters")
    words = _FILLER.sub(" ", re.sub(r"\s[;#].*", "", line).lower()).split()
    return _DASH.sub("-", " ".join(words))


def _days(text: str) -> Days:
    if not re.search(r"\d", text):
        return Days(_weekdays(text))
    if found := re.fullmatch(r"day (0?[1-9]|[12]\d|3[01])", text):
        return Days(of_month=int(found[1]))
    with suppress(ValueError):
        if 1970 < (once := date.fromisoformat(text)).year < 3000:
            return Days(once=once)
    raise ValueError(f"“{text}” is neither a date such as 2030-01-31 nor a day of the month such as day 15")


def _weekdays(text: str) -> frozenset[int]:
    days: set[int] = set()
    for word in text.split() or ["daily"]:
        if group := _GROUPS.get(word.removesuffix("s")):
            days |= group
        else:
            first, _, last = word.partition("-")
            start, end = _weekday(first), _weekday(last or first)
            days.update((start + step) % 7 for step in range((end - start) % 7 + 1))
    return frozenset(days)


def _weekday(word: str) -> int:
    for number, name in enumerate(_WEEK):
        if len(word) >= 3 and f"{name}s".startswith(word):
            return number
    raise ValueError(f"“{word}” is not a day: write daily, weekdays, weekends, or days such as mon-fri")


def _minute(clock: str) -> int:
    hour, minute = [*map(int, re.findall(r"\d+", clock)), 0][:2]
    has_half = clock.endswith("m")
    if minute > 59 or hour * 60 + minute > _DAY_MINUTES or (has_half and not 1 <= hour <= 12):
        raise ValueError(f"“{clock}” is not a time of day")
    return (hour % 12 + 12 * clock.endswith("pm") if has_half else hour) * 60 + minute
