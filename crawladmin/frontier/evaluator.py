"""Applies a crawl's rules to URLs and pages, and works through the consequences.

One change can cause others: a page that is no longer filtered has its links followed, which may find a
shorter way to another page, and so on. `propagate()` runs these worklists until all are empty.
"""

from crawladmin.crawls import stored_pages
from crawladmin.crawls.models import PAGE, Crawl, Page, Tally, Url, Via
from crawladmin.crawls.rules import CrawlRules, rules_of
from crawladmin.db import clock, sql
from crawladmin.frontier import links
from crawladmin.frontier.duplicates import Duplicates, FingerprintIndex, rank_of
from crawladmin.frontier.knowledge import CrawlKnowledge
from crawladmin.frontier.links import DiscoveredLink, Discoveries
from crawladmin.frontier.page_verdict import judge_page, restriction_for
from crawladmin.frontier.queues import FRONT, reevaluate_origins
from crawladmin.frontier.row_cache import DraftRowCache, RowCache
from crawladmin.frontier.tallies import Tallies
from fetcher import urls
from fetcher.documents.document import Document
from fetcher.outcomes import Outcome
from fetcher.parse.parsed_page import judge_words
from fetcher.rules.judge import UrlFacts, judge_url
from fetcher.rules.words import WordVerdict

# These keep a transaction short. The rest is marked `needs_reevaluation`, for the "settle" job.
MAX_NEW_URLS_PER_PAGE = 5000
MAX_STORED_PAGES_FOLLOWED = 200
_BEHIND_LINKED_PAGES = 1e6  # added to the priority of a URL that only a listing names
_SEED_FIRST = -1e8


class Evaluator:
    """The working state of one frontier transaction. It changes rows in memory, and `flush` writes them."""

    def __init__(self, crawl: Crawl, proposed: CrawlRules | None = None) -> None:
        self.crawl = crawl
        self.rules = proposed or rules_of(crawl)
        self.now = clock.now()
        self.rows = DraftRowCache(crawl.pk) if proposed else RowCache(crawl.pk)
        self.knowledge = CrawlKnowledge(crawl, self.rules, self.rows)
        self.tallies = Tallies(crawl.pk)
        self.fingerprints = FingerprintIndex(crawl.pk)
        self._to_reevaluate: list[Url] = []
        # Not a bound method: that reference cycle would keep each batch's pages in memory long after it.
        self.duplicates = Duplicates(self.rows, self.fingerprints, self._to_reevaluate.append)
        self.judged: dict[str, Url] = {}  # these may belong in another queue now
        self.new_content: set[int] = set()  # URLs whose text, or that of their frames, changed
        self.seen = (
            links.no_depths() if proposed else links.KNOWN.of(crawl.pk, (self.rules, crawl.findings_version))
        )
        self.linked: dict[tuple[str, int | None], Url] = {}  # by URL and the link's restriction
        self._is_bounded = proposed is None  # a draft has no job to leave the rest to
        self._discovered: Discoveries = []
        self._to_follow: dict[int, Url] = {}
        self._maybe_frames: dict[str, Url] = {}  # changed URLs, which some page may show in a frame
        self._reframed: set[int] = set()  # pages that have gained a stored frame
        self._pages_followed = 0

    def reevaluate(self, url: Url, *, follow: bool = True) -> None:
        """Judges a new or known URL, and groups its page with duplicates. Follows links that now count."""
        was_followed, was_shown = self.followed_from(url), stored_pages.is_shown(url)
        verdict = judge_url(facts_of(url), self.rules.urls, self.knowledge)
        url.verdict, url.verdict_reason = verdict.stored if verdict else ("", "")
        old_restriction, url.restriction = url.restriction, restriction_for(url, self.rows, self.rules)
        if url.is_stored:
            self._reevaluate_page(url, self.rows.page(url))
        if url.priority != FRONT:
            url.priority = self._priority(url)
        self.judged[url.url] = url
        if url.verdict == Outcome.DUPLICATE and (original := self.knowledge.original_of(facts_of(url))):
            self.discover(original, links.mirror_link(url))
        self._to_reevaluate += self.knowledge.stranded_copies(url)
        if url.result:
            is_reclassified = url.restriction != old_restriction
            if follow and (is_reclassified or not set(self.followed_from(url)) <= set(was_followed)):
                self._to_follow[url.pk] = url
            if is_reclassified or stored_pages.is_shown(url) != was_shown:
                self.note_frame_change(url)

    def reevaluate_links(self, url: Url) -> None:
        """Reevaluates the URL and follows its links, whether or not they were followed before."""
        url.needs_reevaluation = False
        self.reevaluate(url, follow=False)
        if url.result:
            self._to_follow[url.pk] = url

    def filter_again(self, found: list[Url]) -> None:
        """Runs the word filter over stored text. Reevaluate the URLs afterwards."""
        self.rows.load_pages(found)
        kept = [url for url in found if url.is_stored and self.rows.page(url).stored_bytes]
        documents = self.documents_of([url.pk for url in kept if self.rules.words.applies_to(url.url)])
        for url in kept:
            document = documents.get(url.pk)
            words = judge_words(self.rules.word_filter, url.url, document) if document else WordVerdict()
            self.rows.page(url).set_word_verdict(words)

    def documents_of(self, url_ids: list[int]) -> dict[int, Document]:
        return stored_pages.documents_of(url_ids, self._frames_of)

    def discover(self, text: str, link: DiscoveredLink) -> None:
        self._discovered.append((links.storable(text), link))

    def follow(self, url: Url, targets: list[str], kinds: str, credit: float = 0.0) -> None:
        """Discovers a page's links. They become URL rows in `propagate()`."""
        own = self.rows.page(url).restriction if url.restriction else 0
        discovered = list(
            links.page_links(url, own, targets, kinds, self.followed_from(url), self.seen, credit)
        )
        if self._is_bounded and len(discovered) > MAX_NEW_URLS_PER_PAGE:
            discovered = self._first_new(url, discovered)
        self._discovered += [(links.storable(text), link) for text, link in discovered]

    def note_frame_change(self, url: Url) -> None:
        self._maybe_frames[url.url] = url

    def note_new_frame(self, parent_id: int) -> None:
        self._reframed.add(parent_id)

    def fetch_again(self, url: Url, *, first: bool = False) -> None:
        url.due_at, url.attempts = 0.0, 0
        if first:
            url.priority = FRONT
        self.reevaluate(url)

    def drop_page(self, url: Url) -> None:
        """Takes the stored page out of its duplicate group and the counters, and forgets the URL's result."""
        if url.rank is not None:
            self.duplicates.leave(url)
        self.count_page(url, self.rows.page(url), -1)
        self.note_frame_change(url)
        url.result = url.page_verdict = url.page_reason = ""
        url.directives = 0

    def clear_result(self, url: Url, status: int, fetched_at: float) -> None:
        """Makes way for a new result: drops the last one, and takes the URL out of its queue."""
        if url.is_stored:
            self.drop_page(url)
        url.status, url.fetched_at = status, fetched_at
        url.result = url.result_reason = url.redirect_to = ""
        leave_queue(url)

    def confirm_finding(self, root: str) -> None:
        """A trap or a mirror is confirmed at this origin, so its URLs must be judged again."""
        self.invalidate_caches()
        reevaluate_origins(self.crawl.pk, root=root)

    def invalidate_caches(self) -> None:
        """Makes every process drop what it has cached of this crawl's links, traps and mirrors."""
        self.crawl.findings_version += 1
        self.crawl.save(update_fields=["findings_version"])
        for depths in self.seen:
            depths.clear()

    def count_page(self, url: Url, page: Page, step: int) -> None:
        self.tallies.add(url.host, Tally.STORED_BYTES, step * page.stored_bytes)
        if url.result == PAGE:
            self.tallies.add(url.host, Tally.PAGES, step)
            self.knowledge.new_pages[url.host] += step
            self.knowledge.new_pages[Tally.WHOLE_CRAWL] += step

    def propagate(self) -> None:
        while (
            self._discovered or self._to_reevaluate or self._to_follow or self._maybe_frames or self._reframed
        ):
            self._merge_discovered()
            while self._to_reevaluate:
                self.reevaluate(self._to_reevaluate.pop())
            self._follow_stored()
            self._reevaluate_framing_pages()

    def _reevaluate_page(self, url: Url, page: Page) -> None:
        if not page.stored_bytes and not url.verdict and not self._is_still_filtered(page):
            self.drop_page(url)
            self.fetch_again(url)
            return
        verdict = judge_page(url, page, self.rules)
        url.page_verdict, url.page_reason = verdict.stored if verdict else ("", "")
        url.directives = page.meta_directives | page.header_directives | page.filter_directives
        is_fit = not (url.verdict or url.page_verdict)
        rank = rank_of(url, page, self.rules.urls.scope.is_seed_host(url.host)) if is_fit else None
        if rank != url.rank:
            if url.rank is not None:
                self.duplicates.leave(url)
            if rank is not None:
                self.duplicates.enter(url, rank)

    def _is_still_filtered(self, page: Page) -> bool:
        """For a page whose content was not kept: whether a rule that dropped it is still in the filter."""
        if page.filter_verdict != Outcome.FILTERED:
            return False
        return not self.rules.dropping_rules.isdisjoint(page.fired.split("\n"))

    def _frames_of(self, parent_id: int) -> list[Url]:
        return list(self.rows.find_all([child for _, child in stored_pages.frame_urls(parent_id)]).values())

    def followed_from(self, url: Url) -> str:
        """The kinds of link followed from the URL. Each is a `LinkKind`, or ">" for a redirect."""
        if url.is_stored:
            return links.followed_kinds(url, self.rows.page(url))
        return ">" if url.result == Outcome.REDIRECT and not url.verdict else ""

    def _priority(self, url: Url) -> float:
        """Lowest first: by depth, or by OPIC credit under importance order."""
        if url.due_at is None:
            return 0.0
        behind = _BEHIND_LINKED_PAGES if url.via == Via.LISTED else 0.0
        if self.rules.settings.order == "breadth":
            return behind + url.depth
        return _SEED_FIRST if url.via == Via.SEED else behind - url.credit

    def _first_new(self, url: Url, discovered: Discoveries) -> Discoveries:
        """Returns the links up to the limit of new URLs, and marks the page to have the rest followed."""
        taken: Discoveries = []
        new = 0
        for chunk in sql.chunks(discovered):
            if new >= MAX_NEW_URLS_PER_PAGE:
                url.needs_reevaluation = True
                break
            new += len(chunk) - len(self.rows.find_all([links.storable(text) for text, _ in chunk]))
            taken += chunk
        return taken

    def _merge_discovered(self) -> None:
        discovered, self._discovered = self._discovered, []
        found = self.rows.find_all(dict.fromkeys(text for text, _ in discovered))
        by_importance = self.rules.settings.order == "importance"
        changed: dict[str, Url] = {}
        for text, link in discovered:
            known = found.get(text)
            url, is_changed = links.merge_link(self.rows, known, text, link)
            if known and by_importance and link.credit and not url.result:
                url.credit += link.credit
                is_changed = True
            found[text] = self.linked[text, link.link_restriction] = url
            if is_changed:
                changed[text] = url
        self.rows.load_pages(changed.values())
        for url in changed.values():
            # A fetched page's links inherit its depth and restriction, so they are followed again.
            self.reevaluate_links(url)

    def _follow_stored(self) -> None:
        pending, self._to_follow = self._to_follow, {}
        for url in pending.values():
            if not self.followed_from(url):
                continue
            if not url.is_stored:
                self.discover(url.redirect_to, links.redirect_link(url, 0.0))
            elif self._is_bounded and self._pages_followed >= MAX_STORED_PAGES_FOLLOWED:
                url.needs_reevaluation = True
            else:
                self._pages_followed += 1
                stored = stored_pages.links_of(url.pk)
                self.follow(url, stored.targets, stored.kinds)

    def _reevaluate_framing_pages(self) -> None:
        """A frame's text is part of its parent's, so when it changes the parent is judged again."""
        children, self._maybe_frames = list(self._maybe_frames), {}
        for _ in range(stored_pages.MAX_FRAME_DEPTH):
            parent_ids = stored_pages.frame_parents(self.crawl.pk, children)
            parents = [parent for parent in self.rows.by_ids(parent_ids | self._reframed) if parent.is_stored]
            self._reframed = set()
            for parent in parents:
                self.new_content.add(parent.pk)
                self.filter_again([parent])
                self.reevaluate(parent)
            children = [parent.url for parent in parents]
        # The loop above has handled these. Frames that hold each other must not be queued for ever.
        self._maybe_frames.clear()


def leave_queue(url: Url) -> None:
    url.due_at, url.attempts, url.priority, url.redirect_chain = None, 0, 0.0, ""


def facts_of(url: Url) -> UrlFacts:
    """What `judge_url` needs to know of a stored URL."""
    return UrlFacts(
        url.url,
        urls.split(url.url),
        url.depth,
        is_seed=url.via == Via.SEED,
        is_fetched=bool(url.result),
        is_linked=url.via != Via.UNLINKED,
        is_suspect=url.suspect,
    )
