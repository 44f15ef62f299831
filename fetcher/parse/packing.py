"""The compressed values that a page is stored as. These layouts are stored data: only add to them."""

import struct
import threading
from collections.abc import Iterable

import zstandard

from fetcher.compare.similarity import Fingerprint
from fetcher.documents.document import Document, Links

# A document holds no control characters but the newline, so these separate its parts.
_PART = "\x1e"
_ITEM = "\x1f"


class _Codecs(threading.local):
    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=1)
        self.decompressor = zstandard.ZstdDecompressor()


_codecs = _Codecs()


def pack_body(body: bytes) -> bytes:
    return _codecs.compressor.compress(body)


def unpack_body(packed: bytes) -> bytes:
    """Empty for content that was not kept."""
    return _codecs.decompressor.decompress(packed) if packed else b""


def pack_content(document: Document) -> bytes:
    parts = [document.text, document.boilerplate, document.headings, document.description]
    return _pack([*parts, document.loose_text] if document.loose_text else parts)


def unpack_content(packed: bytes, format: str, title: str, language: str = "") -> Document:
    """The document less its links."""
    text, boilerplate, headings, description, *rest = _unpack(packed) if packed else [""] * 4
    return Document(
        format, title, text, boilerplate, headings, description, language, loose_text="".join(rest)
    )


def pack_links(links: Links) -> bytes:
    if not links.targets:
        return b""
    parts = [_ITEM.join(links.targets), links.kinds, _ITEM.join(links.anchors), _ITEM.join(links.contexts)]
    return _pack([*parts, _ITEM.join(links.dates)] if links.dates else parts)


def unpack_links(packed: bytes) -> Links:
    if not packed:
        return Links()
    targets, kinds, anchors, contexts, *rest = _unpack(packed)
    dates = rest[0].split(_ITEM) if rest else []
    return Links(targets.split(_ITEM), kinds, anchors.split(_ITEM), contexts.split(_ITEM), dates)


def unpack_link_columns(packed: bytes) -> list[bytes]:
    """The targets, kinds, anchors and contexts, neither decoded nor split. For reading very many."""
    return unpack_body(packed).split(_PART.encode(), 4)[:4] if packed else [b""] * 4


def split_columns(columns: Iterable[bytes]) -> list[bytes]:
    """The items of one such column of several pages, each of which has links."""
    return _ITEM.encode().join(columns).split(_ITEM.encode())


def pack_fingerprint(fingerprint: Fingerprint | None) -> bytes:
    if fingerprint is None:
        return b""
    keys = (fingerprint.exact, fingerprint.skeleton, *fingerprint.bands)
    return struct.pack(f"<B{len(keys)}q", len(keys), *keys) + fingerprint.sketch


def unpack_fingerprint(packed: bytes) -> Fingerprint | None:
    if not packed:
        return None
    exact, skeleton, *bands = struct.unpack_from(f"<{packed[0]}q", packed, 1)
    return Fingerprint(exact=exact, bands=tuple(bands), sketch=packed[1 + 8 * packed[0] :], skeleton=skeleton)


def _pack(parts: list[str]) -> bytes:
    return pack_body(_PART.join(parts).encode())


def _unpack(packed: bytes) -> list[str]:
    return unpack_body(packed).decode().split(_PART)
