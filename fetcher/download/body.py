"""Reading a body within the limits of size and time."""

import time
from http.client import HTTPException

from urllib3 import HTTPResponse
from urllib3.exceptions import DecodeError, HTTPError, ReadTimeoutError
from urllib3.response import GzipDecoderState

from fetcher.download.head import Head
from fetcher.download.messages import FailureKind
from fetcher.download.transfer import Halt, Transfer

_READ_BYTES = 256 * 1024
_DRAIN_BYTES = 64 * 1024
_DRAIN_SECONDS = 0.1
_REAL_CODINGS = {*HTTPResponse.CONTENT_DECODERS, "br", "zstd", "compress"}
_CUT_OFF = "the body was cut off"


def read_body(head: Head, transfer: Transfer) -> bytes:
    request = transfer.request
    codings = _codings(head)
    if not codings and not request.truncate and (head.length or 0) > request.max_bytes:
        raise _too_large(request.max_bytes)
    raw = HTTPResponse(head, {"Content-Encoding": codings} if codings else None, preload_content=False)
    try:
        body = _read_past_limit(raw, head, transfer)
    except ReadTimeoutError as error:
        reason = f"the body stalled for {transfer.limits.idle_seconds:g} seconds"
        raise Halt(FailureKind.TOO_SLOW, reason) from error
    except DecodeError as error:
        raise Halt(FailureKind.BROKEN_BODY, f"the body is not valid {codings}") from error
    except HTTPError as error:
        raise Halt(FailureKind.BROKEN_BODY, _CUT_OFF) from error
    finally:
        transfer.wire_bytes += raw.tell()
    transfer.check_uninterrupted()  # a socket that was shut down reads like the end of the body
    if len(body) > request.max_bytes:
        if not request.truncate:
            raise _too_large(request.max_bytes)
        head.will_close = True
        return body[: request.max_bytes]
    if head.length or (raw.tell() and not _is_complete(raw._decoder)):
        raise Halt(FailureKind.BROKEN_BODY, _CUT_OFF)
    return body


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
    except (OSError, HTTPException, ValueError):
        return  # the status and headers stand


def _read_past_limit(raw: HTTPResponse, head: Head, transfer: Transfer) -> bytes:
    """The whole body, or one byte more than is allowed."""
    pieces = []
    room = transfer.request.max_bytes + 1
    busy_moments = set()
    while room and (piece := raw.read1(min(room, _READ_BYTES), decode_content=True)):
        pieces.append(piece)
        room -= len(piece)
        busy_moments.add(int(60 * transfer.seconds / transfer.limits.total_seconds))
        # A drip is a steady trickle, unlike a late start or one long pause.
        if len(busy_moments) > 10 and _is_hopeless(raw.tell(), head.length, transfer):
            raise Halt(FailureKind.TOO_SLOW, "the body comes too slowly to finish in time")
    return b"".join(pieces)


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
