"""A crawl's search files, opened for reading. They stay open until a commit or an analysis replaces them."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tantivy import Query, Searcher

from crawladmin.search.index import schema, storage
from crawladmin.search.index.storage import IndexDamaged, detecting_damage
from crawladmin.search.links import schedule
from crawladmin.search.links.graph import Graph

_MAX_OPEN = 64
_open: dict[Path, tuple[object, Any]] = {}  # by the folder of a tantivy index, with its version
_opening = threading.Lock()
_SWEEP_SECONDS = 1
_sweeper = threading.Thread()


@dataclass(frozen=True, slots=True)
class LinkIndex:
    graph: Graph
    anchors: Searcher


@dataclass(frozen=True, slots=True)
class CrawlIndex:
    crawl_id: int
    pages: Searcher
    links: LinkIndex | None  # None until the first analysis
    is_complete: bool  # false during a rebuild


@contextmanager
def reading(crawl_id: int) -> Iterator[CrawlIndex | None]:
    """Yields None while the crawl has no index. Raises IndexDamaged."""
    folder = storage.pages_folder(crawl_id)
    if (built := storage.read_manifest(crawl_id, storage.PAGES)) is None:
        yield None
        return
    with detecting_damage(crawl_id, storage.PAGES, folder), ExitStack() as stack:
        pages, links = _cached(folder, _searcher), None
        if manifest := storage.read_manifest(crawl_id, storage.LINKS):
            anchors = storage.folder_of(crawl_id) / manifest["folder"] / "anchors"
            if links := _cached(anchors, lambda _: _open_links(crawl_id, anchors.parent)):
                stack.enter_context(detecting_damage(crawl_id, storage.LINKS, anchors))
        yield CrawlIndex(crawl_id, pages, links, built["after"] >= built["until"])


def top(searcher: Searcher, query: Query, limit: int, *fields: str) -> list[tuple[Any, ...]]:
    """Returns a row for each of the best matches: its score, and then these fields."""
    hits = searcher.search(query, limit, count=False).hits
    addresses = [address for _, address in hits]
    columns = [searcher.fast_field_values(field, addresses) for field in fields]
    return list(zip([score for score, _ in hits], *columns, strict=True))


def _searcher(folder: Path) -> Searcher:
    if not storage.is_intact(folder):
        raise ValueError("a segment is missing or has changed")
    return schema.open_index(folder).searcher()


def _open_links(crawl_id: int, folder: Path) -> LinkIndex | None:
    if schedule.intact_manifest(crawl_id) is None:
        return None
    try:
        return LinkIndex(Graph.load(folder), _searcher(folder / "anchors"))
    except (OSError, ValueError) as error:
        if folder.exists():  # or else a newer analysis has just replaced it
            storage.invalidate(crawl_id, storage.LINKS)
        raise IndexDamaged from error


def _version_of(index: Path) -> object:
    try:
        meta = (index / "meta.json").stat()
    except OSError:
        return object()  # equal to no other version
    return meta.st_ino, meta.st_mtime_ns


def _cached[T](index: Path, load: Callable[[Path], T]) -> T:
    global _sweeper
    version = _version_of(index)
    with _opening:
        if (known := _open.get(index)) and known[0] == version:
            return known[1]
        if len(_open) >= _MAX_OPEN:
            del _open[next(iter(_open))]
        _open[index] = version, (loaded := load(index))
        if not _sweeper.is_alive():
            _sweeper = threading.Thread(target=_close_outdated, name="search files", daemon=True)
            _sweeper.start()
        return loaded


def _close_outdated() -> None:
    """An open file keeps its disk space, even once it is deleted, and no search may ever come for it."""
    while True:
        time.sleep(_SWEEP_SECONDS)
        with _opening:
            for index in [index for index, (version, _) in _open.items() if version != _version_of(index)]:
                del _open[index]
