"""Entering the pages that a batch found to have vanished, or to be back, in their hosts' holds."""

from crawladmin.crawls import jobs, sql
from crawladmin.crawls.ledger import Ledger
from crawladmin.crawls.models import PAGE, HeldRemoval, Hold, Url
from fetcher.documents.document import Redirect
from fetcher.download import Failure, Response
from fetcher.outcomes import Outcome, Verdict
from fetcher.revisits import DAY

SIZEABLE = 20  # pages
ERROR_PAGE = Verdict(Outcome.FAILED, "an error page, sent as if it were the page")
_REMOVALS = sql.table(HeldRemoval)


class Vanishing:
    def __init__(self, ledger: Ledger, revisited: list[Url]) -> None:
        self._ledger = ledger
        holds = ledger.crawl.holds.filter(host__in={url.host for url in revisited})
        self._holds = {hold.host: hold for hold in holds.defer("sample")}
        ids = [url.pk for url in revisited if url.host in self._holds]
        self._held = {removal.url_id: removal for removal in _REMOVALS.select_in("url_id IN ({})", ids)}

    def forget(self, url: Url) -> None:
        """Call when a new answer has come for the URL."""
        if removal := self._held.pop(url.pk, None):
            _REMOVALS.delete([removal.pk])
            self._holds[url.host].size -= 1

    def holds_back(self, url: Url, answer: Response | Failure, meaning: Redirect | Verdict) -> bool:
        """Whether the stored page stays for now, though this answer would remove it."""
        verdict, now = _sign_of_vanishing(answer, meaning), self._ledger.now
        if verdict is None or url.result != PAGE or (hold := self._hold_for(url.host)) is None:
            return False
        if hold.state == Hold.State.HELD and now >= hold.until:
            return False
        removal = _REMOVALS.new(crawl_id=url.crawl_id, hold_id=hold.pk, url_id=url.pk, status=answer.status)
        removal.outcome, removal.reason = verdict.outcome.value, verdict.reason
        removal.recheck_at = min(now + DAY, hold.until)
        _REMOVALS.insert([removal])
        hold.size += 1
        return True

    def write(self) -> None:
        for hold in self._holds.values():
            hold.review_at = self._ledger.now
            hold.save(update_fields=["size", "review_at"])
        if self._holds:
            jobs.ensure(self._ledger.crawl.pk, "holds")

    def _hold_for(self, host: str) -> Hold | None:
        ledger = self._ledger
        if host not in self._holds and ledger.knowledge.pages_fetched(host) >= SIZEABLE:
            self._holds[host] = ledger.crawl.holds.create(
                host=host, began_at=ledger.now, review_at=ledger.now
            )
        return self._holds.get(host)


def _sign_of_vanishing(answer: Response | Failure, meaning: Redirect | Verdict) -> Verdict | None:
    if isinstance(meaning, Verdict):
        return meaning if meaning.outcome in (Outcome.GONE, Outcome.FAILED) else None
    # A site that moves says so, and one that sets a cookie will send the crawler back.
    if meaning.permanent or (isinstance(answer, Response) and answer.header("Set-Cookie")):
        return None
    return Verdict(Outcome.REDIRECT, f"a temporary redirect to {meaning.target[:200]}")
