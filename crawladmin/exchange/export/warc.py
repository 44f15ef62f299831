"""Stored pages as WARC 1.1 responses. Requests are left out, since they carry the operator's credentials."""

import re
from collections.abc import Iterable, Iterator
from http.client import responses
from io import BytesIO

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import BufferWARCWriter

from crawladmin.crawls import stored_pages
from crawladmin.crawls.models import Crawl, Page, Url
from crawladmin.db import sql
from crawladmin.exchange.archives.warc_file import RESTRICTION_FIELD, write_restriction
from crawladmin.exchange.export.selection import Batches
from crawladmin.exchange.export.tables import timestamp
from fetcher.outcomes import Directive, Outcome
from fetcher.parse import packing
from fetcher.responses.headers import Headers
from fetcher.rules.access import MASK

# SQL, since each record needs two queries, and the ORM would make an export four times as slow.
_PAGES = sql.table(Page, without=("links", "content", "fingerprint"))
_HEADER_LINE = re.compile(r"^([\w!#$%&'*+.^`|~-]+): (.*)$", re.ASCII | re.MULTILINE)
# These describe the connection or the bytes that travelled on it, and the stored body is decoded.
_OF_THE_WIRE = re.compile(
    r"content-(encoding|length|md5|range|type)|transfer-encoding|(.*-)?digest|connection|keep-alive|trailer",
    re.IGNORECASE,
)


def records(crawl: Crawl, batches: Batches, *, gzip: bool) -> Iterator[bytes]:
    """Yields one record at a time, each a gzip member of its own if compressed."""
    writer = _writer(gzip)
    about = {"software": "Crawladmin", "format": "WARC File Format 1.1", "isPartOf": crawl.name}
    writer.write_record(writer.create_warcinfo_record("", about))
    yield writer.get_contents()
    for urls in batches:
        for url, page in _archivable(urls):
            yield _response(url, page, _headers(url, page), gzip)


def _archivable(urls: Iterable[Url], depth: int = 0) -> Iterator[tuple[Url, Page]]:
    """Yields each page, followed by the frames whose text is indexed as part of it."""
    for url in urls:
        # Read one at a time, since a body may be tens of megabytes.
        found = [] if url.directives & Directive.NOARCHIVE else _PAGES.select("url_id = %s", url.pk)
        if not (found and found[0].stored_bytes):
            continue
        yield url, found[0]
        if found[0].has_frames and depth < stored_pages.MAX_FRAME_DEPTH:
            yield from _archivable(_own_frames(url), depth + 1)


def _own_frames(parent: Url) -> list[Url]:
    """A frame that several pages show is written once, after the page that led to it."""
    return [
        frame
        for frame in stored_pages.stored_frames(parent.pk)
        if frame.parent_id == parent.pk and frame.outcome == Outcome.FOLLOWED and stored_pages.is_shown(frame)
    ]


def _headers(url: Url, page: Page) -> Headers:
    # A later answer with status 200 is an error page that is being held back.
    found = sql.rows(
        "SELECT headers FROM crawls_visit WHERE url_id = %s AND status BETWEEN 200 AND 299 AND failure = '' "
        "AND at <= %s ORDER BY id DESC LIMIT 1",
        *(url.pk, url.fetched_at),
    )
    received = _HEADER_LINE.findall(found[0][0] if found else "")
    kept = [(name, value) for name, value in received if value != MASK and not _OF_THE_WIRE.fullmatch(name)]
    return [*kept, ("Content-Type", page.content_type)] if page.content_type else kept


def _response(url: Url, page: Page, headers: Headers, gzip: bool) -> bytes:
    body = packing.unpack_body(bytes(page.body))
    status = url.status if 200 <= url.status < 300 else 200
    head = StatusAndHeaders(
        f"{status} {responses.get(status, 'OK')}", [*headers, ("Content-Length", str(len(body)))], "HTTP/1.1"
    )
    writer = _writer(gzip)
    writer.write_record(
        writer.create_warc_record(
            url.url,
            "response",
            payload=BytesIO(body),
            length=len(body),
            http_headers=head,
            warc_headers_dict={
                "WARC-Date": timestamp(url.fetched_at),
                RESTRICTION_FIELD: write_restriction(url.restriction),
            },
        )
    )
    return writer.get_contents()


def _writer(gzip: bool) -> BufferWARCWriter:
    return BufferWARCWriter(gzip=gzip, warc_version="1.1")
