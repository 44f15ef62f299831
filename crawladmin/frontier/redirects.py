"""Records redirects. A target is queued like any URL, so it meets its own host's rules and pauses."""

from crawladmin.crawls.models import Url
from crawladmin.crawls.stored_pages import frame_parents
from crawladmin.frontier import links
from crawladmin.frontier.evaluator import Evaluator, leave_queue
from crawladmin.frontier.fetch_task import FetchTask
from crawladmin.frontier.pages import add_frame
from crawladmin.frontier.queues import FRONT
from fetcher.documents.document import Redirect
from fetcher.download import Response
from fetcher.outcomes import Outcome
from fetcher.responses.redirect_chain import RedirectChain
from fetcher.rules.restrictions import inherited


def take_detour(
    evaluator: Evaluator, url: Url, redirect: Redirect, task: FetchTask, answer: Response
) -> bool:
    chain = _chain_after(url, task, answer)
    target = evaluator.rows.find(links.storable(redirect.target))
    if target is None or chain.dead_end(target.url):
        return False
    if target is not url:
        if redirect.permanent or target.redirect_permanent or target.verdict or target.redirect_to != url.url:
            return False
        leave_queue(url)
        evaluator.reevaluate(url)
    target.redirect_chain = chain.dump()
    evaluator.fetch_again(target, first=True)
    return True


def record(evaluator: Evaluator, source: Url, redirect: Redirect, task: FetchTask, answer: Response) -> None:
    evaluator.clear_result(source, answer.status, task.ended_at)
    text = links.storable(redirect.target)
    chain = _chain_after(source, task, answer)
    source.answer_restriction = task.restriction_of(answer)
    source.redirect_to, source.redirect_permanent = text, redirect.permanent
    if reason := chain.dead_end(redirect.target):
        source.result, source.result_reason = Outcome.FAILED.value, reason.stored
        evaluator.reevaluate(source)
        return
    source.result = Outcome.REDIRECT.value
    evaluator.reevaluate(source, follow=False)
    if source.verdict:
        return
    for parent_id in frame_parents(evaluator.crawl.pk, [source.url]):
        add_frame(evaluator, parent_id, text)
    link = links.redirect_link(source, source.credit)
    target, _ = links.merge_link(evaluator.rows, evaluator.rows.find(text), text, link)
    if target.parent_id == source.pk and not link.link_restriction:
        target.redirect_restriction = 0  # the redirect that found it has become public
    comes_back = chain.has_been_to(target.url) and (target.result == Outcome.REDIRECT or target.is_stored)
    if comes_back and not target.is_stored:
        target.result = target.redirect_to = ""
    # A page behind a temporary redirect is revisited through that redirect.
    is_revisited = task.is_revisit and not redirect.permanent and target.parent_id == source.pk
    if target.result and not (is_revisited or comes_back):
        evaluator.reevaluate_links(target)
        return
    target.redirect_chain = chain.dump()
    # A feed's new item stays at the front, though its link goes through a click counter.
    was_first = evaluator.crawl.stays_fresh and (evaluator.rows.before(source) or {}).get("priority") == FRONT
    # A target that waits to be retried keeps its time, however many URLs redirect to it.
    if target.attempts and target.due_at is not None:
        evaluator.reevaluate(target)
    else:
        evaluator.fetch_again(target, first=was_first or comes_back or not redirect.permanent)


def _chain_after(url: Url, task: FetchTask, answer: Response) -> RedirectChain:
    own = task.restriction_of(answer)
    restriction = own | inherited(url.url, url.link_restriction, url.redirect_restriction)
    return RedirectChain.load(task.redirect_chain).after(url.url, answer, restriction)
