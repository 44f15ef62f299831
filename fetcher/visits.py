"""Errands go in; each comes out once as downloaded, and then once as a visit."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

from fetcher.download import Downloader, Failure, Request, Response
from fetcher.outcomes import Verdict
from fetcher.reading.reader import Reader
from fetcher.reading.reading import Order, Reading

E = TypeVar("E")
MAX_DOWNLOADS = 256
_MAX_UNREAD_PAGES = 160
_MAX_UNREAD_BYTES = 96 * 1024**2
_LEAST_WIDTH = 6
_STILL_SECONDS = 0.004
_LARGE_BODY = 1024**2
_CPU_SECONDS = {False: 10, True: 60}


@dataclass(frozen=True, slots=True)
class HowToRead:
    formats: tuple[str, ...]
    expect_sitemap: bool
    word_filter: str


@dataclass(frozen=True, slots=True)
class Downloaded(Generic[E]):
    """The host has answered. A page's body is by now with the reader, and no longer in `answer`."""

    errand: E
    answer: Response | Failure
    unread_bytes: int | None  # None when there is nothing to read
    is_heavy: bool = False


@dataclass(frozen=True, slots=True)
class Visited(Generic[E]):
    download: Downloaded[E]
    reading: Reading | Verdict | None


@cache
def _reader(heavy: bool) -> Reader:
    """Slow documents have a process of their own, so that ordinary pages never wait behind them."""
    return Reader(_CPU_SECONDS[heavy])


class Visitor(Generic[E]):
    """Downloads on a thread pool and reads in child processes. One thread calls all its methods."""

    def __init__(self, downloader: Downloader) -> None:
        self._downloader = downloader
        self._pool = ThreadPoolExecutor(MAX_DOWNLOADS, thread_name_prefix="download")
        self._events: SimpleQueue[Downloaded[E] | Visited[E]] = SimpleQueue()
        self.downloading = 0
        self.unfinished = 0
        self._unread_pages = 0
        self._unread_bytes = 0
        self._is_behind = False
        self._width = _LEAST_WIDTH
        self._stirred_at = 0.0

    @property
    def has_room(self) -> bool:
        # Once the reader is behind, it gets to catch up by half. A download for each page read would cost a
        # switch between threads for each.
        self._is_behind = self._unread_pages >= _MAX_UNREAD_PAGES // (2 if self._is_behind else 1)
        return (
            self.downloading < min(MAX_DOWNLOADS, self._width)
            and not self._is_behind
            and self._unread_bytes < _MAX_UNREAD_BYTES
        )

    def widen(self) -> float:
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

    def start(self, errand: E, request: Request, how: HowToRead | None) -> None:
        self.downloading += 1
        self.unfinished += 1
        self._stirred_at = time.monotonic()
        self._pool.submit(self._visit, errand, request, how)

    def events(self, timeout: float) -> Iterator[Downloaded[E] | Visited[E]]:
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
        self._downloader.abort(lambda _: True)

    def close(self) -> None:
        self.abort()
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._downloader.close()

    def _count(self, event: Downloaded[E] | Visited[E]) -> None:
        if isinstance(event, Downloaded):
            self.downloading -= 1
            self._width = max(_LEAST_WIDTH, min(self._width, self.downloading + _LEAST_WIDTH))
            download, step = event, 1
        else:
            self.unfinished -= 1
            download, step = event.download, -1
        if download.unread_bytes is not None:
            self._unread_pages += 0 if download.is_heavy else step
            self._unread_bytes += step * download.unread_bytes

    def _visit(self, errand: E, request: Request, how: HowToRead | None) -> None:
        answer = self._downloader.download(request)
        if how is None or isinstance(answer, Failure) or answer.body is None:
            download = Downloaded(errand, answer, None)
            self._events.put(download)
            self._events.put(Visited(download, None))
            return
        body, content_type = answer.body, answer.header("Content-Type")
        is_heavy = len(body) > _LARGE_BODY or body.startswith((b"%PDF", b"PK", b"\x1f\x8b"))
        download = Downloaded(errand, replace(answer, body=None), len(body), is_heavy)
        self._events.put(download)
        order = Order(request.url, content_type, body, how.formats, how.expect_sitemap, how.word_filter)
        _reader(is_heavy).submit(order, lambda reading: self._events.put(Visited(download, reading)))
