"""Undoes Content-Encoding, a piece at a time. urllib3's decoders take a stream that was cut off for whole."""

import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from compression import zstd
from typing import Any

import brotli

from fetcher.download.downloader import MAX_BODY_BYTES, DownloadError, FailureKind

ACCEPT_ENCODING = "gzip,deflate,br,zstd"
PIECE_BYTES = 64 * 1024
CUT_OFF = "the body was cut off"

_CODINGS = {*ACCEPT_ENCODING.split(","), "x-gzip"}
_MAX_CODINGS = 5

type Pieces = Iterator[bytes]  # none of them empty


def parse_codings(headers: Iterable[str]) -> list[str]:
    """The codings in these Content-Encoding headers, without stray words such as `none` or `utf-8`."""
    named = [word.strip() for header in dict.fromkeys(headers) for word in header.lower().split(",")]
    if "compress" in named:
        reason = "the body is compressed with compress, which was not offered"
        raise DownloadError(FailureKind.BROKEN_BODY, reason)
    return [coding for coding in named if coding in _CODINGS]


def decode(pieces: Pieces, codings: list[str], *, is_whole: bool = True) -> Pieces:
    """The decoded pieces. A compressed stream that ends early is an error if the pieces are all there are."""
    invalid = f"the body is not valid {','.join(codings)}"
    if len(codings) > _MAX_CODINGS:
        raise DownloadError(FailureKind.BROKEN_BODY, invalid)
    for layer, coding in enumerate(reversed(codings)):
        pieces = _decode_layer(_bounded(pieces) if layer else pieces, coding)
    try:
        yield from pieces
    except EOFError as error:
        if is_whole:
            raise DownloadError(FailureKind.BROKEN_BODY, CUT_OFF) from error
    except (zlib.error, brotli.error, zstd.ZstdError) as error:
        raise DownloadError(FailureKind.BROKEN_BODY, invalid) from error


def _decode_layer(pieces: Pieces, coding: str) -> Pieces:
    data = next(pieces, b"")
    while data:
        stream = _decompressor(coding, data[0])
        while not stream.eof:
            if piece := stream.decompress(data, PIECE_BYTES):
                yield piece
                data = getattr(stream, "unconsumed_tail", b"")  # only zlib hands unread input back
            elif not stream.eof and not (data := next(pieces, b"")):
                raise EOFError
        data = stream.unused_data or next(pieces, b"")
        if len(data) == 1:  # too little to tell what follows
            data += next(pieces, b"")
        if coding != "zstd" and not ("gzip" in coding and data.startswith(b"\x1f\x8b")):
            break  # no further frame or member, only stray bytes
    deque(pieces, maxlen=0)  # read to the end, so that the connection can be used again


def _decompressor(coding: str, first_byte: int) -> Any:
    if coding == "deflate":  # some servers leave out its zlib header
        return zlib.decompressobj(zlib.MAX_WBITS if first_byte & 0x0F == zlib.DEFLATED else -zlib.MAX_WBITS)
    if coding == "zstd":
        return zstd.ZstdDecompressor()
    return _BrotliDecompressor() if coding == "br" else zlib.decompressobj(16 + zlib.MAX_WBITS)


class _BrotliDecompressor:
    """Gives brotli the interface of the standard library's decompressors."""

    def __init__(self) -> None:
        self._stream = brotli.Decompressor()
        self.eof, self.unused_data = False, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        piece = self._stream.process(data, output_buffer_limit=max_length)
        self.eof = self._stream.is_finished()
        return piece


def _bounded(pieces: Pieces) -> Pieces:
    """Stops a bomb between two codings, which the limit on the decoded body would never see."""
    size = 0
    for piece in pieces:
        if (size := size + len(piece)) > MAX_BODY_BYTES:
            raise DownloadError.too_large(MAX_BODY_BYTES)
        yield piece
