"""Downloads and parses pages concurrently, with backpressure from each stage on the one before it.

Each task that is started yields two events: Downloaded, and then CompletedFetch.
"""

import math
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from queue import Empty, SimpleQueue

from fetcher.download import Downloader, Failure, Request, Response
from fetcher.download.buffer import BodyBuffer
from fetcher.outcomes import Verdict
from fetcher.parse.parsed_page import ParsedPage, ParseOptions, ParseRequest
from fetcher.parse.process import ParserProcess

MAX_DOWNLOADS = 256
HEAVY_BODY_BYTES = 1024**2  # a larger body, a PDF or an archive is "heavy": slow to parse
MAX_UNPARSED_PAGES = 160
MAX_UNPARSED_HEAVY_BYTES = 32 * 1024**2
MAX_UNSTORED_BYTES = 24 * 1024**2  # for each of the two parsers
_CONCURRENCY_STEP = 6
_STALL_SECONDS = 0.004


@dataclass(frozen=True, slots=True)
class Downloaded[E]:
    """The host has answered. A page's body has gone to the parser, and is no longer in `answer`."""

    task: E
    answer: Response | Failure
    body_bytes: int | None  # None when there is nothing to parse
    is_heavy: bool = False


@dataclass(frozen=True, slots=True)
class CompletedFetch[E]:
    download: Downloaded[E]
    parsed: ParsedPage | Verdict | None
    memory_bytes: int = 0


@cache
def shared_parser(heavy: bool) -> ParserProcess:
    """Slow documents have a process of their own, so that ordinary pages never wait behind them."""
    return ParserProcess(cpu_seconds=60 if heavy else 10)


class _Backlog:
    """Counts the bytes that wait for the next stage, and blocks their producers at a limit."""

    def __init__(self, limit: float) -> None:
        self._limit = limit
        self._bytes = 0
        self._changed = threading.Condition()

    @property
    def is_full(self) -> bool:
        return self._bytes >= self._limit

    def add(self, size: int) -> None:
        """Blocks while the backlog is full. Any size fits once it is not, so nothing waits for ever."""
        with self._changed:
            self._changed.wait_for(lambda: not self.is_full)
            self._bytes += size
            if not self.is_full:
                self._changed.notify()

    def remove(self, size: int) -> None:
        with self._changed:
            self._bytes -= size
            if not self.is_full:
                self._changed.notify()

    def set_limit(self, limit: float) -> None:
        with self._changed:
            self._limit = limit
            self._changed.notify_all()


class FetchPipeline[E]:
    """Downloads on a thread pool and parses in child processes. One thread calls all its methods."""

    def __init__(self, downloader: Downloader) -> None:
        self._downloader = downloader
        self._pool = ThreadPoolExecutor(MAX_DOWNLOADS, thread_name_prefix="download")
        self._events: SimpleQueue[Downloaded[E] | CompletedFetch[E]] = SimpleQueue()
        self.downloading = 0
        self.unfinished = 0
        self._unparsed_pages = 0
        self._unparsed_heavy = _Backlog(MAX_UNPARSED_HEAVY_BYTES)
        self._unstored = {is_heavy: _Backlog(math.inf) for is_heavy in (False, True)}
        self._is_closed = False
        self._is_behind = False
        self._concurrency = _CONCURRENCY_STEP
        self._last_start = 0.0

    @property
    def has_room(self) -> bool:
        # A parser that is behind catches up by half, since refilling after each page costs a thread switch.
        self._is_behind = self._unparsed_pages >= MAX_UNPARSED_PAGES // (2 if self._is_behind else 1)
        return self.downloading < min(MAX_DOWNLOADS, self._concurrency) and not self._is_behind

    @property
    def waits_for_store(self) -> bool:
        return self._unstored[False].is_full or self._unstored[True].is_full

    def limit_unstored(self) -> None:
        """Makes the parsers wait while too many bytes of their results have not been reported as `stored`."""
        for backlog in self._unstored.values():
            backlog.set_limit(MAX_UNSTORED_BYTES)

    def stored(self, fetches: list[CompletedFetch[E]]) -> None:
        for is_heavy, backlog in self._unstored.items():
            backlog.remove(sum(each.memory_bytes for each in fetches if each.download.is_heavy == is_heavy))

    def raise_concurrency(self) -> float:
        """Allows more downloads if the running ones have stalled, and returns the seconds to wait for room.

        Quick hosts need few threads, and more would only contend for the interpreter lock.
        """
        if self.downloading < self._concurrency or self._concurrency >= MAX_DOWNLOADS:
            return math.inf
        if (wait := self._last_start + _STALL_SECONDS - time.monotonic()) > 0:
            return wait
        self._concurrency += _CONCURRENCY_STEP
        return 0.0

    def start(self, task: E, request: Request, options: ParseOptions | None) -> None:
        self.downloading += 1
        self.unfinished += 1
        self._last_start = time.monotonic()
        self._pool.submit(self._fetch, task, request, options)

    def events(self, timeout: float) -> Iterator[Downloaded[E] | CompletedFetch[E]]:
        """Yields the pending events, waiting up to `timeout` for the first."""
        try:
            event = self._events.get(timeout=max(timeout, 0))
            while True:
                self._count(event)
                yield event
                event = self._events.get_nowait()
        except Empty:
            return

    def abort(self) -> None:
        self._downloader.abort()

    def close(self) -> None:
        self._is_closed = True
        self.abort()
        for backlog in (self._unparsed_heavy, *self._unstored.values()):
            backlog.set_limit(math.inf)
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._downloader.close()

    def _count(self, event: Downloaded[E] | CompletedFetch[E]) -> None:
        if isinstance(event, Downloaded):
            self.downloading -= 1
            self._concurrency = max(
                _CONCURRENCY_STEP, min(self._concurrency, self.downloading + _CONCURRENCY_STEP)
            )
            download, step = event, 1
        else:
            self.unfinished -= 1
            download, step = event.download, -1
        if download.body_bytes is not None and not download.is_heavy:
            self._unparsed_pages += step

    def _fetch(self, task: E, request: Request, options: ParseOptions | None) -> None:
        if options is None:
            self._finish_unparsed(task, self._downloader.download(request))
            return
        body = BodyBuffer()
        answer = self._downloader.download_into(request, body)
        if isinstance(answer, Failure) or answer.body is None:
            body.close()
            self._finish_unparsed(task, answer)
            return
        is_heavy = body.size > HEAVY_BODY_BYTES or body.start.startswith((b"%PDF", b"PK", b"\x1f\x8b"))
        if is_heavy:
            # Until it is reported, its host is asked for no more. Other hosts go on.
            self._unparsed_heavy.add(body.size)
        if self._is_closed:
            body.close()
            return
        download = Downloaded(task, replace(answer, body=None), body.size, is_heavy)
        self._events.put(download)

        def load() -> ParseRequest:
            return ParseRequest(request.url, answer.header("Content-Type"), body.read(), options)

        shared_parser(is_heavy).submit(load, body.size, partial(self._finish_parsed, download, body))

    def _finish_unparsed(self, task: E, answer: Response | Failure) -> None:
        download = Downloaded(task, answer, None)
        self._events.put(download)
        self._events.put(CompletedFetch(download, None))

    def _finish_parsed(self, download: Downloaded[E], body: BodyBuffer, parsed: ParsedPage | Verdict) -> None:
        body.close()
        if download.is_heavy:
            self._unparsed_heavy.remove(body.size)
        size = _memory_of(parsed) if isinstance(parsed, ParsedPage) else 0
        self._unstored[download.is_heavy].add(size)
        self._events.put(CompletedFetch(download, parsed, size))


def _memory_of(parsed: ParsedPage) -> int:
    return sum(map(len, (parsed.body, parsed.content, parsed.links))) + sum(map(len, parsed.targets))
