"""Webs of small pages, computed on request by a server that does nothing else."""

import asyncio
import random
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TextIO, cast

from benchmarks.harness.processes import scratch_folder
from benchmarks.harness.servers import Server, serving
from benchmarks.webs.web import COMMON_WORD, ROBOTS_TXT, Web, path_of
from benchmarks.webs.words import Words

# Each page alone links to these, so ten URLs are known for each page fetched.
_OUT_OF_SCOPE_LINKS = 5
_ROBOTS_REFUSED_LINKS = 4
_PHRASES = 200_000
_PAGE = re.compile(r"/\w+/article-(\d+)\.html")


@contextmanager
def serve_computed(web: Web) -> Iterator[Server]:
    with scratch_folder() as folder:
        log = folder / "requests.log"
        command = [sys.executable, "-m", __name__, *map(str, (log, web.hosts, web.pages_per_host, web.port))]
        with serving(command, log, (web.addresses()[-1], web.port)) as server:
            yield server


class Pages:
    def __init__(self, web: Web) -> None:
        self._web = web
        words = Words(seed=2)
        self._phrases = [words.take(3) for _ in range(_PHRASES)]

    def answer(self, host: int, path: str) -> tuple[int, str, str]:
        if path == "/robots.txt":
            return 200, "text/plain", ROBOTS_TXT
        page = int(found[1]) if (found := _PAGE.fullmatch(path)) else 0
        if page >= self._web.pages_per_host or path != path_of(page):
            return 404, "text/plain", "Not found"
        return 200, "text/html", self._page(host, page)

    def _page(self, host: int, page: int) -> str:
        web = self._web
        number = host * web.pages_per_host + page
        rng = random.Random(number)
        hrefs = [path_of(each) for each in (0, *web.children(page))]
        # Squared, so that some pages are linked to far more than others.
        hrefs += [
            web.url(rng.randrange(web.hosts), int(rng.random() ** 2 * web.pages_per_host)) for _ in "abcd"
        ]
        hrefs += [f"/account/{page}/action-{each}" for each in range(_ROBOTS_REFUSED_LINKS)]
        hrefs += [
            f"http://127.1.{rng.randrange(40)}.{rng.randrange(1, 251)}:{web.port}/story/{number}-{each}.html"
            for each in range(_OUT_OF_SCOPE_LINKS)
        ]
        title, *text = rng.choices(self._phrases, k=41)
        links = "".join(f'<li><a href="{href}">{rng.choice(self._phrases)}</a></li>' for href in hrefs)
        return (
            f'<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>{title}</title></head><body>'
            f"<h1>{title}</h1><p>{' '.join(text)} {COMMON_WORD} {web.own_word(host, page)}.</p>"
            f"<ul>{links}</ul></body></html>"
        )


class Connection(asyncio.Protocol):
    def __init__(self, pages: Pages, host: int, log: TextIO) -> None:
        self._pages, self._host, self._log = pages, host, log
        self._unread = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._origin = "http://{}:{}".format(*transport.get_extra_info("sockname"))

    def data_received(self, data: bytes) -> None:
        *heads, self._unread = (self._unread + data).split(b"\r\n\r\n")
        for head in heads:
            path = head.split(b" ", 2)[1].decode()
            status, kind, body = self._pages.answer(self._host, path)
            self._log.write(f"{time.time():.3f} {status} {self._origin}{path} {kind}\n")
            answer = (
                f"HTTP/1.1 {status} \r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n{body}"
            )
            self._transport.write(answer.encode("ascii"))


async def _serve(web: Web, log: Path) -> None:
    pages = Pages(web)
    loop = asyncio.get_running_loop()
    with log.open("a", buffering=1) as file:
        for host, address in enumerate(web.addresses()):
            await loop.create_server(partial(Connection, pages, host, file), address, web.port)
        await loop.create_future()


if __name__ == "__main__":
    hosts, pages_per_host, port = map(int, sys.argv[2:])
    asyncio.run(_serve(Web(hosts, pages_per_host, port=port), Path(sys.argv[1])))
