"""A redirect's target goes through its own host's queue, so it meets that host's rules and pauses."""

from crawladmin.crawling.recording import frames
from crawladmin.crawling.recording.restrictions import answer_restriction
from crawladmin.crawls.models import Url
from crawladmin.frontier import FrontierTransaction, links
from crawladmin.frontier.fetch_task import FetchTask
from crawladmin.frontier.queues import FRONT
from fetcher.documents.document import Redirect
from fetcher.download import Failure, Response
from fetcher.outcomes import Outcome
from fetcher.responses.redirect_chain import RedirectChain
from fetcher.rules.restrictions import inherited


def takes_detour(
    frontier: FrontierTransaction, url: Url, redirect: Redirect, task: FetchTask, answer: Response | Failure
) -> bool:
    """A stored page stays while it sends the crawler for a cookie, by a way that has led back before."""
    if not (url.is_stored and isinstance(answer, Response)):
        return False
    chain = _chain_after(url, task, answer)
    target = frontier.book.find(links.storable(redirect.target))
    if target is None or chain.dead_end(target.url):
        return False
    if target is not url:
        if redirect.permanent or target.redirect_permanent or target.verdict or target.redirect_to != url.url:
            return False
        url.due_at, url.attempts, url.priority, url.redirect_chain = None, 0, 0.0, ""
        frontier.reevaluate(url)
    target.redirect_chain = chain.dump()
    frontier.fetch_again(target, first=True)
    return True


def record(
    frontier: FrontierTransaction, source: Url, redirect: Redirect, task: FetchTask, answer: Response
) -> None:
    text = links.storable(redirect.target)
    chain = _chain_after(source, task, answer)
    source.answer_restriction = answer_restriction(source, task, answer)
    source.redirect_to, source.redirect_permanent = text, redirect.permanent
    if reason := chain.dead_end(redirect.target):
        source.result, source.result_reason = Outcome.FAILED.value, reason
        frontier.reevaluate(source)
        return
    source.result = Outcome.REDIRECT.value
    frontier.reevaluate(source, follow=False)
    if source.verdict:
        return
    frames.record_redirect(frontier, source)
    link = links.redirect_link(source, source.credit)
    target, _ = links.merge_link(frontier.book, frontier.book.find(text), text, link)
    if target.parent_id == source.pk and not link.link_restriction:
        target.redirect_restriction = 0  # the redirect that led to it is by now open to anyone
    comes_back = chain.has_been_to(target.url) and (target.result == Outcome.REDIRECT or target.is_stored)
    if comes_back and not target.is_stored:
        target.result = target.redirect_to = ""
    # A temporary redirect's source stands for the page, so revisiting it means revisiting its own target.
    is_revisited = task.is_revisit and not redirect.permanent and target.parent_id == source.pk
    if target.result and not (is_revisited or comes_back):
        frontier.reevaluate_links(target)
        return
    target.redirect_chain = chain.dump()
    # A feed's new item keeps its haste through a click counter.
    was_first = frontier.crawl.stays_fresh and (frontier.book.before(source) or {}).get("priority") == FRONT
    # A target that waits to be retried keeps its time, however many URLs redirect to it.
    if target.attempts and target.due_at is not None:
        frontier.reevaluate(target)
    else:
        frontier.fetch_again(target, first=was_first or comes_back or not redirect.permanent)


def _chain_after(url: Url, task: FetchTask, answer: Response) -> RedirectChain:
    own = answer_restriction(url, task, answer)
    restriction = own | inherited(url.url, url.link_restriction, url.redirect_restriction)
    return RedirectChain.load(task.redirect_chain).after(url.url, answer, restriction)
