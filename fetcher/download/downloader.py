"""The downloader protocol: a request goes in, and a response or a failure comes out."""

import re
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from email.utils import mktime_tz, parsedate_tz
from enum import StrEnum
from typing import Protocol

from fetcher.download.buffer import BodyBuffer

MAX_BODY_BYTES = 32 * 1024 * 1024

_SECONDS = re.compile(r"[0-9]+(\.[0-9]+)?")
_LONGEST_WAIT = 1e10  # three centuries: any longer could not be added to a date


class Downloader(Protocol):
    """Answers requests from many threads at once. It never retries, follows a redirect or raises."""

    def download_into(self, request: Request, buffer: BodyBuffer) -> Response | Failure:
        """Writes the decoded body to the buffer. The response's own is then empty, or None if not wanted."""

    def abort(self) -> None:
        """Makes the downloads in flight fail soon."""

    def close(self) -> None:
        """Aborts, and frees what the downloader holds."""

    def download(self, request: Request) -> Response | Failure:
        """Like `download_into`, but returns the body in the response."""
        with closing(BodyBuffer()) as buffer:
            answer = self.download_into(request, buffer)
            if isinstance(answer, Failure) or answer.body is None:
                return answer
            return replace(answer, body=buffer.read())


@dataclass(frozen=True, slots=True)
class Access:
    """How a crawl reaches the web. Connections are shared only between equal values."""

    user_agent: str
    private_networks: tuple[str, ...] = ()
    proxy: str = field(default="", repr=False)  # it may hold a password
    ca_file: str = ""  # trusted beside the public authorities


@dataclass(frozen=True, slots=True)
class Request:
    url: str
    access: Access
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)  # they may hold secrets
    wants_body: Callable[[str], bool] = lambda content_type: True  # asked only for 2xx
    max_bytes: int = MAX_BODY_BYTES  # after decompression
    truncate: bool = False  # keep the first max_bytes of a longer body, and do not fail
    admit: Callable[[str], bool] | None = None  # given the address, before a new direct connection
    payload: bytes | None = field(default=None, repr=False)  # makes it a POST


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: list[tuple[str, str]]  # read as Latin-1, so that no byte is lost
    body: bytes | None = field(repr=False)
    wire_bytes: int
    seconds: float
    address: str  # empty behind a proxy

    def header(self, name: str) -> str:
        values = self.all_headers(name)
        return values[0] if values else ""

    def all_headers(self, name: str) -> list[str]:
        name = name.lower()
        return [value for key, value in self.headers if key.lower() == name]

    @property
    def location(self) -> str:
        location = self.header("Location")
        try:
            return location.encode("latin-1").decode()
        except UnicodeError:
            return location

    def retry_after(self) -> float | None:
        """Seconds to wait. A date is measured by the server's own clock, when it tells the time."""
        value = self.header("Retry-After")
        if _SECONDS.fullmatch(value):
            return min(float(value), _LONGEST_WAIT)
        until = _timestamp(value)
        if until is None:
            return None
        return min(max(0.0, until - (_timestamp(self.header("Date")) or time.time())), _LONGEST_WAIT)


class FailureKind(StrEnum):
    PRIVATE = "private"
    UNREACHABLE = "unreachable"  # DNS, connecting, TLS or the proxy
    NO_ANSWER = "no_answer"  # a reset, silence or nonsense in place of the headers
    BROKEN_BODY = "broken_body"
    TOO_LARGE = "too_large"
    TOO_SLOW = "too_slow"
    STALE = "stale"  # the server closed a reused connection without answering
    NOT_SENT = "not_sent"
    ABORTED = "aborted"


@dataclass(frozen=True, slots=True)
class Failure:
    kind: FailureKind
    reason: str  # shown to the operator as it stands
    address: str = ""
    seconds: float = 0.0
    wire_bytes: int = 0
    status: int = 0


class DownloadError(Exception):
    """Ends a download. It is no OSError, so that it passes through requests and urllib3 unchanged."""

    def __init__(self, kind: FailureKind, reason: str) -> None:
        self.kind = kind
        self.reason = reason

    @classmethod
    def too_large(cls, max_bytes: int) -> DownloadError:
        size = f"{max_bytes / 2**20:.4g} MB" if max_bytes >= 2**20 else f"{max_bytes:,} bytes"
        return cls(FailureKind.TOO_LARGE, f"larger than {size}")


def _timestamp(date: str) -> float | None:
    try:
        parts = parsedate_tz(date)
        return float(mktime_tz(parts)) if parts else None
    except ValueError, OverflowError, IndexError:
        return None
