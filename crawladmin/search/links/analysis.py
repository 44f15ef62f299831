"""The job that analyses a crawl's links. It builds in a new folder, and switches to it when complete."""

import shutil
import time
import uuid
from collections.abc import Generator
from pathlib import Path

from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Job
from crawladmin.crawls.rules import rules_of
from crawladmin.db import clock
from crawladmin.search.index import storage
from crawladmin.search.links import schedule
from crawladmin.search.links.anchor_index import AnchorIndex
from crawladmin.search.links.anchor_text import AnchorTexts
from crawladmin.search.links.batches import read_batches
from crawladmin.search.links.credit import write_credit
from crawladmin.search.links.edges import Edges
from crawladmin.search.links.graph import Graph
from crawladmin.search.links.nodes import Nodes, read_nodes


def analyse_links(job: Job) -> Steps:
    # Taken first, so that whatever changes during the run calls for another.
    for snapshot in schedule.snapshots(job.crawl_id):
        try:
            yield from _analyse(job, snapshot)
        finally:
            _remove_unused(job.crawl_id)  # an unfinished analysis may be what fills the disk


def _analyse(job: Job, snapshot: schedule.CrawlSnapshot) -> Steps:
    started, crawl_folder = time.monotonic(), storage.folder_of(job.crawl_id)
    _remove_unused(job.crawl_id)
    folder = crawl_folder / f"links-{uuid.uuid4().hex[:12]}"
    folder.mkdir(parents=True)
    job.done, job.total = 0, snapshot.pages
    nodes = yield from read_nodes(
        job.crawl_id, with_queued=rules_of(job.crawl).settings.order == "importance"
    )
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
    yield from write_credit(job.crawl_id, nodes, graph.ranks)


def _build(job: Job, nodes: Nodes, folder: Path) -> Generator[None, None, Graph]:
    pages = int(nodes.table["is_source"].sum())
    edges, words = Edges(nodes, folder, pages), AnchorTexts(nodes, folder, pages)
    for batch in read_batches(nodes):
        edges.add(batch)
        words.add(batch)
        job.done = min(job.done + batch.pages, job.total)
        yield
    anchors = AnchorIndex(job.crawl, nodes, folder / "anchors")
    yield from anchors.add(words)
    graph = yield from edges.graph()
    graph.save(folder)
    anchors.finish()
    return graph


def _remove_unused(crawl_id: int) -> None:
    """Searches that have the old files open go on reading them."""
    in_use = storage.read_manifest(crawl_id, storage.LINKS) or {}
    for folder in storage.folder_of(crawl_id).glob("links-*"):
        if folder.name != in_use.get("folder"):
            shutil.rmtree(folder, ignore_errors=True)
