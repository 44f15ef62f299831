"""urllib3 connections that open their own socket: the one place where addresses are resolved and checked.

urllib3 has no public hook between resolving and connecting, and shows no socket to abort until it is
connected. So `connect` is replaced whole, with its proxy tunnel and its TLS.
"""

import http.client
import socket
import ssl
import threading
import time
from base64 import b64encode
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes, urlsplit

from requests.utils import DEFAULT_CA_BUNDLE_PATH
from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection, port_by_scheme
from urllib3.util import create_urllib3_context, ssl_wrap_socket

from fetcher import urls
from fetcher.download.addresses import guard_for
from fetcher.download.downloader import Access, DownloadError, FailureKind
from fetcher.download.head import LenientResponse
from fetcher.download.transfer import Transfer, current_transfer

PROXY_LOGIN_REFUSED = "the proxy wants a user name and password that it accepts (407)"

# Routers forget quiet connections without a word, and a request on one would meet only silence.
_MAX_IDLE_SECONDS = 60
_LOADING_AUTHORITIES = threading.Lock()


class Proxy:
    """The operator's proxy setting, parsed."""

    def __init__(self, setting: str) -> None:
        try:
            parts = urlsplit(setting if "://" in setting else f"http://{setting}")
            if parts.scheme not in ("http", "https") or not parts.hostname:
                raise ValueError
            self.address = parts.hostname, port_by_scheme[parts.scheme] if parts.port is None else parts.port
        except ValueError:
            reason = "the proxy setting is not an http or https address"
            raise DownloadError(FailureKind.UNREACHABLE, reason) from None
        self.is_tls = parts.scheme == "https"
        login = b64encode(unquote_to_bytes(f"{parts.username}:{parts.password or ''}")).decode()
        self.headers = {"Proxy-Authorization": f"Basic {login}"} if parts.username else {}

    def tunnel(self, sock: socket.socket, host: str, port: int) -> None:
        """Asks the proxy on this socket to CONNECT to the host."""
        authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        fields = "".join(f"{name}: {value}\r\n" for name, value in self.headers.items())
        sock.sendall(f"CONNECT {authority} HTTP/1.1\r\nHost: {authority}\r\n{fields}\r\n".encode())
        with http.client.HTTPResponse(sock, method="CONNECT") as response:
            response.begin()
        if response.status != 200:
            reason = f"the proxy could not connect to the host ({response.status})"
            raise DownloadError(
                FailureKind.UNREACHABLE, PROXY_LOGIN_REFUSED if response.status == 407 else reason
            )


class GuardedConnection(HTTPConnection):
    """A connection to one origin, direct or through a proxy, that serves the current transfer."""

    response_class = LenientResponse

    def __init__(self, *args: Any, access: Access, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.access = access
        self.is_tls = isinstance(self, HTTPSConnection)
        self.via = Proxy(access.proxy) if access.proxy else None
        self.peer_address = ""
        self.used_at = 0.0

    @property
    def is_connected(self) -> bool:
        return time.monotonic() - self.used_at < _MAX_IDLE_SECONDS and super().is_connected

    def connect(self) -> None:
        transfer, proxy = current_transfer.get(), self.via
        context = _tls_context(self.access.ca_file) if self.is_tls or (proxy and proxy.is_tls) else None
        try:
            self.sock = _open_socket(*(proxy.address if proxy else (self.host, self.port)), transfer)
            # Wrapping in TLS detaches the socket object, so the watchdog gets a duplicate for the handshake.
            with self.sock.dup() as transfer.sock:
                if proxy and proxy.is_tls:
                    self._start_tls(proxy.address[0], context)
                if proxy and self.is_tls:
                    proxy.tunnel(self.sock, self.host, self.port)
                if self.is_tls:
                    self._start_tls(self.host, context)
                    self.is_verified = True
        except (OSError, UnicodeError, http.client.HTTPException) as error:
            raise DownloadError(FailureKind.UNREACHABLE, _reason(error, bool(proxy))) from error
        self.peer_address, transfer.reuses_connection = transfer.address, False

    def request(  # type: ignore[override]
        self, method: str, url: str, body: bytes | None, headers: Mapping[str, str], **kwargs: Any
    ) -> None:
        """Sends the transfer's URL exactly as it is spelled, in place of `url`."""
        transfer = current_transfer.get()
        if self.is_closed:
            self.connect()
        transfer.sock = self.sock if isinstance(self.sock, socket.socket) else self.sock.socket  # TLS in TLS
        transfer.address = self.peer_address
        target = urls.split(transfer.request.url).target
        if self.via and not self.is_tls:
            target, headers = transfer.request.url, {**headers, **self.via.headers}
        transfer.check_may_send()
        transfer.sent, self.used_at = True, time.monotonic()
        super().request(method, target, body, headers, **kwargs)

    def _start_tls(self, host: str, context: ssl.SSLContext | None) -> None:
        is_nested = isinstance(self.sock, ssl.SSLSocket)
        name = host.rstrip(".")
        self.sock = ssl_wrap_socket(
            self.sock, server_hostname=name, ssl_context=context, tls_in_tls=is_nested
        )


class GuardedTlsConnection(GuardedConnection, HTTPSConnection):
    pass


class GuardedPool(HTTPConnectionPool):
    ConnectionCls = GuardedConnection  # type: ignore[assignment]


class GuardedTlsPool(HTTPSConnectionPool):
    ConnectionCls = GuardedTlsConnection  # type: ignore[assignment]


def _open_socket(host: str, port: int, transfer: Transfer) -> socket.socket:
    """Resolves the host once, and connects to the first of its permitted addresses that answers."""
    access = transfer.request.access
    found = [(each[0], each[4]) for each in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    guard = guard_for(access.private_networks)
    permitted = [each for each in found if access.proxy or not guard.refusal(str(each[1][0]))]
    if not permitted:
        transfer.address = str(found[0][1][0])
        raise DownloadError(FailureKind.PRIVATE, str(guard.refusal(transfer.address)))
    deadline = time.monotonic() + transfer.timeouts.connect_seconds
    for family, address in permitted[:-1]:
        try:
            # Half the time is kept back, since a host's IPv6 address often leads nowhere.
            return _connect(family, address, (deadline - time.monotonic()) / 2, transfer)
        except OSError:
            continue
    return _connect(*permitted[-1], deadline - time.monotonic(), transfer)


def _connect(family: int, address: tuple[Any, ...], seconds: float, transfer: Transfer) -> socket.socket:
    request = transfer.request
    transfer.check_may_send()
    if not request.access.proxy:
        transfer.address = address[0]
        if request.admit and not request.admit(transfer.address):
            raise DownloadError(FailureKind.NOT_SENT, f"waiting for a turn at {transfer.address}")
    sock = transfer.sock = socket.socket(family)
    try:
        sock.settimeout(max(seconds, 0.01))
        sock.connect(address)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.settimeout(transfer.timeouts.connect_seconds)
    except OSError:
        sock.close()
        raise
    return sock


def tolerate_missing_extensions(context: ssl.SSLContext) -> None:
    """As browsers do, since many private authorities lack some. The chain and the name are still checked."""
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT


def _tls_context(ca_file: str) -> ssl.SSLContext:
    """Shared, because loading the authorities costs as much as a hundred downloads."""
    try:
        with _LOADING_AUTHORITIES:
            return _load_tls_context(ca_file, Path(ca_file).stat().st_mtime_ns if ca_file else 0)
    except OSError as error:
        raise DownloadError(FailureKind.UNREACHABLE, f"no certificates can be read from {ca_file}") from error


@lru_cache(maxsize=16)
def _load_tls_context(ca_file: str, changed_at: int) -> ssl.SSLContext:
    context = create_urllib3_context()
    tolerate_missing_extensions(context)
    for path in filter(None, (ca_file, DEFAULT_CA_BUNDLE_PATH)):
        context.load_verify_locations(path)
    return context


def _reason(error: Exception, proxied: bool) -> str:
    """Why connecting failed, for the operator. It quotes no URL or header, which may hold secrets."""
    peer = "the proxy" if proxied else "the server"
    if isinstance(error, socket.gaierror | UnicodeError):
        return f"the {'proxy' if proxied else 'host'} name could not be resolved"
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"the TLS certificate is not valid: {error.verify_message}"
    if isinstance(error, ssl.SSLError):
        return f"the TLS handshake failed: {(error.reason or 'broken off').replace('_', ' ').lower()}"
    if isinstance(error, TimeoutError):
        return f"connecting to {peer} timed out"
    if isinstance(error, ConnectionRefusedError):
        return f"{peer} refused the connection"
    if isinstance(error, http.client.HTTPException):
        return "the proxy gave no HTTP answer"
    cause = getattr(error, "strerror", None) or "the connection failed"
    return f"cannot connect to {peer}: {cause.lower()}"
