"""A transactional outbox: an event is stored with the change that causes it, and sent by a supervisor."""

from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from crawladmin.crawls.models import Crawl, Notification, Recipients, Tally
from crawladmin.db import clock
from fetcher.outcomes import Outcome

Message = dict[str, Any]
_KEPT_SECONDS = 30 * 86_400
_HEADLINES = {
    "finished": "has finished",
    "trouble": "is waiting for a host in trouble",
    "stalled": "has stalled",
    "paused": "has paused itself",
    "held": "is holding removals",
}


def announce(crawl_id: int, event: str, reason: str = "", key: str = "") -> None:
    """Queues a notification on each channel. Processes that give the same `key` queue it only once."""
    if not (channels := Recipients.get().channels):
        return
    name = Crawl.objects.filter(pk=crawl_id).values_list("name", flat=True).first()
    tally = Tally.of(crawl_id)
    counts = {outcome.value: tally[outcome] for outcome in Outcome if tally.get(outcome)}
    message = message_of(event, f"{name} {_HEADLINES[event]}", reason, name, counts)
    now = clock.now()
    Notification.objects.filter(created_at__lt=now - _KEPT_SECONDS).delete()
    Notification.objects.bulk_create(
        [
            Notification(key=key or message["id"], channel=each, message=message, created_at=now, due_at=now)
            for each in channels
        ],
        ignore_conflicts=True,
    )


def message_of(event: str, title: str, reason: str, crawl: str | None, counts: dict[str, int]) -> Message:
    """Builds a webhook's JSON body. Chat services show its `text`."""
    listed = ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items())
    return {
        "id": uuid4().hex,
        "event": event,
        "crawl": crawl,
        "at": datetime.fromtimestamp(clock.now(), UTC).isoformat(timespec="seconds"),
        "title": title,
        "reason": reason,
        "counts": counts,
        "text": " ".join(filter(None, (f"{title}.", reason, listed and f"URLs: {listed}."))),
    }
