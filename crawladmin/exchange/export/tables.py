"""Pages and URLs as rows, and rows as JSON Lines or CSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from crawladmin.crawls import stored_pages
from crawladmin.crawls.models import Crawl
from crawladmin.crawls.reasons import reason_of
from crawladmin.exchange.export.selection import Batches
from crawladmin.terminal import for_terminal, json_line
from fetcher.documents.document import TEXT_FIELDS, Document

_TEXT_COLUMNS = {
    column: [name for name, field in TEXT_FIELDS.items() if field.exported_in == column]
    for column in (field.exported_in for field in TEXT_FIELDS.values())
    if column
}
PAGE_COLUMNS = ("url", *_TEXT_COLUMNS, "language", "format", "depth", "fetched_at")
URL_COLUMNS = ("url", "outcome", "reason", "host", "depth", "status", "fetched_at", "redirect_to")
Rows = Iterator[list[dict[str, Any]]]

# A spreadsheet takes a cell that starts so for a formula.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")


def page_rows(batches: Batches) -> Rows:
    for urls in batches:
        documents = stored_pages.documents_of([url.pk for url in urls])
        yield [
            {
                "url": url.url,
                **{column: _joined(document, names) for column, names in _TEXT_COLUMNS.items()},
                "language": document.language,
                "format": document.format,
                "depth": url.depth,
                "fetched_at": timestamp(url.fetched_at),
            }
            for url in urls
            if (document := documents.get(url.pk))
        ]


def url_rows(crawl: Crawl, batches: Batches) -> Rows:
    for urls in batches:
        yield [
            {
                "url": url.url,
                "outcome": url.outcome,
                "reason": reason_of(url, crawl),
                "host": url.host,
                "depth": url.depth,
                "status": url.status or None,
                "fetched_at": timestamp(url.fetched_at),
                "redirect_to": url.redirect_to or None,
            }
            for url in urls
        ]


def as_json_lines(batches: Rows) -> Iterator[bytes]:
    for rows in batches:
        yield "".join(f"{json_line(row)}\n" for row in rows).encode()


def as_csv(columns: tuple[str, ...], batches: Rows) -> Iterator[bytes]:
    yield _csv_lines([columns])
    for rows in batches:
        yield _csv_lines([_as_text(row[column]) for column in columns] for row in rows)


def timestamp(at: float | None) -> str | None:
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if at else None


def _joined(document: Document, names: list[str]) -> str:
    return "\n".join(text for name in names if (text := getattr(document, name)))


def _csv_lines(rows: Iterable[Iterable[object]]) -> bytes:
    lines = io.StringIO()
    csv.writer(lines).writerows(rows)
    return lines.getvalue().encode()


def _as_text(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = for_terminal(value)
    return f"'{text}" if _FORMULA.match(text) else text
