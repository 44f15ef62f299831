"""Every change that can be made to a URL, as a named transition.

A transition sets its fields and applies the rules, so a URL is never left half changed. The transaction is
a unit of work: URL rows, queues and counters are written together when it ends.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.db import transaction

from crawladmin.crawls.jobs import writing_step
from crawladmin.crawls.models import Change, Crawl, Frame, Origin, Page, Tally, Url, Via
from crawladmin.crawls.rules import CrawlRules
from crawladmin.db import sql
from crawladmin.frontier import pages, redirects
from crawladmin.frontier.evaluator import leave_queue
from crawladmin.frontier.fetch_task import FetchTask
from crawladmin.frontier.flush import flush
from crawladmin.frontier.links import DiscoveredLink
from crawladmin.frontier.queues import wake_queues
from crawladmin.frontier.row_cache import DraftRowCache
from crawladmin.frontier.view import FrontierView
from fetcher.documents.document import Redirect
from fetcher.download import Failure, Response
from fetcher.outcomes import Outcome, Verdict
from fetcher.responses.headers import conditions_from
from fetcher.rules.restrictions import BINDING
from fetcher.scheduling import politeness

_MARKED_AT_ONCE = 50


class FrontierTransaction(FrontierView):
    """Get one from `open_frontier()`. One that is made directly is never written, and serves for reading."""

    # Discovery

    def add_seeds(self, seeds: Iterable[str]) -> None:
        link = DiscoveredLink(0, None, Via.SEED.value, expect_sitemap=True, link_restriction=0)
        for seed in seeds:
            self.discover(seed, link)

    def discover(self, text: str, link: DiscoveredLink) -> None:
        """Adds the URL, or a better way to it. Its row is made and judged in `propagate()`."""
        self._evaluator.discover(text, link)

    def reparent(self, url: Url, parent_id: int) -> None:
        """The page that led to the URL no longer does, but this one does."""
        url.parent_id = parent_id
        self._evaluator.reevaluate_links(url)

    def unlink(self, url: Url) -> None:
        """No followed page links to the URL any more. If it has not been fetched, it leaves the queue."""
        url.via = Via.UNLINKED.value
        self.reevaluate(url)

    def set_credit(self, url: Url, credit: float) -> None:
        url.credit = credit
        self.reevaluate(url)

    # Queueing

    def fetch_again(self, url: Url, *, first: bool = False) -> None:
        self._evaluator.fetch_again(url, first=first)

    def fetch_unconditionally(self, url: Url) -> None:
        """Queues the URL without its validators, so that the server sends the whole page."""
        url.conditions = ""
        self.fetch_again(url)

    def fetch_as_new(self, url: Url) -> None:
        """Queues a URL that has no stored page as if it had never been fetched."""
        url.result = ""
        self.fetch_again(url)

    def fetch_to_replace(self, url: Url, reason: str) -> None:
        """Queues a stored page whose last answer was held back for `reason`, and is now to be accepted."""
        url.result_reason = reason
        self.fetch_again(url)

    def requeue(self, url: Url) -> None:
        """Queues a URL whose failed attempts were its host's fault. A planned retry keeps its time."""
        url.due_at, url.attempts = (url.due_at or 0.0) if url.result else 0.0, 0
        self.reevaluate(url)

    def revisit(self, found: list[Url], head_start: float = 0.0) -> list[Url]:
        """Queues the URLs that are neither queued nor refused, as due `head_start` ago. Returns those."""
        wanted = [url for url in found if url.due_at is None and not url.verdict]
        self.load_pages(wanted)
        for url in wanted:
            url.due_at, url.attempts = self.now - head_start, 0
            self.reevaluate(url)
        return wanted

    # Answers

    def store_pages(self, fetched: list[pages.FetchedPage]) -> None:
        """Replaces each URL's result with its page, groups duplicates, looks for traps and follows links."""
        self._evaluator.knowledge.load_origins_of(page.url.url for page in fetched)
        pages.store_pages(self._evaluator, fetched)

    def record_redirect(self, url: Url, redirect: Redirect, task: FetchTask, answer: Response) -> None:
        redirects.record(self._evaluator, url, redirect, task, answer)

    def take_detour(self, url: Url, redirect: Redirect, task: FetchTask, answer: Response) -> bool:
        """Follows a cookie check that has led back to the stored page before. Returns whether it is one."""
        return url.is_stored and redirects.take_detour(self._evaluator, url, redirect, task, answer)

    def record_failure(self, url: Url, verdict: Verdict, task: FetchTask, answer: Response | Failure) -> None:
        """Plans a retry, or makes the failure the URL's result. A stored page outlasts a transient one."""
        wait = politeness.page_retry_in(answer, url.attempts + 1)
        if wait is not None or (url.is_stored and politeness.is_transient(answer)):
            url.attempts += 1
            url.due_at = None if wait is None else self.now + wait
        else:
            self._evaluator.clear_result(url, answer.status, task.ended_at)
            url.result = verdict.outcome.value
        url.result_reason = verdict.reason.stored
        self.reevaluate(url)

    def keep_page(self, url: Url) -> None:
        """Ends a revisit whose answer is not stored. The URL leaves its queue, and its page stays."""
        leave_queue(url)
        url.result_reason = ""
        self.reevaluate(url)

    def confirm_page(self, url: Url, fetched_at: float) -> None:
        """Ends a revisit that found the page unchanged."""
        url.fetched_at = fetched_at
        self.keep_page(url)

    def update_markup(self, fetched: pages.FetchedPage) -> None:
        """Ends a revisit that found the same text and links. Only the body and the validators are new."""
        url, row, stored = fetched.url, fetched.row, self.page(fetched.url)
        values = {name: getattr(row, name) for name in ("size", "stored_bytes", "content_type")}
        packed = {name: getattr(row, name) for name in ("body", "content", "links")}  # all in stored_bytes
        if Page.objects.filter(pk=url.pk).exclude(body=row.body).update(**packed, **values):
            self.count(url.host, Tally.STORED_BYTES, row.stored_bytes - stored.stored_bytes)
            vars(stored).update(values)
        url.conditions = conditions_from(fetched.answer)
        self.confirm_page(url, fetched.fetched_at)

    def remove_page(self, url: Url, outcome: str, reason: str, status: int) -> None:
        """Replaces a stored page with an answer that was held back. A redirect is asked for again."""
        self._evaluator.drop_page(url)
        url.result, url.result_reason, url.status, url.fetched_at = outcome, reason, status, self.now
        if outcome == Outcome.REDIRECT:
            url.result = Outcome.FAILED.value
            self.fetch_again(url)
        self.reevaluate(url)

    def erase_result(self, url: Url) -> None:
        """Takes back a result that was a host's trouble, and queues the URL as if never fetched."""
        if url.is_stored:
            self._evaluator.drop_page(url)
            # The flush deletes only pages that were stored before this transaction.
            Page.objects.filter(pk=url.pk).delete()
            Frame.objects.filter(parent_id=url.pk).delete()
            Change.objects.filter(url_id=url.pk).delete()
        url.result = url.result_reason = url.redirect_to = url.conditions = ""
        url.status, url.fetched_at, url.due_at, url.repeats = 0, None, 0.0, False
        self.reevaluate(url)

    def expect_archived(self, url: Url, restriction: int, *, is_declared: bool) -> None:
        """Call before recording an answer from an archive. `is_declared` if that states the restriction."""
        # The archive may lack the pages that led here, and a later fetch would not show the reason.
        if restriction:
            url.redirect_restriction |= restriction | BINDING
        elif is_declared:
            url.link_restriction = 0
        if not url.result:
            url.attempts = politeness.RETRY_AFTER_ATTEMPTS  # an archive has no second answer to give
            if url.via == Via.LISTED and url.parent_id is None and not url.expect_sitemap:
                url.via = Via.UNLINKED.value  # so that the first link to it gives its depth and kind

    # Rules

    def reevaluate(self, url: Url) -> None:
        """Judges the URL again, because something outside its row has changed, such as robots.txt."""
        self._evaluator.reevaluate(url)

    def reevaluate_marked(self) -> bool:
        """Follows the links that earlier transactions had no time for. Returns whether there were any."""
        marked = Url.objects.filter(crawl=self.crawl, needs_reevaluation=True).order_by("pk")
        found = self.load(marked[:_MARKED_AT_ONCE])
        for url in found:
            self._evaluator.reevaluate_links(url)
        return bool(found)

    def apply_rules(self, found: list[Url], *, refilter: bool) -> None:
        """Judges the URLs by new settings. With `refilter`, the word filter reads their stored text again."""
        self.load_pages(found)
        if refilter:
            self._evaluator.filter_again(found)
        for url in found:
            if url.via == Via.SEED and url.url not in self.rules.seeds:
                url.via = Via.LINK.value
            self.reevaluate(url)

    # Origins and counters

    def update_origin(self, origin: Origin, **values: object) -> None:
        """Writes at once, so that the rest of the transaction judges by the new values."""
        vars(origin).update(values)
        sql.table(Origin).update([origin], list(values))
        self._evaluator.knowledge.forget_origin(origin.root)

    def expire_robots(self, origin_id: int) -> None:
        """robots.txt is read again before any more pages."""
        self.update_origin(self.origin_by_id(origin_id), robots_expires_at=0)
        wake_queues(self.now, "origin_id", origin_id)

    def count(self, host: str, name: str, step: int = 1) -> None:
        self._evaluator.tallies.add(host, name, step)

    def forget_seen_links(self) -> None:
        """Call when links are taken back, so that no process drops a new link to their targets."""
        self._evaluator.invalidate_caches()

    def propagate(self) -> None:
        """Works through the consequences of the transitions so far, as the end of the transaction does."""
        self._evaluator.propagate()

    def flush(self) -> None:
        flush(self._evaluator)


class DraftFrontier(FrontierTransaction):
    """A frontier under proposed rules, which is never written. Previews and explanations run on one."""

    _rows: DraftRowCache

    def __init__(self, crawl: Crawl, proposed: CrawlRules) -> None:
        super().__init__(crawl, proposed)

    def suppose_found(self, text: str) -> Url:
        """Returns the URL. One that the crawl has not seen is added, as if a seed had linked to it."""
        url = self.find(text) or self._rows.create(text, depth=1)
        if text in self.rules.seeds:
            url.via, url.depth = Via.SEED.value, 0
        return url

    def flush(self) -> None:
        """Writes nothing. It frees the loaded rows and keeps only their changes, to bound memory."""
        work = self._evaluator
        work.propagate()
        self._rows.clear()
        work.judged, work.linked, work.new_content, work.duplicates.joined = {}, {}, set(), []

    def changed_urls(self) -> list[str]:
        """As of the last `flush()`."""
        return self._rows.drafted()


@contextmanager
def open_frontier(crawl_id: int) -> Iterator[FrontierTransaction]:
    """One short transaction. It holds the crawl's lock, so it may read a row and then write it."""
    with transaction.atomic(savepoint=False):
        frontier = FrontierTransaction(Crawl.objects.select_for_update(no_key=True).get(pk=crawl_id))
        yield frontier
        frontier.flush()


@contextmanager
def frontier_step(crawl_id: int) -> Iterator[FrontierTransaction]:
    """The same as one step of a job, which leaves other writers their turn."""
    with writing_step(), open_frontier(crawl_id) as frontier:
        yield frontier
