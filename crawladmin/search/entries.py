"""From stored pages to the entries of the page index."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from email.utils import mktime_tz, parsedate_tz

import tantivy

from crawladmin.crawls import content, sql
from crawladmin.search import schema
from crawladmin.search.words import prepared, prepared_lines
from fetcher.documents.document import Document
from fetcher.outcomes import Outcome

_ROWS = (
    "SELECT u.id, u.url, u.outcome, u.fetched_at, p.authenticated, p.from_private_address, "
    "c.title, c.description FROM crawls_url u LEFT JOIN crawls_page p ON p.url_id = u.id "
    "LEFT JOIN search_correction c ON c.crawl_id = u.crawl_id AND c.url = u.url WHERE u.id IN ({})"
)
_PROSE_LINE = 60
_LONG_TEXT = 20_000
_LAST_MODIFIED = re.compile(r"^last-modified: (.+)", re.IGNORECASE | re.MULTILINE)
# The start of a line that is no sentence: a defined term, a signature, a cell or an item.
_LEAD = re.compile(r"\n([^\n(=]{1,60}+)(?:[(=]|(?<![.:,;])(?=\n))")


def entries_of(url_ids: Collection[int]) -> Iterator[tuple[int, tantivy.Document | None]]:
    """Each URL's key, and its entry if it belongs in the index."""
    rows = sql.rows_in(_ROWS, url_ids)
    indexed = [url_id for url_id, _, outcome, *_ in rows if outcome == Outcome.INDEXED]
    documents, headers = content.documents_of(indexed), headers_of(indexed)
    for url_id, url, _, fetched_at, authenticated, private, title, description in rows:
        key = schema.key_of(url)
        if (document := documents.get(url_id)) is None:
            yield key, None
            continue
        entry = schema.new_entry(key, schema.restriction_of(authenticated, private))
        date = modified_at(headers.get(url_id, "")) or fetched_at or 0
        schema.describe(entry, url_id, url, document.format, document.language, date)
        _add_text(entry, corrected(document, title, description))
        yield key, entry


def corrected(document: Document, title: str | None, description: str | None) -> Document:
    if not (title or description):
        return document
    return replace(document, title=title or document.title, description=description or document.description)


def headers_of(url_ids: Collection[int]) -> dict[int, str]:
    """Those of each URL's latest answer with content."""
    statement = (
        "SELECT id, url_id, headers FROM crawls_visit "
        "WHERE status / 100 = 2 AND failure = '' AND url_id IN ({})"
    )
    return {url_id: headers for _, url_id, headers in sorted(sql.rows_in(statement, url_ids))}


def modified_at(headers: str) -> float | None:
    if (header := _LAST_MODIFIED.search(headers)) and (parts := parsedate_tz(header[1])):
        with suppress(ValueError, OverflowError):
            return min(max(mktime_tz(parts), 0), 2**40)
    return None


def _prose(text: str) -> float:
    """From 0 to 1. BM25 favours short pages and lists of names over the full text that they lead to."""
    line_length = len(text) / (text.count("\n") + 1)
    return (2 * min(line_length / _PROSE_LINE, 1) + len(text) / (len(text) + _LONG_TEXT)) / 3


def _add_text(entry: tantivy.Document, document: Document) -> None:
    for part in (document.title, document.description, document.text):
        entry.add_text("body", prepared(part))
    entry.add_float("prose", _prose(document.text))
    entry.add_text("menus", prepared(document.boilerplate))
    entry.add_text("title", prepared_lines(document.title))
    entry.add_text("headings", prepared_lines(document.headings))
    entry.add_text("leads", prepared_lines("\n".join(_LEAD.findall(document.text))))
