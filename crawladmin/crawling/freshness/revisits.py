"""What a batch of visits means for pages that were stored before, and for their next visits."""

from crawladmin.crawling.freshness.changes import Version, note_changes, versions_of
from crawladmin.crawling.freshness.policy import source_of
from crawladmin.crawling.freshness.schedules import Finding, RevisitSchedules
from crawladmin.crawling.freshness.vanishing import ERROR_PAGE, Vanishing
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

# With any of these the page must be judged again, though its text is the same.
_STANDING = (
    "format",
    "meta_directives",
    "header_directives",
    "names_other_canonical",
    "needs_javascript",
    "has_frames",
    "authenticated",
    "from_private_address",
)


class Revisits:
    """Make it before any of the URLs is changed. Offer it each answer first, and call `finish()` last."""

    def __init__(self, frontier: FrontierTransaction, visited: list[Url]) -> None:
        self._frontier = frontier
        self._visited = visited
        stored = [url for url in visited if url.is_stored]
        self._before = {url.pk: (url.result, url.redirect_to, url.fetched_at or 0) for url in visited}
        self._vanishing = Vanishing(frontier, stored) if stored else None
        self._replaced: dict[int, Version] = {}
        self._minor: set[int] = set()
        # Probes and single URLs that are fetched again do not make a first crawl's pages news.
        self._begins_listing = any(url.due_at for url in stored)
        self._findings: dict[int, Finding] = {}

    def keeps_despite(self, fetched: FetchedPage, task: FetchTask) -> bool:
        """Whether the stored page stays, because the new one reads the same or is an error that is held."""
        url, page, parsed, answer, _ = fetched
        if not (self._vanishing and url.is_stored):
            return False
        self._vanishing.forget(url)
        old, stored = versions_of([url.pk])[url.pk], self._frontier.page(url)
        new = Version(page.title, bytes(page.content), bytes(page.links))
        stands_as_before = all(getattr(stored, name) == getattr(page, name) for name in _STANDING)
        if stands_as_before and old.has_same_text(new) and old.has_same_links(new):
            self._find(url, task, changed=False)
            self._frontier.update_markup(fetched)
            return True
        if task.checked_key and self._holds_error_page(url, old, parsed, task, answer):
            return True
        # A page that is not to be kept leaves no earlier version behind either.
        self._replaced[url.pk] = old if page.stored_bytes else Version()
        if stands_as_before and _is_minor(url, old, new, page.format):
            self._minor.add(url.pk)
        self._find(url, task, changed=url.pk not in self._minor)
        return False

    def keeps_after(
        self, url: Url, task: FetchTask, answer: Response | Failure, meaning: Redirect | Verdict
    ) -> bool:
        """Whether an answer without a page is dealt with: it is a 304, or a removal that is held."""
        is_not_modified = isinstance(answer, Response) and answer.status == NOT_MODIFIED
        if not (self._vanishing and url.is_stored):
            # The page was dropped while the request was out, so it stays queued to be asked for whole.
            return is_not_modified and bool(task.conditions)
        if politeness.is_transient(answer):
            return False
        self._vanishing.forget(url)
        if isinstance(answer, Response) and is_not_modified:
            self._find(url, task, changed=False)
            self._frontier.confirm_page(url, task.ended_at)
            self._heed_directives(url, task, answer)
            return True
        if task.checked_key and self._vanishing.holds_back(url, answer.status, task.checked_key, meaning):
            self._frontier.keep_page(url)
            return True
        self._replaced[url.pk] = versions_of([url.pk])[url.pk]
        self._find(url, task, changed=True)
        return False

    def finish(self) -> None:
        frontier = self._frontier
        # Plain SQL, since every batch of every crawl asks.
        found = sql.rows(
            "SELECT lists_new_pages FROM crawls_freshness WHERE crawl_id = %s", frontier.crawl.pk
        )
        was_listing = bool(found and found[0][0])
        if self._vanishing:
            self._vanishing.write()
        if self._begins_listing and not was_listing:
            Freshness.set(frontier.crawl.pk, lists_new_pages=True)
        if self._vanishing or was_listing:
            self._list_changes(lists_new_pages=was_listing or self._begins_listing)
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
        vanishing, key = self._vanishing, task.checked_key
        if not (vanishing and vanishing.may_be_error_page(url, key, 2 * len(new_text) < len(old_text))):
            return False
        if not vanishing.holds_back(url, answer.status, key, ERROR_PAGE):
            return False
        visit = Visit.objects.filter(url=url, at=task.ended_at)
        visit.update(failure=f"not stored: it may be {ERROR_PAGE.reason}")
        self._frontier.keep_page(url)
        return True

    def _heed_directives(self, url: Url, task: FetchTask, answer: Response) -> None:
        """A server may add X-Robots-Tag to a file that has not changed."""
        headers = answer.all_headers("X-Robots-Tag")
        is_new = headers and int(parse_directives(headers)) != self._frontier.page(url).header_directives
        if is_new and task.conditions:
            self._frontier.fetch_unconditionally(url)

    def _find(self, url: Url, task: FetchTask, *, changed: bool) -> None:
        self._findings[url.pk] = Finding(task.ended_at - self._before[url.pk][2], changed)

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
            self._hurry_items(url)
        elif old_target and old_target != url.redirect_to:
            # Nothing may lead to the old target any more, so it is asked for itself.
            target = frontier.find(old_target)
            if target and target.is_stored and target.parent_id == url.pk:
                frontier.revisit([target])

    def _hurry_items(self, feed: Url) -> None:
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
            # What the target of a temporary redirect teaches is about its source, which is what is revisited.
            if source := source_of(frontier, url):
                sources.append(source)
                if url.pk in self._findings:
                    self._findings[source.pk] = self._findings[url.pk]
        answered = [url for url in self._visited if url.result]
        schedules = RevisitSchedules(frontier, [*answered, *sources])
        schedules.learn({pk: finding for pk, finding in self._findings.items() if pk in schedules.by_id})
        for url in answered:
            schedule = schedules.by_id[url.pk]
            schedule.checked_at, schedule.is_announced = frontier.now, False
            if url.result == LISTING and url.pk in self._replaced and frontier.page(url).format == "sitemap":
                schedule.is_unread = True
                jobs.ensure(frontier.crawl.pk, "lastmod")
        schedules.place(Freshness.of(frontier.crawl.pk))
        schedules.write()


def _is_minor(url: Url, old: Version, new: Version, format: str) -> bool:
    """A guess. It decides only how the change is listed, and whether the page is revisited sooner."""
    if url.result == LISTING or not (old.content and new.content):
        return False
    if old.has_same_text(new):
        return _own_links(url, old) == _own_links(url, new)
    return is_minor_change(*(packing.unpack_content(each.content, format, each.title) for each in (old, new)))


def _own_links(url: Url, version: Version) -> set[str]:
    """Links to other hosts, under the same words, are what a rotating banner looks like."""
    return {text for text in packing.unpack_links(version.links).targets if urls.split(text).host == url.host}
