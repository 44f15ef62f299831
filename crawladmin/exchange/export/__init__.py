"""A crawl's pages or URLs as a stream of bytes, in constant memory."""

from collections.abc import Iterator

from crawladmin.crawls.models import Crawl
from crawladmin.crawls.settings.crawl_file import write_crawl_file
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.exchange.export import tables, warc
from crawladmin.exchange.export.selection import EVERYTHING, Selection

TABLE_FORMATS = ("jsonl", "csv")
FORMATS = (*TABLE_FORMATS, "toml", "warc")


def stream(
    crawl: Crawl,
    format: str,
    selection: Selection = EVERYTHING,
    *,
    every_url: bool = False,
    gzip_warc: bool = False,
) -> Iterator[bytes]:
    if format == "toml":
        return iter([write_crawl_file(crawl.name, settings_of(crawl)).encode()])
    if format == "warc":
        return warc.records(crawl, selection.pages(crawl.pk), gzip=gzip_warc)
    if every_url:
        rows = tables.url_rows(crawl, selection.urls(crawl.pk))
    else:
        rows = tables.page_rows(selection.pages(crawl.pk))
    columns = tables.URL_COLUMNS if every_url else tables.PAGE_COLUMNS
    return tables.as_csv(columns, rows) if format == "csv" else tables.as_json_lines(rows)
