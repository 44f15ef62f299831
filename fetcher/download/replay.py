"""The downloader that answers from a WARC file's records, with the same decoding and limits as the web's."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from io import BufferedReader, BytesIO
from types import SimpleNamespace
from typing import Any

from urllib3 import HTTPHeaderDict, HTTPResponse

from fetcher.download.body import read_response
from fetcher.download.buffer import BodyBuffer
from fetcher.download.downloader import Downloader, DownloadError, Failure, FailureKind, Request, Response
from fetcher.download.head import Fields, LenientResponse, value_of, without
from fetcher.download.transfer import Timeouts, Transfer

_CHUNK_SIZE = re.compile(rb"[0-9a-fA-F]+[ \t]*(;[^\n]*)?\r?\n")
_NO_TIMEOUTS = Timeouts(math.inf, math.inf, math.inf)


@dataclass(frozen=True, slots=True)
class Capture:
    """One archived response."""

    url: str
    at: float
    address: str  # empty if the archive does not say
    is_cut_off: bool
    message: bytes = field(repr=False)  # the HTTP response, as it travelled
    restriction: int | None = None  # None if the archive does not say


class WarcDownloader(Downloader):
    """Opens no socket. `capture_of` is called from the downloading threads."""

    def __init__(self, capture_of: Callable[[str], Capture]) -> None:
        self._capture_of = capture_of

    def download_into(self, request: Request, buffer: BodyBuffer) -> Response | Failure:
        return Transfer(request, buffer, _NO_TIMEOUTS, may_send=lambda: True).run(self._replay)

    def abort(self) -> None:
        """Nothing waits on a server."""

    def close(self) -> None:
        """Nothing is held."""

    def _replay(self, transfer: Transfer) -> Response:
        capture = self._capture_of(transfer.request.url)
        if not capture.message:
            raise DownloadError(FailureKind.NO_ANSWER, "the archive holds an empty answer")
        stream = BufferedReader(BytesIO(capture.message), len(capture.message))
        sock: Any = SimpleNamespace(makefile=lambda mode: stream)
        parsed = _ArchivedResponse(sock)
        parsed.begin()
        raw = HTTPResponse(parsed, HTTPHeaderDict(parsed.getheaders()), parsed.status, preload_content=False)
        response = read_response(raw, transfer, is_partial=capture.is_cut_off or raw.status == 206)
        return replace(response, wire_bytes=0, seconds=0.0, address=capture.address)


class _ArchivedResponse(LenientResponse):
    def correct_framing(self, status: int, fields: Fields) -> Fields:
        """Some archivers store the decoded body under the original headers."""
        start = self.fp.peek(64)
        if "chunked" in value_of(fields, "transfer-encoding"):
            if _CHUNK_SIZE.match(start):
                return super().correct_framing(status, fields)
            fields = without(fields, "transfer-encoding", "content-length")
        if value_of(fields, "content-encoding") == "gzip" and start[:1] != b"\x1f":
            fields = without(fields, "content-encoding", "content-length")
        return super().correct_framing(status, fields)
