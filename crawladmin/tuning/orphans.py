"""Queued URLs that no followed page links to any more leave the queue.

Each URL remembers one page that links to it. Only those whose page is no longer followed need another, and
only then are the stored links searched.
"""

from collections.abc import Iterator
from itertools import chain, compress

from crawladmin.crawls import stored_pages
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import Url, Via
from crawladmin.db import sql
from crawladmin.frontier import FrontierTransaction, links
from crawladmin.tuning.sweep import OpenFrontier
from fetcher.outcomes import Outcome

_AT_ONCE = 500
_Lineage = tuple[str, int, int | None]  # a URL, its `via` and its parent's id


class _LaterVisits:
    """Those that the crawl makes from now on."""

    def __init__(self, crawl_id: int) -> None:
        self._crawl_id = crawl_id
        self._after = sql.rows("SELECT MAX(id) FROM crawls_visit WHERE crawl_id = %s", crawl_id)[0][0] or 0

    def has_backlog(self) -> bool:
        return len(self._next()) == _AT_ONCE

    def take(self) -> set[int]:
        """The ids of the URLs of the next few."""
        if found := self._next():
            self._after = found[-1][0]
        return {url_id for _, url_id in found}

    def _next(self) -> list[tuple[int, int]]:
        statement = "SELECT id, url_id FROM crawls_visit WHERE crawl_id = %s AND id > %s ORDER BY id LIMIT %s"
        return sql.rows(statement, self._crawl_id, self._after, _AT_ONCE)


def drop_orphans(crawl_id: int, step: OpenFrontier, reading: OpenFrontier, drafted: list[str]) -> Steps:
    """`reading` gives a ledger that takes no lock. `drafted` URLs may be queued though their rows are not."""
    visits = _LaterVisits(crawl_id)
    doubtful: set[str] = set()
    for texts in chain(sql.chunks(drafted, _AT_ONCE), _queued_in_doubt(crawl_id, reading)):
        with reading() as frontier:
            doubtful.update(_without_followed_parent(frontier, list(frontier.book.find_all(texts).values())))
        yield
    adopters: dict[str, int] = {}
    for texts in _fetched(crawl_id) if doubtful else ():
        with reading() as frontier:
            find_adopters(frontier, list(frontier.book.find_all(texts).values()), doubtful, adopters)
        yield
    for chunk in sql.chunks(sorted(doubtful), _AT_ONCE):
        # The crawl has gone on meanwhile, and what it fetched may link to them. After a long search that
        # is a great deal, so only the last of it is read with the lock held.
        while visits.has_backlog():
            with reading() as frontier:
                find_adopters(frontier, frontier.book.by_ids(visits.take()), doubtful, adopters)
            yield
        with step() as frontier:
            while fetched := visits.take():
                find_adopters(frontier, frontier.book.by_ids(fetched), doubtful, adopters)
            _adopt_or_drop(frontier, list(frontier.book.find_all(chunk).values()), adopters)
        yield


def _adopt_or_drop(frontier: FrontierTransaction, found: list[Url], adopters: dict[str, int]) -> None:
    for url in found:
        if url.url in adopters:
            url.parent_id = adopters[url.url]
        elif not url.result and url.via != Via.SEED:
            url.via = Via.UNLINKED.value
            frontier.reevaluate(url)


def _without_followed_parent(frontier: FrontierTransaction, found: list[Url]) -> list[str]:
    queued = [url for url in found if not (url.verdict or url.result or url.via == Via.SEED)]
    return _not_standing(frontier, [(url.url, url.via, url.parent_id) for url in queued])


def _not_standing(frontier: FrontierTransaction, found: list[_Lineage]) -> list[str]:
    parents = frontier.book.by_ids({parent_id for _, _, parent_id in found if parent_id})
    frontier.book.load_pages(parents)
    kinds = {parent.pk: frontier.followed_from(parent) for parent in parents}
    return [text for text, via, parent_id in found if not _stands(via, kinds.get(parent_id or 0))]


def _stands(via: int, parents_kinds: str | None) -> bool:
    if parents_kinds is None:
        return via == Via.LISTED  # a sitemap that robots.txt names has no parent
    return bool(parents_kinds) and (parents_kinds != links.ONLY_FRAMES or via == Via.FRAME)


def find_adopters(
    frontier: FrontierTransaction, sources: list[Url], doubtful: set[str], adopters: dict[str, int]
) -> None:
    """Notes in `adopters` a source that leads to each doubtful URL, where one does."""
    frontier.book.load_pages(sources)
    for source in sources:
        if not (followed := frontier.followed_from(source)):
            continue
        targets = [source.redirect_to]
        if source.is_stored:
            stored = stored_pages.links_of(source.pk)
            if doubtful.isdisjoint(stored.targets):
                continue
            targets = list(compress(stored.targets, (kind in followed for kind in stored.kinds)))
        for target in doubtful.intersection(targets):
            adopters.setdefault(target, source.pk)


def _queued_in_doubt(crawl_id: int, reading: OpenFrontier) -> Iterator[list[str]]:
    """A queue may hold millions, and three columns clear nearly all of them."""
    find = (
        "SELECT id, url, via, parent_id FROM crawls_url WHERE crawl_id = %s AND outcome = %s AND id > %s "
        "ORDER BY id LIMIT %s"
    )
    after = 0
    while found := sql.rows(find, crawl_id, Outcome.QUEUED.value, after, _AT_ONCE):
        after = found[-1][0]
        with reading() as frontier:
            texts = _not_standing(frontier, [row[1:] for row in found])
        yield texts


def _fetched(crawl_id: int) -> Iterator[list[str]]:
    find = (
        "SELECT url FROM crawls_url WHERE crawl_id = %s AND url > %s "
        "AND result IN ('page', 'listing', 'redirect') ORDER BY url LIMIT %s"
    )
    texts = [""]
    while texts := [text for (text,) in sql.rows(find, crawl_id, texts[-1], _AT_ONCE)]:
        yield texts
