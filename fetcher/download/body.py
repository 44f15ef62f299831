"""Reading a body within the limits of size and time."""

import threading
import time
from contextlib import closing
from http.client import HTTPException
from io import BytesIO

from urllib3 import HTTPResponse
from urllib3.exceptions import DecodeError, HTTPError, ReadTimeoutError
from urllib3.response import GzipDecoderState

from fetcher.download.buffer import BodyBuffer
from fetcher.download.head import Head
from fetcher.download.messages import FailureKind
from fetcher.download.transfer import Halt, Transfer

_READ_BYTES = 64 * 1024
_DRAIN_BYTES = 64 * 1024
_DRAIN_SECONDS = 0.1
_REAL_CODINGS = {*HTTPResponse.CONTENT_DECODERS, "br", "zstd", "compress"}
_CUT_OFF = "the body was cut off"
_HARMLESS_WAIT_SECONDS = 1.0
# Their decoders may each hold 16 MB or more, so these bodies are received first, and decoded two at a time.
_LARGE_WINDOWS = {"br", "zstd"}
_LARGE_DECODERS = threading.Semaphore(2)
_UNDECODED_OVERDRAFT = threading.Lock()  # not that of decoded bodies, which its holder will need next


def read_body(head: Head, transfer: Transfer) -> None:
    """Into the transfer's buffer."""
    request = transfer.request
    codings = _codings(head)
    if not codings and not request.truncate and (head.length or 0) > request.max_bytes:
        raise _too_large(request.max_bytes)
    if _LARGE_WINDOWS.isdisjoint(codings.split(",")):
        _receive(head, codings, transfer, transfer.buffer)
        return
    with closing(BodyBuffer(_UNDECODED_OVERDRAFT)) as undecoded:
        is_whole = _receive(head, "", transfer, undecoded)
        if not undecoded.size:
            return  # the zstd decoder would take it for a body that was cut off
        with transfer.paused(), _LARGE_DECODERS:
            fault = _decode(undecoded, is_whole, head, transfer)
    if fault:
        raise fault


def skip_body(head: Head, transfer: Transfer) -> None:
    """Reads an unwanted body only if that is cheaper than a new connection."""
    if head.will_close or head.length == 0:
        return
    head.will_close = True
    if (head.length or 0) > _DRAIN_BYTES or not transfer.socket:
        return
    deadline = time.monotonic() + _DRAIN_SECONDS
    try:
        transfer.socket.settimeout(_DRAIN_SECONDS)
        while transfer.wire_bytes <= head.size + _DRAIN_BYTES and time.monotonic() < deadline:
            piece = head.read1(_DRAIN_BYTES)
            transfer.wire_bytes += len(piece)
            if not piece or head.length == 0:
                head.will_close = bool(head.length)
                return
    except OSError, HTTPException, ValueError:
        return  # the status and headers stand


def _receive(head: Head, codings: str, transfer: Transfer, buffer: BodyBuffer) -> bool:
    """Gives whether the body was read to its end, which only a request that truncates need not be."""
    raw = _decoding(head, codings)
    ends_by_closing = head.length is None and not head.chunked
    try:
        is_whole = _copy(raw, head, transfer, buffer)
        transfer.check_uninterrupted()  # a socket that was shut down reads like the end of the body
        if is_whole:
            _check_complete(raw, head.length)
    except Halt as halt:
        if halt.kind in (FailureKind.BROKEN_BODY, FailureKind.TOO_SLOW):
            _check_not_kept_waiting(transfer)
        raise
    finally:
        transfer.wire_bytes += raw.tell()
    if is_whole and ends_by_closing:
        _check_not_kept_waiting(transfer)
    head.will_close |= not is_whole
    return is_whole


def _decode(undecoded: BodyBuffer, is_whole: bool, head: Head, transfer: Transfer) -> Halt | None:
    """Gives the fault, since the traceback of a raised one would keep the decoder in memory."""
    raw = _decoding(BytesIO(undecoded.read()), _codings(head))
    try:
        if _copy(raw, head, transfer, transfer.buffer) and is_whole:
            _check_complete(raw)
    except Halt as halt:
        return Halt(halt.kind, halt.reason)
    return None


def _decoding(source: Head | BytesIO, codings: str) -> HTTPResponse:
    return HTTPResponse(source, {"Content-Encoding": codings} if codings else None, preload_content=False)


def _copy(raw: HTTPResponse, head: Head, transfer: Transfer, buffer: BodyBuffer) -> bool:
    """Gives whether the end came within the limit on size."""
    request = transfer.request
    busy_moments = set()
    while piece := _next_piece(raw, min(request.max_bytes + 1 - buffer.size, _READ_BYTES), transfer):
        if (room := request.max_bytes - buffer.size) < len(piece):
            if not request.truncate:
                raise _too_large(request.max_bytes)
            buffer.write(piece[:room], transfer)
            return False
        buffer.write(piece, transfer)
        busy_moments.add(int(60 * transfer.seconds / transfer.limits.total_seconds))
        # A drip is a steady trickle, unlike a late start or one long pause.
        if len(busy_moments) > 10 and _is_hopeless(raw.tell(), head.length, transfer):
            raise Halt(FailureKind.TOO_SLOW, "the body comes too slowly to finish in time")
    return True


def _next_piece(raw: HTTPResponse, size: int, transfer: Transfer) -> bytes:
    try:
        return raw.read1(size, decode_content=True)
    except ReadTimeoutError as error:
        reason = f"the body stalled for {transfer.limits.idle_seconds:g} seconds"
        raise Halt(FailureKind.TOO_SLOW, reason) from error
    except DecodeError as error:
        reason = f"the body is not valid {raw.headers.get('Content-Encoding')}"
        raise Halt(FailureKind.BROKEN_BODY, reason) from error
    except HTTPError as error:
        raise Halt(FailureKind.BROKEN_BODY, _CUT_OFF) from error


def _check_complete(raw: HTTPResponse, missing_bytes: int | None = 0) -> None:
    if missing_bytes or (raw.tell() and not _is_complete(raw._decoder)):
        raise Halt(FailureKind.BROKEN_BODY, _CUT_OFF)


def _check_not_kept_waiting(transfer: Transfer) -> None:
    """A server may hang up on a client that does not read. That says nothing of the page."""
    if transfer.waited_seconds > _HARMLESS_WAIT_SECONDS:
        raise Halt(FailureKind.ABORTED, "the server may have hung up while the body waited for memory")


def _is_hopeless(received: int, remaining: int | None, transfer: Transfer) -> bool:
    expected = 1000 if remaining is None else min(remaining, transfer.request.max_bytes)
    return expected * transfer.seconds > 5 * transfer.limits.total_seconds * received


def _codings(head: Head) -> str:
    """The Content-Encoding, less words such as `none` or `utf-8`, which urllib3 can take for deflate."""
    named = (coding.strip() for coding in head.framing.get("content-encoding", "").lower().split(","))
    codings = [coding for coding in named if coding in _REAL_CODINGS]
    for coding in codings:
        if coding not in HTTPResponse.CONTENT_DECODERS:
            raise Halt(
                FailureKind.BROKEN_BODY, f"the body is compressed with {coding}, which was not offered"
            )
    return ",".join(codings)


def _is_complete(decoder: object) -> bool:
    """urllib3 does not say whether a compressed stream reached its end, so its decoders are asked."""
    if layers := getattr(decoder, "_decoders", None):
        return all(map(_is_complete, layers))
    stream = getattr(decoder, "_obj", None)
    if stream is None or getattr(decoder, "_state", None) not in (None, GzipDecoderState.FIRST_MEMBER):
        return True
    return stream.is_finished() if hasattr(stream, "is_finished") else stream.eof


def _too_large(max_bytes: int) -> Halt:
    size = f"{max_bytes / 2**20:.4g} MB" if max_bytes >= 2**20 else f"{max_bytes:,} bytes"
    return Halt(FailureKind.TOO_LARGE, f"larger than {size}")
