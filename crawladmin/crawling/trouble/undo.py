"""Putting back the URLs that a host's trouble cost, and unlearning what its false answers taught."""

from crawladmin.crawls import stored_pages
from crawladmin.crawls.models import Url, Via
from crawladmin.db import sql
from crawladmin.frontier import FrontierTransaction
from crawladmin.frontier.queues import reevaluate_origins
from fetcher.trouble.evidence import PastAnswer, Undo

_VISITS_SEARCHED = 2000
_LINKS_DEEP = 3
_STORING_SECONDS = 120  # visits are stored out of order by less than this


def take_back(frontier: FrontierTransaction, answers: list[PastAnswer]) -> None:
    frontier.propagate()
    found = {url.pk: url for url in frontier.by_ids([seen.url_id for seen in answers])}
    false = [seen for seen in answers if seen.undo == Undo.WITHDRAW and seen.url_id in found]
    if false:
        _withdraw(
            frontier,
            [found[seen.url_id] for seen in false],
            min(seen.last_url_id for seen in false),
            min(seen.at for seen in false),
        )
    for url in found.values():
        frontier.requeue(url)


def _withdraw(frontier: FrontierTransaction, false: list[Url], last_url_id: int, since: float) -> None:
    """Erases these results. URLs that only they led to are unlinked, such as a notice's own address."""
    if frontier.is_at_page_limit(false[0].host):
        reevaluate_origins(frontier.crawl.pk)  # false pages took the room of others
    for _ in range(_LINKS_DEEP):
        children = [child for url in false for child in _found_by(frontier, url, last_url_id)]
        for url in false:
            frontier.erase_result(url)
        if not (false := _unlink(frontier, children, since)):
            return


def _found_by(frontier: FrontierTransaction, url: Url, last_url_id: int) -> list[Url]:
    targets = stored_pages.links_of(url.pk).targets if url.is_stored else [url.redirect_to]
    return [
        child
        for child in frontier.find_all(targets).values()
        if child.parent_id == url.pk and child.via != Via.SEED and (not child.pk or child.pk > last_url_id)
    ]


def _unlink(frontier: FrontierTransaction, children: list[Url], since: float) -> list[Url]:
    """Unlinks those that no other page has linked to meanwhile, and gives the fetched ones among them."""
    doubtful = {child.url: child for child in children if not child.verdict}
    if not doubtful or (later := _visited_since(frontier, since)) is None:
        return []
    adopters: dict[str, int] = {}
    frontier.find_parents([url for url in later if url.url not in doubtful], set(doubtful), adopters)
    frontier.forget_seen_links()
    for text, child in doubtful.items():
        if text in adopters:
            frontier.reparent(child, adopters[text])
        else:
            frontier.unlink(child)
    return [child for text, child in doubtful.items() if child.result and text not in adopters]


def _visited_since(frontier: FrontierTransaction, since: float) -> list[Url] | None:
    """None if they are too many to search. An extra page is a smaller fault than a lost one."""
    statement = "SELECT url_id, at FROM crawls_visit WHERE crawl_id = %s ORDER BY id DESC LIMIT %s"
    latest = sql.rows(statement, frontier.crawl.pk, _VISITS_SEARCHED)
    if len(latest) == _VISITS_SEARCHED and latest[-1][1] > since - _STORING_SECONDS:
        return None
    return frontier.by_ids({url_id for url_id, at in latest if at > since - _STORING_SECONDS})
