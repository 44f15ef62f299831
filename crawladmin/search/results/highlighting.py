"""Finds a query's words in text as it was written, and picks the passage to show."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from crawladmin.search.index.words import INDEXED_SINGLY, is_unspaced, words_of
from fetcher.rules.folding import fold

SNIPPET_LENGTH = 220
_LEAD_IN = 60
_MAX_OCCURRENCES = 40
_LETTER = rf"[^\W_{INDEXED_SINGLY}]"
_WORD = re.compile(rf"[{INDEXED_SINGLY}]|\b[cg]\+\+|\b[cf]#|(?:{_LETTER}|[\u0300-\u036f])+", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    is_match: bool = False


Marked = tuple[Piece, ...]


def plain(marked: Marked) -> str:
    return "".join(piece.text for piece in marked)


class Highlighter:
    def __init__(self, terms: Mapping[tuple[str, ...], int]) -> None:
        """Each term is its words, with a number that the forms of one word share."""
        self._starting_with: dict[str, list[tuple[str, ...]]] = {}
        for words in sorted(terms, key=len, reverse=True):
            self._starting_with.setdefault(words[0], []).append(words)
        self._patterns = [(_pattern(words), number) for words, number in terms.items()]

    def mark(self, text: str) -> Marked:
        pieces, done = [], 0
        for start, end in self._spans(text):
            pieces += [Piece(text[done:start]), Piece(text[start:end], True)]
            done = end
        return tuple(piece for piece in (*pieces, Piece(text[done:])) if piece.text)

    def occurs_in(self, text: str) -> bool:
        folded = fold(text)
        return any(pattern.search(folded) for pattern, _ in self._patterns)

    def snippet(self, texts: Iterable[str], fallback: str) -> Marked:
        """Returns the best passage of the first text that has a match, or else the start of the fallback."""
        for text in texts:
            if (offset := self._best_offset(text)) is not None:
                return self.mark(_passage(text, offset))
        return self.mark(_passage(fallback, 0))

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        found = [(word, match) for match in _WORD.finditer(text) for word in _words_in(match[0])]
        words, done = [word for word, _ in found], 0
        for at, (word, match) in enumerate(found):
            for term in self._starting_with.get(word, ()):
                if match.start() >= done and tuple(words[at : at + len(term)]) == term:
                    done = found[at + len(term) - 1][1].end()
                    yield match.start(), done

    def _best_offset(self, text: str) -> int | None:
        folded = fold(text)
        seen = sorted(
            (match.start(), number)
            for pattern, number in self._patterns
            for match in islice(pattern.finditer(folded), _MAX_OCCURRENCES)
        )
        if not seen:
            return None

        def worth(at: int) -> tuple[int, bool]:
            offset = seen[at][0]
            near = {
                number for other, number in seen[at : at + 12] if other < offset + SNIPPET_LENGTH - _LEAD_IN
            }
            is_prose = folded.count("\n", max(offset - 40, 0), offset + 80) < 2
            return len(near), is_prose

        return _unfolded_offset(text, folded, seen[max(range(len(seen)), key=worth)][0])


def _words_in(token: str) -> list[str]:
    return [token.lower()] if token.isascii() and token.isalnum() else words_of(token)


def _pattern(words: tuple[str, ...]) -> re.Pattern[str]:
    """The pattern starts with a literal, which makes the search many times faster."""
    first, *rest = (re.escape(_as_written(word)) for word in words)
    opening = "" if is_unspaced(words[0]) else f"(?<!{_LETTER}{first})"
    closing = "" if is_unspaced(words[-1]) else f"(?!{_LETTER})"
    return re.compile(first + opening + "".join(rf"[\W_]{{0,8}}{word}" for word in rest) + closing)


def _as_written(word: str) -> str:
    return re.sub(r"(?<=^[cf])sharp$", "#", re.sub(r"(?<=^[cg])plusplus$", "++", word))


def _unfolded_offset(text: str, folded: str, offset: int) -> int:
    """Folding may change a text's length, so the offset is found by bisection within its line."""
    if text.isascii():
        return offset
    *before, rest = text.split("\n", folded.count("\n", 0, offset))
    start, remaining = sum(map(len, before)) + len(before), offset - folded.rfind("\n", 0, offset) - 1
    low, high = 0, len(rest.partition("\n")[0])
    while high - low > 1:
        middle = (low + high) // 2
        if (size := len(fold(rest[low:middle]))) <= remaining:
            low, remaining = middle, remaining - size
        else:
            high = middle
    return start + low


def _passage(text: str, offset: int) -> str:
    line_start = text.rfind("\n", 0, offset) + 1
    start = max(line_start, offset - _LEAD_IN)
    if start > line_start:
        start = text.find(" ", start, offset) + 1 or start
    end = start + SNIPPET_LENGTH
    if end < len(text):
        end = max(text.rfind(" ", end - 30, end), 0) or end
    passage = text[start:end].replace("\n", " ")
    return f"{'… ' if start > line_start else ''}{passage}{' …' if end < len(text) else ''}"
