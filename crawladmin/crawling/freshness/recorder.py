"""Records a batch's revisits: finds what changed, lists the changes, and schedules the next revisits."""

from crawladmin.crawling.freshness.changes import Version, note_changes, versions_of
from crawladmin.crawling.freshness.holds import ERROR_PAGE, HeldRemovals
from crawladmin.crawling.freshness.policy import source_of
from crawladmin.crawling.freshness.schedules import Observation, RevisitSchedules
from crawladmin.crawls import jobs
from crawladmin.crawls.models import LISTING, PAGE, Change, Freshness, Url, Visit
from crawladmin.crawls.refresh_report import count_checked
from crawladmin.db import sql
from crawladmin.frontier import FetchedPage, FrontierTransaction
from crawladmin.frontier.fetch_task import FetchTask
from fetcher import urls
from fetcher.compare.changes import is_minor_change
from fetcher.documents.directives import parse_directives
from fetcher.documents.document import Redirect
from fetcher.download import Failure, Response
from fetcher.outcomes import Verdict
from fetcher.parse import packing
from fetcher.parse.parsed_page import ParsedPage
from fetcher.responses.headers import NOT_MODIFIED
from fetcher.scheduling import politeness

# If any of these differs, the page must be judged again, though its text is the same.
_JUDGED_FIELDS = (
    "format",
    "meta_directives",
    "header_directives",
    "names_other_canonical",
    "needs_javascript",
    "has_frames",
    "authenticated",
    "from_private_address",
)


class RevisitRecorder:
    """Create it before the URLs change, show it each answer before storing that, and `finish()` last."""

    def __init__(self, frontier: FrontierTransaction, visited: list[Url]) -> None:
        self._frontier = frontier
        self._visited = visited
        stored = [url for url in visited if url.is_stored]
        self._before = {url.pk: (url.result, url.redirect_to, url.fetched_at or 0) for url in visited}
        # A hold waits for every revisit and retry of its host, also of URLs that have no page.
        awaited = [url for url in visited if url.is_stored or url.due_at]
        self._removals = HeldRemovals(frontier, awaited) if awaited else None
        self._replaced: dict[int, Version] = {}
        self._minor: set[int] = set()
        # Probes and single URLs that are fetched again must not get a first crawl's pages listed as new.
        self._lists_new_pages = any(url.due_at for url in stored)
        self._observations: dict[int, Observation] = {}

    def handle_page(self, fetched: FetchedPage, task: FetchTask) -> bool:
        """Returns True if the stored page stays: the new one is unchanged, or may be an error page."""
        url, page, parsed, answer, _ = fetched
        if not (self._removals and url.is_stored):
            return False
        self._removals.forget(url)
        old, stored = versions_of([url.pk])[url.pk], self._frontier.page(url)
        new = Version(page.title, bytes(page.content), bytes(page.links))
        is_judged_alike = all(getattr(stored, name) == getattr(page, name) for name in _JUDGED_FIELDS)
        if is_judged_alike and old.has_same_text(new) and old.has_same_links(new):
            self._observe(url, task, changed=False)
            self._frontier.update_markup(fetched)
            return True
        if task.checked_key and self._holds_error_page(url, old, parsed, task, answer):
            return True
        # A page that is not to be kept leaves no earlier version behind either.
        self._replaced[url.pk] = old if page.stored_bytes else Version()
        if is_judged_alike and _is_minor(url, old, new, page.format):
            self._minor.add(url.pk)
        self._observe(url, task, changed=url.pk not in self._minor)
        return False

    def handle_no_page(
        self, url: Url, task: FetchTask, answer: Response | Failure, meaning: Redirect | Verdict
    ) -> bool:
        """Returns True if there is nothing to store: the answer is a 304, or its removal is held back."""
        is_not_modified = isinstance(answer, Response) and answer.status == NOT_MODIFIED
        if not (self._removals and url.is_stored):
            # The page was dropped while the request was out, so it stays queued for an unconditional GET.
            return is_not_modified and bool(task.conditions)
        if politeness.is_transient(answer):
            return False
        self._removals.forget(url)
        if isinstance(answer, Response) and is_not_modified:
            self._observe(url, task, changed=False)
            self._frontier.confirm_page(url, task.ended_at)
            self._check_directives(url, task, answer)
            return True
        if task.checked_key and self._removals.hold_back(url, answer.status, task.checked_key, meaning):
            self._frontier.keep_page(url)
            return True
        self._replaced[url.pk] = versions_of([url.pk])[url.pk]
        self._observe(url, task, changed=True)
        return False

    def finish(self) -> None:
        frontier = self._frontier
        # Plain SQL, since a batch may be one page.
        lists_new = "SELECT 1 FROM crawls_freshness WHERE crawl_id = %s AND lists_new_pages"
        did_list = bool(sql.rows(lists_new, frontier.crawl.pk))
        if self._removals:
            self._removals.write()
        if self._lists_new_pages and not did_list:
            Freshness.set(frontier.crawl.pk, lists_new_pages=True)
        if self._removals or did_list:
            self._list_changes(lists_new_pages=did_list or self._lists_new_pages)
        before = ((self._before[url.pk][2], url.fetched_at) for url in self._visited)
        count_checked(frontier.crawl.pk, [then for then, now in before if then and then != now])
        for url in self._visited:
            if self._before[url.pk][0]:
                self._follow_up(url)
        if frontier.crawl.stays_fresh:
            self._schedule()

    def _holds_error_page(
        self, url: Url, old: Version, parsed: ParsedPage, task: FetchTask, answer: Response
    ) -> bool:
        old_text, new_text = (packing.unpack_content(each.content, "", "").text for each in (old, parsed))
        has_shrunk, key = 2 * len(new_text) < len(old_text), task.checked_key
        if not (self._removals and self._removals.may_be_error_page(url, key, has_shrunk)):
            return False
        if not self._removals.hold_back(url, answer.status, key, ERROR_PAGE):
            return False
        visit = Visit.objects.filter(url=url, at=task.ended_at)
        visit.update(failure=f"not stored: it may be {ERROR_PAGE.reason}")
        self._frontier.keep_page(url)
        return True

    def _check_directives(self, url: Url, task: FetchTask, answer: Response) -> None:
        """A server may add X-Robots-Tag to a file that has not changed."""
        headers = answer.all_headers("X-Robots-Tag")
        is_new = headers and int(parse_directives(headers)) != self._frontier.page(url).header_directives
        if is_new and task.conditions:
            self._frontier.fetch_unconditionally(url)

    def _observe(self, url: Url, task: FetchTask, *, changed: bool) -> None:
        self._observations[url.pk] = Observation(task.ended_at - self._before[url.pk][2], changed)

    def _list_changes(self, *, lists_new_pages: bool) -> None:
        changes = []
        for url in self._visited:
            was_page, is_page = self._before[url.pk][0] == PAGE, url.result == PAGE
            if was_page and url.pk in self._replaced:
                kind = Change.Kind.CHANGED if is_page else Change.Kind.GONE
                kind = Change.Kind.MINOR if url.pk in self._minor else kind
                changes.append((url, kind, self._replaced[url.pk]))
            elif is_page and not was_page and lists_new_pages:
                changes.append((url, Change.Kind.NEW, Version()))
        note_changes(self._frontier, changes)

    def _follow_up(self, url: Url) -> None:
        frontier, old_target = self._frontier, self._before[url.pk][1]
        if url.result == LISTING and url.pk in self._replaced and frontier.page(url).format == "feed":
            self._queue_new_items_first(url)
        elif old_target and old_target != url.redirect_to:
            # Nothing may lead to the old target any more, so it is revisited directly.
            target = frontier.find(old_target)
            if target and target.is_stored and target.parent_id == url.pk:
                frontier.revisit([target])

    def _queue_new_items_first(self, feed: Url) -> None:
        frontier = self._frontier
        old_items = set(packing.unpack_links(self._replaced[feed.pk].links).targets)
        items = packing.unpack_links(bytes(frontier.page(feed).links)).targets
        frontier.propagate()
        for item in frontier.find_all([text for text in items if text not in old_items]).values():
            if not (item.result or item.verdict or item.attempts):
                frontier.fetch_again(item, first=True)

    def _schedule(self) -> None:
        frontier, sources = self._frontier, []
        for url in self._visited:
            # A temporary redirect's target is revisited through its source, so a change counts for that.
            if source := source_of(frontier, url):
                sources.append(source)
                if url.pk in self._observations:
                    self._observations[source.pk] = self._observations[url.pk]
        answered = [url for url in self._visited if url.result]
        schedules = RevisitSchedules(frontier, [*answered, *sources])
        schedules.learn(self._observations)
        for url in answered:
            schedule = schedules.by_id[url.pk]
            schedule.checked_at, schedule.is_announced = frontier.now, False
            if url.result == LISTING and url.pk in self._replaced and frontier.page(url).format == "sitemap":
                schedule.is_unread = True
                jobs.ensure(frontier.crawl.pk, "lastmod")
        schedules.save(Freshness.of(frontier.crawl.pk))


def _is_minor(url: Url, old: Version, new: Version, format: str) -> bool:
    """Guesses whether a change is minor. That affects only how it is listed, and the next revisit."""
    if url.result == LISTING or not (old.content and new.content):
        return False
    if old.has_same_text(new):
        return _internal_links(url, old) == _internal_links(url, new)
    return is_minor_change(*(packing.unpack_content(each.content, format, each.title) for each in (old, new)))


def _internal_links(url: Url, version: Version) -> set[str]:
    """Leaves out links to other hosts. If only those changed, it is probably a rotating banner."""
    return {text for text in packing.unpack_links(version.links).targets if urls.split(text).host == url.host}
