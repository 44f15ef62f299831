"""Answers from an archive. They pass through the same decoding and limits as those from the network."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from io import BufferedReader, BytesIO

from fetcher.download.body import read_body
from fetcher.download.downloader import Downloader
from fetcher.download.head import Head
from fetcher.download.messages import FailureKind, Response
from fetcher.download.transfer import Halt, Transfer

_SHORT_VERSION = re.compile(rb"\AHTTP/([23]) ")
_CHUNK_SIZE = re.compile(rb"[0-9a-fA-F]+[ \t]*(;[^\n]*)?\r?\n")


@dataclass(frozen=True, slots=True)
class Capture:
    url: str
    at: float
    address: str  # empty if the archive does not say
    is_cut_off: bool
    message: bytes = field(repr=False)  # the HTTP response, as it travelled
    restriction: int | None = None  # None if the archive does not say


class Replayer(Downloader):
    """Opens no socket. `capture_of` is called from the downloading threads."""

    def __init__(self, capture_of: Callable[[str], Capture]) -> None:
        super().__init__(may_send=lambda: True)
        self._capture_of = capture_of

    def _download(self, transfer: Transfer) -> Response:
        capture = self._capture_of(transfer.request.url)
        if not capture.message:
            raise Halt(FailureKind.NO_ANSWER, "the archive holds an empty answer")
        head = Head(_Playback(_SHORT_VERSION.sub(rb"HTTP/\1.0 ", capture.message)))  # type: ignore[arg-type]
        head.begin()
        transfer.status, body = head.status, None
        if head.status < 300 and transfer.request.wants_body(head.framing.get("content-type", "")):
            if capture.is_cut_off or head.status == 206:
                raise Halt(FailureKind.BROKEN_BODY, "the archive holds only part of the body")
            _forget_undone_codings(head)
            read_body(head, transfer)
            body = b""
        return Response(head.status, head.fields, body, 0, 0.0, capture.address)


def _forget_undone_codings(head: Head) -> None:
    """Some archivers store the decoded body under the original headers."""
    start = head.fp.peek(64)
    if head.chunked and not _CHUNK_SIZE.match(start):
        head.chunked = False
    if not head.chunked and head.framing.get("content-encoding") == "gzip" and start[:1] != b"\x1f":
        head.framing["content-encoding"], head.length = "", None


class _Playback:
    """Stands for the socket."""

    def __init__(self, message: bytes) -> None:
        self._message = message

    def makefile(self, mode: str) -> BufferedReader:
        return BufferedReader(BytesIO(self._message), len(self._message))
