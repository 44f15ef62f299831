"""Undoes the answers that were stored before an outage was noticed, and queues their URLs again."""

from crawladmin.crawls import stored_pages
from crawladmin.crawls.models import Url, Via, Visit
from crawladmin.frontier import FrontierTransaction
from crawladmin.frontier.queues import reevaluate_origins
from fetcher.trouble.evidence import PastAnswer, Undo

_VISITS_SEARCHED = 2000
_LINKS_DEEP = 3
_STORING_SECONDS = 120  # visits are stored out of order by less than this


def undo_answers(frontier: FrontierTransaction, answers: list[PastAnswer]) -> None:
    frontier.propagate()
    found = {url.pk: url for url in frontier.by_ids([seen.url_id for seen in answers])}
    if wrong := [seen for seen in answers if seen.undo == Undo.WITHDRAW and seen.url_id in found]:
        last_url_id, since = min(seen.last_url_id for seen in wrong), min(seen.at for seen in wrong)
        _erase_results(frontier, [found[seen.url_id] for seen in wrong], last_url_id, since)
    for url in found.values():
        frontier.requeue(url)


def _erase_results(frontier: FrontierTransaction, wrong: list[Url], last_url_id: int, since: float) -> None:
    """Erases these results. URLs that only they led to are unlinked, such as a notice's own address."""
    if frontier.is_at_page_limit(wrong[0].host):
        reevaluate_origins(frontier.crawl.pk)  # the erased pages make room for URLs that were refused
    for _ in range(_LINKS_DEEP):
        children = [child for url in wrong for child in _found_by(frontier, url, last_url_id)]
        for url in wrong:
            frontier.erase_result(url)
        if not (wrong := _unlink(frontier, children, since)):
            return


def _found_by(frontier: FrontierTransaction, url: Url, last_url_id: int) -> list[Url]:
    targets = stored_pages.links_of(url.pk).targets if url.is_stored else [url.redirect_to]
    return [
        child
        for child in frontier.find_all(targets).values()
        if child.parent_id == url.pk and child.via != Via.SEED and (not child.pk or child.pk > last_url_id)
    ]


def _unlink(frontier: FrontierTransaction, children: list[Url], since: float) -> list[Url]:
    """Unlinks the URLs that no other page has linked to meanwhile, and returns the fetched ones."""
    orphans = {child.url: child for child in children if not child.verdict}
    if not orphans or (later := _visited_since(frontier, since)) is None:
        return []
    new_parents: dict[str, int] = {}
    frontier.find_parents([url for url in later if url.url not in orphans], set(orphans), new_parents)
    frontier.forget_seen_links()
    for text, child in orphans.items():
        if text in new_parents:
            frontier.reparent(child, new_parents[text])
        else:
            frontier.unlink(child)
    return [child for text, child in orphans.items() if child.result and text not in new_parents]


def _visited_since(frontier: FrontierTransaction, since: float) -> list[Url] | None:
    """Returns None if there are too many to search. An extra page is a smaller fault than a lost one."""
    visits = Visit.objects.filter(crawl=frontier.crawl).order_by("-pk")
    latest = list(visits.values_list("url_id", "at")[:_VISITS_SEARCHED])
    if len(latest) == _VISITS_SEARCHED and latest[-1][1] > since - _STORING_SECONDS:
        return None
    return frontier.by_ids({url_id for url_id, at in latest if at > since - _STORING_SECONDS})
