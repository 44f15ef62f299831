"""Plans one crawl's next requests: it moves URLs from the due queues into the leased hosts' buffers.

Each URL is checked here against the current rules, quotas and page limits. If an origin's robots.txt has
expired, or the origin is in doubt, its pages wait, and robots.txt or a probe is planned instead.
"""

import math
import random
from collections import deque
from itertools import chain, zip_longest

from django.db.models import Min

from crawladmin.crawling.recording.robots import record_final_answer
from crawladmin.crawling.shifts.host_leases import HostLeases
from crawladmin.crawling.shifts.hosts import LeasedHost, QueueBuffer
from crawladmin.crawling.trouble.probes import next_probe
from crawladmin.crawls.models import Origin, Queue, Url, Via, Wait
from crawladmin.db import sql
from crawladmin.frontier import FrontierTransaction, facts_of, quotas
from crawladmin.frontier.fetch_task import FetchTask
from crawladmin.frontier.queues import FRONT, QUEUES, schedule_robots, wake_queues
from fetcher.outcomes import Outcome
from fetcher.responses.robots_answer import hop_refusal
from fetcher.rules.judge import Knowledge, judge_url

MAX_BUFFER_SIZE = 256
_REFUSED_BY_SITE = (Outcome.ROBOTS.value, Outcome.PRIVATE.value)


class Planner:
    def __init__(self, frontier: FrontierTransaction, leases: HostLeases) -> None:
        self._frontier = frontier
        self._leases = leases
        self._crawl_id = frontier.crawl.pk
        self._planned: set[int] = set()  # the queues that keep their buffers
        self._needing_robots: set[int] = set()  # origins with a URL that waits for robots.txt
        self._room = self._room_under_page_limit()  # None if there is no limit
        revisited = "SELECT 1 FROM crawls_freshness WHERE crawl_id = %s"  # plain SQL: a batch may be one page
        self._has_revisits = frontier.crawl.stays_fresh or bool(sql.rows(revisited, self._crawl_id))
        self.has_more_to_plan = False  # planning again at once may give more requests

    def plan(self) -> None:
        """Pages go first, since planning them is what finds that an origin needs robots.txt or a probe."""
        queues = self._due_queues()
        for queue in queues:
            if queue.quotas != Queue.ROBOTS:
                self._plan_pages(queue, self._leases.hosts[queue.host_id])
        for queue in self._due_queues() if self._needing_robots else queues:
            if queue.quotas == Queue.ROBOTS:
                self._plan_robots(queue, self._leases.hosts[queue.host_id])
        self._leases.drop_buffers(
            lambda buffer: buffer.crawl_id == self._crawl_id and buffer.queue_id not in self._planned
        )
        self._leases.return_permits()

    def _due_queues(self) -> list[Queue]:
        staying = [host_id for host_id, host in self._leases.hosts.items() if not host.is_leaving]
        # Plain SQL, for the plus signs. They keep SQLite on the index of hosts, which is the selective one.
        where = "+crawl_id = %s AND +due_at <= %s AND host_id IN ({}) ORDER BY +due_at"
        return QUEUES.select_in(where, staying, self._crawl_id, self._frontier.now)

    def _plan_pages(self, queue: Queue, host: LeasedHost) -> None:
        """Refills the queue's buffer if that is low or outdated, or else sets what the queue waits for."""
        frontier, buffer = self._frontier, self._buffer(queue, host)
        version = (frontier.rules, frontier.crawl.findings_version, queue.stamp)
        enough = 1 if queue.quotas else min(buffer.size // 2, max(queue.size, 1))
        if buffer.version == version and len(buffer.tasks) >= enough:
            return
        if buffer.version is not None and not buffer.tasks and buffer.was_full:
            buffer.size = min(2 * buffer.size, MAX_BUFFER_SIZE)
        self._empty(buffer)
        buffer.version = version
        origin = frontier.origin_by_id(queue.origin_id)
        unstored = {url_id for origin_id, url_id in host.unstored if origin_id == origin.pk}
        accepted, were_refused = self._next_urls(queue, unstored, buffer.size)
        buffer.was_full = were_refused
        if not accepted:
            self.has_more_to_plan |= were_refused
            if not (were_refused or unstored):
                retry_at = Url.objects.filter(queue=queue).aggregate(at=Min("due_at"))["at"]
                self._wait(queue, retry_at, Wait.NOTHING if retry_at is None else Wait.RETRY)
        elif origin.in_doubt or origin.robots_expires_at <= frontier.now:
            self._wait(queue, None, Wait.ROBOTS)
            schedule_robots(origin.pk, max(frontier.now, origin.retry_at))
            self._needing_robots.add(origin.pk)
        else:
            self._fill(buffer, queue, origin, self._within_page_limits(accepted, host))

    def _next_urls(self, queue: Queue, unstored: set[int | None], count: int) -> tuple[list[Url], bool]:
        """Returns the next URLs that the rules still allow, and whether others had to leave the queue."""
        frontier, accepted = self._frontier, []
        found = frontier.next_in_queue(queue.pk, frontier.now, count + len(unstored))
        # Linked pages may lead to more, and all of those come before what only a sitemap lists.
        found = [url for url in found if url.via != Via.LISTED or url.priority == FRONT] or found
        free = [url for url in found if url.pk not in unstored]
        if self._has_revisits:
            timed = frontier.next_in_queue(queue.pk, frontier.now, count + len(unstored), timed=True)
            free = _interleave(
                [url for url in free if not url.due_at], [url for url in timed if url.pk not in unstored]
            )
        for url in free:
            if frontier.allows(url) and frontier.rules.quota_key(url.url) == queue.quotas:
                accepted.append(url)
            else:
                frontier.reevaluate(url)
        return accepted[:count], len(accepted) < len(free)

    def _fill(self, buffer: QueueBuffer, queue: Queue, origin: Origin, accepted: list[Url]) -> None:
        if queue.quotas and accepted:
            if not self._take_permits(buffer, queue, queue.quotas, len(accepted)):
                return
            accepted = accepted[: len(buffer.permits)]
        crawl_delay = self._crawl_delay(origin)
        for url in accepted:
            task = self._task(queue, url.url, url.redirect_chain, crawl_delay)
            task.url_id, task.expect_sitemap = url.pk, url.expect_sitemap
            task.is_revisit, task.conditions = bool(url.result), url.conditions if url.is_stored else ""
            buffer.tasks.append(task)
        buffer.was_full |= len(accepted) == buffer.size
        if self._room is not None:
            self._room -= sum(not url.result for url in accepted)
        if queue.waits_for:
            self._wait(queue, queue.due_at, Wait.NOTHING)

    def _take_permits(self, buffer: QueueBuffer, queue: Queue, quota_key: str, wanted: int) -> bool:
        """Books quota permits for the buffer. If a quota is used up, the queue waits instead."""
        frontier = self._frontier
        self._leases.return_permits()
        rules = [frontier.rules.quotas[pattern] for pattern in quota_key.split("\n")]
        booked = quotas.book(self._crawl_id, self._leases.lease.shift_id, rules, wanted, frontier.now)
        if isinstance(booked, quotas.Full):
            self._wait(queue, booked.until, Wait.QUOTA, booked.quota.text)
            return False
        buffer.permits = booked
        return True

    def _crawl_delay(self, origin: Origin) -> float:
        robots = self._frontier.knowledge.permission(origin.root).robots
        return robots.crawl_delay if robots else 0.0

    def _plan_robots(self, queue: Queue, host: LeasedHost) -> None:
        """Plans the request that the origin's pages wait for: robots.txt, or a probe."""
        frontier, buffer = self._frontier, self._buffer(queue, host)
        origin = frontier.origin_by_id(queue.origin_id)
        wants_probe = origin.in_doubt and origin.robots_expires_at > frontier.now and not origin.robots_url
        version = (frontier.rules, origin.robots_url, origin.robots_hops, wants_probe)
        # A probe is chosen from all the answers so far, so those are stored first.
        is_busy = any(
            task.origin_id == origin.pk and (wants_probe or task.is_probe or task.url_id is None)
            for task in host.unstored.values()
        )
        if buffer.version != version:
            self._empty(buffer)
        if is_busy or buffer.tasks:
            return
        buffer.version = version
        if not self._needs_robots(origin):
            self._wait(queue, None, Wait.NOTHING)
            wake_queues(frontier.now, "origin_id", origin.pk)
        elif wants_probe:
            self._plan_probe(buffer, queue, origin)
        elif (hop := origin.robots_url) and (refusal := hop_refusal(origin.host, hop, frontier.rules.urls)):
            record_final_answer(frontier, origin, refusal)
        else:
            url = origin.robots_url or f"{origin.root}/robots.txt"
            task = self._task(queue, url, origin.robots_chain, host.row.crawl_delay)
            task.is_probe = origin.failures > 0
            buffer.tasks.append(task)

    def _plan_probe(self, buffer: QueueBuffer, queue: Queue, origin: Origin) -> None:
        if (probe := next_probe(self._frontier, origin.pk)) is None:
            self.has_more_to_plan = True
            return
        quota_key = self._frontier.rules.quota_key(probe.target)
        if not quota_key or self._take_permits(buffer, queue, quota_key, 1):
            task = self._task(queue, probe.target, probe.redirect_chain, self._crawl_delay(origin))
            task.url_id, task.expect_sitemap = probe.url.pk, probe.url.expect_sitemap
            task.is_probe = task.is_revisit = True
            buffer.tasks.append(task)

    def _needs_robots(self, origin: Origin) -> bool:
        """Whether the origin has a URL that the rules allow, or that only the site itself refuses."""
        frontier = self._frontier
        if origin.pk in self._needing_robots or origin.gone:
            return True
        for queue_id in Queue.objects.filter(origin=origin, size__gt=0).values_list("pk", flat=True):
            if any(map(frontier.allows, frontier.next_in_queue(queue_id, math.inf, 1))):
                return True
        refused = Url.objects.filter(crawl_id=self._crawl_id, host=origin.host, outcome__in=_REFUSED_BY_SITE)
        found = frontier.load(refused[:20])
        return any(judge_url(facts_of(url), frontier.rules.urls, Knowledge()) is None for url in found)

    def _task(self, queue: Queue, url: str, redirect_chain: str, crawl_delay: float) -> FetchTask:
        rules = self._frontier.rules
        task = FetchTask(self._crawl_id, queue.origin_id, queue.host_id, queue.pk, url, rules)
        site_delay = rules.site_access.grant_for(url).delay_seconds
        task.delay = rules.settings.delay_seconds if site_delay is None else site_delay
        task.redirect_chain, task.crawl_delay = redirect_chain, crawl_delay
        return task

    def _buffer(self, queue: Queue, host: LeasedHost) -> QueueBuffer:
        self._planned.add(queue.pk)
        buffer = next((buffer for buffer in host.buffers if buffer.queue_id == queue.pk), None)
        if buffer is None:
            host.buffers.append(buffer := QueueBuffer(self._crawl_id, queue.pk))
        return buffer

    def _empty(self, buffer: QueueBuffer) -> None:
        if self._room is not None:
            self._room += sum(task.url_id is not None and not task.is_revisit for task in buffer.tasks)
        self._leases.unused_permits += buffer.permits
        buffer.tasks, buffer.permits = deque(), []

    def _wait(self, queue: Queue, until: float | None, what: Wait, line: str = "") -> None:
        """Sets when the queue is next due, and why. A queue that must wait loses its buffer."""
        queue.due_at, queue.waits_for, queue.waits_on = until, what.value, line
        QUEUES.update([queue], ("due_at", "waits_for", "waits_on"))
        if what is not Wait.NOTHING or until is None:
            self._planned.discard(queue.pk)

    def _room_under_page_limit(self) -> int | None:
        """Returns how many more new pages may be planned, counting those that any shift has reserved."""
        if not (limit := self._frontier.rules.settings.max_pages):
            return None
        leases, crawl_id = self._leases, self._crawl_id
        reserved = leases.reserved_pages(crawl_id) + leases.lease.reserved_by_others(crawl_id)
        return limit - self._frontier.knowledge.pages_fetched() - reserved

    def _within_page_limits(self, accepted: list[Url], host: LeasedHost) -> list[Url]:
        room = MAX_BUFFER_SIZE if self._room is None else self._room
        if limit := self._frontier.rules.settings.max_pages_per_host:
            fetched = self._frontier.knowledge.pages_fetched(host.row.name)
            room = min(room, limit - fetched - host.reserved_pages(self._crawl_id))
        excess = set([url.pk for url in accepted if not url.result][max(room, 0) :])
        return [url for url in accepted if url.pk not in excess]


def _interleave(new: list[Url], timed: list[Url]) -> list[Url]:
    """Alternates new URLs with revisits and retries. Either may begin, as a quota may allow only one."""
    sides = random.sample([[url for url in new if url.priority != FRONT], timed], 2)
    return [url for url in new if url.priority == FRONT] + list(filter(None, chain(*zip_longest(*sides))))
