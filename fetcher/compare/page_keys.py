"""Hashes that are equal for one notice, such as a soft 404, served under many URLs, in any language."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

from xxhash import xxh3_64_hexdigest

from fetcher import urls
from fetcher.documents.document import Document, LinkKind

NOTICE_FORMATS = ("html", "text")
_SHORT = 300  # characters
# Looking for stamps is costly. So in a long page only short lines with a digit are searched,
# and a very long one is hashed as it stands.
_LONG, _VERY_LONG = 3000, 20_000
# Request ids, addresses, dates and times of day.
_STAMP = re.compile(
    r"(?<![\w:./+=-])(?:(?=[\w:./+=-]*(?:\d|[a-z][A-Z]))[\w:./+=-]{6,}|[\w+=]{20,})|\d\d?:\d\d", re.ASCII
)
_DATE_OR_TIME = re.compile(r"\d(?<!\d\d)\d{0,3}(?:[^\d\n]{1,5}\d{1,4}(?!\d)){2,}")  # in any script
_SERIAL = re.compile(r"\d{3,}")
_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"\d+")


class PageKeys(NamedTuple):
    key: str  # of the title and text, less stamps and echoes of the page's own address
    outline: str  # the same, less all numbers
    is_short: bool


def page_keys(url: str, document: Document) -> PageKeys:
    content = _content(document)
    if len(content) > _VERY_LONG or document.format not in NOTICE_FORMATS:
        key = _digest(content if document.text else url)
        return PageKeys(key, key, is_short=False)
    is_long, content = len(content) > _LONG, stable_text(url, document)
    if is_long:
        key = _digest(content)
        return PageKeys(key, key, is_short=False)
    # Pages with the same words around different frames are different pages.
    links = zip(document.links.targets, document.links.kinds, strict=True)
    frames = [target.partition("?")[0] for target, kind in links if kind == LinkKind.FRAME]
    key, outline = (_digest(" ".join([text, *frames])) for text in (content, _NUMBER.sub("", content)))
    return PageKeys(key, outline, is_short=len(content) <= _SHORT and not frames)


def stable_text(url: str, document: Document) -> str:
    """Returns the title and text without timestamps, request ids and echoes of the page's own address."""
    content = _content(document)
    is_long, content = len(content) > _LONG, _without_address(content, url)
    if is_long:
        lines = content.split("\n")
        return "\n".join(
            _without_stamps(line) if len(line) <= _SHORT and _DIGIT.search(line) else line for line in lines
        )
    content = _without_stamps(content)
    if len(content) > _SHORT or not document.title:
        return content
    # Short pages that differ in a number have it in their title or URL. A notice's serial is in neither.
    title, _, text = content.partition("\n")
    return title + "\n" + _SERIAL.sub(lambda number: number[0] if number[0] in url else "", text)


def _content(document: Document) -> str:
    return f"{document.title}\n{document.text or document.boilerplate}"


def _without_stamps(text: str) -> str:
    return _DATE_OR_TIME.sub("", _STAMP.sub("", text))


def _without_address(content: str, url: str) -> str:
    target = urls.split(url).target
    echoes = (url, target, target.partition("?")[0])
    spellings = (each for echo in echoes for each in (echo, unquote(echo), quote(echo, safe="")))
    for spelling in dict.fromkeys(spellings):
        content = content.replace(spelling, "/")
    return content


def _digest(text: str) -> str:
    return xxh3_64_hexdigest(text.encode())
