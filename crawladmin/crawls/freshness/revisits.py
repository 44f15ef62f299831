"""What a batch of visits means for pages that were stored before, and for their next visits."""

from crawladmin.crawls import jobs, sql
from crawladmin.crawls.freshness.changes import Version, note_changes, versions_of
from crawladmin.crawls.freshness.policy import source_of
from crawladmin.crawls.freshness.vanishing import ERROR_PAGE, Vanishing
from crawladmin.crawls.freshness.watches import Finding, Watches
from crawladmin.crawls.ledger import Ledger
from crawladmin.crawls.models import LISTING, PAGE, Change, Freshness, Page, Url
from crawladmin.crawls.recording.errand import Errand
from fetcher import pace, packing, urls
from fetcher.changes import has_changed, is_error_page
from fetcher.conditions import NOT_MODIFIED, conditions_from
from fetcher.documents.directives import parse_directives
from fetcher.documents.document import Redirect
from fetcher.download import Failure, Response
from fetcher.outcomes import Verdict
from fetcher.reading.reading import Reading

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

    def __init__(self, ledger: Ledger, visited: list[Url]) -> None:
        self._ledger = ledger
        self._visited = visited
        stored = [url for url in visited if url.is_stored]
        self._before = {url.pk: (url.result, url.redirect_to, url.fetched_at or 0) for url in visited}
        self._vanishing = Vanishing(ledger, stored) if stored else None
        self._replaced: dict[int, Version] = {}
        self._findings: dict[int, Finding] = {}

    def keeps_despite(self, url: Url, page: Page, reading: Reading, errand: Errand, answer: Response) -> bool:
        """Whether the stored page stays, because the new one is no different or is an error that is held."""
        if not (self._vanishing and url.is_stored):
            return False
        self._vanishing.forget(url)
        old, stored = versions_of([url.pk])[url.pk], self._ledger.book.page(url)
        if any(getattr(stored, name) != getattr(page, name) for name in _STANDING) or _differs(
            url, old, page
        ):
            if _gives_way_to_error(url, old, reading) and self._vanishing.holds_back(url, answer, ERROR_PAGE):
                self._leave_queue(url)
                return True
            # A page that is not to be kept leaves no earlier version behind either.
            self._replaced[url.pk] = old if page.stored_bytes else Version()
            self._find(url, errand, changed=True)
            return False
        url.conditions = conditions_from(answer)
        self._confirm(url, errand)
        if old.links != page.links:
            self._ledger.follow(url, reading.targets, reading.kinds)
        return True

    def keeps_after(
        self, url: Url, errand: Errand, answer: Response | Failure, meaning: Redirect | Verdict
    ) -> bool:
        """Whether an answer without a page is dealt with: it is a 304, or a removal that is held."""
        is_not_modified = isinstance(answer, Response) and answer.status == NOT_MODIFIED
        if not (self._vanishing and url.is_stored):
            # The page was dropped while the request was out, so it stays queued to be asked for whole.
            return is_not_modified and bool(errand.conditions)
        if pace.is_transient(answer):
            return False
        self._vanishing.forget(url)
        if isinstance(answer, Response) and is_not_modified:
            self._confirm(url, errand)
            self._heed_directives(url, errand, answer)
            return True
        if self._vanishing.holds_back(url, answer, meaning):
            self._leave_queue(url)
            return True
        self._replaced[url.pk] = versions_of([url.pk])[url.pk]
        self._find(url, errand, changed=True)
        return False

    def finish(self) -> None:
        ledger = self._ledger
        # Plain SQL, since every batch of every crawl asks.
        is_listing = sql.rows(
            "SELECT 1 FROM crawls_freshness WHERE crawl_id = %s AND lists_new_pages", ledger.crawl.pk
        )
        if self._vanishing:
            self._vanishing.write()
            if not is_listing:
                Freshness.set(ledger.crawl.pk, lists_new_pages=True)
        if self._vanishing or is_listing:
            self._list_changes()
        for url in self._visited:
            if self._before[url.pk][0]:
                self._follow_up(url)
        if ledger.crawl.stays_fresh:
            self._watch()

    def _confirm(self, url: Url, errand: Errand) -> None:
        self._find(url, errand, changed=False)
        url.fetched_at = errand.ended_at
        self._leave_queue(url)

    def _heed_directives(self, url: Url, errand: Errand, answer: Response) -> None:
        """A server may add X-Robots-Tag to a file that has not changed."""
        headers = answer.all_headers("X-Robots-Tag")
        is_new = headers and int(parse_directives(headers)) != self._ledger.book.page(url).header_directives
        if is_new and errand.conditions:
            url.conditions = ""
            self._ledger.fetch_again(url)

    def _leave_queue(self, url: Url) -> None:
        url.due_at, url.attempts, url.priority, url.trail, url.result_reason = None, 0, 0.0, "", ""
        self._ledger.settle(url)

    def _find(self, url: Url, errand: Errand, *, changed: bool) -> None:
        self._findings[url.pk] = Finding(errand.ended_at - self._before[url.pk][2], changed)

    def _list_changes(self) -> None:
        changes = []
        for url in self._visited:
            was_page, is_page = self._before[url.pk][0] == PAGE, url.result == PAGE
            if was_page and url.pk in self._replaced:
                kind = Change.Kind.CHANGED if is_page else Change.Kind.GONE
                changes.append((url, kind, self._replaced[url.pk]))
            elif is_page and not was_page:
                changes.append((url, Change.Kind.NEW, Version()))
        note_changes(self._ledger, changes)

    def _follow_up(self, url: Url) -> None:
        ledger, old_target = self._ledger, self._before[url.pk][1]
        if url.result == LISTING and url.pk in self._replaced and ledger.book.page(url).format == "feed":
            self._hurry_items(url)
        elif old_target and old_target != url.redirect_to:
            # Nothing may lead to the old target any more, so it is asked for itself.
            target = ledger.book.find(old_target)
            if target and target.is_stored and target.parent_id == url.pk:
                ledger.revisit([target])

    def _hurry_items(self, feed: Url) -> None:
        ledger = self._ledger
        old_items = set(packing.unpack_links(self._replaced[feed.pk].links).targets)
        items = packing.unpack_links(bytes(ledger.book.page(feed).links)).targets
        ledger.finish()
        for item in ledger.book.find_all([text for text in items if text not in old_items]).values():
            if not (item.result or item.verdict or item.attempts):
                ledger.fetch_again(item, first=True)

    def _watch(self) -> None:
        ledger, sources = self._ledger, []
        for url in self._visited:
            # What the target of a temporary redirect teaches is about its source, which is what is revisited.
            if source := source_of(ledger, url):
                sources.append(source)
                if url.pk in self._findings:
                    self._findings[source.pk] = self._findings[url.pk]
        answered = [url for url in self._visited if url.result]
        watches = Watches(ledger, [*answered, *sources])
        watches.learn({pk: finding for pk, finding in self._findings.items() if pk in watches.by_id})
        for url in answered:
            watch = watches.by_id[url.pk]
            watch.checked_at, watch.is_announced = ledger.now, False
            if (
                url.result == LISTING
                and url.pk in self._replaced
                and ledger.book.page(url).format == "sitemap"
            ):
                watch.is_unread = True
                jobs.ensure(ledger.crawl.pk, "lastmod")
        watches.place(Freshness.of(ledger.crawl.pk))
        watches.write()


def _differs(url: Url, old: Version, page: Page) -> bool:
    new = Version(page.title, bytes(page.content), bytes(page.links))
    if url.result == LISTING or not (old.content and new.content):
        return old != new
    if (old.title, old.content) == (new.title, new.content):
        return old.links != new.links and _own_links(url, old) != _own_links(url, new)
    return has_changed(
        *(packing.unpack_content(each.content, page.format, each.title) for each in (old, new))
    )


def _gives_way_to_error(url: Url, old: Version, reading: Reading) -> bool:
    """False once a hold has let the error page through, which leaves its reason on the URL."""
    if url.result_reason == ERROR_PAGE.reason or not old.content:
        return False
    if not is_error_page(packing.unpack_content(reading.content, reading.format, reading.title)):
        return False
    return not is_error_page(packing.unpack_content(old.content, reading.format, old.title))


def _own_links(url: Url, version: Version) -> set[str]:
    """Links to other hosts, under the same words, are what a rotating banner looks like."""
    return {text for text in packing.unpack_links(version.links).targets if urls.split(text).host == url.host}
