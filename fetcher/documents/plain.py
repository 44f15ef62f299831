"""Reads plain text."""

from w3lib.encoding import html_to_unicode

from fetcher.documents.document import Document, UnsupportedDocument
from fetcher.documents.links import LinkCollector
from fetcher.documents.text import MAX_TEXT, tidy_document

_SAMPLE = 2000


def read_text(url: str, content_type: str, body: bytes) -> Document:
    text = html_to_unicode(content_type, body)[1][:MAX_TEXT]
    # Some servers call every file that they do not know plain text.
    if sum(character < "\t" for character in text[:_SAMPLE]) > 10:
        raise UnsupportedDocument("binary data, not text")
    collector = LinkCollector(url)
    collector.add_written_urls(text)
    return tidy_document("text", title="", text=text, links=collector.links())
