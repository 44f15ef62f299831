"""Choosing the URL that asks whether an origin works: a page known to be good, where there is one."""

import random
from collections.abc import Iterator
from typing import NamedTuple

from crawladmin.crawling.trouble.health import ROBOTS_ID, Health, health_of, save_all
from crawladmin.crawls import stored_pages
from crawladmin.crawls.models import PAGE, Queue, Url
from crawladmin.frontier import FrontierTransaction
from crawladmin.frontier.transaction import facts_of
from fetcher import urls
from fetcher.compare.page_keys import page_keys
from fetcher.outcomes import Outcome
from fetcher.rules.judge import UrlFacts, judge_url
from fetcher.scheduling import politeness
from fetcher.trouble.signatures import ERRORS, Kind

_SAMPLE = 40
_LARGE_BODY = 1024**2
# A dead server behind one folder gets this many probes before another folder is tried.
_PROBES_NEARBY = 4
_PROBES_BEFORE_FRONT_PAGE = 2
_OUTCOMES = (Outcome.INDEXED, Outcome.FILTERED, Outcome.NOINDEX, Outcome.FOLLOWED, Outcome.GONE)


class Probe(NamedTuple):
    url: Url
    target: str  # what to request: the URL, or where it has redirected
    redirect_chain: str


def folder_of(url: str) -> str:
    """The first folder of its path, "/" if it has none, and nothing for the front page."""
    target = urls.split(url).target
    first, slash, _ = target.partition("?")[0][1:].partition("/")
    return "" if target == "/" else f"/{first[:100]}/" if slash else "/"


def has_good_page(health: Health, unlike: str = "") -> bool:
    """Whether some stored page is known to answer otherwise than the answers in doubt, and `unlike`."""
    return any(_unlike(health, _stored_pages(health), {unlike}))


def next_probe(frontier: FrontierTransaction, origin_id: int) -> Probe | None:
    """None if there is to be none just now, since the origin's state has changed."""
    health = health_of(frontier, [origin_id])[origin_id]
    if health.evidence.hop:
        url_id, target, chain = health.evidence.hop
        (url,) = frontier.book.by_ids([url_id])
        if _is_allowed(frontier, facts_of(url)._replace(url=target, parts=urls.split(target))):
            return Probe(url, target, chain)
        health.evidence.hop = []
        health.fail(health.evidence.label, is_down=False)
    elif chosen := _choose(health):
        return Probe(chosen, chosen.url, chosen.redirect_chain)
    else:
        health.evidence.assume_health()
    save_all([health])
    return None


def _choose(health: Health) -> Url | None:
    """None if nothing can show trouble, so that the answers in doubt must count."""
    frontier, evidence = health.frontier, health.evidence
    if not evidence.recent:
        return None
    stored, tried = _stored_pages(health), {seen.url_id for seen in evidence.suspects}
    if evidence.recent[-1].kind not in ERRORS and not any(_unlike(health, stored)):
        return None
    is_stored_due = bool(stored) and _is_stored_page_due(health)
    # A URL that was dead or a redirect before cannot show that the host is back.
    waiting = [] if is_stored_due else _waiting(health)
    waiting = [url for url in waiting if not stored or url.is_stored or not url.result]
    untried = [url for url in (*stored, *waiting) if url.pk not in tried]
    order = _Order(health)
    if probe := next(_unlike(health, sorted(untried, key=order.of)), None):
        return probe
    if not evidence.shows_trouble or tried == {ROBOTS_ID}:
        return None
    # Those tried longest ago come first, and of those the stored pages.
    again = [
        url
        for url in frontier.book.by_ids([seen.url_id for seen in evidence.recent])
        if _is_allowed(frontier, facts_of(url))
    ]
    return next(_unlike(health, sorted(again, key=lambda url: not url.is_stored)), None)


def _is_stored_page_due(health: Health) -> bool:
    """Probes are rare by now, and new URLs may be dead. They get every other one, and none at the end."""
    origin, frontier = health.origin, health.frontier
    if not origin.backed_off or health.evidence.is_promising:
        return False
    last = frontier.book.by_id(abs(health.evidence.recent[-1].url_id))
    return not (last and last.is_stored) or (_is_last_day(health) and not origin.gone)


def _is_last_day(health: Health) -> bool:
    now = health.frontier.now
    return now - (health.origin.trouble_since or now) > politeness.GRACE_SECONDS - politeness.DAY


class _Order:
    """Which URL tells most about the origin, given those that have failed."""

    def __init__(self, health: Health) -> None:
        self._health = health
        origin, suspects = health.origin, health.evidence.suspects
        kind = health.evidence.recent[-1].kind
        self._failed_folders = {seen.folder for seen in suspects}
        self._stays_near = kind == Kind.DOWN and origin.failures < _PROBES_NEARBY
        # A front page is often cached, and proves little. But a rebuilt site may have no other old page.
        is_rebuilt = kind in (Kind.MISSING, Kind.MOVED) and any(seen.is_revisit for seen in suspects)
        is_rebuilt &= origin.failures >= _PROBES_BEFORE_FRONT_PAGE
        self._wants_front_page = is_rebuilt or _is_last_day(health)

    def of(self, url: Url) -> tuple[object, ...]:
        frontier, origin, folder = self._health.frontier, self._health.origin, folder_of(url.url)
        is_last_good = url.pk == self._health.evidence.good_url_id
        is_front_page = url.is_stored and not folder and not is_last_good
        is_elsewhere = folder not in self._failed_folders
        return (
            not (is_front_page and self._wants_front_page),
            bool(frontier.rules.quota_key(url.url)),
            # Until a probe has failed, only a stored page can settle the matter at once.
            not (origin.failures or url.is_stored),
            not (is_last_good and not origin.failures),
            is_front_page,
            is_elsewhere == self._stays_near,
            not url.is_stored,
            url.is_stored and frontier.book.page(url).size > _LARGE_BODY,
            -(url.fetched_at or 0),
        )


def _stored_pages(health: Health) -> list[Url]:
    """A sample, from both ends of the crawl and from between."""
    frontier, origin = health.frontier, health.origin
    recent_ids = [seen.url_id for seen in health.evidence.recent]
    found = frontier.book.by_ids([health.evidence.good_url_id, *recent_ids])
    found += frontier.book.find_all([f"{origin.root}/"]).values()
    where = f"crawl_id = %s AND host = %s AND outcome = %s AND id > %s ORDER BY id {{}} LIMIT {_SAMPLE}"
    for outcome in _OUTCOMES if origin.gone else _OUTCOMES[:-1]:
        key = origin.crawl_id, origin.host, outcome.value
        first = frontier.book.select(where.format("ASC"), *key, 0)
        found += first
        if len(first) == _SAMPLE:
            last = frontier.book.select(where.format("DESC"), *key, 0)
            start = random.randint(first[-1].pk, last[0].pk)
            found += last + frontier.book.select(where.format("ASC"), *key, start)
            break
    frontier.book.load_pages(found)
    return [
        url
        for url in {url.pk: url for url in found}.values()
        if url.result == PAGE
        and url.url.startswith(f"{origin.root}/")
        and frontier.book.page(url).stored_bytes
        and _is_allowed(frontier, facts_of(url))
    ]


def _waiting(health: Health) -> list[Url]:
    """A sample, from both ends of each queue and from outside the folders that have failed."""
    frontier, origin = health.frontier, health.origin
    where = f"queue_id = %s ORDER BY due_at {{0}}, priority {{0}}, id {{0}} LIMIT {_SAMPLE}"
    queue_ids = Queue.objects.filter(origin=origin, size__gt=0).values_list("pk", flat=True)[:_SAMPLE]
    found = [
        url
        for pk in queue_ids
        for end in ("ASC", "DESC")
        for url in frontier.book.select(where.format(end), pk)
    ]
    failed = {seen.folder for seen in health.evidence.suspects} - {"", "/"}
    if found and all(folder_of(url.url) in failed for url in found):
        others = Url.objects.filter(queue_id__in=list(queue_ids))
        for folder in failed:
            others = others.exclude(url__startswith=origin.root + folder)
        found += frontier.book.by_ids(list(others.values_list("pk", flat=True)[:_SAMPLE]))
    frontier.book.load_pages(found)
    return [url for url in found if url.due_at is not None and frontier.allows(url)]


def _unlike(health: Health, found: list[Url], more_keys: set[str] | None = None) -> Iterator[Url]:
    """Less the notice itself: the page that the answers in doubt show, or redirect to."""
    suspects = health.evidence.suspects
    keys = {seen.key for seen in suspects} | (more_keys or set())
    # A rebuilt site often sends its old URLs to its front page for good. Nor is that page behind an error.
    is_error = any(seen.kind in ERRORS for seen in suspects[-1:])
    if is_error or any(seen.kind == Kind.MOVED and seen.is_revisit for seen in suspects):
        keys.discard(f"{health.origin.root}/")
    for url in found:
        if url.url in keys or url.url.partition("?")[0] in keys:
            continue
        document = stored_pages.documents_of([url.pk], frames=False).get(url.pk) if url.is_stored else None
        if document is None or keys.isdisjoint(page_keys(url.url, document)[:2]):
            yield url


def _is_allowed(frontier: FrontierTransaction, facts: UrlFacts) -> bool:
    """Being on a host that is taken for gone is the one refusal that a probe passes."""
    verdict = judge_url(facts, frontier.rules.urls, frontier.knowledge)
    return verdict is None or verdict.outcome is Outcome.GONE
