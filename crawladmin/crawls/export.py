"""A crawl's pages or URLs as a stream of bytes, in constant memory."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from django.db.models import QuerySet

from crawladmin.crawls import content
from crawladmin.crawls.models import Crawl, Url
from crawladmin.crawls.reasons import reason_of, with_reasons
from crawladmin.crawls.settings.crawl_file import write_crawl_file
from crawladmin.crawls.settings.rows import settings_of
from fetcher.outcomes import Outcome

TABLE_FORMATS = ("jsonl", "csv")
FORMATS = (*TABLE_FORMATS, "toml")
PAGE_COLUMNS = ("url", "title", "description", "text", "language", "format", "depth", "fetched_at")
URL_COLUMNS = ("url", "outcome", "reason", "host", "depth", "status", "fetched_at", "redirect_to")
Row = dict[str, Any]

_PAGES_AT_ONCE = 100
_URLS_AT_ONCE = 1000
# A spreadsheet takes a cell that starts so for a formula.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_TERMINAL_CODES = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")


def stream(crawl: Crawl, format: str, *, every_url: bool = False) -> Iterator[bytes]:
    if format == "toml":
        return iter([write_crawl_file(crawl.name, settings_of(crawl)).encode()])
    columns, batches = (URL_COLUMNS, _url_rows(crawl)) if every_url else (PAGE_COLUMNS, _page_rows(crawl))
    return _as_csv(columns, batches) if format == "csv" else _as_json_lines(batches)


def json_line(value: object) -> str:
    """JSON on one line, safe to show in a terminal."""
    text = json.dumps(value, ensure_ascii=False)
    return _TERMINAL_CODES.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def for_terminal(text: str) -> str:
    return _TERMINAL_CODES.sub(" ", text)


def _page_rows(crawl: Crawl) -> Iterator[list[Row]]:
    indexed = Url.objects.filter(crawl=crawl, outcome=Outcome.INDEXED).only("url", "depth", "fetched_at")
    for urls in _batches(indexed, "pk", _PAGES_AT_ONCE):
        documents = content.documents_of([url.pk for url in urls])
        yield [
            {
                "url": url.url,
                "title": document.title,
                "description": document.description,
                "text": "\n".join(filter(None, (document.text, document.boilerplate))),
                "language": document.language,
                "format": document.format,
                "depth": url.depth,
                "fetched_at": _timestamp(url.fetched_at),
            }
            for url in urls
            if (document := documents.get(url.pk))
        ]


def _url_rows(crawl: Crawl) -> Iterator[list[Row]]:
    for urls in _batches(with_reasons(Url.objects.filter(crawl=crawl)), "url", _URLS_AT_ONCE):
        yield [
            {
                "url": url.url,
                "outcome": url.outcome,
                "reason": reason_of(url, crawl),
                "host": url.host,
                "depth": url.depth,
                "status": url.status or None,
                "fetched_at": _timestamp(url.fetched_at),
                "redirect_to": url.redirect_to or None,
            }
            for url in urls
        ]


def _batches(rows: QuerySet[Url], key: str, size: int) -> Iterator[list[Url]]:
    """By key, so that no read stays open while the crawl writes."""
    batch = list(rows.order_by(key)[:size])
    while batch:
        yield batch
        batch = list(rows.filter(**{f"{key}__gt": getattr(batch[-1], key)}).order_by(key)[:size])


def _as_json_lines(batches: Iterable[list[Row]]) -> Iterator[bytes]:
    for rows in batches:
        yield "".join(f"{json_line(row)}\n" for row in rows).encode()


def _as_csv(columns: tuple[str, ...], batches: Iterable[list[Row]]) -> Iterator[bytes]:
    yield _csv_lines([columns])
    for rows in batches:
        yield _csv_lines([_as_text(row[column]) for column in columns] for row in rows)


def _csv_lines(rows: Iterable[Iterable[object]]) -> bytes:
    lines = io.StringIO()
    csv.writer(lines).writerows(rows)
    return lines.getvalue().encode()


def _as_text(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = for_terminal(value)
    return f"'{text}" if _FORMULA.match(text) else text


def _timestamp(at: float | None) -> str | None:
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if at else None
