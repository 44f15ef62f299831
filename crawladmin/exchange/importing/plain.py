"""Seeds in text that has no columns: an address a line, or addresses among other words."""

import re
from collections.abc import Iterator

from crawladmin.exchange.importing.candidates import Entry, Skipped, entry_for, looks_like_address, trimmed

# `#1` is a rank, and `#N/A` or `#REF!` a spreadsheet's cell.
_COMMENT = re.compile(r";|#(?!\d|N/A|[A-Z/0]+[!?])")
_REMARK = re.compile(r"\s[;#](?:\s|(?![\w.-]+\.\w))")
# A path may hold commas, so it runs on to white space, or to a separator before the next address.
_WORD = re.compile(
    r"""(?:https?://)?[^\s,;|"“”‘’«»<>()/?\[\]]*(?:\[[\da-f:]+\](?::\d+)?)?"""
    r"""(?:[/?](?:(?![,;|]https?://)[^\s"“”«»<>])*)?""",
    re.IGNORECASE,
)
_FILE_WITH_SPACES = re.compile(
    r"https?://[^\s/]+/\S*[^\s/,;]( [^\s/:|–—-][^\s:]*)+\.(html?|pdf|docx?|txt)", re.I
)


def read_lines(lines: list[str]) -> Iterator[Entry]:
    for number, raw in enumerate(lines, start=1):
        if text := trimmed(raw):
            yield from read_line(number, text)


def is_comment(text: str) -> bool:
    return _COMMENT.match(text) is not None


def read_line(number: int, text: str) -> Iterator[Entry]:
    if is_comment(text):
        yield Skipped(number, text, "a comment")
    elif _FILE_WITH_SPACES.fullmatch(text):
        yield entry_for(number, text, "", text)
    elif addresses := _addresses_in(_REMARK.split(text, maxsplit=1)[0]):
        label = "" if addresses == [text] else _other_words(text, addresses)
        yield from (entry_for(number, address, label, text) for address in addresses)
    elif len(text.split()) > 1:
        yield Skipped(number, text, "the line holds no web address")
    else:
        yield entry_for(number, text, "", text)


def _addresses_in(text: str) -> list[str]:
    words = (_without_punctuation(word) for word in _WORD.findall(text) if word)
    return [word for word in words if looks_like_address(word)]


def _without_punctuation(word: str) -> str:
    word = word.rstrip(",;|")
    if word.startswith("'"):
        return word.strip("'")
    if word.rstrip(".").endswith((")", "’")) and "(" not in word:
        return word.rstrip(".")[:-1]
    return word


def _other_words(text: str, addresses: list[str]) -> str:
    """Returns the words around a line's address as its label, or "" if it has several addresses."""
    if len(addresses) > 1:
        return ""
    return " ".join(text.replace(addresses[0], " ").split()).strip(" ,;|:-–—*•<>[]()\"'“”")
