"""What a list of seeds is read into, and what counts as an address in one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from fetcher import urls

# Stricter than for a typed seed, since in a list `Rank` is a heading and `10.5` a score, not hosts.
_ADDRESS_START = re.compile(
    r"https?://|(?://)?(?:(?:[^\s./:,;|@]+\.)+[^\W\d_][^\s./:,;|@?#]+\.?|\d{1,3}(?:\.\d{1,3}){3}|localhost"
    r"|\[[\da-f:]+\]|[a-z][\w-]*(?=:\d{2,5}(?:/|$)))(?::\d+)?(?:[/?#]|$)",
    re.IGNORECASE,
)
_PADDING = " \t\xa0\u202f\u3000\u200b\ufeff"
_OPENING, _CLOSING = "\"'“”‘’„«<", "\"'“”‘’»>"


class UnreadableList(ValueError):
    """The message is shown to the operator."""


# Tuples, as a million of them are made and go straight into SQL.
class SeedCandidate(NamedTuple):
    line: int
    url: str
    label: str  # whatever else the list says of it


class Skipped(NamedTuple):
    line: int
    text: str
    cause: str


Entry = SeedCandidate | Skipped


@dataclass(frozen=True, slots=True)
class SeedList:
    form: str  # how it was read, to follow "Read as"
    entries: Iterator[Entry]


def trimmed(text: str) -> str:
    text = text.strip(_PADDING)
    is_quoted = len(text) > 1 and text[0] in _OPENING and text[-1] in _CLOSING
    return text[1:-1].strip(_PADDING) if is_quoted else text


def looks_like_address(text: str) -> bool:
    return _ADDRESS_START.match(text) is not None


def entry_for(line: int, address: str, label: str, source: str) -> Entry:
    """Returns a candidate, or a skipped entry that shows `source` if the address is not valid."""
    try:
        url = urls.from_typed(address)
    except ValueError as error:
        return Skipped(line, source, str(error))
    if looks_like_address(address):
        return SeedCandidate(line, url, label)
    return Skipped(line, source, f"“{address}” is no domain name: if it is a host, put http:// before it")
