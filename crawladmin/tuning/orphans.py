"""Takes orphans out of the queue: URLs that no followed page links to any more.

Each URL remembers one parent. A URL is a candidate if that parent is no longer followed, and only for
candidates are the stored links searched for another.
"""

from collections.abc import Iterable, Iterator

from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import LISTING, PAGE, Url, Via, Visit
from crawladmin.db import sql
from crawladmin.frontier import ONLY_FRAMES, FrontierTransaction
from crawladmin.tuning.sweep import OpenFrontier
from fetcher.outcomes import Outcome

URLS_AT_ONCE = 500


def drop_orphans(crawl_id: int, step: OpenFrontier, reading: OpenFrontier, drafted: list[str]) -> Steps:
    """`reading` opens a frontier with no lock. `drafted` URLs may be queued though their rows are not."""
    visits = Visit.objects.filter(crawl_id=crawl_id).order_by("pk").values_list("pk", "url_id")
    last_visit_id, _ = visits.last() or (0, 0)
    candidates: set[str] = set()
    for texts in _maybe_orphans(crawl_id, reading, drafted):
        with reading() as frontier:
            found = frontier.find_all(texts).values()
            queued = [url for url in found if not (url.verdict or url.result or url.via == Via.SEED)]
            candidates.update(
                _with_parent_lost(frontier, [(url.url, url.via, url.parent_id) for url in queued])
            )
        yield
    parents: dict[str, int] = {}
    for texts in fetched_urls(crawl_id) if candidates else ():
        with reading() as frontier:
            frontier.find_parents(list(frontier.find_all(texts).values()), candidates, parents)
        yield
    for chunk in sql.chunks(sorted(candidates), URLS_AT_ONCE):
        # The crawl has gone on meanwhile, and what it fetched may link to them. After a long search that
        # is a great deal, so only the last of it is read with the lock held.
        while len(later := list(visits.filter(pk__gt=last_visit_id)[:URLS_AT_ONCE])) == URLS_AT_ONCE:
            last_visit_id = later[-1][0]
            with reading() as frontier:
                frontier.find_parents(frontier.by_ids({url_id for _, url_id in later}), candidates, parents)
            yield
        with step() as frontier:
            for later in sql.batches(visits, "pk", last_visit_id, URLS_AT_ONCE):
                last_visit_id = later[-1][0]
                frontier.find_parents(frontier.by_ids({url_id for _, url_id in later}), candidates, parents)
            _reparent_or_unlink(frontier, frontier.find_all(chunk).values(), parents)
        yield


def fetched_urls(crawl_id: int) -> Iterator[list[str]]:
    sources = Url.objects.filter(crawl_id=crawl_id, result__in=(PAGE, LISTING, Outcome.REDIRECT))
    for found in sql.batches(sources.values_list("url"), "url", "", URLS_AT_ONCE):
        yield [text for (text,) in found]


def _maybe_orphans(crawl_id: int, reading: OpenFrontier, drafted: list[str]) -> Iterator[list[str]]:
    """A queue may hold millions, and three columns rule out nearly all of them."""
    yield from map(list, sql.chunks(drafted, URLS_AT_ONCE))
    queued = Url.objects.filter(crawl_id=crawl_id, outcome=Outcome.QUEUED)
    for found in sql.batches(queued.values_list("pk", "url", "via", "parent_id"), "pk", 0, URLS_AT_ONCE):
        with reading() as frontier:
            texts = _with_parent_lost(frontier, [row[1:] for row in found])
        yield texts


def _with_parent_lost(frontier: FrontierTransaction, found: list[tuple[str, int, int | None]]) -> list[str]:
    """Takes each URL with its `via` and its parent's id."""
    parents = frontier.by_ids({parent_id for _, _, parent_id in found if parent_id})
    frontier.load_pages(parents)
    kinds = {parent.pk: frontier.followed_from(parent) for parent in parents}
    return [text for text, via, parent_id in found if not _is_followed(via, kinds.get(parent_id or 0))]


def _is_followed(via: int, parents_kinds: str | None) -> bool:
    if parents_kinds is None:
        return via == Via.LISTED  # a sitemap that robots.txt names has no parent
    return bool(parents_kinds) and (parents_kinds != ONLY_FRAMES or via == Via.FRAME)


def _reparent_or_unlink(frontier: FrontierTransaction, found: Iterable[Url], parents: dict[str, int]) -> None:
    for url in found:
        if url.url in parents:
            frontier.reparent(url, parents[url.url])
        elif not url.result and url.via != Via.SEED:
            frontier.unlink(url)
