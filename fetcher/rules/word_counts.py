"""Counts how often a word filter's terms occur in a page."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property

from ahocorasick_rs import AhoCorasick

from fetcher.rules.folding import fold
from fetcher.rules.word_rule import Condition
from fetcher.unspaced import HAN_AND_KANA, UNSPACED

_ONE_CHARACTER_WORDS = re.compile(f"[{HAN_AND_KANA}]+")
_UNSPACED = re.compile(f"[{UNSPACED}]")


class TermFinder:
    """Finds all terms in one pass over a page, with an Aho-Corasick automaton."""

    def __init__(self, conditions: Iterable[Condition]) -> None:
        self._needles = list({condition.needle for condition in conditions})
        self._automaton = AhoCorasick(self._needles)
        self._has_phrases = any(" " in needle for needle in self._needles)

    def count(self, title: str, text: str) -> PageCounts:
        parts = [fold(title), fold(text)]
        if self._has_phrases:
            parts = [" ".join(part.split()) for part in parts]
        page = "\n".join(parts)  # no term holds a line end, so none spans the title and the text
        if not page.isascii():
            page = page.encode(errors="replace").decode()  # the automaton refuses lone surrogates
        starts = defaultdict(list)
        for index, start, _ in self._automaton.find_matches_as_indexes(page, overlapping=True):
            starts[index].append(start)
        return PageCounts(page, {self._needles[index]: found for index, found in starts.items()})


class PageCounts:
    def __init__(self, page: str, starts: dict[str, list[int]]) -> None:
        self._page = page
        self.starts = starts  # for each term that occurs

    def holds(self, condition: Condition) -> bool:
        if condition.needle not in self.starts:
            return condition.negated
        need = self.need(condition)
        return (self.count(condition, enough=need) >= need) != condition.negated

    def need(self, condition: Condition) -> int:
        if isinstance(condition.amount, int):
            return condition.amount
        return max(1, math.ceil(condition.amount * self._words))

    def count(self, condition: Condition, enough: int | None = None) -> int:
        """Counts the occurrences that do not overlap each other."""
        count = free_from = 0
        for start in self.starts.get(condition.needle, ()):
            end = start + len(condition.needle)
            if start < free_from or (condition.whole_words and (self._splits(start) or self._splits(end))):
                continue
            count, free_from = count + 1, end
            if count == enough:
                break
        return count

    def _splits(self, position: int) -> bool:
        """Whether a cut here would fall inside a word."""
        page = self._page
        return 0 < position < len(page) and _joins(page[position - 1]) and _joins(page[position])

    @cached_property
    def _words(self) -> int:
        if self._page.isascii():
            return len(self._page.split())
        characters = sum(map(len, _ONE_CHARACTER_WORDS.findall(self._page)))
        if not characters:
            return len(self._page.split())
        others = _ONE_CHARACTER_WORDS.sub(" ", self._page).split()
        return characters + sum(any(map(str.isalnum, word)) for word in others)


@cache
def _joins(character: str) -> bool:
    return unicodedata.category(character)[0] in "LNM" and not _UNSPACED.match(character)
