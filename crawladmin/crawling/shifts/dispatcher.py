"""Starts each host's next errand when its pause is over. A host that must wait holds no thread."""

import heapq
import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial

from crawladmin.crawling.shifts.addresses import AddressGate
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
        self.gate = AddressGate()
        self.fetches: list[Fetch] = []  # not yet stored
        self.is_starved = False  # some host could go on, once the batch is stored
        self._waiting: dict[int, list[tuple[float, int]]] = defaultdict(list)  # for each crawl, a heap
        self._downloading: Counter[int] = Counter()

    def line_up(self) -> None:
        """Call whenever the lanes have changed."""
        self._waiting.clear()
        self.is_starved = False
        for host in self._hosts.values():
            self._line_up(host)

    @property
    def is_stalled(self) -> bool:
        return not any(self._waiting.values())

    def dispatch(self) -> float:
        """Gives the seconds until another errand is ready."""
        now = clock.now()
        while self.pipeline.has_room:
            ready = [crawl_id for crawl_id, heap in self._waiting.items() if heap and heap[0][0] <= now]
            if not ready:
                return min((heap[0][0] for heap in self._waiting.values() if heap), default=math.inf) - now
            # The crawl with the fewest requests in flight goes first, so a small one is never crowded out.
            crawl_id = min(ready, key=self._downloading.__getitem__)
            self._start(self._hosts[heapq.heappop(self._waiting[crawl_id])[1]], now)
        return self.pipeline.raise_concurrency()

    def collect(self, timeout: float) -> None:
        for event in self.pipeline.events(timeout):
            if isinstance(event, Downloaded):
                host = self._hosts[event.task.host_id]
                self._downloading[event.task.crawl_id] -= 1
                host.answered(event.task, event.answer, event.unread_bytes, clock.now())
                self._line_up(host)
                self.is_starved |= host.has_news
            else:
                self.fetches.append(event)

    def _line_up(self, host: LeasedHost) -> None:
        if buffer := host.next_buffer():
            ready_at = max(host.ready_at(buffer.tasks[0]), host.slot_at or 0)
            heapq.heappush(self._waiting[buffer.crawl_id], (ready_at, host.row.pk))
        elif not host.in_flight:
            self.is_starved = True

    def _start(self, host: LeasedHost, now: float) -> None:
        if (buffer := host.next_buffer()) is None:
            return
        if host.slot_at is None:
            host.slot_at = self.gate.book(host.row.address, now)
        if host.slot_at > now:
            self._line_up(host)
            return
        task = host.take(buffer)
        self._downloading[task.crawl_id] += 1
        offset = now - time.monotonic()  # download threads have no connection to the database's clock

        def admit(address: str) -> bool:
            return self.gate.admit(host.row, address, time.monotonic() + offset)

        self.pipeline.start(task, *_request(task, admit))


def _request(task: FetchTask, admit: Callable[[str], bool]) -> tuple[Request, ParseOptions | None]:
    rules = task.rules
    # Looked up for each request, so that a secret never rides along a redirect.
    headers = rules.site_access.grant_for(task.url).headers
    task.authenticated = bool(headers)
    if task.redirect_chain and (cookies := RedirectChain.load(task.redirect_chain).cookie_header(task.url)):
        headers = headers | {"Cookie": "; ".join(filter(None, (headers.get("Cookie"), cookies)))}
    if task.url_id is None:
        limit = MAX_ROBOTS_BYTES
        return Request(task.url, rules.access, headers, max_bytes=limit, truncate=True, admit=admit), None
    if task.conditions:
        headers = headers | dict(parse_stored(task.conditions))
    formats = rules.settings.file_types
    request = Request(
        task.url, rules.access, headers, partial(wanted_body, url=task.url, formats=formats), admit=admit
    )
    return request, ParseOptions(formats, task.expect_sitemap, rules.word_filter)
