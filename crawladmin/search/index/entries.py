"""Builds the entries (tantivy documents) of the page index from stored pages."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

import tantivy

from crawladmin.crawls import stored_pages
from crawladmin.crawls.models import Url, Visit
from crawladmin.db import sql
from crawladmin.search.curation.corrections import UNCORRECTED, corrections_in
from crawladmin.search.index import schema
from crawladmin.search.index.words import prepared, prepared_lines
from fetcher.documents.document import TEXT_FIELDS, Document
from fetcher.outcomes import Outcome

_MATCHED_BY_LINE = ("title", "headings")  # a query can ask for a whole line of these
_PROSE_LINE = 60
_LONG_TEXT = 20_000
_LAST_MODIFIED = re.compile(r"^last-modified: (.+)", re.IGNORECASE | re.MULTILINE)
# The start of a line that is no sentence: a defined term, a signature, a cell or an item.
_LEAD = re.compile(r"\n([^\n(=]{1,60}+)(?:[(=]|(?<![.:,;])(?=\n))")


def entries_of(crawl_id: int, url_ids: Collection[int]) -> Iterator[tuple[int, list[tantivy.Document]]]:
    """Yields the key of each of a few hundred URLs, with its entries if it belongs in the index."""
    columns = ("pk", "url", "outcome", "fetched_at", "restriction", "page__has_frames")
    rows = Url.objects.filter(pk__in=url_ids).values_list(*columns)
    indexed = [url_id for url_id, _, outcome, *_ in rows if outcome == Outcome.INDEXED]
    documents, headers = stored_pages.documents_of(indexed), headers_of(indexed)
    corrections = corrections_in([crawl_id])[crawl_id]
    for url_id, url, _, fetched_at, restriction, has_frames in rows:
        key, entries = schema.key_of(url), []
        if url_id in documents:
            date = modified_at(headers.get(url_id, "")) or fetched_at or 0
            for document, audiences in _versions(url_id, documents[url_id], restriction, has_frames):
                entries.append(entry := schema.new_entry(key, audiences))
                schema.add_metadata(entry, url_id, url, document.format, document.language, date)
                _add_text(entry, corrections.get(url, UNCORRECTED).applied_to(document))
        yield key, entries


def _versions(
    url_id: int, whole: Document, restriction: int, has_frames: bool
) -> list[tuple[Document, list[int]]]:
    """Returns each version of the text with its audiences, since some may not read all of its frames."""
    audiences = schema.audiences_of(restriction)
    if not has_frames:
        return [(whole, audiences)]
    versions: dict[tuple[str, str, str], tuple[Document, list[int]]] = {}
    for withheld in audiences:
        document = stored_pages.documents_of([url_id], withheld=withheld).get(url_id) if withheld else whole
        if document:
            parts = document.text, document.headings, document.language
            versions.setdefault(parts, (document, []))[1].append(withheld)
    return list(versions.values())


def headers_of(url_ids: Collection[int]) -> dict[int, str]:
    """Returns the headers of each URL's latest successful response."""
    visits = Visit.objects.filter(status__range=(200, 299), failure="").values_list("pk", "url_id", "headers")
    rows = (row for ids in sql.chunks(list(url_ids)) for row in visits.filter(url_id__in=ids))
    return {url_id: headers for _, url_id, headers in sorted(rows)}


def modified_at(headers: str) -> float | None:
    if (header := _LAST_MODIFIED.search(headers)) and (parts := parsedate_tz(header[1])):
        with suppress(ValueError, OverflowError):
            return min(max(mktime_tz(parts), 0), 2**40)
    return None


def _prose(text: str) -> float:
    """Scores running text from 0 to 1, since BM25 favours short pages and lists of names."""
    line_length = len(text) / (text.count("\n") + 1)
    return (2 * min(line_length / _PROSE_LINE, 1) + len(text) / (len(text) + _LONG_TEXT)) / 3


def _add_text(entry: tantivy.Document, document: Document) -> None:
    for name, field in TEXT_FIELDS.items():
        for target in field.indexed_in:
            prepare = prepared_lines if target in _MATCHED_BY_LINE else prepared
            entry.add_text(target, prepare(getattr(document, name)))
    entry.add_float("prose", _prose(document.text))
    entry.add_text("leads", prepared_lines("\n".join(_LEAD.findall(document.text))))
