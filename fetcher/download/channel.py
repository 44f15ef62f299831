"""One connection to one origin, direct or through the operator's proxy."""

import http.client
import socket
from base64 import b64encode
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple, cast
from urllib.parse import unquote_to_bytes, urlsplit

from urllib3.connection import HTTPConnection, HTTPSConnection, ProxyConfig

from fetcher.download.head import Head
from fetcher.download.messages import Access, FailureKind
from fetcher.download.reasons import PROXY_LOGIN, connect_reason
from fetcher.download.sockets import open_socket
from fetcher.download.tls import tls_context
from fetcher.download.transfer import Halt, Transfer


class _Peer(NamedTuple):
    is_tls: bool
    host: str
    port: int
    login: dict[str, str]


class _Connection(HTTPConnection):
    response_class = Head
    auto_open = 0  # http.client would otherwise reconnect by itself

    def open(self, transfer: Transfer) -> None:
        self.sock = open_socket(self.host, self.port, transfer)
        # Wrapping in TLS detaches the socket object, so the watchdog gets a twin for the handshake.
        with self.sock.dup() as transfer.socket:
            self.connect()

    def _new_conn(self) -> socket.socket:
        return self.sock


class _TlsConnection(_Connection, HTTPSConnection):
    pass


class Channel:
    """Stands where requests expects a urllib3 pool, which would resend, respell the URL and cost more."""

    def __init__(self, origin: str, access: Access) -> None:
        self.key = (origin, access)
        self.address = ""
        self._server = _peer(origin)
        self._proxy = _proxy_peer(access.proxy) if access.proxy else None
        self.forwards = self._proxy is not None and not self._server.is_tls
        self._connection = self._new_connection(access.ca_file)
        self._is_reused = False
        self.transfer: Transfer | None = None

    @property
    def is_open(self) -> bool:
        """False too when the server has closed its end, or has sent something unasked."""
        return self._connection.is_connected

    def close(self) -> None:
        self._connection.close()

    def urlopen(
        self, method: str, url: str, body: bytes | None, headers: Mapping[str, str], **unused: Any
    ) -> Head:
        transfer = self.transfer
        assert transfer
        if not self._is_reused:
            self._open(transfer)
        sock = self._connection.sock
        transfer.socket = sock if isinstance(sock, socket.socket) else sock.socket  # TLS within TLS
        transfer.address = self.address
        if self._proxy and self.forwards:
            headers = {**headers, **self._proxy.login}
        head = self._exchange(method, url, body, headers, transfer)
        self._is_reused = True
        if self.forwards and head.status == 407:
            head.close()
            raise Halt(FailureKind.UNREACHABLE, PROXY_LOGIN)
        return head

    def _new_connection(self, ca_file: str) -> _Connection:
        peer = self._proxy or self._server
        if not peer.is_tls and not self._server.is_tls:
            return _Connection(peer.host, peer.port)
        context = tls_context(ca_file)
        connection = _TlsConnection(peer.host, peer.port, ssl_context=context)
        if self._proxy and self._server.is_tls:
            connection.proxy_config = ProxyConfig(context, False, None, None)
            host = f"[{self._server.host}]" if ":" in self._server.host else self._server.host
            connection.set_tunnel(host, self._server.port, peer.login, "https" if peer.is_tls else "http")
        return connection

    def _open(self, transfer: Transfer) -> None:
        try:
            self._connection.open(transfer)
        except (OSError, UnicodeError, http.client.HTTPException) as error:
            raise Halt(FailureKind.UNREACHABLE, connect_reason(error, bool(self._proxy))) from error
        self.address = transfer.address

    def _exchange(
        self, method: str, url: str, body: bytes | None, headers: Mapping[str, str], transfer: Transfer
    ) -> Head:
        seconds = self._connection.timeout = transfer.limits.idle_seconds
        transfer.check_may_send()
        transfer.sent = True
        try:
            self._connection.request(method, url, body, headers=headers)
            # urllib3's own method would go over the headers three more times.
            return cast(Head, http.client.HTTPConnection.getresponse(self._connection))
        except TimeoutError as error:
            raise Halt(FailureKind.NO_ANSWER, f"no answer for {seconds:g} seconds") from error
        except OSError as error:
            kind = FailureKind.STALE if self._is_reused else FailureKind.NO_ANSWER
            raise Halt(kind, "the server closed the connection without answering") from error


def _peer(url: str) -> _Peer:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("not an http or https address")
    login = {}
    if parts.username:
        secret = b64encode(unquote_to_bytes(f"{parts.username}:{parts.password or ''}"))
        login["Proxy-Authorization"] = f"Basic {secret.decode()}"
    is_tls = parts.scheme == "https"
    return _Peer(
        is_tls, parts.hostname, parts.port if parts.port is not None else 443 if is_tls else 80, login
    )


@lru_cache(maxsize=64)
def _proxy_peer(proxy: str) -> _Peer:
    try:
        return _peer(proxy if "://" in proxy else f"http://{proxy}")
    except ValueError:
        raise Halt(FailureKind.UNREACHABLE, "the proxy setting is not an http or https address") from None
