"""Why a crawl is idle: what its hosts wait for."""

from collections import defaultdict
from dataclasses import dataclass
from enum import Enum
from typing import Any

from crawladmin.crawls.models import Crawl, Queue, Wait
from crawladmin.crawls.schedule import closed_until
from crawladmin.wording import counted, time_of_day

QUEUES_READ = 2000
_NOTICEABLE_SECONDS = 2


class Cause(Enum):
    READY = "being fetched"
    ROBOTS = "waiting for robots.txt or a probe"
    PAUSE = "keeping the pause between requests"
    CRAWL_DELAY = "keeping a Crawl-delay"
    BACKOFF = "backing off after a 429 or 503"
    RETRY = "waiting to retry"
    QUOTA = "at quota"
    HOURS = "waiting for the crawl’s fetching hours"
    UNREACHABLE = "in trouble"


@dataclass(frozen=True, slots=True)
class WaitGroup:
    cause: Cause
    hosts: int
    until: float  # when the first of them goes on; 0 if at any moment

    def __str__(self) -> str:
        lead = ", tried next at" if self.cause is Cause.UNREACHABLE else " until"
        until = f"{lead} {time_of_day(self.until)}" if self.until else ""
        return f"{counted(self.hosts, 'host')} {self.cause.value}{until}"


@dataclass(frozen=True, slots=True)
class Waiting:
    groups: list[WaitGroup]
    is_complete: bool  # false when the crawl has more queues than were read
    slowest_seconds: float  # how long the pauses alone make the fullest host take

    @property
    def only_quota_backlog(self) -> bool:
        causes = {group.cause for group in self.groups}
        return self.is_complete and causes - {Cause.UNREACHABLE} == {Cause.QUOTA}

    def __str__(self) -> str:
        lead = "" if self.is_complete else f"Of the first {QUEUES_READ:,} queues: "
        return lead + ", ".join(map(str, self.groups)) + "."


def waiting_of(crawl: Crawl, now: float) -> Waiting:
    queues = Queue.objects.filter(crawl=crawl, size__gt=0).order_by("quotas")
    of_origin = "origin__failures", "origin__retry_at"
    of_host = "host__pause", "host__next_at", "host__backoff", "host__crawl_delay"
    found = queues.values_list("host_id", "size", "waits_for", "due_at", *of_origin, *of_host, named=True)
    rows = list(found[: QUEUES_READ + 1])
    times: dict[Cause, dict[int, float]] = defaultdict(dict)
    opens_at = closed_until(crawl, now)
    for queue in rows[:QUEUES_READ]:
        cause, until = (Cause.HOURS, opens_at) if opens_at else _cause(queue, now)
        times[cause][queue.host_id] = until
    groups = [
        WaitGroup(cause, len(hosts), first if (first := min(hosts.values())) > now + 60 else 0)
        for cause in Cause
        if (hosts := times[cause])
    ]
    slowest = max((queue.size * queue.host__pause for queue in rows), default=0)
    return Waiting(groups, len(rows) <= QUEUES_READ, slowest)


def _cause(queue: Any, now: float) -> tuple[Cause, float]:
    """Returns what a queue waits for, and until when."""
    next_at, pause, crawl_delay = queue.host__next_at, queue.host__pause, queue.host__crawl_delay
    if queue.origin__failures:
        return Cause.UNREACHABLE, max(queue.origin__retry_at, next_at)
    if queue.waits_for == Wait.QUOTA:
        return Cause.QUOTA, queue.due_at or 0
    if next_at > now + _NOTICEABLE_SECONDS:
        if queue.host__backoff and pause > crawl_delay:
            return Cause.BACKOFF, next_at
        return Cause.CRAWL_DELAY if crawl_delay >= pause else Cause.PAUSE, next_at
    if queue.waits_for == Wait.ROBOTS:
        return Cause.ROBOTS, 0
    return (Cause.RETRY, queue.due_at) if queue.due_at and queue.due_at > now else (Cause.READY, 0)
