"""Writes the index of anchor text. It also describes linked files that were not fetched for their type."""

from collections.abc import Generator
from pathlib import Path

from tantivy import IndexWriter

from crawladmin.crawls.models import Crawl, Url
from crawladmin.crawls.stored_pages import header_values
from crawladmin.db import clock
from crawladmin.frontier import FrontierTransaction, facts_of
from crawladmin.search.index import schema
from crawladmin.search.index.entries import headers_of, modified_at
from crawladmin.search.index.words import prepared, prepared_lines
from crawladmin.search.links.anchor_text import AnchorTexts
from crawladmin.search.links.nodes import Nodes
from fetcher.documents.directives import parse_directives
from fetcher.outcomes import Directive
from fetcher.rules.judge import judge_url

_HEAP_BYTES = 200_000_000
_LONGEST_EXTENSION = 5


def write_anchors(
    crawl: Crawl, nodes: Nodes, texts: AnchorTexts, folder: Path
) -> Generator[None, None, IndexWriter]:
    """Returns the writer, for the caller to commit."""
    writer = schema.create_index(folder).writer(_HEAP_BYTES, num_threads=1)
    for described in texts.by_target():
        rows = nodes.table[[node for node, *_ in described]]
        files = _findable_files(crawl, rows["url_id"][rows["is_file"]].tolist())
        columns = zip(
            *(rows[name].tolist() for name in ("key", "url_id", "restriction")), described, strict=True
        )
        for key, url_id, own, (_, restriction, anchors, contexts) in columns:
            entry = schema.new_entry(key, schema.readers_of(restriction | own))
            entry.add_text("anchors", prepared_lines(anchors))
            entry.add_text("context", prepared(contexts))
            # A file is one result, found by the least restricted of its entries.
            if file := files.pop(url_id, None):
                url, headers = file
                date = modified_at(headers) or url.fetched_at or clock.now()
                entry.add_boolean("is_file", True)
                schema.describe(entry, url_id, url.url, _type_of(url.url, headers), "", date)
            writer.add_document(entry)
        yield
    return writer


def _findable_files(crawl: Crawl, url_ids: list[int]) -> dict[int, tuple[Url, str]]:
    """Returns the row and the response headers of each file that may be listed."""
    frontier, headers, found = FrontierTransaction(crawl), headers_of(url_ids), {}
    for url in frontier.by_ids(url_ids):
        own = headers.get(url.pk, "")
        # A file's type is judged before robots.txt and the limits, which may refuse it too.
        facts = facts_of(url)._replace(is_fetched=True)
        is_allowed = judge_url(facts, frontier.rules.urls, frontier.knowledge) is None
        if is_allowed and Directive.NOINDEX not in parse_directives(header_values(own, "x-robots-tag")):
            found[url.pk] = url, own
    return found


def _type_of(url: str, headers: str) -> str:
    _, dot, extension = url.partition("?")[0].rpartition("/")[2].rpartition(".")
    if dot and extension.isalnum() and len(extension) <= _LONGEST_EXTENSION:
        return schema.type_name(extension)
    content_type = next(iter(header_values(headers, "content-type")), "")
    return schema.type_name(content_type.partition(";")[0].partition("/")[2].strip()[:40])
