"""Errands go in; each comes out once as downloaded, and then once as a visit."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from queue import Empty, SimpleQueue

from fetcher.backlog import Backlog
from fetcher.download import Downloader, Failure, Request, Response
from fetcher.download.buffer import BodyBuffer
from fetcher.outcomes import Verdict
from fetcher.parse.parsed_page import ParsedPage, ParseRequest
from fetcher.parse.process import ParserProcess

MAX_DOWNLOADS = 256
_MAX_UNREAD_PAGES = 160
_MAX_UNREAD_HEAVY_BYTES = 32 * 1024**2
_MAX_UNSTORED_BYTES = 24 * 1024**2  # for each of the two readers
_LEAST_WIDTH = 6
_STILL_SECONDS = 0.004
_LARGE_BODY = 1024**2
_CPU_SECONDS = {False: 10, True: 60}


@dataclass(frozen=True, slots=True)
class ParseOptions:
    formats: tuple[str, ...]
    expect_sitemap: bool
    word_filter: str


@dataclass(frozen=True, slots=True)
class Downloaded[E]:
    """The host has answered. A page's body is by now with the reader, and no longer in `answer`."""

    task: E
    answer: Response | Failure
    unread_bytes: int | None  # None when there is nothing to read
    is_heavy: bool = False


@dataclass(frozen=True, slots=True)
class CompletedFetch[E]:
    download: Downloaded[E]
    parsed: ParsedPage | Verdict | None
    memory_bytes: int = 0


@cache
def _parser(heavy: bool) -> ParserProcess:
    """Slow documents have a process of their own, so that ordinary pages never wait behind them."""
    return ParserProcess(_CPU_SECONDS[heavy])


class FetchPipeline[E]:
    """Downloads on a thread pool and reads in child processes. One thread calls all its methods."""

    def __init__(self, downloader: Downloader) -> None:
        self._downloader = downloader
        self._pool = ThreadPoolExecutor(MAX_DOWNLOADS, thread_name_prefix="download")
        self._events: SimpleQueue[Downloaded[E] | CompletedFetch[E]] = SimpleQueue()
        self.downloading = 0
        self.unfinished = 0
        self._unread_pages = 0
        self._unread_heavy = Backlog(_MAX_UNREAD_HEAVY_BYTES)
        self._unstored = {is_heavy: Backlog(math.inf) for is_heavy in (False, True)}
        self._is_closed = False
        self._is_behind = False
        self._width = _LEAST_WIDTH
        self._stirred_at = 0.0

    @property
    def has_room(self) -> bool:
        # Once the reader is behind, it gets to catch up by half. A download for each page read would cost a
        # switch between threads for each.
        self._is_behind = self._unread_pages >= _MAX_UNREAD_PAGES // (2 if self._is_behind else 1)
        return self.downloading < min(MAX_DOWNLOADS, self._width) and not self._is_behind

    @property
    def waits_for_store(self) -> bool:
        return self._unstored[False].is_full or self._unstored[True].is_full

    def limit_unstored(self) -> None:
        """From now on, the readers wait while their visits hold much memory and `stored` is not called."""
        for backlog in self._unstored.values():
            backlog.set_limit(_MAX_UNSTORED_BYTES)

    def stored(self, fetches: list[CompletedFetch[E]]) -> None:
        for is_heavy, backlog in self._unstored.items():
            backlog.remove(sum(each.memory_bytes for each in fetches if each.download.is_heavy == is_heavy))

    def raise_concurrency(self) -> float:
        """Call when there is no room. Gives the seconds after which there may be some.

        Quick answers need few threads, and more would only fight over the interpreter. So a few more may run
        only when all that run have been waiting for a while.
        """
        if self.downloading < self._width or self._width >= MAX_DOWNLOADS:
            return math.inf
        if (wait := self._stirred_at + _STILL_SECONDS - time.monotonic()) > 0:
            return wait
        self._width += _LEAST_WIDTH
        return 0.0

    def start(self, task: E, request: Request, how: ParseOptions | None) -> None:
        self.downloading += 1
        self.unfinished += 1
        self._stirred_at = time.monotonic()
        self._pool.submit(self._fetch, task, request, how)

    def events(self, timeout: float) -> Iterator[Downloaded[E] | CompletedFetch[E]]:
        """All that has happened, after waiting up to `timeout` for the first."""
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
        for backlog in (self._unread_heavy, *self._unstored.values()):
            backlog.set_limit(math.inf)
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._downloader.close()

    def _count(self, event: Downloaded[E] | CompletedFetch[E]) -> None:
        if isinstance(event, Downloaded):
            self.downloading -= 1
            self._width = max(_LEAST_WIDTH, min(self._width, self.downloading + _LEAST_WIDTH))
            download, step = event, 1
        else:
            self.unfinished -= 1
            download, step = event.download, -1
        if download.unread_bytes is not None and not download.is_heavy:
            self._unread_pages += step

    def _fetch(self, task: E, request: Request, how: ParseOptions | None) -> None:
        if how is None:
            self._end_unread(task, self._downloader.download(request))
            return
        body = BodyBuffer()
        answer = self._downloader.download_into(request, body)
        if isinstance(answer, Failure) or answer.body is None:
            body.close()
            self._end_unread(task, answer)
            return
        is_heavy = body.size > _LARGE_BODY or body.start.startswith((b"%PDF", b"PK", b"\x1f\x8b"))
        if is_heavy:
            # Until it is reported, its host is asked for no more. Other hosts go on.
            self._unread_heavy.add(body.size)
        if self._is_closed:
            body.close()
            return
        download = Downloaded(task, replace(answer, body=None), body.size, is_heavy)
        self._events.put(download)
        content_type = answer.header("Content-Type")

        def load() -> ParseRequest:
            return ParseRequest(
                request.url, content_type, body.read(), how.formats, how.expect_sitemap, how.word_filter
            )

        _parser(is_heavy).submit(load, body.size, partial(self._end_read, download, body))

    def _end_unread(self, task: E, answer: Response | Failure) -> None:
        download = Downloaded(task, answer, None)
        self._events.put(download)
        self._events.put(CompletedFetch(download, None))

    def _end_read(self, download: Downloaded[E], body: BodyBuffer, parsed: ParsedPage | Verdict) -> None:
        body.close()
        if download.is_heavy:
            self._unread_heavy.remove(body.size)
        size = _memory_of(parsed) if isinstance(parsed, ParsedPage) else 0
        self._unstored[download.is_heavy].add(size)
        self._events.put(CompletedFetch(download, parsed, size))


def _memory_of(parsed: ParsedPage) -> int:
    return sum(map(len, (parsed.body, parsed.content, parsed.links))) + sum(map(len, parsed.targets))
