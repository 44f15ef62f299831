"""Tells a minor change to a page from a real one. Either way, the new page is what is stored."""

import re
from itertools import pairwise

from fetcher.compare.similarity import words_of
from fetcher.documents.document import Document
from fetcher.documents.volatile_text import is_advertisement, without_volatile

_MOST_CHANGED_LINES = 20
_LONGEST_ADVERTISEMENT = 200
_LONGEST_CLOCK = 100
_SECONDS = re.compile(r"\d:\d\d:\d\d")
_NUMBER = re.compile(r"\S*\d\S*")
_LABEL_WORDS = 3
_COMPARED_CHARACTERS = 50_000


def is_minor_change(old: Document, new: Document) -> bool:
    """Whether only menus, footers, clocks, counters or labelled advertisements differ."""
    if (old.title, old.description) != (new.title, new.description):
        return False
    old_lines, new_lines = old.text.split("\n"), new.text.split("\n")
    differing = set(old_lines) ^ set(new_lines)
    if len(differing) > 2 * _MOST_CHANGED_LINES:
        return False
    return _stable_lines(old_lines, differing) == _stable_lines(new_lines, differing)


def word_pairs(document: Document) -> set[tuple[str, str]]:
    """Returns the text's two-word shingles."""
    return set(pairwise(words_of(document.text[:_COMPARED_CHARACTERS])))


def _stable_lines(lines: list[str], differing: set[str]) -> list[str]:
    return list(filter(None, (_stable_part(line) if line in differing else line for line in lines)))


def _stable_part(line: str) -> str:
    if is_advertisement(line) and len(line) <= _LONGEST_ADVERTISEMENT:
        return ""
    # A date or time may be the very news, unless it runs to seconds.
    if len(line) <= _LONGEST_CLOCK and _SECONDS.search(line):
        return without_volatile(line, is_article=True)
    rest = without_volatile(line, is_article=False)
    if len(rest.split()) <= _LABEL_WORDS:
        return rest
    # Among more words, a month or a weekday is part of what the line says.
    return line if _NUMBER.search(rest) else _NUMBER.sub("0", line)
