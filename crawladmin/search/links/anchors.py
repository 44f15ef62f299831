"""Builds the anchor index: the texts of and around the links to each page or unfetched file.

A text counts once for each site, and another site gets only a few texts, so repeating a link gains nothing.
Past that, a budget keeps the cost in step with the number of pages: the most linked targets are cut first.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tantivy import IndexWriter

from crawladmin.crawls.models import Crawl, Url
from crawladmin.crawls.stored_pages import header_values
from crawladmin.db import clock
from crawladmin.frontier import FrontierTransaction, facts_of
from crawladmin.search.index import schema
from crawladmin.search.index.entries import headers_of, modified_at
from crawladmin.search.index.words import prepared, prepared_lines
from crawladmin.search.links.batches import LinkBatch
from crawladmin.search.links.graph import Array
from crawladmin.search.links.nodes import Nodes
from crawladmin.search.links.partitions import DiskPartitions, pairs, rank_in_group
from fetcher.documents.directives import parse_directives
from fetcher.outcomes import Directive
from fetcher.rules.judge import judge_url

ANCHOR_TEXTS_PER_OTHER_SITE = 3
MAX_PER_TARGET = 1000
_HEAP_BYTES = 200_000_000
_LONGEST_EXTENSION = 5
_VAGUE = ("", "here", "click here", "this", "this page", "this link", "link", "more", "read more", "download")
_VAGUE_HASHES = [
    hash(spell(text).encode()) for text in _VAGUE for spell in (str.lower, str.capitalize, str.title)
]


@dataclass(frozen=True, slots=True)
class TextBudget:
    for_each_target: int  # always granted, in each of its two buckets
    for_the_crawl: int  # up to this many, targets get more


ANCHORS = TextBudget(8, 100_000)
CONTEXTS = TextBudget(2, 20_000)


class AnchorTexts:
    def __init__(self, nodes: Nodes, folder: Path, pages: int) -> None:
        self._nodes = nodes
        self._is_findable = nodes.table["is_indexed"] | nodes.table["is_file"]
        self._restrictions = np.ascontiguousarray(nodes.table["restriction"])
        self._pages = max(pages, 1)
        self._partitions = DiskPartitions(folder, "words", len(nodes), pages)
        self._taken = {budget: np.zeros(2 * len(nodes), np.int32) for budget in (ANCHORS, CONTEXTS)}

    def add(self, batch: LinkBatch) -> None:
        nodes, sources = self._nodes, batch.sources
        targets = nodes.anchor_target[batch.targets]
        counts = self._is_findable[targets] & (nodes.canonical[sources] != targets)
        is_outer = nodes.sites[sources] != nodes.sites[targets]
        # Each target has a second bucket, for other sites' anchors and the context of "click here".
        is_vague = np.isin(_hashes(batch.anchors), _VAGUE_HASHES)
        for budget, texts, is_preferred in (
            (ANCHORS, batch.anchors, is_outer),
            (CONTEXTS, batch.contexts, is_vague),
        ):
            buckets = 2 * targets + is_preferred
            allowance = budget.for_the_crawl * batch.pages // self._pages
            rows = np.flatnonzero(counts & self._may_have_room(budget, buckets, allowance))
            rows = rows[self._distinct(targets[rows], sources[rows], texts[rows])]
            rows = rows[self._within(budget, buckets[rows], allowance)]
            self._partitions.add(
                targets[rows], sources[rows], texts[rows], np.full(len(rows), budget is CONTEXTS)
            )

    def by_target(self) -> Iterator[list[tuple[int, int, str, str]]]:
        """Yields lists of (node, restriction of the linking pages, lines of anchors, lines of contexts)."""
        for targets, sources, texts, is_context in self._partitions.drain():
            anchors = self._lines(targets[~is_context], sources[~is_context], texts[~is_context])
            contexts = self._lines(targets[is_context], sources[is_context], texts[is_context])
            yield [
                (*divmod(group, 1 << 32), anchors.get(group, ""), contexts.get(group, ""))
                for group in sorted(anchors.keys() | contexts.keys())
            ]

    def _lines(self, targets: Array, sources: Array, texts: Array) -> dict[int, str]:
        rows = self._distinct(targets, sources, texts)
        groups = pairs(targets[rows], self._restrictions[sources[rows]])
        order = np.argsort(groups, kind="stable")
        distinct, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
        ordered, ends = texts[rows[order]].tolist(), starts + sizes.clip(max=MAX_PER_TARGET)
        spans = zip(distinct.tolist(), starts.tolist(), ends.tolist(), strict=True)
        return {group: b"\n".join(ordered[start:end]).decode() for group, start, end in spans}

    def _distinct(self, targets: Array, sources: Array, texts: Array) -> Array:
        """Returns the rows whose text is new for their site and target."""
        sites, hashes = self._nodes.sites, _hashes(texts)
        voters = pairs(targets, 4 * sites[sources] + self._restrictions[sources])
        rows = np.sort(np.unique(hashes ^ voters, return_index=True)[1])
        rows = rows[hashes[rows] != hash(b"")]
        outer = np.flatnonzero(sites[sources[rows]] != sites[targets[rows]])
        return np.delete(rows, outer[rank_in_group(voters[rows[outer]]) >= ANCHOR_TEXTS_PER_OTHER_SITE])

    def _may_have_room(self, budget: TextBudget, buckets: Array, allowance: int) -> Array:
        """Skips the buckets that are full, if the others would use the whole allowance."""
        has_room = self._taken[budget][buckets] < budget.for_each_target
        return has_room | (np.count_nonzero(has_room) < allowance)

    def _within(self, budget: TextBudget, buckets: Array, allowance: int) -> Array:
        taken = self._taken[budget]
        positions = taken[buckets] + rank_in_group(buckets)
        level = (
            np.partition(positions, allowance)[allowance] if allowance < len(positions) else MAX_PER_TARGET
        )
        is_granted = positions < max(level, budget.for_each_target)
        np.add.at(taken, buckets[is_granted], np.int32(1))
        return is_granted


def _hashes(texts: Array) -> Array:
    return np.fromiter(map(hash, texts.tolist()), np.int64, len(texts))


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
            entry = schema.new_entry(key, schema.audiences_of(restriction | own))
            entry.add_text("anchors", prepared_lines(anchors))
            entry.add_text("context", prepared(contexts))
            # A file is one result, found by the least restricted of its entries.
            if file := files.pop(url_id, None):
                url, headers = file
                date = modified_at(headers) or url.fetched_at or clock.now()
                entry.add_boolean("is_file", True)
                schema.add_metadata(entry, url_id, url.url, _type_of(url.url, headers), "", date)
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
