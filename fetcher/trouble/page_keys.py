"""Hashes that are equal for one notice served under many URLs, in any language."""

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
_STAMP = re.compile(r"(?<![\w:./+=-])(?:(?=[\w:./+=-]*\d)[\w:./+=-]{6,}|[\w+=]{20,})|\d\d?:\d\d", re.ASCII)
_DIGIT = re.compile("[0-9]")
_NUMBER = re.compile(r"\d+")


class PageKeys(NamedTuple):
    key: str  # of the title and text, less stamps and echoes of the page's own address
    outline: str  # the same, less all numbers
    is_short: bool


def page_keys(url: str, document: Document) -> PageKeys:
    content = f"{document.title}\n{document.text or document.boilerplate}"
    if len(content) > _VERY_LONG or document.format not in NOTICE_FORMATS:
        key = _digest(content if document.text else url)
        return PageKeys(key, key, is_short=False)
    content = _without_address(content, url)
    if len(content) > _LONG:
        key = _digest("\n".join(map(_without_stamps, content.split("\n"))))
        return PageKeys(key, key, is_short=False)
    content = _STAMP.sub("", content)
    # Pages with the same words around different frames are different pages.
    links = zip(document.links.targets, document.links.kinds, strict=True)
    frames = [target.partition("?")[0] for target, kind in links if kind == LinkKind.FRAME]
    key, outline = (_digest(" ".join([text, *frames])) for text in (content, _NUMBER.sub("", content)))
    return PageKeys(key, outline, is_short=len(content) <= _SHORT and not frames)


def _without_stamps(line: str) -> str:
    return _STAMP.sub("", line) if len(line) <= _SHORT and _DIGIT.search(line) else line


def _without_address(content: str, url: str) -> str:
    target = urls.split(url).target
    echoes = (url, target, target.partition("?")[0])
    spellings = (each for echo in echoes for each in (echo, unquote(echo), quote(echo, safe="")))
    for spelling in dict.fromkeys(spellings):
        content = content.replace(spelling, "/")
    return content


def _digest(text: str) -> str:
    return xxh3_64_hexdigest(text.encode())
