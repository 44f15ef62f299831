"""Reads plain text."""

from fetcher.documents.document import Document
from fetcher.documents.links import LinkCollector
from fetcher.documents.text import MAX_TEXT, decode, tidy_document


def read_text(url: str, content_type: str, body: bytes) -> Document:
    text = decode(content_type, body)[:MAX_TEXT]
    collector = LinkCollector(url)
    collector.add_written_urls(text)
    return tidy_document("text", title="", text=text, links=collector.links())
