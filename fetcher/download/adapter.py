"""requests, less what a crawler must not have: redirects, cookies, .netrc and proxy variables."""

import re
from typing import Any

from requests import PreparedRequest
from requests.adapters import HTTPAdapter
from urllib3.util.request import ACCEPT_ENCODING

from fetcher.download.channel import Channel
from fetcher.download.head import Head
from fetcher.download.messages import FailureKind, Request
from fetcher.download.transfer import Halt
from fetcher.urls import UrlParts

_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_CONTROL = re.compile(r"[\0\r\n]")


class _Outgoing(PreparedRequest):
    """Never `prepare`d, since that would escape the URL again."""

    def __init__(self, request: Request, parts: UrlParts, channel: Channel) -> None:
        self.method = "GET" if request.payload is None else "POST"
        self.url, self.body = request.url, request.payload
        self.headers = _headers(request, parts)  # type: ignore[assignment]
        self.target = request.url if channel.forwards else parts.target
        self.channel = channel


class ChannelAdapter(HTTPAdapter):
    """Sends each request on the channel that it is given. The types are wider than requests' own."""

    def get(self, request: Request, parts: UrlParts, channel: Channel) -> Head:
        head: Any = self.send(_Outgoing(request, parts, channel), stream=True)
        return head

    def get_connection_with_tls_context(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        return request.channel

    def cert_verify(self, *args: Any, **kwargs: Any) -> None:
        """The channel's TLS context verifies every certificate."""

    def request_url(self, request: Any, proxies: Any) -> str:
        return request.target

    def build_response(self, req: Any, resp: Any) -> Any:
        return resp


def _headers(request: Request, parts: UrlParts) -> dict[str, str]:
    headers = {
        "Host": parts.origin.partition("//")[2],
        "User-Agent": _header_value("User-Agent", request.access.user_agent),
        "Accept": _ACCEPT,
        "Accept-Encoding": ACCEPT_ENCODING,
    }
    for name, value in request.headers.items():
        headers.pop(name.title(), None)
        headers[name] = _header_value(name, value)
    return headers


def _header_value(name: str, value: str) -> str:
    if not _HEADER_NAME.fullmatch(name) or _CONTROL.search(value):
        raise Halt(FailureKind.UNREACHABLE, "a request header holds a character that cannot be sent")
    # http.client sends Latin-1, which is also how the site's own cookies and tags were read.
    return value if value.isascii() or max(value) <= "\xff" else value.encode().decode("latin-1")
