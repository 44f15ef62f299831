"""Finds exact and near duplicates. Hiding a distinct page is a worse error than keeping a duplicate.

MinHash over three-word shingles, with LSH banding, finds the candidates. `are_near` then checks their texts.
Fingerprints are stored, so they rest only on XXH3 and on integer arithmetic that is spelled out here.
"""

import re
from collections import Counter
from dataclasses import dataclass
from urllib.parse import unquote, unquote_plus

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from fetcher.documents.document import Document
from fetcher.documents.volatile_text import CALENDAR_WORDS, is_advertisement, is_stamp, without_volatile
from fetcher.unspaced import FIRST_CJK
from fetcher.urls import split

_Hashes = NDArray[np.uint64]

_LEAST_BYTES = 8
_LEAST_WORDS_FOR_BANDS = 40
_HASHED_CHARACTERS = 1 << 17  # words are hashed this far; the rest of a text counts as it stands
_BANDS, _ROWS = 3, 3
_SKETCH_BYTES = 64
_LEAST_SKETCH_AGREEMENT = 40

_MOST_CHANGED_LINES = 4
_PROSE_LINE_WORDS = 15  # shorter lines may be menus, labels or table cells
_LEAST_PROSE_WORDS = 40
_ASIDE_WORDS = range(4, 21)
_PROSE_FOR_EACH_ASIDE_WORD = 15
_PROSE_FOR_EACH_LEADING_WORD = 30
_LEAST_PROSE_AFTER_LEADING = 250

_NOT_FOUND = re.compile(
    r"\b(?:404|not? .{0,12}(?:found|exist|such page)|n[o'’]t (?:find|exist)|lost|missing|sorry|oops"
    r"|page .{0,200}not available"
    r"|introuvable|nicht gefunden|no (?:se )?encontr|não encontr|non trovat|не найден)",
    re.IGNORECASE,
)

_LONGEST_ERROR_PAGE = 400
_ERROR_PAGE = re.compile(
    r"\A(?:404\W+)?not found\n|\bpage\b.{0,80}\b(?:not (?:be )?found|n[o'’]t exist)"
    r"|\b(?:lost|n[o'’]t find) (?:that|this|the) page\b|\bno such page\b",
    re.IGNORECASE,
)
_STAMP = re.compile(r"(?=[\w:.-]*\d)[\w:.-]{8,}")

_WORD = re.compile(rf"[{FIRST_CJK}-\ud7ff]|[^\W{FIRST_CJK}-\ud7ff]+")
_MULTIPLIER = 0x9E3779B97F4A7C15
_POWERS = np.full(_HASHED_CHARACTERS + 1, _MULTIPLIER, np.uint64).cumprod()
_INVERSE_POWERS = np.full(_HASHED_CHARACTERS + 1, pow(_MULTIPLIER, -1, 1 << 64), np.uint64).cumprod()


@dataclass(frozen=True, slots=True)
class Fingerprint:
    exact: int  # a hash of the title and text, less an error page's echoes of its own address
    bands: tuple[int, ...]  # LSH bands: near duplicates very probably share one
    sketch: bytes  # 64 MinHash values of one byte each, for may_be_near
    skeleton: int  # a hash of the words, less numbers, dates and those of the page's own address


def fingerprint(url: str, document: Document) -> Fingerprint | None:
    """Returns None when the page has too little text to compare."""
    if document.needs_javascript or len(document.text[:_LEAST_BYTES].encode()) < _LEAST_BYTES:
        return None
    content = _without_echoes(f"{document.title}\n{document.text}", url)
    if _says_not_found(content):
        content = _without_request_details(content, url)
    # Where there are only headings, what looks like a menu or a sidebar is all that the page has to say.
    is_bare = document.text == document.headings and not _NOT_FOUND.search(content)
    words, is_number = _hash_words(content)
    stable = words[~is_number]
    stable = stable[~_among(stable, _CALENDAR_HASHES)]
    own_words = _hash_words(unquote_plus(re.sub(r"[?&][^&=]*=", " ", split(url).target)))[0]
    skeleton = stable[~_among(stable, own_words)]
    has_bands = len(stable) >= _LEAST_WORDS_FOR_BANDS
    return Fingerprint(
        exact=_digest((content + document.boilerplate if is_bare else content).encode()),
        bands=_bands(document.title, stable) if has_bands else (),
        sketch=_min_hashes(words, _SKETCH_BYTES).astype(np.uint8).tobytes() if has_bands else b"",
        skeleton=_digest(_bytes(skeleton) + content[_HASHED_CHARACTERS:].encode()),
    )


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


def _says_not_found(content: str) -> bool:
    """Whether a page's title and text, with a line break between, are those of an error page."""
    return len(content) <= _LONGEST_ERROR_PAGE and bool(_ERROR_PAGE.search(content))


def may_be_near(a_sketch: bytes, b_sketch: bytes) -> bool:
    return sum(a == b for a, b in zip(a_sketch, b_sketch, strict=False)) >= _LEAST_SKETCH_AGREEMENT


def are_near(a: Document, b: Document) -> bool:
    """Whether two pages differ only in volatile words and at most one advertisement.

    A share of common words cannot tell: two products may have 99% in common. So each change is examined.
    """
    if a.title != b.title or not a.text or not b.text:
        return False
    a_lines, b_lines = a.text.split("\n"), b.text.split("\n")
    shared = set(a_lines) & set(b_lines)
    if [line for line in a_lines if line in shared] != [line for line in b_lines if line in shared]:
        return False
    a_changed, b_changed = ([line for line in lines if line not in shared] for lines in (a_lines, b_lines))
    if max(len(a_changed), len(b_changed)) > _MOST_CHANGED_LINES:
        return False
    if not set(f"{a.headings}\n{b.headings}".split("\n")).isdisjoint(a_changed + b_changed):
        return False
    prose = _prose_words(shared, a, b)
    a_left, b_left = _stable_changes(a_changed, b_changed, prose >= _LEAST_PROSE_WORDS)
    if len(a_left) > 1 or len(b_left) > 1:
        return False
    if a_left and b_left:
        if _is_rewording(a_left[0], b_left[0]):
            return False
    elif prose >= _LEAST_PROSE_WORDS and all(map(is_stamp, a_left + b_left)):
        return True
    return all(_is_aside(line, page, prose) for page, left in ((a, a_left), (b, b_left)) for line in left)


def _prose_words(lines: set[str], a: Document, b: Document) -> int:
    """Counts the words of prose in these lines. Menus do not count, nor does text in bare divs."""
    template = {*a.links.anchors, *b.links.anchors, *a.loose_text.split("\n"), *b.loose_text.split("\n")}
    counts = (len(_WORD.findall(line)) for line in lines - template if "|" not in line)
    return sum(count for count in counts if count >= _PROSE_LINE_WORDS)


def _stable_changes(a_lines: list[str], b_lines: list[str], is_article: bool) -> tuple[list[str], list[str]]:
    """Returns the lines of each page that the other lacks, ignoring volatile words."""
    a_keys, b_keys = ([without_volatile(line, is_article) for line in lines] for lines in (a_lines, b_lines))
    a_only, b_only = Counter(a_keys) - Counter(b_keys), Counter(b_keys) - Counter(a_keys)
    return (
        [line for line, key in zip(a_lines, a_keys, strict=True) if key in a_only],
        [line for line, key in zip(b_lines, b_keys, strict=True) if key in b_only],
    )


def _is_rewording(a_line: str, b_line: str) -> bool:
    """Advertisements replace each other whole. The same line with another name or figure is content."""
    if is_advertisement(a_line) and is_advertisement(b_line):
        return False
    a_words, b_words = set(_WORD.findall(a_line.lower())), set(_WORD.findall(b_line.lower()))
    return 2 * len(a_words & b_words) >= min(len(a_words), len(b_words))


def _is_aside(line: str, page: Document, prose: int) -> bool:
    words = len(_WORD.findall(line))
    if words >= _ASIDE_WORDS.stop:
        return False
    if is_advertisement(line):
        return True
    # What comes straight after a heading, or before the running text, may be all that a short page says.
    above = page.text[: f"\n{page.text}\n".index(f"\n{line}\n")].splitlines()
    prose_above = _prose_words(set(above), page, page)
    leads = prose_above < _LEAST_PROSE_WORDS or above[-1] in page.headings.split("\n")
    needed = words * _PROSE_FOR_EACH_ASIDE_WORD
    if leads:
        needed = max(words * _PROSE_FOR_EACH_LEADING_WORD, _LEAST_PROSE_AFTER_LEADING)
    return words in _ASIDE_WORDS and prose >= needed


def _without_echoes(content: str, url: str) -> str:
    origin, _, target = split(url)
    path = target.partition("?")[0]
    # One bare word, or the root's slash, is more likely the page's subject than an echo.
    spellings = [target, path, *(form[1:] for form in (target, path) if "/" in path[1:-1])]
    echoes = [echo for form in spellings for echo in (form, unquote(form)) if len(echo) > 1]
    found = [re.escape(echo) for echo in dict.fromkeys(echoes) if echo in content]
    # Anywhere but on an error page, the address may be the one thing that tells two real pages apart.
    if not found or not _NOT_FOUND.search(content):
        return content
    site = re.escape(origin.partition("//")[2])
    return re.sub(rf"(?<![\w/])(?:(?:https?://)?{site})?(?:{'|'.join(found)})(?![\w/-])", "\0", content)


def _without_request_details(content: str, url: str) -> str:
    """Returns an error page without its request id, its time and the name that was asked for."""
    name = unquote(split(url).target.partition("?")[0].rstrip("/").rpartition("/")[2])
    return _STAMP.sub("\0", content.replace(f" {name} ", " \0 "))


def _folding_table() -> NDArray[np.uint16]:
    """Maps punctuation to zero and capitals to small letters, in ranges that no Unicode update moves."""
    table = np.arange(1 << 16, dtype=np.uint16)
    punctuation = (0, 0x2F), (0x3A, 0x40), (0x5B, 0x60), (0x7B, 0xBF), (0x2000, 0x2BFF), (0x3000, 0x3004)
    for first, last in punctuation:
        table[first : last + 1] = 0
    for first, last in (0x41, 0x5A), (0xC0, 0xDE), (0x391, 0x3A9), (0x410, 0x42F):
        table[first : last + 1] += 0x20
    return table


def _hash_words(text: str) -> tuple[_Hashes, NDArray[np.bool_]]:
    """Returns a polynomial hash of each word in order, and whether each is a pure number."""
    units = np.frombuffer(f" {text[:_HASHED_CHARACTERS]}".encode("utf-16-le"), "<u2")[: len(_POWERS)]
    codes = _FOLDING.take(units)
    previous, current = codes[:-1], codes[1:]
    begins = (previous == 0) | (np.maximum(previous, current) >= ord(FIRST_CJK))
    starts = np.flatnonzero(begins & (current != 0))
    # A polynomial over the whole text, cut at each word and shifted back to the word's own start.
    hashes = np.add.reduceat(current * _POWERS[: len(current)], starts, dtype=np.uint64)
    hashes *= _INVERSE_POWERS.take(starts)
    return _mix(hashes), np.maximum.reduceat(current, starts) <= ord("9")


def _mix(hashes: _Hashes) -> _Hashes:
    hashes = hashes * np.uint64(_MULTIPLIER)
    return hashes ^ (hashes >> np.uint64(32))


def _among(hashes: _Hashes, wanted: _Hashes) -> NDArray[np.bool_]:
    """Like np.isin, but a table of the low bits rules out most words first."""
    table = np.zeros(1 << 16, np.bool_)
    table[wanted.astype(np.uint16)] = True
    found = table.take(hashes.astype(np.uint16))
    ordered, candidates = np.sort(wanted), hashes[found]
    found[found] = ordered.take(ordered.searchsorted(candidates), mode="clip") == candidates
    return found


def _min_hashes(words: _Hashes, count: int) -> _Hashes:
    """One-permutation MinHash: the first shingle hash after each of `count` evenly spaced points."""
    shingles = np.sort(_mix(words[:-2] * _POWERS[1] + words[1:-1] * _POWERS[2] + words[2:]))
    points = np.arange(count, dtype=np.uint64) * np.uint64((1 << 64) // count)
    return shingles.take(shingles.searchsorted(points), mode="wrap")


def _bands(title: str, words: _Hashes) -> tuple[int, ...]:
    """Returns the LSH bands. They include the title, which pages of one template mostly do not share."""
    rows = _min_hashes(words, _BANDS * _ROWS).reshape(_BANDS, _ROWS)
    return tuple(_digest(_bytes(row) + title.encode()) for row in rows)


def _bytes(hashes: _Hashes) -> bytes:
    return hashes.astype("<u8", copy=False).tobytes()


def _digest(data: bytes) -> int:
    return xxh3_64_intdigest(data) - (1 << 63)


_FOLDING = _folding_table()
_CALENDAR_HASHES = _hash_words(" ".join(CALENDAR_WORDS))[0]
