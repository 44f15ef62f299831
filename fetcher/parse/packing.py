r"""The binary formats in which a page's text, links and fingerprint are stored.

Each is a record: a header line with the layout's version and each field's name and length, then the values,
as in `\xff1 text:5 headings:2\nHelloHi`. Empty fields are left out, and readers ignore unknown names, so
adding a field needs neither a new version nor a migration. Text and links are compressed with zstd.

Earlier releases stored the values by position, with no header. Those are still read.
"""

import struct
import threading
from collections.abc import Iterable
from typing import Any

import zstandard

from fetcher.compare.similarity import Fingerprint
from fetcher.documents.document import TEXT_FIELDS, Document, Links

_MARK = b"\xff"  # no positional value starts with it: those are UTF-8, or start with a small count
_VERSION = _MARK + b"1"
_ITEM = "\x1f"  # separates a column's items; extracted text has no control character but the newline
_CONTENT = [name for name, field in TEXT_FIELDS.items() if not field.has_column]
_LINK_LISTS = ("targets", "anchors", "contexts", "dates")
_POSITIONAL_CONTENT = ("text", "boilerplate", "headings", "description", "loose_text")
_POSITIONAL_LINKS = ("targets", "kinds", "anchors", "contexts", "dates")


class _Codecs(threading.local):
    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=1)
        self.decompressor = zstandard.ZstdDecompressor()


_codecs = _Codecs()


def pack_body(body: bytes) -> bytes:
    return _codecs.compressor.compress(body)


def unpack_body(packed: bytes) -> bytes:
    """Returns nothing for content that was not kept."""
    return _codecs.decompressor.decompress(packed) if packed else b""


def pack_content(document: Document) -> bytes:
    return pack_body(_write_record({name: getattr(document, name).encode() for name in _CONTENT}))


def unpack_content(packed: bytes, format: str, title: str, language: str = "") -> Document:
    """Returns the document without its links."""
    fields = _read_record(unpack_body(packed), _POSITIONAL_CONTENT)
    texts: dict[str, Any] = {name: fields.get(name, b"").decode() for name in _CONTENT}
    return Document(format, title, language=language, **texts)


def pack_links(links: Links) -> bytes:
    columns = {name: _ITEM.join(getattr(links, name)).encode() for name in _LINK_LISTS}
    return pack_body(_write_record(columns | {"kinds": links.kinds.encode()})) if links.targets else b""


def unpack_links(packed: bytes) -> Links:
    columns = unpack_link_columns(packed)
    lists = {name: columns[name].decode().split(_ITEM) for name in _LINK_LISTS if name in columns}
    return Links(kinds=columns["kinds"].decode(), **lists) if packed else Links()


def unpack_link_columns(packed: bytes) -> dict[str, bytes]:
    """Returns the columns neither decoded nor split, for reading very many pages."""
    columns = _read_record(unpack_body(packed), _POSITIONAL_LINKS)
    blank = _ITEM.encode() * (len(columns.get("kinds", b"")) - 1)
    return {"anchors": blank, "contexts": blank} | columns


def split_columns(columns: Iterable[bytes]) -> list[bytes]:
    """Returns the items of the same column of several pages, each of which has links."""
    return _ITEM.encode().join(columns).split(_ITEM.encode())


def pack_fingerprint(fingerprint: Fingerprint | None) -> bytes:
    if fingerprint is None:
        return b""
    keys = (fingerprint.exact, fingerprint.skeleton, *fingerprint.bands)
    return _write_record({"keys": struct.pack(f"<{len(keys)}q", *keys), "sketch": fingerprint.sketch})


def unpack_fingerprint(packed: bytes) -> Fingerprint | None:
    if not packed:
        return None
    end = 1 + 8 * packed[0]  # a positional fingerprint starts with its number of keys
    fields = _read_record(packed) if packed[:1] == _MARK else {"keys": packed[1:end], "sketch": packed[end:]}
    exact, skeleton, *bands = struct.unpack(f"<{len(fields['keys']) // 8}q", fields["keys"])
    return Fingerprint(exact=exact, bands=tuple(bands), sketch=fields.get("sketch", b""), skeleton=skeleton)


def _write_record(fields: dict[str, bytes]) -> bytes:
    lengths = "".join([f" {name}:{len(value)}" for name, value in fields.items() if value])
    return b"".join([_VERSION, lengths.encode(), b"\n", *fields.values()])


def _read_record(record: bytes, positional_names: tuple[str, ...] = ()) -> dict[str, bytes]:
    if not record.startswith(_MARK):
        return dict(zip(positional_names, record.split(b"\x1e"), strict=False))
    start = record.index(b"\n") + 1
    version, *entries = record[:start].split()
    if version != _VERSION:
        raise ValueError("this page was stored by a newer version of Crawladmin")
    fields = {}
    for entry in entries:
        name, _, length = entry.partition(b":")
        end = start + int(length)
        fields[name.decode()], start = record[start:end], end
    return fields
