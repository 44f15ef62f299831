"""Entering the pages that a batch found to have vanished, or to be back, in their hosts' holds."""

from crawladmin.crawls import jobs
from crawladmin.crawls.models import PAGE, HeldRemoval, RemovalHold, Url
from crawladmin.db import sql
from crawladmin.frontier import FrontierTransaction
from fetcher.documents.document import Redirect
from fetcher.outcomes import Outcome, Verdict
from fetcher.reasons import Code
from fetcher.scheduling.revisits import DAY

ERROR_PAGE = Verdict(Outcome.FAILED, Code.ERROR_PAGE())
_REMOVALS = sql.table(HeldRemoval)


class Vanishing:
    def __init__(self, frontier: FrontierTransaction, revisited: list[Url]) -> None:
        self._frontier = frontier
        holds = frontier.crawl.holds.filter(host__in={url.host for url in revisited})
        self._holds = {hold.host: hold for hold in holds.defer("sample")}
        ids = [url.pk for url in revisited if url.host in self._holds]
        self._held = {removal.url_id: removal for removal in _REMOVALS.select_in("url_id IN ({})", ids)}
        self._keys = {removal.answer_key for removal in self._held.values()}

    def forget(self, url: Url) -> None:
        """Call when a new answer has come for the URL."""
        if removal := self._held.pop(url.pk, None):
            _REMOVALS.delete([removal.pk])
            self._holds[url.host].size -= 1

    def holds_back(self, url: Url, status: int, key: str, meaning: Redirect | Verdict) -> bool:
        """Whether the stored page stays for now, though this answer would remove it."""
        verdict, now = _sign_of_vanishing(meaning), self._frontier.now
        if verdict is None or url.result != PAGE:
            return False
        hold = self._hold_for(url.host)
        if hold.state == RemovalHold.State.HELD and now >= hold.until:
            return False
        removal = _REMOVALS.new(crawl_id=url.crawl_id, hold_id=hold.pk, url_id=url.pk, status=status)
        removal.outcome, removal.reason, removal.answer_key = *verdict.stored, key
        removal.recheck_at = min(now + DAY, hold.until)
        _REMOVALS.insert([removal])
        hold.size += 1
        return True

    def may_be_error_page(self, url: Url, key: str, has_shrunk: bool) -> bool:
        """For a page that is unlike the stored one. A hold finds out whether other URLs got it too."""
        if url.result_reason == ERROR_PAGE.reason.stored:
            return False  # a hold has let it through
        hold = self._holds.get(url.host)
        if hold and (key in self._keys or hold.removals.filter(answer_key=key).exists()):
            return True
        return has_shrunk and not (hold and hold.state == RemovalHold.State.HELD)

    def write(self) -> None:
        for hold in self._holds.values():
            hold.review_at = self._frontier.now
            hold.save(update_fields=["size", "review_at"])
        if self._holds:
            jobs.ensure(self._frontier.crawl.pk, "holds")

    def _hold_for(self, host: str) -> RemovalHold:
        if host not in self._holds:
            now = self._frontier.now
            self._holds[host] = self._frontier.crawl.holds.create(host=host, began_at=now, review_at=now)
        return self._holds[host]


def _sign_of_vanishing(meaning: Redirect | Verdict) -> Verdict | None:
    if isinstance(meaning, Verdict):
        return None if meaning.outcome is Outcome.LIMIT else meaning
    # A site that moves says so.
    return (
        None
        if meaning.permanent
        else Verdict(Outcome.REDIRECT, Code.TEMPORARY_REDIRECT(meaning.target[:200]))
    )
