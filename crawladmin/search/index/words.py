"""What counts as a word, for the index, for queries and for highlighting alike."""

import re

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from fetcher.rules.folding import beyond_ascii, fold
from fetcher.unspaced import HANGUL, UNSPACED

# Separates titles, headings or anchors, so that a query can ask for a whole one. Folded text has no
# capitals, so no page can hold this word.
EDGE = "E"
MAX_WORD_BYTES = 130
# Each of these characters is indexed alone, and a word is found as a phrase.
INDEXED_SINGLY = UNSPACED + HANGUL
_UNSPACED_RUN = re.compile(f"[{INDEXED_SINGLY}]+")
_SIGNED_NAME = re.compile(r"\+\+(?<=\b[cg]\+\+)|#(?<=\b[cf]#)")
_SIGNS = {"++": "plusplus ", "#": "sharp "}


def analyzer() -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(MAX_WORD_BYTES)).build()


def prepared(text: str) -> str:
    """Folds and segments the text, since tantivy's fast tokenizer only splits at punctuation."""
    text = fold(text)
    if "#" in text or ("+" in text and "++" in text):
        text = _SIGNED_NAME.sub(lambda sign: _SIGNS[sign[0]], text)
    if text.isascii() or not _UNSPACED_RUN.search(beyond_ascii(text)):
        return text
    return _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", text)


def prepared_lines(lines: str) -> str:
    return f"\n{prepared(lines)}\n".replace("\n", f" {EDGE} ") if lines else ""


def words_of(text: str) -> list[str]:
    return analyzer().analyze(prepared(text))


def is_unspaced(word: str) -> bool:
    return bool(_UNSPACED_RUN.match(word))
