"""Suggests a likelier spelling, from the indexed words within an edit distance of one or two."""

from collections.abc import Iterable
from string import ascii_lowercase

from crawladmin.search.query.clauses import words_in
from crawladmin.search.query.matching import Matcher
from crawladmin.search.query.syntax import Term

FEW_RESULTS = 3
_LIKELIER = 20  # how many times commoner a word must be, to replace one that does occur
_MAX_TERMS = 6
_LENGTHS = range(3, 25)
_TWO_EDITS_FROM = 7


def suggest(matcher: Matcher, total: int) -> str:
    if total >= FEW_RESULTS:
        return ""
    text = matcher.query.text
    for term in reversed(matcher.query.sought[:_MAX_TERMS]):
        words = tuple(_likeliest(matcher, word) for word in term.words[:_MAX_TERMS])
        if words != term.words[:_MAX_TERMS]:
            start, end = term.span
            text = text[:start] + _retyped(term, words + term.words[_MAX_TERMS:]) + text[end:]
    return "" if text == matcher.query.text else text


def _retyped(term: Term, words: tuple[str, ...]) -> str:
    text = f'"{" ".join(words)}"' if term.is_quoted or len(words) > 1 else words[0]
    return f"{term.operator}:{text}" if term.operator else text


def _likeliest(matcher: Matcher, word: str) -> str:
    if len(word) not in _LENGTHS or not word.isalpha():
        return word
    pages = matcher.index.pages
    own = _visible_pages(matcher, word)
    forms = (form.word for form in matcher.forms.get(word, ()))
    if own >= FEW_RESULTS or (not own and _visible_counts(matcher, forms)):
        return word
    near = _one_edit_from(word)
    counts = _visible_counts(matcher, (other for other in near if pages.doc_freq("body", other)))
    if not counts and len(word) >= _TWO_EDITS_FROM:
        known = (other for other, _ in pages.terms_with_prefix("body", word[:2], limit=2000))
        counts = _visible_counts(
            matcher, (each for each in known if _is_one_edit_from_any(each, near, len(word)))
        )
    best = min(counts, key=lambda each: (-counts[each], each), default=word)
    return best if counts.get(best, 0) > _LIKELIER * own else word


def _visible_counts(matcher: Matcher, words: Iterable[str]) -> dict[str, int]:
    return {word: count for word in words if (count := _visible_pages(matcher, word))}


def _visible_pages(matcher: Matcher, word: str) -> int:
    """Leaves out withheld, hidden and deleted pages, whose words a suggestion must not give away."""
    query = matcher.visible(words_in("body", [word]))
    return int(
        matcher.index.pages.aggregate(query, {"all": {"value_count": {"field": "key"}}})["all"]["value"]
    )


def _one_edit_from(word: str) -> set[str]:
    letters = _alphabet(word)
    splits = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    edits = {head + letter + tail[skip:] for head, tail in splits for letter in letters for skip in (0, 1)}
    return (edits | _shortened_or_swapped(word)) - {word}


def _shortened_or_swapped(word: str) -> set[str]:
    splits = [(word[:at], word[at:]) for at in range(len(word))]
    return {head + rest for head, tail in splits for rest in (tail[1:], tail[1:2] + tail[0] + tail[2:])}


def _is_one_edit_from_any(word: str, near: set[str], length: int) -> bool:
    return abs(len(word) - length) <= 2 and not near.isdisjoint(_shortened_or_swapped(word))


def _alphabet(word: str) -> str:
    """Other alphabets lie together in Unicode, around the word's own letters."""
    if word.isascii():
        return ascii_lowercase
    around = map(chr, range(max(ord(max(word)) - 32, 128), ord(max(word)) + 33))
    return "".join(letter for letter in around if letter.isalpha() and not letter.isupper())
