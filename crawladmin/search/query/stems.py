"""Query expansion by stemming: a word also matches the indexed words that share its Snowball stem.

The index keeps words as written. So phrases are exact, the form that was typed ranks first, and spelling
suggestions are real words.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from os.path import commonprefix

from tantivy import Filter, Searcher, TextAnalyzerBuilder, Tokenizer

MAX_FORMS = 8
_MAX_CANDIDATES = 600
_SHORTEST = 3
STEMMERS = {
    "": "english",
    "ar": "arabic",
    "da": "danish",
    "de": "german",
    "el": "greek",
    "en": "english",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nl": "dutch",
    "no": "norwegian",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sv": "swedish",
    "ta": "tamil",
    "tr": "turkish",
}
# Indexed words have lost their accents, and these stemmers know common endings only with them.
_ACCENTED_ENDINGS = {
    "french": ((r"ee(s?)\b", r"ée\1"), (r"ite(s?)\b", r"ité\1"), (r"iere(s?)\b", r"ière\1")),
    "portuguese": ((r"cao\b", "ção"), (r"coes\b", "ções")),
    "russian": ((r"(?<=[аеиоуыя])и\b", "й"),),
    "spanish": ((r"cion\b", "ción"),),
}


@dataclass(frozen=True, slots=True)
class WordForm:
    word: str
    pages: int
    languages: tuple[str, ...]  # in which it has the stem of the word that was typed


def other_forms(searcher: Searcher, word: str, languages: Collection[str]) -> list[WordForm]:
    """Returns the other indexed words with the same stem, the commonest first."""
    stemmers = {STEMMERS[language] for language in languages}
    if len(word) < _SHORTEST or not word.isalpha() or not stemmers:
        return []
    stems = {stemmer: _stems(stemmer, [word])[0] for stemmer in stemmers}
    start = commonprefix([word, *stems.values()])  # noqa: RUF071 (these are words, not paths)
    # A last y or i turns into the other: city, cities.
    start = word[: max(len(start) - start.endswith(("y", "i")), _SHORTEST)]
    pages = dict(searcher.terms_with_prefix("body", start, limit=_MAX_CANDIDATES))
    pages.pop(word, None)
    agreeing: dict[str, list[str]] = {other: [] for other in pages}
    for stemmer, stem in stems.items():
        for other, other_stem in zip(pages, _stems(stemmer, list(pages)), strict=True):
            if other_stem == stem:
                agreeing[other] += [code for code, name in STEMMERS.items() if name == stemmer]
    return [WordForm(other, pages[other], tuple(codes)) for other, codes in agreeing.items() if codes][
        :MAX_FORMS
    ]


def _stems(stemmer: str, words: list[str]) -> list[str]:
    text = " ".join(words)
    for ending, accented in _ACCENTED_ENDINGS.get(stemmer, ()):
        text = re.sub(ending, accented, text)
    return TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.stemmer(stemmer)).build().analyze(text)
