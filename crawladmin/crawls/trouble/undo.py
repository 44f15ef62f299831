"""Putting back the URLs that a host's trouble cost, and unlearning what its false answers taught."""

from crawladmin.crawls import content, sql
from crawladmin.crawls.ledger import Ledger
from crawladmin.crawls.ledger.writing import forget_known_links, unsettle_origins
from crawladmin.crawls.models import Change, Frame, Tally, Url, Via
from crawladmin.crawls.tuning.orphans import find_adopters
from fetcher.trouble.evidence import Seen, Undo

_VISITS_SEARCHED = 2000
_LINKS_DEEP = 3
_STORING_SECONDS = 120  # visits are stored out of order by less than this


def take_back(ledger: Ledger, answers: list[Seen]) -> None:
    ledger.finish()
    found = {url.pk: url for url in ledger.book.by_ids([seen.url_id for seen in answers])}
    false = [seen for seen in answers if seen.undo == Undo.WITHDRAW and seen.url_id in found]
    if false:
        _withdraw(
            ledger,
            [found[seen.url_id] for seen in false],
            min(seen.last_url_id for seen in false),
            min(seen.at for seen in false),
        )
    for url in found.values():
        url.due_at, url.attempts = (url.due_at or 0.0) if url.result else 0.0, 0
        ledger.settle(url)


def _withdraw(ledger: Ledger, false: list[Url], last_url_id: int, since: float) -> None:
    """Erases these results. URLs that only they led to are unlinked, such as a notice's own address."""
    settings, fetched = ledger.rules.settings, ledger.knowledge.pages_fetched
    limits = {Tally.WHOLE_CRAWL: settings.max_pages, false[0].host: settings.max_pages_per_host}
    if any(limit and fetched(host) >= limit for host, limit in limits.items()):
        unsettle_origins(ledger.crawl.pk, "TRUE")  # false pages took the room of others
    for _ in range(_LINKS_DEEP):
        children = [child for url in false for child in _found_by(ledger, url, last_url_id)]
        for url in false:
            _erase(ledger, url)
        if not (false := _unlink(ledger, children, since)):
            return


def _found_by(ledger: Ledger, url: Url, last_url_id: int) -> list[Url]:
    targets = content.links_of(url.pk).targets if url.is_stored else [url.redirect_to]
    return [
        child
        for child in ledger.book.find_all(targets).values()
        if child.parent_id == url.pk and child.via != Via.SEED and (not child.pk or child.pk > last_url_id)
    ]


def _erase(ledger: Ledger, url: Url) -> None:
    if url.is_stored:
        ledger.drop_page(url)
        # Here, since the ledger deletes only the rows that it found stored when it began.
        sql.run("DELETE FROM crawls_page WHERE url_id = %s", url.pk)
        Frame.objects.filter(parent_id=url.pk).delete()
        Change.objects.filter(url_id=url.pk).delete()
    url.result = url.result_reason = url.redirect_to = url.conditions = ""
    url.status, url.fetched_at, url.due_at, url.repeats = 0, None, 0.0, False
    ledger.settle(url)


def _unlink(ledger: Ledger, children: list[Url], since: float) -> list[Url]:
    """Unlinks those that no other page has linked to meanwhile, and gives the fetched ones among them."""
    doubtful = {child.url: child for child in children if not child.verdict}
    if not doubtful or (later := _visited_since(ledger, since)) is None:
        return []
    adopters: dict[str, int] = {}
    find_adopters(ledger, [url for url in later if url.url not in doubtful], set(doubtful), adopters)
    forget_known_links(ledger)
    for text, child in doubtful.items():
        if text in adopters:
            child.parent_id = adopters[text]
            ledger.settle_anew(child)
        else:
            child.via = Via.UNLINKED.value
            ledger.settle(child)
    return [child for text, child in doubtful.items() if child.result and text not in adopters]


def _visited_since(ledger: Ledger, since: float) -> list[Url] | None:
    """None if they are too many to search. An extra page is a smaller fault than a lost one."""
    statement = "SELECT url_id, at FROM crawls_visit WHERE crawl_id = %s ORDER BY id DESC LIMIT %s"
    latest = sql.rows(statement, ledger.crawl.pk, _VISITS_SEARCHED)
    if len(latest) == _VISITS_SEARCHED and latest[-1][1] > since - _STORING_SECONDS:
        return None
    return ledger.book.by_ids({url_id for url_id, at in latest if at > since - _STORING_SECONDS})
