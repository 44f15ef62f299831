"""Patterns in which `*` is any run of characters. A glob describes the whole text."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain

from ahocorasick_rs import AhoCorasick, Implementation

_FEW = 4  # up to this many globs, trying each is quicker than an automaton
_EDGE = "\n"  # stands for either end of the text


def glob_matches(glob: str, text: str) -> bool:
    """Given another glob as the text, this tells whether the first matches all that the second does."""
    return _pieces_match(glob.split("*"), text)


def globs_overlap(first: str, second: str) -> bool:
    if "*" not in first or "*" not in second:
        return glob_matches(first, second) or glob_matches(second, first)
    ours, theirs = first.split("*"), second.split("*")
    same_start = ours[0].startswith(theirs[0]) or theirs[0].startswith(ours[0])
    return same_start and (ours[-1].endswith(theirs[-1]) or theirs[-1].endswith(ours[-1]))


def _pieces_match(pieces: list[str], text: str) -> bool:
    if len(pieces) == 1:
        return text == pieces[0]
    if not text.startswith(pieces[0]):
        return False
    # The earliest place for each piece leaves the most room for the rest, so nothing is tried twice.
    position = len(pieces[0])
    for piece in pieces[1:-1]:
        position = text.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return text.endswith(pieces[-1], position)


class GlobMap[T]:
    """Finds the values whose globs match a text, after an Aho-Corasick search for their rarest pieces."""

    def __init__(self, values: Mapping[str, T]) -> None:
        self._always_tried: list[tuple[list[str], T]] = []
        self._by_piece: dict[str, list[str]] = {}
        self._values = values
        if len(values) <= _FEW:
            self._always_tried = [(glob.split("*"), value) for glob, value in values.items()]
            return
        pieces_of = [f"{_EDGE}{glob}{_EDGE}".split("*") for glob in values]
        uses = Counter(chain.from_iterable(pieces_of))
        uses[_EDGE] = uses[""] = len(values) + uses.total()
        for glob, pieces in zip(values, pieces_of, strict=True):
            self._by_piece.setdefault(min(pieces, key=uses.__getitem__), []).append(glob)
        self._finder = AhoCorasick(self._by_piece, implementation=Implementation.ContiguousNFA)

    def matching(self, text: str) -> list[T]:
        if not self._by_piece:
            return [value for pieces, value in self._always_tried if _pieces_match(pieces, text)]
        found = self._finder.find_matches_as_strings(f"{_EDGE}{text}{_EDGE}", overlapping=True)
        return [
            self._values[glob]
            for piece in set(found)
            for glob in self._by_piece[piece]
            if glob_matches(glob, text)
        ]


class PrefixMap[T]:
    """Finds the values whose keys start with a text, or with which the text starts."""

    def __init__(self, entries: Iterator[tuple[str, T]]) -> None:
        self._values: dict[str, list[T]] = {}
        for key, value in entries:
            self._values.setdefault(key, []).append(value)
        self._keys = sorted(self._values)

    def related(self, text: str) -> Iterator[T]:
        for length in range(len(text)):
            yield from self._values.get(text[:length], ())
        for position in range(bisect_left(self._keys, text), len(self._keys)):
            if not self._keys[position].startswith(text):
                return
            yield from self._values[self._keys[position]]
