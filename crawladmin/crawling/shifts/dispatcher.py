"""Sends each leased host its next request as soon as its politeness pause is over.

As in Mercator, hosts wait in a heap, ordered by their next allowed time. So a waiting host takes no thread.
"""

import heapq
import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial

from crawladmin.crawling.shifts.addresses import AddressLimiter
from crawladmin.crawling.shifts.hosts import LeasedHost
from crawladmin.db import clock
from crawladmin.frontier.fetch_task import Fetch, FetchTask
from fetcher.documents.formats import wanted_body
from fetcher.download import Downloader, Request
from fetcher.parse.parsed_page import ParseOptions
from fetcher.pipeline import Downloaded, FetchPipeline
from fetcher.responses.headers import parse_stored
from fetcher.responses.redirect_chain import RedirectChain
from fetcher.rules.robots import MAX_ROBOTS_BYTES


class Dispatcher:
    def __init__(self, hosts: dict[int, LeasedHost], downloader: Downloader) -> None:
        self._hosts = hosts
        self.pipeline: FetchPipeline[FetchTask] = FetchPipeline(downloader)
        self.limiter = AddressLimiter()
        self.fetches: list[Fetch] = []  # not yet stored
        self.waits_for_batch = False  # some host cannot go on, or must be saved, until the next batch
        self._heaps: dict[int, list[tuple[float, int]]] = defaultdict(list)  # by crawl: time, host id
        self._downloading: Counter[int] = Counter()  # by crawl

    def reschedule(self) -> None:
        """Rebuilds the heaps. Call whenever the hosts' buffers have changed."""
        self._heaps.clear()
        self.waits_for_batch = False
        for host in self._hosts.values():
            self._schedule(host)

    @property
    def has_nothing_to_send(self) -> bool:
        return not any(self._heaps.values())

    def dispatch(self) -> float:
        """Starts the requests that are ready, and returns the seconds until the next one is."""
        now = clock.now()
        while self.pipeline.has_room:
            ready = [crawl_id for crawl_id, heap in self._heaps.items() if heap and heap[0][0] <= now]
            if not ready:
                return min((heap[0][0] for heap in self._heaps.values() if heap), default=math.inf) - now
            # The crawl with the fewest requests in flight goes first, so a small one is never crowded out.
            crawl_id = min(ready, key=self._downloading.__getitem__)
            self._start(self._hosts[heapq.heappop(self._heaps[crawl_id])[1]], now)
        return self.pipeline.raise_concurrency()

    def collect(self, timeout: float) -> None:
        """Waits for answers. A finished download frees its host, and a parsed one joins `fetches`."""
        for event in self.pipeline.events(timeout):
            if isinstance(event, Downloaded):
                host = self._hosts[event.task.host_id]
                self._downloading[event.task.crawl_id] -= 1
                host.answered(event.task, event.answer, event.body_bytes, clock.now())
                self._schedule(host)
                self.waits_for_batch |= host.needs_saving
            else:
                self.fetches.append(event)

    def _schedule(self, host: LeasedHost) -> None:
        if buffer := host.next_buffer():
            ready_at = max(host.ready_at(buffer.tasks[0]), host.slot_at or 0)
            heapq.heappush(self._heaps[buffer.crawl_id], (ready_at, host.row.pk))
        elif not host.in_flight:
            self.waits_for_batch = True

    def _start(self, host: LeasedHost, now: float) -> None:
        if (buffer := host.next_buffer()) is None:
            return
        if host.slot_at is None:
            host.slot_at = self.limiter.reserve(host.row.address, now)
        if host.slot_at > now:
            self._schedule(host)
            return
        task = host.take(buffer)
        self._downloading[task.crawl_id] += 1
        offset = now - time.monotonic()  # download threads have no connection to the database's clock

        def admit(address: str) -> bool:
            return self.limiter.admit(host.row, address, time.monotonic() + offset)

        self.pipeline.start(task, *_request(task, admit))


def _request(task: FetchTask, admit: Callable[[str], bool]) -> tuple[Request, ParseOptions | None]:
    rules = task.rules
    # Looked up for each request, so that a secret never rides along a redirect.
    headers = rules.site_access.grant_for(task.url).headers
    task.authenticated = bool(headers)
    if task.redirect_chain and (cookies := RedirectChain.load(task.redirect_chain).cookie_header(task.url)):
        headers = headers | {"Cookie": "; ".join(filter(None, (headers.get("Cookie"), cookies)))}
    if task.url_id is None:  # robots.txt, which goes to no parser process
        limit = MAX_ROBOTS_BYTES
        return Request(task.url, rules.access, headers, max_bytes=limit, truncate=True, admit=admit), None
    if task.conditions:
        headers = headers | dict(parse_stored(task.conditions))
    formats = rules.settings.file_types
    request = Request(
        task.url, rules.access, headers, partial(wanted_body, url=task.url, formats=formats), admit=admit
    )
    return request, ParseOptions(formats, task.expect_sitemap, rules.word_filter)
