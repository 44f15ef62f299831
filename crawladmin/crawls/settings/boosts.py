"""The lines of the `favoured` option."""

import re

from fetcher.documents.formats import FORMATS

NEWS = "news"
FACTOR = 4


def parse_boost(line: str) -> str:
    boost = re.sub(r"\s*:\s*", ":", line.lower())
    kind, _, value = boost.partition(":")
    if kind == "type" and value not in FORMATS:
        raise ValueError(f"“{value}” is not one of the file types: {', '.join(FORMATS)}")
    if kind == "language" and not re.fullmatch("[a-z]{2}", value):
        raise ValueError(f"“{value}” is not a two-letter language code such as fr")
    if boost != NEWS and kind not in ("type", "language"):
        raise ValueError(f"“{line}” is not a category: write news, language:fr or type:pdf")
    return boost
