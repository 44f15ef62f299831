"""Normalises text for a Document: single spaces, no empty lines, no control characters, and bounded."""

import re
from collections.abc import Iterable

from w3lib.encoding import html_to_unicode

from fetcher.documents.document import Document, Links, UnsupportedDocument
from fetcher.documents.language import detect_language
from fetcher.reasons import Code

MAX_TEXT = 5_000_000
MAX_TITLE = 1_000
MAX_DESCRIPTION = 1_000

# Controls, soft hyphens, invisible break hints, lone surrogates and non-characters.
_UNWANTED = re.compile("[\x00-\x1f\x7f-\x9f\xad\u200b\u2060\ufeff\ud800-\udfff\ufffe\uffff]")
_BINARY = re.compile("[\x01-\x08\x0e-\x1a]")


def decode(content_type: str, body: bytes) -> str:
    """Refuses binary data, since some servers call every file that they do not know text."""
    text = html_to_unicode(content_type, body)[1]
    if len(_BINARY.findall(text, 0, 1000)) > 30:
        raise UnsupportedDocument(Code.BINARY())
    return text.replace("\0", "")


def one_line(text: str, limit: int = MAX_TEXT) -> str:
    line = text.strip()
    if not _is_single_spaced(line):
        line = " ".join(line.split())
        line = line if line.isprintable() else " ".join(_UNWANTED.sub("", line).split())
    return line if len(line) <= limit else line[:limit].rstrip()


def tidy_lines(text: str) -> str:
    lines = list(filter(None, map(str.strip, text.splitlines())))
    if not _is_single_spaced("".join(lines)):
        lines = list(map(one_line, lines))
    return "\n".join(filter(None, lines))[:MAX_TEXT].rstrip()


def _is_single_spaced(text: str) -> bool:
    """Splitting into words costs the most, and many lines need none."""
    return "  " not in text and text.isprintable()


def up_to_limit(blocks: Iterable[str]) -> str:
    """Joins blocks into lines, and stops asking for more once there is enough."""
    kept, size = [], 0
    for block in blocks:
        kept.append(block)
        size += len(block)
        if size >= MAX_TEXT:
            break
    return "\n".join(kept)


def tidy_document(
    format: str, *, title: str, text: str, links: Links, headings: str = "", description: str = ""
) -> Document:
    """Builds a Document from the raw strings that a format's library gives."""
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
