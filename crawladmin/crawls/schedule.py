"""A crawl's times: when its schedule next acts, and whether it is within its fetching hours."""

from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from crawladmin.crawls.models import Crawl, ScheduledAction
from crawladmin.crawls.settings.options import CrawlSettings
from crawladmin.crawls.settings.times import ACTIONS, Window, parse_hours, parse_schedule
from crawladmin.db import clock, sql

# Fetching ends this long before the hours do, since a shift takes a moment to notice.
MARGIN_SECONDS = 2
_TWO_WEEKS = 14 * 24 * 60  # daylight saving may swallow one week's only window


def schedule_actions(crawl: Crawl) -> None:
    """Call when its schedule or time zone has changed."""
    for action in ACTIONS:
        due_at = next_time(crawl, action, clock.now())
        ScheduledAction.objects.update_or_create(crawl=crawl, action=action, defaults={"due_at": due_at})


def next_time(crawl: Crawl, action: str, after: float) -> float | None:
    settings = CrawlSettings.from_dict(crawl.options)
    zone, entries = ZoneInfo(settings.time_zone), parse_schedule(settings.schedule)
    times = (entry.next_after(after, zone) for entry in entries if entry.action == action)
    return min(filter(None, times), default=None)


def crawls_that_may_fetch() -> list[tuple[int, int]]:
    """Returns the id and revision of each running crawl within its hours. Polled: SQL and a cache."""
    now = clock.now()
    running = sql.rows(
        "SELECT id, revision, created_at FROM crawls_crawl WHERE state = 'running' ORDER BY id"
    )
    return [(row[0], row[1]) for row in running if _may_fetch(*_stored_hours(*row), now)]


def closed_until(crawl: Crawl, now: float) -> float | None:
    """Returns when the crawl's fetching hours next begin, or None if it is within them."""
    text, zone = _hours_in(crawl.options)
    return None if _may_fetch(text, zone, now) else _next_opening(text, zone, int(now + MARGIN_SECONDS) // 60)


def _may_fetch(text: str, zone: str, now: float) -> bool:
    return not text or all(_is_open(text, zone, int(at) // 60) for at in (now, now + MARGIN_SECONDS))


def _is_open(text: str, zone: str, minute: int) -> bool:
    windows = _windows(text)
    wall = datetime.fromtimestamp(minute * 60, ZoneInfo(zone))
    return not windows or any(window.contains(wall) for window in windows)


@lru_cache(maxsize=256)
def _next_opening(text: str, zone: str, minute: int) -> float:
    """Tries each minute in turn, so that it agrees with `_is_open` across daylight saving changes."""
    return 60.0 * next(each for each in range(minute, minute + _TWO_WEEKS + 60) if _is_open(text, zone, each))


@lru_cache(maxsize=256)
def _windows(text: str) -> frozenset[Window]:
    return frozenset(parse_hours(text))


@lru_cache(maxsize=1024)
def _stored_hours(crawl_id: int, *version: object) -> tuple[str, str]:
    return _hours_in(Crawl.objects.filter(pk=crawl_id).values_list("options", flat=True).first() or {})


def _hours_in(options: dict[str, str]) -> tuple[str, str]:
    return options.get("fetch_hours", ""), options.get("time_zone", "UTC")
