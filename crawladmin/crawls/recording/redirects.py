"""A redirect's target goes through its own host's queue, so it meets that host's rules and pauses."""

from crawladmin.crawls.ledger import Ledger, links
from crawladmin.crawls.ledger.queues import FRONT
from crawladmin.crawls.models import Url
from crawladmin.crawls.recording import frames
from crawladmin.crawls.recording.errand import Errand
from crawladmin.crawls.recording.restrictions import answer_restriction
from fetcher.documents.document import Redirect
from fetcher.download import Failure, Response
from fetcher.outcomes import Outcome
from fetcher.restrictions import inherited
from fetcher.trail import Trail


def takes_detour(
    ledger: Ledger, url: Url, redirect: Redirect, errand: Errand, answer: Response | Failure
) -> bool:
    """A stored page stays while it sends the crawler for a cookie, by a way that has led back before."""
    if not (url.is_stored and isinstance(answer, Response)):
        return False
    trail = _trail_after(url, errand, answer)
    target = ledger.book.find(links.storable(redirect.target))
    if target is None or trail.dead_end(target.url):
        return False
    if target is not url:
        if redirect.permanent or target.redirect_permanent or target.verdict or target.redirect_to != url.url:
            return False
        url.due_at, url.attempts, url.priority, url.trail = None, 0, 0.0, ""
        ledger.settle(url)
    target.trail = trail.dump()
    ledger.fetch_again(target, first=True)
    return True


def record(ledger: Ledger, source: Url, redirect: Redirect, errand: Errand, answer: Response) -> None:
    text = links.storable(redirect.target)
    trail = _trail_after(source, errand, answer)
    source.answer_restriction = answer_restriction(source, errand, answer)
    source.redirect_to, source.redirect_permanent = text, redirect.permanent
    if reason := trail.dead_end(redirect.target):
        source.result, source.result_reason = Outcome.FAILED.value, reason
        ledger.settle(source)
        return
    source.result = Outcome.REDIRECT.value
    ledger.settle(source, follow=False)
    if source.verdict:
        return
    frames.record_redirect(ledger, source)
    offer = links.redirect_offer(source, source.credit)
    target, _ = links.take_offer(ledger.book, ledger.book.find(text), text, offer)
    if target.parent_id == source.pk and not offer.link_restriction:
        target.redirect_restriction = 0  # the redirect that led to it is by now open to anyone
    comes_back = trail.has_been_to(target.url) and (target.result == Outcome.REDIRECT or target.is_stored)
    if comes_back and not target.is_stored:
        target.result = target.redirect_to = ""
    # A temporary redirect's source stands for the page, so revisiting it means revisiting its own target.
    is_revisited = errand.is_revisit and not redirect.permanent and target.parent_id == source.pk
    if target.result and not (is_revisited or comes_back):
        ledger.settle_anew(target)
        return
    target.trail = trail.dump()
    # A feed's new item keeps its haste through a click counter.
    was_first = ledger.crawl.stays_fresh and (ledger.book.before(source) or {}).get("priority") == FRONT
    # A target that waits to be retried keeps its time, however many URLs redirect to it.
    if target.attempts and target.due_at is not None:
        ledger.settle(target)
    else:
        ledger.fetch_again(target, first=was_first or comes_back or not redirect.permanent)


def _trail_after(url: Url, errand: Errand, answer: Response) -> Trail:
    own = answer_restriction(url, errand, answer)
    restriction = own | inherited(url.url, url.link_restriction, url.redirect_restriction)
    return Trail.load(errand.trail).after(url.url, answer, restriction)
