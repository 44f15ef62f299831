"""What each request for a page came to."""

from collections import Counter
from typing import NamedTuple

from crawladmin.crawls.freshness.revisits import Revisits
from crawladmin.crawls.ledger import Ledger
from crawladmin.crawls.models import LISTING, PAGE, Page, Tally, Url
from crawladmin.crawls.recording import frames, mirrors, redirects
from crawladmin.crawls.recording.errand import Errand, Visit
from crawladmin.crawls.recording.page_rows import WHOLE_PAGES, page_row
from crawladmin.crawls.recording.traps import TrapWatch
from crawladmin.crawls.recording.visit_log import log_visits
from fetcher import pace, packing, page_answer
from fetcher.conditions import conditions_from
from fetcher.documents.document import Redirect
from fetcher.download import Failure, Response
from fetcher.outcomes import Verdict
from fetcher.reading.reading import LISTINGS, Reading


class Fetched(NamedTuple):
    url: Url
    page: Page
    reading: Reading
    is_first: bool


class _Room:
    """Revisits are planned past the page limits, yet one may bring a page where there was none."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._admitted: Counter[str] = Counter()
        self.refused: list[Url] = []

    def admits(self, url: Url, reading: Reading) -> bool:
        if reading.format in LISTINGS:
            return True
        settings, stored = self._ledger.rules.settings, self._ledger.knowledge.pages_fetched
        limits = {Tally.WHOLE_CRAWL: settings.max_pages, url.host: settings.max_pages_per_host}
        is_full = any(limit and stored(key) + self._admitted[key] >= limit for key, limit in limits.items())
        if is_full and url.result != PAGE:
            self.refused.append(url)
            return False
        self._admitted.update(limits.keys())
        return True


def record_pages(ledger: Ledger, visits: list[Visit]) -> None:
    known = {
        url.pk: url for url in ledger.book.by_ids([visit.download.errand.url_id or 0 for visit in visits])
    }
    ledger.book.load_pages(known.values())
    ledger.knowledge.load_origins_of(url.url for url in known.values())
    log_visits(ledger, visits)
    revisits = Revisits(ledger, list(known.values()))
    fetched: list[Fetched] = []
    others: list[tuple[Url, Errand, Response | Failure, Redirect | Verdict]] = []
    room = _Room(ledger)
    for visit in visits:
        errand, answer = visit.download.errand, visit.download.answer
        url = known[errand.url_id or 0]
        meaning = page_answer.interpret(url.url, answer, visit.reading)
        if isinstance(meaning, Redirect) and redirects.takes_detour(ledger, url, meaning, errand, answer):
            continue
        if not isinstance(meaning, Reading):
            if not revisits.keeps_after(url, errand, answer, meaning):
                others.append((url, errand, answer, meaning))
        elif isinstance(answer, Response):
            page = page_row(ledger, url, meaning, errand, answer)
            if not revisits.keeps_despite(url, page, meaning, errand, answer):
                if room.admits(url, meaning):
                    fetched.append(Fetched(url, page, meaning, not url.result))
                _begin_result(ledger, url, errand, answer)
                url.conditions = conditions_from(answer)
    # Pages first, so that a redirect to one of them finds it fetched.
    _store(ledger, fetched)
    for url in room.refused:
        ledger.fetch_again(url)  # the judge refuses it until the limit is raised
    for other in others:
        _record_other(ledger, *other)
    revisits.finish()


def _record_other(
    ledger: Ledger, url: Url, errand: Errand, answer: Response | Failure, meaning: Redirect | Verdict
) -> None:
    if isinstance(meaning, Verdict) and _is_retried(ledger, url, answer, meaning):
        return
    _begin_result(ledger, url, errand, answer)
    if isinstance(meaning, Verdict):
        url.result, url.result_reason = meaning.outcome.value, meaning.reason
        ledger.settle(url)
    elif isinstance(answer, Response):
        redirects.record(ledger, url, meaning, errand, answer)


def _store(ledger: Ledger, fetched: list[Fetched]) -> None:
    # Written first, since judging a page may read its text or that of another in this batch.
    WHOLE_PAGES.delete([url.pk for url, _, _, is_first in fetched if not is_first])
    WHOLE_PAGES.insert([page for _, page, _, _ in fetched])
    traps = TrapWatch(ledger)
    keys: set[int] = set()
    for url, page, reading, _ in fetched:
        url.result = LISTING if reading.format in LISTINGS else PAGE
        ledger.book.keep_page(page)
        ledger.count_page(url, page, 1)
        if fingerprint := packing.unpack_fingerprint(reading.fingerprint):
            keys.update((fingerprint.exact, traps.skeleton_key(url, fingerprint), *fingerprint.bands))
    ledger.filing.look_up(keys)
    for url, _, reading, is_first in fetched:
        frames.record_frames(ledger, url, reading, is_first)
        ledger.settle(url, follow=False)
        ledger.new_content.add(url.pk)
        ledger.note_frame_change(url)
        if is_first and url.result == PAGE:
            traps.observe(url, reading)
        ledger.follow(url, reading.targets, reading.kinds, (url.credit or 1.0) if is_first else 0.0)
    traps.write()
    mirrors.observe(ledger)


def _is_retried(ledger: Ledger, url: Url, answer: Response | Failure, verdict: Verdict) -> bool:
    """Also true when a stored page stays as it is, because its host is merely down."""
    wait = pace.page_retry_in(answer, url.attempts + 1)
    if wait is None and not (url.is_stored and pace.is_transient(answer)):
        return False
    url.attempts += 1
    url.result_reason = verdict.reason
    url.due_at = None if wait is None else ledger.now + wait
    ledger.settle(url)
    return True


def _begin_result(ledger: Ledger, url: Url, errand: Errand, answer: Response | Failure) -> None:
    if url.is_stored:
        ledger.drop_page(url)
    url.status, url.fetched_at = answer.status, errand.ended_at
    url.result = url.result_reason = url.redirect_to = url.trail = ""
    url.due_at, url.attempts, url.priority = None, 0, 0.0
