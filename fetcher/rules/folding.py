"""Text without the differences of case and accent that a reader would overlook."""

import re
import unicodedata

# A run goes on over white space, so that a Greek or Russian sentence is one call and not one a word.
_NON_ASCII_RUN = re.compile(r"[^\x00-\x7f][^!-~]*")
# Accents, Hebrew and Arabic vowel points, and invisible characters. The marks of kana and of
# Indic scripts stay: they make different letters.
_IGNORED = re.compile(
    "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670"
    "\u00ad\u200b-\u200f\u2060\ufe00-\ufe0f\ufeff]"
)
# Letters and signs that Unicode does not decompose.
_PLAIN_FORMS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
    | dict.fromkeys("‘’ʼ", "'")
    | dict.fromkeys("“”„", '"')
    | dict.fromkeys("‐–−", "-")
)


class _FoldedCharacters(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if category in ("Cn", "Co"):  # unassigned or private: too many to remember
            return character
        if category != "So":  # ™ spelled out would join the word before it
            character = unicodedata.normalize("NFKD", character).casefold()
        folded = self[code] = _IGNORED.sub("", character).translate(_PLAIN_FORMS)
        return folded


_FOLDED = _FoldedCharacters()


def fold(text: str) -> str:
    return (text if text.isascii() else _NON_ASCII_RUN.sub(_fold_run, text)).lower()


def _fold_run(run: re.Match[str]) -> str:
    return unicodedata.normalize("NFC", run[0].translate(_FOLDED))
