"""Writes the index of anchor text. It also describes linked files that were not fetched for their type."""

from pathlib import Path

from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Crawl, Url
from crawladmin.crawls.stored_pages import header_values
from crawladmin.db import clock, sql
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


class AnchorIndex:
    def __init__(self, crawl: Crawl, nodes: Nodes, folder: Path) -> None:
        self._crawl = crawl
        self._nodes = nodes
        self._writer = schema.create_index(folder).writer(_HEAP_BYTES, num_threads=1)

    def add(self, words: AnchorTexts) -> Steps:
        """tantivy's own thread goes on indexing after this has returned."""
        for described in words.by_target():
            rows = self._nodes.table[[node for node, *_ in described]]
            files = self._findable_files(rows["url_id"][rows["is_file"]].tolist())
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
                self._writer.add_document(entry)
            yield

    def finish(self) -> None:
        self._writer.commit()
        self._writer.wait_merging_threads()

    def _findable_files(self, url_ids: list[int]) -> dict[int, tuple[Url, str]]:
        """Returns the row and the response headers of each file that may be listed."""
        frontier, headers, found = FrontierTransaction(self._crawl), headers_of(url_ids), {}
        for url in sql.table(Url).select_in("id IN ({})", url_ids):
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
