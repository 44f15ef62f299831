"""Detects a text's language, with CLD3."""

import re

import gcld3

_LOOKED_AT = 10_000
_SAMPLE_LINES = 3
_SAMPLE_LINE_LENGTH = 80
_SHORTEST_SAMPLE_BYTES = 50
# Templates often declare the wrong language, but code and lists of names mislead the detector.
_BYTES_TO_OVERRULE = 100
_PROBABILITY_TO_OVERRULE = 0.99
_TAG = re.compile(r"\s*([a-z]{2})(?![a-z])")
_NON_LATIN = re.compile(r"am|ar|be|bg|bn|el|fa|hi|iw|ja|kk|ko|ky|mk|mn|ru|sr|tg|th|uk|ur|zh")
_RENAMED = {"iw": "he", "in": "id", "ji": "yi", "nb": "no"}

_detector = gcld3.NNetLanguageIdentifier(min_num_bytes=0, max_num_bytes=400)


def detect_language(text: str, declared: str = "") -> str:
    """Returns an ISO 639-1 code or "". The declared language holds unless the text is plainly in another."""
    declared = _code(declared)
    start = text[:_LOOKED_AT]
    # The detector is the slowest step of all, and no other language has one "the" in 35 words.
    if declared in ("", "en") and start.count(" the ") > max(len(start) // 200, 3):
        return "en"
    sample = _sample(start)
    size = len(sample.encode())
    if size < (_BYTES_TO_OVERRULE if declared else _SHORTEST_SAMPLE_BYTES):
        return declared
    found = _detector.FindLanguage(sample)
    sure = found.probability >= _PROBABILITY_TO_OVERRULE if declared else found.is_reliable
    # The detector takes figures and code for Japanese, romanised Russian and the like.
    if not sure or (sample.isascii() and _NON_LATIN.fullmatch(found.language)) or "-" in found.language:
        return declared
    return _code(found.language) or declared


def _sample(text: str) -> str:
    """The longest lines are the likeliest to be prose."""
    lines = sorted(text.split("\n"), key=len, reverse=True)[:_SAMPLE_LINES]
    if len(lines[0]) < _SHORTEST_SAMPLE_BYTES:
        return text[: _SAMPLE_LINES * _SAMPLE_LINE_LENGTH]
    return " ".join(line[: _SAMPLE_LINE_LENGTH * _SAMPLE_LINES // len(lines)] for line in lines)


def _code(tag: str) -> str:
    match = _TAG.match(tag.lower())
    return _RENAMED.get(match[1], match[1]) if match else ""
