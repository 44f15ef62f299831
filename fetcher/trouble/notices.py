"""Knows a notice again although it varies, say by a reference or by keeping each page's title."""

from typing import NamedTuple

from xxhash import xxh32_intdigest

from fetcher.changes import word_pairs
from fetcher.documents.document import Document

_MOST_PAIRS = 2000
_LEAST_SHARED = 3
_MOST_SLACK = 30
_LOST_FOR_EACH_DIFFERING = 3


class Notice(NamedTuple):
    """A page that came in place of a stored one."""

    key: str
    pairs: list[int]  # hashes of its pairs of adjacent words
    slack: int  # how many of them may differ in another copy

    @classmethod
    def of(cls, key: str, page: Document, lost_pairs: int | None) -> "Notice":
        """Copies differ far less than the pages that they replace. A new URL has no `lost_pairs`."""
        pairs = word_pairs(page)
        hashes = (
            [xxh32_intdigest(" ".join(pair).encode()) for pair in pairs] if len(pairs) <= _MOST_PAIRS else []
        )
        slack = _MOST_SLACK if lost_pairs is None else lost_pairs // _LOST_FOR_EACH_DIFFERING
        return cls(key, hashes, min(slack, _MOST_SLACK))

    def is_copy_of(self, other: "Notice") -> bool:
        shared = len(set(self.pairs).intersection(other.pairs))
        differing = max(len(self.pairs), len(other.pairs)) - shared
        return shared >= _LEAST_SHARED and differing <= min(self.slack, other.slack)
