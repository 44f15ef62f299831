"""Text as a Document holds it: single spaces, no empty lines, no control characters, and bounded."""

import re

from fetcher.documents.document import Document, Links
from fetcher.documents.language import detect_language

MAX_TEXT = 5_000_000
MAX_TITLE = 1_000
MAX_DESCRIPTION = 1_000

# Controls, soft hyphens, invisible break hints, lone surrogates and non-characters.
_UNWANTED = re.compile("[\x00-\x1f\x7f-\x9f\xad\u200b\u2060\ufeff\ud800-\udfff\ufffe\uffff]")


def one_line(text: str, limit: int = MAX_TEXT) -> str:
    line = " ".join(text.split())
    if not line.isprintable():
        line = " ".join(_UNWANTED.sub("", line).split())
    return line if len(line) <= limit else line[:limit].rstrip()


def tidy_lines(text: str) -> str:
    lines = [one_line(line) for line in text.splitlines() if line and not line.isspace()]
    return "\n".join(filter(None, lines))[:MAX_TEXT].rstrip()


def tidy_document(
    format: str, *, title: str, text: str, links: Links, headings: str = "", description: str = ""
) -> Document:
    """A Document from the raw strings that a format's library gives."""
    text = tidy_lines(text)
    return Document(
        format,
        title=one_line(title, MAX_TITLE) or one_line(text.partition("\n")[0], 100),
        text=text,
        headings=tidy_lines(headings),
        description=one_line(description, MAX_DESCRIPTION),
        language=detect_language(text),
        links=links,
    )
