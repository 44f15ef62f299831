"""Detects a body's format by content sniffing, and hands it to that format's reader."""

import gzip
import io
import re
import zlib
from collections.abc import Collection
from importlib import import_module

from fetcher.documents.document import Document, UnreadableDocument, UnsupportedDocument
from fetcher.documents.formats import FORMATS, claimed_format, media_type_of
from fetcher.documents.links import LinkCollector
from fetcher.documents.sitemap import is_url_list
from fetcher.documents.text import MAX_TEXT, decode, tidy_document
from fetcher.reasons import Code

MAX_UNPACKED_SITEMAP = 50 * 1024 * 1024

_FIRST_TAG = re.compile(
    rb"(?:\s|\xef\xbb\xbf|\xff\xfe|\xfe\xff|<\?.*?>|<!--.*?-->|<!doctype[^>\[]*(?:\[.*?\])?\s*>)*+"
    rb"<(?:\w+:)?([\w-]+)",
    re.DOTALL | re.IGNORECASE,
)
_XML_ROOTS = {b"urlset": "sitemap", b"sitemapindex": "sitemap", b"rss": "feed", b"feed": "feed"}
_HTML_START = re.compile(rb"<(!doctype html|html|head|body|title|meta|script|div|p|h1|a|table)[\s>]", re.I)
_READABLE = (*FORMATS, "sitemap", "feed")


def read_document(
    url: str, content_type: str, body: bytes, formats: Collection[str], expect_sitemap: bool = False
) -> Document:
    """Raises UnreadableDocument or UnsupportedDocument."""
    packed = body.startswith(b"\x1f\x8b")
    if packed:
        body = _gunzip(body)
    claimed = "gzip" if packed else claimed_format(content_type, url)
    name = _actual_format(claimed, body)
    if name in ("text", "gzip", "html") and (expect_sitemap or name == "gzip") and is_url_list(body):
        name = "sitemap"
    if name not in _READABLE or (packed and name in FORMATS):
        kind = media_type_of(content_type) or "no type"
        raise UnsupportedDocument(Code.UNKNOWN_FORMAT(kind))
    if name in FORMATS and name not in formats:
        raise UnsupportedDocument(Code.FILE_TYPE(name))
    return _read(name, url, content_type, body)


def _read(name: str, url: str, content_type: str, body: bytes) -> Document:
    """Calls `read_NAME` in the module NAME of this folder. `read_text` is below."""
    # Imported on first use, since the parsing process starts often and most crawls need few readers.
    module = import_module(__name__ if name == "text" else f"fetcher.documents.{name}")
    reader = getattr(module, f"read_{name}")
    try:
        return reader(url, content_type, body)
    except UnreadableDocument, UnsupportedDocument, MemoryError:
        raise
    except Exception as error:  # the libraries raise errors of every kind on damaged files
        cause = "".join(filter(str.isprintable, str(error)[:200])) or type(error).__name__
        raise UnreadableDocument(Code.UNREADABLE(name, cause)) from error


def read_text(url: str, content_type: str, body: bytes) -> Document:
    text = decode(content_type, body)[:MAX_TEXT]
    collector = LinkCollector(url)
    collector.add_written_urls(text)
    return tidy_document("text", title="", text=text, links=collector.links())


def _actual_format(claimed: str | None, body: bytes) -> str | None:
    """Returns the claimed format, unless the first bytes of the body clearly show another."""
    if body[:16].lstrip().startswith(b"%PDF-"):
        return "pdf"
    start = body[:4096].replace(b"\0", b"")  # makes the tags of UTF-16 legible
    first_tag = _FIRST_TAG.match(start)
    root = first_tag[1].lower() if first_tag else b""
    if root in _XML_ROOTS:
        return _XML_ROOTS[root]
    if root == b"rdf" and b"purl.org/rss/" in start:
        return "feed"
    if root and claimed not in ("html", "text", None) and (root == b"html" or claimed != "xml"):
        return "html" if _HTML_START.search(start) else claimed
    if claimed == "unknown":
        return "html" if _HTML_START.search(start) else "text"
    return claimed


def _gunzip(body: bytes) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(body)) as file:
            unpacked = file.read(MAX_UNPACKED_SITEMAP + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UnreadableDocument(Code.DAMAGED_GZIP()) from error
    if len(unpacked) > MAX_UNPACKED_SITEMAP:
        raise UnreadableDocument(Code.LARGE_GZIP(MAX_UNPACKED_SITEMAP >> 20))
    return unpacked
