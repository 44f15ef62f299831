"""The job that analyses a crawl's links. It builds in a new folder, and switches to it when complete."""

import shutil
import time
import uuid
from collections.abc import Generator
from pathlib import Path

import numpy as np

from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Job
from crawladmin.crawls.rules import rules_of
from crawladmin.db import clock, sql
from crawladmin.frontier import open_frontier
from crawladmin.search.index import storage
from crawladmin.search.links import schedule
from crawladmin.search.links.anchors import AnchorTexts, write_anchors
from crawladmin.search.links.batches import read_batches
from crawladmin.search.links.edges import Edges
from crawladmin.search.links.graph import Array, Graph
from crawladmin.search.links.nodes import Nodes, read_nodes
from fetcher.outcomes import Outcome

# Credit is rewritten only for the front of the queue, by its old order and by the new.
_FRONT = 200_000
_TOLERANCE = 0.05


def analyse_links(job: Job) -> Steps:
    # Taken first, so that whatever changes during the run calls for another.
    for snapshot in schedule.snapshots(job.crawl_id):
        try:
            yield from _analyse(job, snapshot)
        finally:
            _remove_unused(job.crawl_id)  # an unfinished analysis may be what fills the disk


def _analyse(job: Job, snapshot: schedule.CrawlSnapshot) -> Steps:
    started = time.monotonic()
    _remove_unused(job.crawl_id)
    folder = storage.folder_of(job.crawl_id) / f"links-{uuid.uuid4().hex[:12]}"
    folder.mkdir(parents=True)
    job.done, job.total = 0, snapshot.pages
    with_queued = rules_of(job.crawl).settings.order == "importance"
    nodes = yield from read_nodes(job.crawl_id, with_queued=with_queued)
    graph = yield from _build(job, nodes, folder)
    storage.write_manifest(
        job.crawl_id,
        storage.LINKS,
        folder=folder.name,
        sizes=schedule.array_sizes(folder),
        stamp=snapshot.stamp,
        applied=snapshot.applied,
        pages=snapshot.pages,
        seconds=time.monotonic() - started,
        ended_at=clock.now(),
    )
    _remove_unused(job.crawl_id)
    yield from _write_credit(job.crawl_id, nodes, graph.ranks)


def _build(job: Job, nodes: Nodes, folder: Path) -> Generator[None, None, Graph]:
    pages = int(nodes.table["is_source"].sum())
    edges, words = Edges(nodes, folder, pages), AnchorTexts(nodes, folder, pages)
    for batch in read_batches(nodes):
        edges.add(batch)
        words.add(batch)
        job.done = min(job.done + batch.pages, job.total)
        yield
    # tantivy's own thread goes on indexing while the graph is built.
    writer = yield from write_anchors(job.crawl, nodes, words, folder / "anchors")
    graph = yield from edges.graph()
    graph.save(folder)
    writer.commit()
    writer.wait_merging_threads()
    return graph


def _remove_unused(crawl_id: int) -> None:
    """Searches that have the old files open go on reading them."""
    in_use = storage.read_manifest(crawl_id, storage.LINKS) or {}
    for folder in storage.folder_of(crawl_id).glob("links-*"):
        if folder.name != in_use.get("folder"):
            shutil.rmtree(folder, ignore_errors=True)


def _write_credit(crawl_id: int, nodes: Nodes, ranks: Array) -> Steps:
    """Makes PageRank the credit of queued URLs, which orders a crawl by importance."""
    queued = np.flatnonzero(nodes.table["is_queued"])
    old, new = nodes.table["credit"][queued], ranks[queued]
    front = np.union1d(np.argsort(-old)[:_FRONT], np.argsort(-new)[:_FRONT])
    moved = front[~np.isclose(old[front], new[front], rtol=_TOLERANCE, atol=0)]
    credits = dict(zip(nodes.table["url_id"][queued[moved]].tolist(), new[moved].tolist(), strict=True))
    for url_ids in sql.chunks(sorted(credits)):
        with open_frontier(crawl_id) as frontier:
            for url in frontier.by_ids(url_ids):
                if url.outcome == Outcome.QUEUED:
                    frontier.set_credit(url, credits[url.pk])
        yield
