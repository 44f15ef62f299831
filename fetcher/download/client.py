"""The downloader that fetches from the web, with requests."""

import re
import resource
from collections.abc import Callable
from contextlib import closing
from operator import itemgetter
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from requests.structures import CaseInsensitiveDict
from urllib3 import BaseHTTPResponse

from fetcher import urls
from fetcher.download.addresses import guard_for
from fetcher.download.body import read_response
from fetcher.download.buffer import BodyBuffer
from fetcher.download.connection import PROXY_LOGIN_REFUSED, GuardedPool, GuardedTlsPool
from fetcher.download.decoding import ACCEPT_ENCODING
from fetcher.download.downloader import Downloader, DownloadError, Failure, FailureKind, Request, Response
from fetcher.download.transfer import Timeouts, Transfer, Watchdog, current_transfer

# As many as the hosts that a worker takes in turn. With fewer, each would be closed just before its next use.
MAX_IDLE_CONNECTIONS = 1000

_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_CONTROL = re.compile(r"[\0\r\n]")


class HttpDownloader(Downloader):
    """Sends while `may_send` is true, which the downloading threads and the watchdog's all call.

    It uses a transport adapter without a Session, which would read the bodies of redirects, keep cookies,
    and obey .netrc and the proxy variables.
    """

    def __init__(
        self,
        may_send: Callable[[], bool],
        connect_seconds: float = 10,
        idle_seconds: float = 20,
        total_seconds: float = 60,
    ) -> None:
        self._closed = False
        self._may_send = lambda: not self._closed and may_send()
        self._timeouts = Timeouts(connect_seconds, idle_seconds, total_seconds)
        self._adapter = GuardedAdapter()
        self._watchdog = Watchdog(self._may_send)

    def download_into(self, request: Request, buffer: BodyBuffer) -> Response | Failure:
        return Transfer(request, buffer, self._timeouts, self._may_send).run(self._fetch)

    def abort(self) -> None:
        self._watchdog.abort()

    def close(self) -> None:
        self._closed = True
        self.abort()
        self._adapter.close()

    def _fetch(self, transfer: Transfer) -> Response:
        request, access = transfer.request, transfer.request.access
        # A proxy resolves names itself, so only what the URL shows can be checked.
        host = urls.split(request.url).host
        if access.proxy and (refusal := guard_for(access.private_networks).host_refusal(host)):
            raise DownloadError(FailureKind.PRIVATE, refusal)
        transfer.check_may_send()
        with self._watchdog.watching(transfer), closing(self._send(transfer)) as response:
            if response.status_code == 407 and access.proxy and request.url.startswith("http:"):
                raise DownloadError(FailureKind.UNREACHABLE, PROXY_LOGIN_REFUSED)
            return read_response(response.raw, transfer)

    def _send(self, transfer: Transfer) -> requests.Response:
        seconds = self._timeouts.idle_seconds
        try:
            return self._adapter.send(_prepare(transfer.request), stream=True, timeout=seconds)
        except requests.Timeout as error:
            raise DownloadError(FailureKind.NO_ANSWER, f"no answer for {seconds:g} seconds") from error
        except requests.ConnectionError as error:
            kind = FailureKind.STALE if transfer.reuses_connection else FailureKind.NO_ANSWER
            raise DownloadError(kind, "the server closed the connection without answering") from error


class GuardedAdapter(HTTPAdapter):
    """Keeps one guarded connection for each origin and access. The least recently used are closed first."""

    def __init__(self) -> None:
        file_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        pools = min(MAX_IDLE_CONNECTIONS, file_limit // 3) if file_limit > 0 else MAX_IDLE_CONNECTIONS
        super().__init__(pool_connections=pools, pool_maxsize=1)
        self.poolmanager.pool_classes_by_scheme = {"http": GuardedPool, "https": GuardedTlsPool}
        pool_key: Any = itemgetter("scheme", "host", "port", "access")
        self.poolmanager.key_fn_by_scheme = {"http": pool_key, "https": pool_key}

    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        request = current_transfer.get().request
        origin = urlsplit(urls.split(request.url).origin)  # which is cached, unlike a whole URL
        # urllib3's own connections reject `access`, so a request can never go out on an unguarded one.
        guarded = {"access": request.access}
        return self.poolmanager.connection_from_host(origin.hostname, origin.port, origin.scheme, guarded)

    def cert_verify(self, *args: Any, **kwargs: Any) -> None:
        """Sets no authorities, since each connection verifies with the shared TLS context."""

    def request_url(self, *args: Any, **kwargs: Any) -> str:
        """A placeholder. The pool would quote the real target again, so the connection puts that in."""
        return "/"

    def build_response(self, req: requests.PreparedRequest, resp: BaseHTTPResponse) -> requests.Response:
        """Leaves out the cookie jar, which is never read and is slow to fill."""
        response = requests.Response()
        response.status_code, response.raw = resp.status, resp
        return response


def _prepare(request: Request) -> requests.PreparedRequest:
    """Leaves out `prepare_url`, which would quote the URL again."""
    prepared = requests.PreparedRequest()
    prepared.method = "GET" if request.payload is None else "POST"
    prepared.url, prepared.body = request.url, request.payload
    headers = {
        "Host": urls.split(request.url).origin.partition("//")[2],
        "User-Agent": request.access.user_agent,
        "Accept": _ACCEPT,
        "Accept-Encoding": ACCEPT_ENCODING,
        **request.headers,
    }
    prepared.headers = CaseInsensitiveDict({name: _sendable(name, value) for name, value in headers.items()})
    prepared.prepare_content_length(request.payload)
    return prepared


def _sendable(name: str, value: str) -> str:
    if not _HEADER_NAME.fullmatch(name) or _CONTROL.search(value):
        raise DownloadError(FailureKind.UNREACHABLE, "a request header holds a character that cannot be sent")
    # http.client sends Latin-1, which is also how the site's own cookies and tags were read.
    return value if value.isascii() or max(value) <= "\xff" else value.encode().decode("latin-1")
