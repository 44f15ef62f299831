"""Hashes that are equal for one notice served under many URLs, in any language."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

from xxhash import xxh3_64_hexdigest

from fetcher import urls
from fetcher.documents.document import Document, LinkKind

NOTICE_FORMATS = ("html", "text")
_SHORT = 300  # characters
_LONGEST_NOTICE = 3000  # a longer page is hashed as it stands, which costs far less
# Request ids, addresses, dates and times of day.
_STAMP = re.compile(r"(?<![\w:./+=-])(?=[\w:./+=-]*\d)[\w:./+=-]{6,}|\d\d?:\d\d", re.ASCII)
_NUMBER = re.compile(r"\d+")


class PageKeys(NamedTuple):
    key: str  # of the title and text, less stamps and echoes of the page's own address
    outline: str  # the same, less all numbers
    is_short: bool


def page_keys(url: str, document: Document) -> PageKeys:
    content = f"{document.title}\n{document.text or document.boilerplate}"
    if len(content) > _LONGEST_NOTICE or document.format not in NOTICE_FORMATS:
        key = _digest(content if document.text else url)
        return PageKeys(key, key, is_short=False)
    content = _STAMP.sub("", _without_address(content, url))
    # Pages with the same words around different frames are different pages.
    links = zip(document.links.targets, document.links.kinds, strict=True)
    frames = [target.partition("?")[0] for target, kind in links if kind == LinkKind.FRAME]
    key, outline = (_digest(" ".join([text, *frames])) for text in (content, _NUMBER.sub("", content)))
    return PageKeys(key, outline, is_short=len(content) <= _SHORT and not frames)


def _without_address(content: str, url: str) -> str:
    target = urls.split(url).target
    for echo in (url, target, target.partition("?")[0]):
        for spelling in (echo, unquote(echo), quote(echo, safe="")):
            content = content.replace(spelling, "/")
    return content


def _digest(text: str) -> str:
    return xxh3_64_hexdigest(text.encode())
