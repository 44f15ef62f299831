"""Recognises copies of an outage notice that differ, say in a reference or by keeping each page's title."""

from collections.abc import Iterable
from typing import NamedTuple

from xxhash import xxh32_intdigest

from fetcher.compare.changes import word_pairs
from fetcher.compare.page_keys import stable_text
from fetcher.compare.similarity import words_of
from fetcher.documents.document import Document

_MOST_PAIRS = 2000
_LEAST_SHARED = 3
_MOST_SLACK = 30
_LOST_FOR_EACH_DIFFERING = 3


class Notice(NamedTuple):
    """A page that came in place of a stored one."""

    key: str
    pairs: list[int]  # hashes of its two-word shingles
    slack: int  # how many of them may differ in another copy
    words: list[int]  # hashes, less stamps
    new_words: list[int]  # those that the stored page lacks
    is_confirmed: bool = False  # it varies from request to request, so any near copy is the same notice

    @classmethod
    def of(cls, key: str, url: str, page: Document, stored: Document | None, lost_pairs: int) -> Notice:
        """Copies differ far less than the pages that they replace."""
        pairs = word_pairs(page)
        if len(pairs) > _MOST_PAIRS:
            return cls(key, [], 0, [], [])
        words = set(words_of(stable_text(url, page)))
        new_words = words.difference(words_of(f"{stored.title}\n{stored.text}")) if stored else words
        slack = min(lost_pairs // _LOST_FOR_EACH_DIFFERING, _MOST_SLACK) if stored else _MOST_SLACK
        return cls(key, _hashes(map(" ".join, pairs)), slack, _hashes(words), _hashes(new_words))

    def is_near(self, other: Notice) -> bool:
        shared = len(set(self.pairs).intersection(other.pairs))
        differing = max(len(self.pairs), len(other.pairs)) - shared
        return shared >= _LEAST_SHARED and differing <= min(self.slack, other.slack)

    def says_the_same(self, other: Notice) -> bool:
        """Whether they differ only in what each has kept of its stored page."""
        return set(self.new_words) <= set(other.words) and set(other.new_words) <= set(self.words)


def _hashes(texts: Iterable[str]) -> list[int]:
    return [xxh32_intdigest(text.encode()) for text in texts]
