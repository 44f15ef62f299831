"""Serves the demo's web as an HTTP proxy on loopback. It answers from memory and never connects anywhere."""

import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from crawladmin.demo.pages import page
from crawladmin.demo.sites import REDIRECTS, ROBOTS, html_at

_POLL_SECONDS = 0.1


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 60

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        if self.path in REDIRECTS:
            self._send(HTTPStatus.MOVED_PERMANENTLY, "", {"Location": REDIRECTS[self.path]})
        elif self.path in ROBOTS:
            self._send(HTTPStatus.OK, ROBOTS[self.path], {"Content-Type": "text/plain"})
        else:
            html = html_at(self.path)
            status = HTTPStatus.OK if html else HTTPStatus.NOT_FOUND
            body = html or page("Not found", ["The demo has no such page."])
            self._send(status, body, {"Content-Type": "text/html; charset=utf-8"})

    def log_message(self, format: str, *args: Any) -> None:
        """The crawl keeps its own record."""

    def _send(self, status: HTTPStatus, text: str, headers: dict[str, str]) -> None:
        body = text.encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


class DemoProxy(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        threading.Thread(target=self.serve_forever, args=(_POLL_SECONDS,), name="demo", daemon=True).start()

    def server_bind(self) -> None:
        """Unlike HTTPServer's, it looks up no name."""
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def __exit__(self, *details: object) -> None:
        self.shutdown()
        self.server_close()
