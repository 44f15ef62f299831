"""Case folding and accent removal, so that text matches as a reader would expect."""

import re
import unicodedata

# A run goes on over white space, so that a Greek or Russian sentence is one call and not one a word.
_NON_ASCII_RUN = re.compile(r"[^\x00-\x7f][^!-~]*")
# Outside Latin letters and punctuation, a character's folded form may depend on its neighbours.
_COMPOSING = re.compile("[^\x80-\u036f\u1e00-\u1eff\u2000-\u20cf\u2190-\u23ff\u2500-\u2bff]")
_ASCII = bytes(range(128))
_FEW = 40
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
    if text.isascii():
        return text.lower()
    rare = beyond_ascii(text)
    if len(rare) * 8 > len(text) or len(distinct := set(rare)) > _FEW or _COMPOSING.search(rare):
        return _NON_ASCII_RUN.sub(_fold_run, text).lower()
    # Most pages have a few accents and curly quotes, and replacing those beats any scan of the whole text.
    for character in distinct:
        text = text.replace(character, _FOLDED[ord(character)])
    return text.encode().lower().decode()


def beyond_ascii(text: str) -> str:
    """Returns the text without its ASCII characters."""
    return text.encode(errors="surrogatepass").translate(None, _ASCII).decode(errors="surrogatepass")


def _fold_run(run: re.Match[str]) -> str:
    return unicodedata.normalize("NFC", run[0].translate(_FOLDED))
