"""Reads RSS and Atom feeds."""

import io

import feedparser
from selectolax.lexbor import LexborHTMLParser

from fetcher.documents.document import Document
from fetcher.documents.links import LinkCollector
from fetcher.documents.text import MAX_TITLE, one_line


def read_feed(url: str, content_type: str, body: bytes) -> Document:
    # Given bytes and not a stream, feedparser would first try them as a file name.
    parsed = feedparser.parse(
        io.BytesIO(body.lstrip()),
        response_headers={"content-type": content_type, "content-location": url},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    collector = LinkCollector(url)
    for entry in parsed.entries:
        collector.add(entry.get("link", ""), anchor=_title(entry))
    collector.add(parsed.feed.get("link", ""), anchor=_title(parsed.feed))
    return Document("feed", title=one_line(_title(parsed.feed), MAX_TITLE), links=collector.links())


def _title(item: feedparser.FeedParserDict) -> str:
    title = item.get("title", "")
    is_markup = "html" in item.get("title_detail", {}).get("type", "")
    return LexborHTMLParser(title).text() if is_markup else title
