"""What each request for a page came to."""

from collections import Counter
from typing import NamedTuple

from crawladmin.crawling.freshness.revisits import Revisits
from crawladmin.crawling.recording import frames, mirrors, redirects
from crawladmin.crawling.recording.page_rows import WHOLE_PAGES, page_row
from crawladmin.crawling.recording.traps import TrapDetector
from crawladmin.crawling.recording.visit_log import log_visits
from crawladmin.crawls.models import LISTING, PAGE, Page, Tally, Url
from crawladmin.frontier import FrontierTransaction
from crawladmin.frontier.fetch_task import Fetch, FetchTask
from fetcher.documents.document import Redirect
from fetcher.download import Failure, Response
from fetcher.outcomes import Verdict
from fetcher.parse import packing
from fetcher.parse.parsed_page import LISTINGS, ParsedPage
from fetcher.responses import page_answer
from fetcher.responses.headers import conditions_from
from fetcher.scheduling import politeness


class Fetched(NamedTuple):
    url: Url
    page: Page
    parsed: ParsedPage
    is_first: bool


class _Room:
    """Revisits are planned past the page limits, yet one may bring a page where there was none."""

    def __init__(self, frontier: FrontierTransaction) -> None:
        self._frontier = frontier
        self._admitted: Counter[str] = Counter()
        self.refused: list[Url] = []

    def admits(self, url: Url, parsed: ParsedPage) -> bool:
        if parsed.format in LISTINGS:
            return True
        settings, stored = self._frontier.rules.settings, self._frontier.knowledge.pages_fetched
        limits = {Tally.WHOLE_CRAWL: settings.max_pages, url.host: settings.max_pages_per_host}
        is_full = any(limit and stored(key) + self._admitted[key] >= limit for key, limit in limits.items())
        if is_full and url.result != PAGE:
            self.refused.append(url)
            return False
        self._admitted.update(limits.keys())
        return True


def record_pages(frontier: FrontierTransaction, fetches: list[Fetch]) -> None:
    known = {
        url.pk: url for url in frontier.book.by_ids([fetch.download.task.url_id or 0 for fetch in fetches])
    }
    frontier.book.load_pages(known.values())
    frontier.knowledge.load_origins_of(url.url for url in known.values())
    log_visits(frontier, fetches)
    revisits = Revisits(frontier, list(known.values()))
    fetched: list[Fetched] = []
    others: list[tuple[Url, FetchTask, Response | Failure, Redirect | Verdict]] = []
    room = _Room(frontier)
    for fetch in fetches:
        task, answer = fetch.download.task, fetch.download.answer
        url = known[task.url_id or 0]
        meaning = page_answer.interpret(url.url, answer, fetch.parsed)
        if isinstance(meaning, Redirect) and redirects.takes_detour(frontier, url, meaning, task, answer):
            continue
        if not isinstance(meaning, ParsedPage):
            if not revisits.keeps_after(url, task, answer, meaning):
                others.append((url, task, answer, meaning))
        elif isinstance(answer, Response):
            page = page_row(frontier, url, meaning, task, answer)
            if not revisits.keeps_despite(url, page, meaning, task, answer):
                if room.admits(url, meaning):
                    fetched.append(Fetched(url, page, meaning, not url.result))
                _begin_result(frontier, url, task, answer)
                url.conditions = conditions_from(answer)
    # Pages first, so that a redirect to one of them finds it fetched.
    _store(frontier, fetched)
    for url in room.refused:
        frontier.fetch_again(url)  # the judge refuses it until the limit is raised
    for other in others:
        _record_other(frontier, *other)
    revisits.finish()


def _record_other(
    frontier: FrontierTransaction,
    url: Url,
    task: FetchTask,
    answer: Response | Failure,
    meaning: Redirect | Verdict,
) -> None:
    if isinstance(meaning, Verdict) and _is_retried(frontier, url, answer, meaning):
        return
    _begin_result(frontier, url, task, answer)
    if isinstance(meaning, Verdict):
        url.result, url.result_reason = meaning.outcome.value, meaning.reason
        frontier.reevaluate(url)
    elif isinstance(answer, Response):
        redirects.record(frontier, url, meaning, task, answer)


def _store(frontier: FrontierTransaction, fetched: list[Fetched]) -> None:
    # Written first, since judging a page may read its text or that of another in this batch.
    WHOLE_PAGES.delete([url.pk for url, _, _, is_first in fetched if not is_first])
    WHOLE_PAGES.insert([page for _, page, _, _ in fetched])
    traps = TrapDetector(frontier)
    keys: set[int] = set()
    for url, page, parsed, _ in fetched:
        url.result = LISTING if parsed.format in LISTINGS else PAGE
        frontier.book.keep_page(page)
        frontier.count_page(url, page, 1)
        if fingerprint := packing.unpack_fingerprint(parsed.fingerprint):
            keys.update((fingerprint.exact, traps.skeleton_key(url, fingerprint), *fingerprint.bands))
    frontier.fingerprints.look_up(keys)
    for url, _, parsed, is_first in fetched:
        frames.record_frames(frontier, url, parsed, is_first)
        frontier.reevaluate(url, follow=False)
        frontier.new_content.add(url.pk)
        frontier.note_frame_change(url)
        if is_first and url.result == PAGE:
            traps.observe(url, parsed)
        frontier.follow(url, parsed.targets, parsed.kinds, (url.credit or 1.0) if is_first else 0.0)
    traps.write()
    mirrors.observe(frontier)


def _is_retried(
    frontier: FrontierTransaction, url: Url, answer: Response | Failure, verdict: Verdict
) -> bool:
    """Also true when a stored page stays as it is, because its host is merely down."""
    wait = politeness.page_retry_in(answer, url.attempts + 1)
    if wait is None and not (url.is_stored and politeness.is_transient(answer)):
        return False
    url.attempts += 1
    url.result_reason = verdict.reason
    url.due_at = None if wait is None else frontier.now + wait
    frontier.reevaluate(url)
    return True


def _begin_result(
    frontier: FrontierTransaction, url: Url, task: FetchTask, answer: Response | Failure
) -> None:
    if url.is_stored:
        frontier.drop_page(url)
    url.status, url.fetched_at = answer.status, task.ended_at
    url.result = url.result_reason = url.redirect_to = url.redirect_chain = ""
    url.due_at, url.attempts, url.priority = None, 0, 0.0
