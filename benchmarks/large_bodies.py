"""The peak memory of one worker while many hosts send it large bodies at once."""

import gzip
import random
import signal
import threading
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import brotli
import psutil

from benchmarks.harness.product import fresh_product
from benchmarks.harness.report import expect_exactly, megabytes, print_heading, print_table, say

_SMALL_PAGES = 20


@cache
def _text(size: int) -> bytes:
    """Words that compress about as badly as any text can."""
    return random.Random(0).randbytes(size).hex(" ", 4)[:size].encode()


@cache
def _bomb(pack: Callable[[bytes], bytes]) -> bytes:
    return pack(b"<p>" + b"a" * 100_000_000)


def _brotli(data: bytes) -> bytes:
    return brotli.compress(data, quality=5, lgwin=24)


class Kind(NamedTuple):
    label: str
    outcome: str
    pieces: Callable[[], Iterable[bytes]]
    coding: str = "identity"


KINDS = {
    "endless": Kind("Endless HTML", "limit", lambda: repeat(b"<p>" + _text(100_000))),
    "gzip": Kind("gzip bombs", "limit", lambda: [_bomb(gzip.compress)], "gzip"),
    "brotli": Kind("Brotli bombs", "limit", lambda: [_bomb(_brotli)], "br"),
    "honest": Kind("Pages of 30 MB", "fetched", lambda: [b"<p>", _text(30_000_000)]),
}


class _Proxy(ThreadingHTTPServer):
    request_queue_size = 512
    kind: Kind


class _Handler(BaseHTTPRequestHandler):
    server: _Proxy

    def do_GET(self) -> None:
        is_large = self.path.endswith("/large")
        self.send_response(404 if self.path.endswith("/robots.txt") else 200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Encoding", self.server.kind.coding if is_large else "identity")
        self.end_headers()
        with suppress(ConnectionError):
            for piece in self.server.kind.pieces() if is_large else [f"<p>{self.path}".encode()]:
                self.wfile.write(piece)

    def log_message(self, *arguments: Any) -> None:
        pass


def _note_peaks(peaks: Counter[str]) -> None:
    """The kernel's own high-water marks, so that no brief peak is missed."""
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error, OSError, IndexError):
            command = " ".join(process.cmdline())
            role = "parser" if "parse.child" in command else "worker" if " fetch-" in command else ""
            peak = Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]
            peaks[role] = max(peaks[role], 1024 * int(peak))


def measure(kind: Kind, hosts: int, proxy: _Proxy) -> dict[str, str]:
    proxy.kind = kind
    next(iter(kind.pieces()))
    large = [f"http://h{number}.test/large" for number in range(hosts)]
    small = [f"http://small.test/{number}" for number in range(_SMALL_PAGES)]
    peaks: Counter[str] = Counter()
    with fresh_product() as product:
        product.configure([*large, *small], delay_seconds=0, proxy=f"http://127.0.0.1:{proxy.server_port}")

        def is_fetched() -> bool:
            _note_peaks(peaks)
            return product.rows("SELECT 1 FROM crawls_crawl WHERE state = 'finished'") != []

        with product.launch("crawl", product.crawl_file, "--workers", 1) as running:
            running.wait_until(is_fetched)
            # It may be exiting by itself, with no handler left for the signal.
            running.stop(statuses=(0, 130, -signal.SIGTERM))
        rows = product.rows(
            "SELECT url, CASE result WHEN 'page' THEN 'fetched' ELSE result END, fetched_at FROM crawls_url"
        )
    expect_exactly(
        kind.label, (url for url, result, _ in rows if result == kind.outcome and url in large), {*large}
    )
    ended = {url: at - running.started_at for url, _, at in rows}
    say(f"{kind.label} from {hosts} hosts: {megabytes(peaks['worker'])} MB")
    return {
        "Bodies": kind.label,
        "Hosts": str(hosts),
        "Worker, peak MB": megabytes(peaks["worker"]),
        "Parser, peak MB": megabytes(peaks["parser"]),
        "Seconds": f"{max(ended.values()):.0f}",
        f"Seconds for {_SMALL_PAGES} small pages": f"{max(ended[url] for url in small):.0f}",
    }


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, nargs="+", default=[40, 250])
    parser.add_argument("--only", choices=KINDS, nargs="+", default=list(KINDS))
    arguments = parser.parse_args()
    print_heading("One worker, and many large bodies at once")
    with _Proxy(("127.0.0.1", 0), _Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        print_table(
            [measure(KINDS[name], hosts, proxy) for name in arguments.only for hosts in arguments.hosts]
        )


if __name__ == "__main__":
    main()
