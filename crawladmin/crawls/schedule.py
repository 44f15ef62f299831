"""Working out when a crawl's schedule next acts."""

from zoneinfo import ZoneInfo

from crawladmin.crawls.models import Crawl, ScheduledAction
from crawladmin.crawls.settings.options import CrawlSettings
from crawladmin.crawls.settings.times import ACTIONS, parse_schedule
from crawladmin.db import clock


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
