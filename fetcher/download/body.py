"""Reads a response's body within the limits of size and time."""

import threading
import time
from contextlib import closing, suppress
from functools import partial
from io import BytesIO

from urllib3 import HTTPResponse
from urllib3.exceptions import HTTPError, ReadTimeoutError

from fetcher.download.buffer import BodyBuffer
from fetcher.download.decoding import CUT_OFF, PIECE_BYTES, Pieces, decode, parse_codings
from fetcher.download.downloader import DownloadError, FailureKind, Response
from fetcher.download.transfer import Transfer

HARMLESS_WAIT_SECONDS = 1.0

_DRAIN_BYTES = 64 * 1024
_DRAIN_SECONDS = 0.1
# Their decoders may each hold 16 MB or more, so these bodies are received first, and decoded two at a time.
_LARGE_WINDOWS = {"br", "zstd"}
_LARGE_DECODERS = threading.Semaphore(2)
_ENCODED_OVERDRAFT = threading.Lock()  # not that of decoded bodies, which its holder will need next


def read_response(raw: HTTPResponse, transfer: Transfer, *, is_partial: bool = False) -> Response:
    """Reads the body into the transfer's buffer if the request wants it, which fails if it `is_partial`."""
    transfer.status = raw.status
    content_type = next((value for name, value in transfer.headers if name.lower() == "content-type"), "")
    if is_wanted := raw.status < 300 and transfer.request.wants_body(content_type):
        if is_partial:
            raise DownloadError(FailureKind.BROKEN_BODY, "the archive holds only part of the body")
        _read_body(raw, transfer)
    else:
        _drain(raw, transfer)
    headers, body = transfer.headers, b"" if is_wanted else None
    return Response(raw.status, headers, body, transfer.wire_bytes, transfer.seconds, transfer.address)


def _read_body(raw: HTTPResponse, transfer: Transfer) -> None:
    request = transfer.request
    codings = parse_codings(raw.headers.getlist("Content-Encoding"))
    if not codings and not request.truncate and (raw.length_remaining or 0) > request.max_bytes:
        raise DownloadError.too_large(request.max_bytes)
    if _LARGE_WINDOWS.isdisjoint(codings):
        _receive(raw, codings, transfer, transfer.buffer)
        return
    with closing(BodyBuffer(_ENCODED_OVERDRAFT)) as encoded:
        is_whole = _receive(raw, [], transfer, encoded)
        with transfer.paused(), _LARGE_DECODERS:
            pieces = iter(partial(BytesIO(encoded.read()).read, PIECE_BYTES), b"")
            try:
                _copy(decode(pieces, codings, is_whole=is_whole), transfer, transfer.buffer)
                return
            except DownloadError as error:
                kind, reason = error.kind, error.reason
    raise DownloadError(kind, reason)  # afresh, since the first one's traceback holds the decoder's memory


def _drain(raw: HTTPResponse, transfer: Transfer) -> None:
    """Reads an unwanted body only if that is cheaper than a new connection."""
    if (raw.length_remaining or 0) > _DRAIN_BYTES or not raw.connection or raw.connection.is_closed:
        return
    deadline = time.monotonic() + _DRAIN_SECONDS
    with suppress(OSError, DownloadError):  # the status and headers stand
        raw.connection.sock.settimeout(_DRAIN_SECONDS)
        for _ in _wire_pieces(raw, transfer):
            if raw.tell() > _DRAIN_BYTES or time.monotonic() > deadline:
                return


def _receive(raw: HTTPResponse, codings: list[str], transfer: Transfer, buffer: BodyBuffer) -> bool:
    """Returns whether the body was read to its end, which only a request that truncates need not be."""
    ends_by_closing = raw.length_remaining is None and not raw.chunked
    try:
        is_whole = _copy(decode(_wire_pieces(raw, transfer), codings), transfer, buffer)
    except DownloadError as error:
        if error.kind in (FailureKind.BROKEN_BODY, FailureKind.TOO_SLOW):
            _check_not_kept_waiting(transfer)
        raise
    transfer.check_uninterrupted()  # a socket that was shut down reads like the end of the body
    if is_whole and ends_by_closing:
        _check_not_kept_waiting(transfer)
    return is_whole


def _copy(pieces: Pieces, transfer: Transfer, buffer: BodyBuffer) -> bool:
    """Returns whether the end came within the size limit."""
    request = transfer.request
    for piece in pieces:
        if (room := request.max_bytes - buffer.size) < len(piece):
            if not request.truncate:
                raise DownloadError.too_large(request.max_bytes)
            buffer.write(piece[:room], transfer)
            return False
        buffer.write(piece, transfer)
    return True


def _wire_pieces(raw: HTTPResponse, transfer: Transfer) -> Pieces:
    """The body as it arrives, still compressed."""
    busy_moments = set()
    while piece := _read_piece(raw, transfer):
        transfer.wire_bytes += len(piece)
        yield piece
        busy_moments.add(int(60 * transfer.seconds / transfer.timeouts.total_seconds))
        # A drip is a steady trickle, unlike a late start or one long pause.
        if len(busy_moments) > 10 and _is_hopeless(raw, transfer):
            raise DownloadError(FailureKind.TOO_SLOW, "the body comes too slowly to finish in time")


def _read_piece(raw: HTTPResponse, transfer: Transfer) -> bytes:
    try:
        piece = raw.read1(PIECE_BYTES, decode_content=False)
    except ReadTimeoutError as error:
        reason = f"the body stalled for {transfer.timeouts.idle_seconds:g} seconds"
        raise DownloadError(FailureKind.TOO_SLOW, reason) from error
    except HTTPError as error:
        raise DownloadError(FailureKind.BROKEN_BODY, CUT_OFF) from error
    if raw.connection is None:
        transfer.sock = None  # back in the pool, so no longer the watchdog's to shut down
    return piece


def _check_not_kept_waiting(transfer: Transfer) -> None:
    """A server may hang up on a client that does not read. That says nothing of the page."""
    if transfer.waited_seconds > HARMLESS_WAIT_SECONDS:
        reason = "the server may have hung up while the body waited for memory"
        raise DownloadError(FailureKind.ABORTED, reason)


def _is_hopeless(raw: HTTPResponse, transfer: Transfer) -> bool:
    """Whether the rest, at the rate so far, would take five times the total deadline."""
    remaining = raw.length_remaining
    expected = 1000 if remaining is None else min(remaining, transfer.request.max_bytes)
    return expected * transfer.seconds > 5 * transfer.timeouts.total_seconds * raw.tell()
