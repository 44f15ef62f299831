"""Fills the lanes of a shift's hosts for one crawl. Each errand passes the judge here, just in time."""

import math
import random
from collections import deque
from itertools import chain, zip_longest

from crawladmin.crawls import quotas, sql
from crawladmin.crawls.ledger import Ledger
from crawladmin.crawls.ledger.ledger import case_of
from crawladmin.crawls.ledger.queues import FRONT, QUEUES, schedule_robots, wake_queues
from crawladmin.crawls.models import Origin, Queue, Url, Via, Wait
from crawladmin.crawls.recording.errand import Errand
from crawladmin.crawls.recording.origins import record_meaning
from crawladmin.crawls.shifts.hosts import Lane, LeasedHost
from crawladmin.crawls.shifts.lease import Lease
from crawladmin.crawls.shifts.roster import Roster
from crawladmin.crawls.trouble.probes import next_probe
from fetcher.outcomes import Outcome
from fetcher.robots_answer import hop_refusal
from fetcher.rules.judge import Knowledge, judge_url

MAX_LANE_SIZE = 256
_BY_THE_SITE = (Outcome.ROBOTS.value, Outcome.PRIVATE.value)
_NEXT_IN_QUEUE = "queue_id = %s AND due_at <= %s ORDER BY due_at, priority, id LIMIT %s"
# First fetches are due at 0, so this finds the revisits and retries behind them.
_NEXT_TIMED = f"due_at > 0 AND {_NEXT_IN_QUEUE}"


class Planner:
    def __init__(self, ledger: Ledger, roster: Roster, lease: Lease) -> None:
        self._ledger = ledger
        self._roster = roster
        self._lease = lease
        self._crawl_id = ledger.crawl.pk
        self._planned: set[int] = set()
        self._asking: set[int] = set()  # origins with a URL that waits for robots.txt
        self._room = self._room_under_page_limit()
        self._has_revisits = ledger.crawl.stays_fresh or bool(
            sql.rows("SELECT 1 FROM crawls_freshness WHERE crawl_id = %s", self._crawl_id)
        )
        self.has_more_to_judge = False

    def plan(self) -> None:
        queues = self._due_queues()
        for queue in queues:
            if queue.quotas != Queue.ROBOTS:
                self._plan_pages(queue, self._roster.hosts[queue.host_id])
        for queue in self._due_queues() if self._asking else queues:
            if queue.quotas == Queue.ROBOTS:
                self._plan_robots(queue, self._roster.hosts[queue.host_id])
        for host in self._roster.hosts.values():
            for lane in list(host.lanes):
                if lane.crawl_id == self._crawl_id and lane.queue_id not in self._planned:
                    self._roster.drop_lane(host, lane)
        self._roster.return_permits()

    def _due_queues(self) -> list[Queue]:
        staying = [host_id for host_id, host in self._roster.hosts.items() if not host.is_leaving]
        # The plus signs keep SQLite on the index of hosts, which is the selective one.
        where = "+crawl_id = %s AND +due_at <= %s AND host_id IN ({}) ORDER BY +due_at"
        return QUEUES.select_in(where, staying, self._crawl_id, self._ledger.now)

    def _plan_pages(self, queue: Queue, host: LeasedHost) -> None:
        ledger, lane = self._ledger, self._lane(queue, host)
        version = (ledger.rules, ledger.crawl.findings_version, queue.stamp)
        enough = 1 if queue.quotas else min(lane.size // 2, max(queue.size, 1))
        if lane.version == version and len(lane.errands) >= enough:
            return
        if lane.version is not None and not lane.errands and lane.was_full:
            lane.size = min(2 * lane.size, MAX_LANE_SIZE)
        self._empty(lane)
        lane.version = version
        origin = ledger.knowledge.origin_by_id(queue.origin_id)
        busy = {url_id for origin_id, url_id in host.busy if origin_id == origin.pk}
        accepted, were_refused = self._next_urls(queue, busy, lane.size)
        lane.was_full = were_refused
        if not accepted:
            self.has_more_to_judge |= were_refused
            if not (were_refused or busy):
                self._wait_for_retries(queue)
        elif origin.in_doubt or origin.robots_expires_at <= ledger.now:
            self._wait(queue, None, Wait.ROBOTS)
            schedule_robots(origin.pk, max(ledger.now, origin.retry_at))
            self._asking.add(origin.pk)
        else:
            self._fill(lane, queue, origin, self._within_page_limits(accepted, host))

    def _next_urls(self, queue: Queue, busy: set[int | None], count: int) -> tuple[list[Url], bool]:
        """Those that the rules still allow, and whether any were refused or belong in another queue."""
        ledger, accepted = self._ledger, []
        found = ledger.book.select(_NEXT_IN_QUEUE, queue.pk, ledger.now, count + len(busy))
        # Linked pages may lead to more, and all of those come before what only a sitemap lists.
        found = [url for url in found if url.via != Via.LISTED or url.priority == FRONT] or found
        free = [url for url in found if url.pk not in busy]
        if self._has_revisits:
            timed = ledger.book.select(_NEXT_TIMED, queue.pk, ledger.now, count + len(busy))
            free = _in_turns(
                [url for url in free if not url.due_at], [url for url in timed if url.pk not in busy]
            )
        for url in free:
            if ledger.allows(url) and ledger.rules.quota_key(url.url) == queue.quotas:
                accepted.append(url)
            else:
                ledger.settle(url)
        return accepted[:count], len(accepted) < len(free)

    def _fill(self, lane: Lane, queue: Queue, origin: Origin, accepted: list[Url]) -> None:
        if queue.quotas and accepted:
            if not self._book(lane, queue, queue.quotas, len(accepted)):
                return
            accepted = accepted[: len(lane.permits)]
        crawl_delay = self._crawl_delay(origin)
        for url in accepted:
            errand = self._errand(queue, url.url, crawl_delay)
            errand.url_id, errand.trail, errand.expect_sitemap = url.pk, url.trail, url.expect_sitemap
            errand.is_revisit, errand.conditions = bool(url.result), url.conditions if url.is_stored else ""
            lane.errands.append(errand)
        lane.was_full |= len(accepted) == lane.size
        if self._room is not None:
            self._room -= sum(not url.result for url in accepted)
        if queue.waits_for:
            self._wait(queue, queue.due_at, Wait.NOTHING)

    def _book(self, lane: Lane, queue: Queue, quota_key: str, wanted: int) -> bool:
        """Gives the lane its permits, or has the queue wait for them."""
        ledger = self._ledger
        self._roster.return_permits()
        rules = [ledger.rules.quotas[pattern] for pattern in quota_key.split("\n")]
        booked = quotas.book(self._crawl_id, self._lease.shift_id, rules, wanted, ledger.now)
        if isinstance(booked, quotas.Full):
            self._wait(queue, booked.until, Wait.QUOTA, booked.quota.text)
            return False
        lane.permits = booked
        return True

    def _crawl_delay(self, origin: Origin) -> float:
        robots = self._ledger.knowledge.permission(origin.root).robots
        return robots.crawl_delay if robots else 0.0

    def _plan_robots(self, queue: Queue, host: LeasedHost) -> None:
        """Plans the request that the origin's pages wait for: robots.txt, or a probe."""
        ledger, lane = self._ledger, self._lane(queue, host)
        origin = ledger.knowledge.origin_by_id(queue.origin_id)
        wants_probe = origin.in_doubt and origin.robots_expires_at > ledger.now and not origin.robots_url
        version = (ledger.rules, origin.robots_url, origin.robots_hops, wants_probe)
        # A probe is chosen from all the answers so far, so those are stored first.
        is_busy = any(
            errand.origin_id == origin.pk and (wants_probe or errand.is_probe or errand.url_id is None)
            for errand in host.busy.values()
        )
        if lane.version != version:
            self._empty(lane)
        if is_busy or lane.errands:
            return
        lane.version = version
        if not self._needs_robots(origin):
            self._wait(queue, None, Wait.NOTHING)
            wake_queues(ledger.now, "origin_id", origin.pk)
        elif wants_probe:
            self._plan_probe(lane, queue, origin)
        elif origin.robots_url and (
            refusal := hop_refusal(origin.host, origin.robots_url, ledger.rules.urls)
        ):
            record_meaning(ledger, origin, refusal)
        else:
            url = origin.robots_url or f"{origin.root}/robots.txt"
            errand = self._errand(queue, url, host.row.crawl_delay)
            errand.trail, errand.is_probe = origin.robots_trail, origin.failures > 0
            lane.errands.append(errand)

    def _plan_probe(self, lane: Lane, queue: Queue, origin: Origin) -> None:
        if (probe := next_probe(self._ledger, origin.pk)) is None:
            self.has_more_to_judge = True
            return
        quota_key = self._ledger.rules.quota_key(probe.target)
        if not quota_key or self._book(lane, queue, quota_key, 1):
            errand = self._errand(queue, probe.target, self._crawl_delay(origin))
            errand.url_id, errand.trail, errand.expect_sitemap = (
                probe.url.pk,
                probe.trail,
                probe.url.expect_sitemap,
            )
            errand.is_probe = errand.is_revisit = True
            lane.errands.append(errand)

    def _needs_robots(self, origin: Origin) -> bool:
        """Whether some URL depends on it: one that the rules allow, or that only the site refuses."""
        ledger = self._ledger
        if origin.pk in self._asking or origin.gone:
            return True
        for (queue_id,) in sql.rows(
            "SELECT id FROM crawls_queue WHERE origin_id = %s AND size > 0", origin.pk
        ):
            if any(map(ledger.allows, ledger.book.select(_NEXT_IN_QUEUE, queue_id, math.inf, 1))):
                return True
        where = "crawl_id = %s AND host = %s AND outcome IN (%s, %s) LIMIT 20"
        refused = ledger.book.select(where, self._crawl_id, origin.host, *_BY_THE_SITE)
        verdicts = (judge_url(case_of(url), ledger.rules.urls, Knowledge()) for url in refused)
        return None in verdicts

    def _errand(self, queue: Queue, url: str, crawl_delay: float) -> Errand:
        rules = self._ledger.rules
        own_delay = rules.site_access.grant_for(url).delay_seconds
        delay = rules.settings.delay_seconds if own_delay is None else own_delay
        return Errand(
            self._crawl_id,
            queue.origin_id,
            queue.host_id,
            queue.pk,
            url,
            rules,
            delay=delay,
            crawl_delay=crawl_delay,
        )

    def _lane(self, queue: Queue, host: LeasedHost) -> Lane:
        self._planned.add(queue.pk)
        lane = next((lane for lane in host.lanes if lane.queue_id == queue.pk), None)
        if lane is None:
            host.lanes.append(lane := Lane(self._crawl_id, queue.pk))
        return lane

    def _empty(self, lane: Lane) -> None:
        if self._room is not None:
            self._room += sum(errand.url_id is not None and not errand.is_revisit for errand in lane.errands)
        self._roster.unused_permits += lane.permits
        lane.errands, lane.permits = deque(), []

    def _wait_for_retries(self, queue: Queue) -> None:
        (due_at,) = sql.rows("SELECT MIN(due_at) FROM crawls_url WHERE queue_id = %s", queue.pk)[0]
        self._wait(queue, due_at, Wait.NOTHING if due_at is None else Wait.RETRY)

    def _wait(self, queue: Queue, until: float | None, what: Wait, line: str = "") -> None:
        queue.due_at, queue.waits_for, queue.waits_on = until, what.value, line
        QUEUES.update([queue], ("due_at", "waits_for", "waits_on"))
        if what is not Wait.NOTHING or until is None:
            self._planned.discard(queue.pk)

    def _room_under_page_limit(self) -> int | None:
        """Every URL in some shift's hands may become a page, so the limit is never overshot."""
        if not (limit := self._ledger.rules.settings.max_pages):
            return None
        in_hand = sum(host.holding(self._crawl_id) for host in self._roster.hosts.values())
        return (
            limit
            - self._ledger.knowledge.pages_fetched()
            - in_hand
            - self._lease.held_by_others(self._crawl_id)
        )

    def _within_page_limits(self, accepted: list[Url], host: LeasedHost) -> list[Url]:
        excess = {url.pk for url in [url for url in accepted if not url.result][self._room_at(host) :]}
        return [url for url in accepted if url.pk not in excess]

    def _room_at(self, host: LeasedHost) -> int:
        room = MAX_LANE_SIZE if self._room is None else self._room
        if limit := self._ledger.rules.settings.max_pages_per_host:
            fetched = self._ledger.knowledge.pages_fetched(host.row.name)
            room = min(room, limit - fetched - host.holding(self._crawl_id))
        return max(room, 0)


def _in_turns(new: list[Url], timed: list[Url]) -> list[Url]:
    """So that neither starves the other. Chance says which begins, since a quota may allow only one."""
    sides = random.sample([[url for url in new if url.priority != FRONT], timed], 2)
    return [url for url in new if url.priority == FRONT] + list(filter(None, chain(*zip_longest(*sides))))
