"""Reads sitemaps: XML, index and text."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from w3lib.encoding import html_to_unicode

from fetcher.documents.document import Document, LinkKind
from fetcher.documents.links import LinkCollector

_URL_LINE = re.compile(r"\s*https?://\S+\s*", re.IGNORECASE)
_LEAST_SHARE_OF_URLS = 0.9
# Real sitemaps are often not well-formed: bare ampersands, undeclared prefixes, a cut-off end. A repairing
# XML parser drops parts of such addresses. Scanning keeps them, and expands no entity that a file declares.
_TOKEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)"
    r"|<(?P<slash>/?)(?P<tag>[\w:.-]++)[^<>]*+>|(?P<text>[^<]+)",
    re.DOTALL,
)
_REFERENCE = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_DATE = re.compile(r"(\d{4}-\d\d-\d\d)([T ][\d:.,+Z -]{2,30})?", re.IGNORECASE | re.ASCII)
_unescape = partial(_REFERENCE.sub, lambda reference: html.unescape(reference[0]))
_ENTRY_KINDS = {"url": LinkKind.LISTED, "sitemap": LinkKind.FEED}


def is_url_list(body: bytes) -> bool:
    lines = [line for line in _decode(body[:65_536]).splitlines() if line.strip() and line[0] != "#"]
    urls = sum(bool(_URL_LINE.fullmatch(line)) for line in lines)
    return urls > 0 and urls >= _LEAST_SHARE_OF_URLS * len(lines)


def read_sitemap(url: str, content_type: str, body: bytes) -> Document:
    source = _decode(body).lstrip()
    collector = LinkCollector(url)
    dates: dict[str, str] = {}
    for href, kind, date in _xml_entries(source) if source.startswith("<") else _text_entries(source):
        if target := collector.resolve(href):
            collector.add_target(target, kind, "", "")
            if date:
                dates[target] = date
    links = collector.links()
    column = [dates.get(target, "") for target in links.targets] if dates else []
    return Document("sitemap", links=replace(links, dates=column))


def _decode(body: bytes) -> str:
    """Sitemaps are UTF-8 unless they say otherwise themselves, whatever the server's default is."""
    return html_to_unicode(None if body.startswith(b"<?xml") else "text/plain; charset=utf-8", body)[1]


def _text_entries(source: str) -> Iterator[tuple[str, LinkKind, str]]:
    return ((line, LinkKind.LISTED, "") for line in source.splitlines() if _URL_LINE.fullmatch(line))


def _xml_entries(source: str) -> Iterator[tuple[str, LinkKind, str]]:
    kind = None  # of the entry that is open
    opened = address = date = ""
    parts: list[str] = []
    for token in _TOKEN.finditer(source):
        if not token["tag"]:
            if kind:
                parts.append(token["data"] or _unescape(token["text"] or ""))
            continue
        prefix, _, name = token["tag"].lower().rpartition(":")
        text = "".join(parts).strip()
        parts.clear()
        # Some files leave out loc, and write the address straight into the entry.
        is_address = opened == "loc" or (opened in _ENTRY_KINDS and _URL_LINE.fullmatch(text))
        if is_address and not address:
            address = text
        elif opened == "lastmod" and _DATE.fullmatch(text):
            date = text
        opened = "" if token["slash"] or prefix in ("image", "video") else name
        if opened in _ENTRY_KINDS:
            if kind and address:
                yield address, kind, date
            kind, address, date = _ENTRY_KINDS[opened], "", ""
    if kind and address:
        yield address, kind, date
