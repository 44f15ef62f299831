"""Choosing the reader for a list of seeds. Every line that is not blank ends as a candidate or as skipped."""

import re
from collections.abc import Iterator

from w3lib.encoding import html_to_unicode

from crawladmin.exchange.importing import links, plain, tables
from crawladmin.exchange.importing.candidates import Entry, SeedCandidate, SeedList, Skipped, UnreadableList
from fetcher.rules.lines import InvalidLines, decode_typed

MAX_LINES = 2_000_000
NO_SEPARATOR = "none"
_PACKED = (b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0")
_MARKUP_START = re.compile(r"[\s\ufeff]*<[!?a-z]", re.IGNORECASE)


def read_seed_list(data: bytes, separator: str | None = None) -> SeedList:
    """Raises UnreadableList. With no `separator`, it is worked out."""
    if data.startswith(_PACKED):
        raise UnreadableList("This is an archive or a workbook. Unpack it, or save the sheet as CSV.")
    _, html = html_to_unicode(None, data)
    is_html = _MARKUP_START.match(html) and links.has_links(html)
    found = links.read_links(re.sub(r"\r\n?", "\n", html)) if is_html else _read_text(data, separator)
    return SeedList(found.form, _once_each(found.entries))


def _read_text(data: bytes, separator: str | None) -> SeedList:
    try:
        text = decode_typed(data)
    except InvalidLines as invalid:
        raise UnreadableList(f"At {invalid}.") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise UnreadableList(f"Line {line:,} holds a NUL, so this is not a text file. Save it as UTF-8 text.")
    if text.count("\n") > MAX_LINES:
        raise UnreadableList(f"The limit is {MAX_LINES:,} lines. Split the file, or keep its top.")
    lines = text.split("\n")
    table = None if separator == NO_SEPARATOR else tables.find_table_format(lines, separator)
    if table:
        return SeedList(str(table), tables.read_table(lines, table))
    return SeedList("lines of text", plain.read_lines(lines))


def _once_each(entries: Iterator[Entry]) -> Iterator[Entry]:
    first_lines: dict[str, int] = {}
    for entry in entries:
        if not isinstance(entry, SeedCandidate):
            yield entry
        elif entry.url in first_lines:
            yield Skipped(entry.line, entry.url, f"a repeat of line {first_lines[entry.url]:,}")
        else:
            first_lines[entry.url] = entry.line
            yield entry
