"""A made-up web on loopback. It answers as a proxy for any host name, and directly for its own address."""

import random
import socket
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from urllib.parse import urlsplit

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def prose(seed, words=60):
    """Made-up words that no two seeds share enough of to be duplicates."""
    chance = random.Random(zlib.crc32(str(seed).encode()))
    return " ".join("".join(chance.choices(_SYLLABLES, k=3)) for _ in range(words))


def html(text="", links=(), title="", head=""):
    anchors = "".join(f'<li><a href="{link}">more</a></li>' for link in links)
    return (
        f"<html><head><title>{title}</title>{head}</head><body><p>{text}</p><ul>{anchors}</ul></body></html>"
    )


@dataclass
class Reply:
    body: object = b""  # text, bytes, or an iterator of bytes that is sent until the connection closes
    status: int = 200
    headers: dict = field(default_factory=dict)
    content_type: str = "text/html; charset=utf-8"
    delay: float = 0.0


HANG_UP = Reply(status=0)


def redirect(target, status=301, **headers):
    return Reply(status=status, headers={"Location": target, **headers})


def text(body, status=200):
    return Reply(body, status, content_type="text/plain")


def in_turn(*replies):
    """Gives each reply once, and the last from then on."""
    left = list(replies)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]


@dataclass
class Request:
    url: str
    headers: dict
    started: float
    ended: float | None = None

    @property
    def host(self):
        return urlsplit(self.url).hostname

    @property
    def path(self):
        return self.url[self.url.index("/", 8) :]


class Web:
    """`web[url]` is a Reply, a page's HTML, or a function from a Request to either. Other URLs answer 404."""

    def __init__(self):
        self.routes = {}
        self.fallback = lambda request: None
        self.overrides = {}  # for a host, a function whose answer comes before any route, unless it is None
        self.log = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.web = self
        self.root = self.proxy = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def __setitem__(self, url, reply):
        self.routes[url] = reply

    def page(self, url, text="", links=(), title=None, head="", **reply):
        """Adds a page with words of its own."""
        self[url] = Reply(
            html(f"{text} {prose(url)}", links, title or prose(f"title {url}", 3), head), **reply
        )
        return url

    def site(self, root, pages, **reply):
        """Adds a home page that links to this many more, and gives all their URLs."""
        urls = [self.page(f"{root}/p{number}", **reply) for number in range(pages)]
        return [self.page(f"{root}/", links=urls, **reply), *urls]

    def requested(self, host=None):
        """The URLs of the requests so far, in order, less robots.txt."""
        return [each.url for each in self.requests(host) if each.path != "/robots.txt"]

    def requests(self, host=None):
        return [each for each in list(self.log) if host in (None, each.host)]

    def pauses(self, host):
        """The seconds from each answer's end to the next request. An overlap is negative."""
        requests = sorted(self.requests(host), key=lambda each: each.started)
        return [after.started - (before.ended or float("inf")) for before, after in pairwise(requests)]

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 512
    block_on_close = False

    def handle_error(self, request, client_address):
        """Crawlers are killed and hang up all the time."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        web = self.server.web
        url = self.path if "://" in self.path else f"http://{self.headers['Host']}{self.path}"
        request = Request(url, dict(self.headers), time.monotonic())
        web.log.append(request)
        override = web.overrides.get(request.host)
        reply = (override and override(request)) or web.routes.get(url, web.fallback)
        reply = reply(request) if callable(reply) else reply
        reply = Reply(reply) if isinstance(reply, str) else reply or Reply("Not found", 404)
        time.sleep(reply.delay)
        # Noted before the answer leaves, so that a slow test machine can never make a pause look short.
        request.ended = time.monotonic()
        if reply is HANG_UP:
            self.connection.shutdown(socket.SHUT_RDWR)
            self.close_connection = True
        else:
            with suppress(ConnectionError):
                self._send(reply)

    def _send(self, reply):
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        is_whole = isinstance(body, bytes)
        framing = {"Content-Length": len(body)} if is_whole else {"Connection": "close"}
        self.send_response(reply.status)
        for name, value in ({"Content-Type": reply.content_type} | framing | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in [body] if is_whole else body:
            self.wfile.write(chunk)

    def log_message(self, *args):
        pass
