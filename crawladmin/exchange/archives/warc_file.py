"""The HTTP responses in a WARC file, gzipped or not, as far as the file is whole."""

import gzip
import re
import time
import zlib
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from io import BufferedIOBase
from itertools import chain
from pathlib import Path

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecord

from crawladmin.crawls.jobs import GivingUp
from fetcher import urls
from fetcher.domains import is_address
from fetcher.download.downloader import MAX_BODY_BYTES
from fetcher.download.replay import Capture
from fetcher.responses.headers import is_credential
from fetcher.rules.restrictions import UNRESTRICTED, Restriction

_MAX_HEADER_BYTES = 1024**2
_MAX_MESSAGE_BYTES = MAX_BODY_BYTES + 1024**2  # enough of a longer one to see that it is too long
_NOT_MODIFIED = re.compile(rb"HTTP/[\d.]+ +304")
_HEADER_NAME = re.compile(rb"^([\w-]+):", re.MULTILINE)
RESTRICTION_FIELD = "Crawladmin-Restriction"
_NONE = "none"
_WORDS = {"login": Restriction.AUTHENTICATED, "private-address": Restriction.PRIVATE_ADDRESS}


class UnreadableArchive(GivingUp):
    pass


class WarcFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_damaged = False  # known once the captures have run out

    def captures(self) -> Iterator[Capture]:
        try:
            with self.path.open("rb") as file:
                is_gzipped = file.peek(2).startswith(b"\x1f\x8b")
                source = _Source(gzip.GzipFile(fileobj=file) if is_gzipped else file)
                yield from _answers_to_get(self._records(source))
        except OSError as error:
            raise UnreadableArchive(f"Cannot read {self.path}: {error.strerror}.") from None

    def _records(self, source: _Source) -> Iterator[tuple[ArcWarcRecord, bytes, bool]]:
        """Yields each record, with the start of its block, and whether the file ends within it."""
        has_begun = False
        try:
            for record in WARCIterator(source, no_record_parse=True):
                has_begun = True
                if record.length is None:
                    raise ArchiveLoadFailed("no Content-Length")
                source.allowance = record.length + _MAX_HEADER_BYTES
                block = record.raw_stream.read(_MAX_MESSAGE_BYTES)
                while record.raw_stream.read(_MAX_HEADER_BYTES):
                    pass
                self.is_damaged = record.raw_stream.limit > 0
                yield record, block, self.is_damaged
        except ArchiveLoadFailed:
            self.is_damaged = True
        self.is_damaged |= source.is_broken
        if not has_begun:
            raise UnreadableArchive(f"{self.path.name} is not a WARC file.")


class _Source:
    """Ends quietly where the gzip data breaks off, or where a record's header runs on without end."""

    def __init__(self, stream: BufferedIOBase) -> None:
        self._stream = stream
        self.allowance = _MAX_HEADER_BYTES
        self.is_broken = False

    def read(self, size: int) -> bytes:
        self.is_broken |= self.allowance <= 0
        try:
            data = b"" if self.is_broken else self._stream.read1(size)
        except EOFError, gzip.BadGzipFile, zlib.error:
            self.is_broken, data = True, b""
        self.allowance -= len(data)
        return data


def _answers_to_get(records: Iterator[tuple[ArcWarcRecord, bytes, bool]]) -> Iterator[Capture]:
    """Yields the responses to GET. Each waits for the next record, which may be its request."""
    held: Capture | None = None
    held_ids, request_ids, request, request_url = set[str](), set[str](), b"", None
    for record, block, ends_early in chain(records, [(None, b"", False)]):
        ids = _ids(record) if record else set()
        if record and record.rec_type == "request" and block:
            request_ids, request, request_url = ids, block, _url_of(record)
        is_tied = bool(request_ids & held_ids)
        if held and (request.startswith(b"GET ") or not is_tied):
            # Not every writer ties the two records by their ids.
            yield _as_requested(held, request) if is_tied or held.url == request_url else held
        held, held_ids = record and _capture(record, block, ends_early), ids


def _ids(record: ArcWarcRecord) -> set[str]:
    return set(filter(None, map(record.rec_headers.get_header, ("WARC-Record-ID", "WARC-Concurrent-To"))))


def _url_of(record: ArcWarcRecord) -> str | None:
    return urls.normalize(record.rec_headers.get_header("WARC-Target-URI", ""))


def _as_requested(capture: Capture, request: bytes) -> Capture:
    if any(is_credential(name.decode()) for name in _HEADER_NAME.findall(request)):
        return replace(capture, restriction=(capture.restriction or 0) | Restriction.AUTHENTICATED.value)
    return capture


def _capture(record: ArcWarcRecord, block: bytes, ends_early: bool) -> Capture | None:
    header = record.rec_headers.get_header
    url = _url_of(record)
    if record.rec_type not in ("response", "resource") or not url or len(url) > urls.MAX_URL_LENGTH:
        return None
    if record.rec_type == "resource":
        block = f"HTTP/1.1 200 OK\r\nContent-Type: {record.content_type or ''}\r\n\r\n".encode() + block
    if _NOT_MODIFIED.match(block):
        return None
    address = header("WARC-IP-Address", "")
    is_cut_off = ends_early or bool(header("WARC-Truncated") or header("WARC-Segment-Number"))
    at = _time(header("WARC-Date", ""))
    restriction = read_restriction(stated) if (stated := header(RESTRICTION_FIELD)) else None
    return Capture(url, at, address if is_address(f"[{address}]") else "", is_cut_off, block, restriction)


def _time(date: str) -> float:
    """An unreadable or future date counts as now."""
    try:
        moment = datetime.fromisoformat(date)
    except ValueError:
        return time.time()
    return min(max(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), 1.0), time.time())


def write_restriction(restriction: int) -> str:
    return ", ".join(word for word, flag in _WORDS.items() if flag & restriction) or _NONE


def read_restriction(value: str) -> int:
    """A word that this version does not know restricts in every way."""
    restriction = UNRESTRICTED
    for word in {each.strip() for each in value.lower().split(",")} - {_NONE}:
        restriction |= _WORDS.get(word, ~UNRESTRICTED)
    return restriction.value
