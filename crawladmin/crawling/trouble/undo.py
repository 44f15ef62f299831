"""Putting back the URLs that a host's trouble cost, and unlearning what its false answers taught."""

from crawladmin.crawls import stored_pages
from crawladmin.crawls.models import Change, Frame, Tally, Url, Via
from crawladmin.db import sql
from crawladmin.frontier import FrontierTransaction
from crawladmin.frontier.flush import forget_known_links, reevaluate_origins
from crawladmin.tuning.orphans import find_adopters
from fetcher.trouble.evidence import PastAnswer, Undo

_VISITS_SEARCHED = 2000
_LINKS_DEEP = 3
_STORING_SECONDS = 120  # visits are stored out of order by less than this


def take_back(frontier: FrontierTransaction, answers: list[PastAnswer]) -> None:
    frontier.finish()
    found = {url.pk: url for url in frontier.book.by_ids([seen.url_id for seen in answers])}
    false = [seen for seen in answers if seen.undo == Undo.WITHDRAW and seen.url_id in found]
    if false:
        _withdraw(
            frontier,
            [found[seen.url_id] for seen in false],
            min(seen.last_url_id for seen in false),
            min(seen.at for seen in false),
        )
    for url in found.values():
        url.due_at, url.attempts = (url.due_at or 0.0) if url.result else 0.0, 0
        frontier.reevaluate(url)


def _withdraw(frontier: FrontierTransaction, false: list[Url], last_url_id: int, since: float) -> None:
    """Erases these results. URLs that only they led to are unlinked, such as a notice's own address."""
    settings, fetched = frontier.rules.settings, frontier.knowledge.pages_fetched
    limits = {Tally.WHOLE_CRAWL: settings.max_pages, false[0].host: settings.max_pages_per_host}
    if any(limit and fetched(host) >= limit for host, limit in limits.items()):
        reevaluate_origins(frontier.crawl.pk, "TRUE")  # false pages took the room of others
    for _ in range(_LINKS_DEEP):
        children = [child for url in false for child in _found_by(frontier, url, last_url_id)]
        for url in false:
            _erase(frontier, url)
        if not (false := _unlink(frontier, children, since)):
            return


def _found_by(frontier: FrontierTransaction, url: Url, last_url_id: int) -> list[Url]:
    targets = stored_pages.links_of(url.pk).targets if url.is_stored else [url.redirect_to]
    return [
        child
        for child in frontier.book.find_all(targets).values()
        if child.parent_id == url.pk and child.via != Via.SEED and (not child.pk or child.pk > last_url_id)
    ]


def _erase(frontier: FrontierTransaction, url: Url) -> None:
    if url.is_stored:
        frontier.drop_page(url)
        # Here, since the ledger deletes only the rows that it found stored when it began.
        sql.run("DELETE FROM crawls_page WHERE url_id = %s", url.pk)
        Frame.objects.filter(parent_id=url.pk).delete()
        Change.objects.filter(url_id=url.pk).delete()
    url.result = url.result_reason = url.redirect_to = url.conditions = ""
    url.status, url.fetched_at, url.due_at, url.repeats = 0, None, 0.0, False
    frontier.reevaluate(url)


def _unlink(frontier: FrontierTransaction, children: list[Url], since: float) -> list[Url]:
    """Unlinks those that no other page has linked to meanwhile, and gives the fetched ones among them."""
    doubtful = {child.url: child for child in children if not child.verdict}
    if not doubtful or (later := _visited_since(frontier, since)) is None:
        return []
    adopters: dict[str, int] = {}
    find_adopters(frontier, [url for url in later if url.url not in doubtful], set(doubtful), adopters)
    forget_known_links(frontier)
    for text, child in doubtful.items():
        if text in adopters:
            child.parent_id = adopters[text]
            frontier.reevaluate_links(child)
        else:
            child.via = Via.UNLINKED.value
            frontier.reevaluate(child)
    return [child for text, child in doubtful.items() if child.result and text not in adopters]


def _visited_since(frontier: FrontierTransaction, since: float) -> list[Url] | None:
    """None if they are too many to search. An extra page is a smaller fault than a lost one."""
    statement = "SELECT url_id, at FROM crawls_visit WHERE crawl_id = %s ORDER BY id DESC LIMIT %s"
    latest = sql.rows(statement, frontier.crawl.pk, _VISITS_SEARCHED)
    if len(latest) == _VISITS_SEARCHED and latest[-1][1] > since - _STORING_SECONDS:
        return None
    return frontier.book.by_ids({url_id for url_id, at in latest if at > since - _STORING_SECONDS})
