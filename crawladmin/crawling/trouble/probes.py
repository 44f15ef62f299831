"""Chooses the probe: the request that tests whether an origin works. A page known to be good is best."""

import random
from collections.abc import Iterator
from typing import NamedTuple

from crawladmin.crawling.trouble.health import ROBOTS_ID, Health, health_of, save_all
from crawladmin.crawls import stored_pages
from crawladmin.crawls.models import PAGE, Queue, Url
from crawladmin.frontier import FrontierTransaction, facts_of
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
    """Returns the first folder of the URL's path: "/" if it has none, and "" for the front page."""
    target = urls.split(url).target
    first, slash, _ = target.partition("?")[0][1:].partition("/")
    return "" if target == "/" else f"/{first[:100]}/" if slash else "/"


def has_good_page(health: Health, unlike: str = "") -> bool:
    """Whether some stored page differs from the suspect answers, and from the one with the key `unlike`."""
    return any(_without_notice(health, _good_pages(health), {unlike}))


def next_probe(frontier: FrontierTransaction, origin_id: int) -> Probe | None:
    """Returns None if no probe is needed now, because the origin's state has just changed."""
    health = health_of(frontier, [origin_id])[origin_id]
    if health.evidence.hop:
        url_id, target, chain = health.evidence.hop
        (url,) = frontier.by_ids([url_id])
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
    """Returns None if no URL can show trouble, so that the deferred answers must be accepted."""
    frontier, evidence = health.frontier, health.evidence
    if not evidence.recent:
        return None
    stored, tried = _good_pages(health), {seen.url_id for seen in evidence.suspects}
    if evidence.recent[-1].kind not in ERRORS and not any(_without_notice(health, stored)):
        return None
    is_stored_due = bool(stored) and _is_stored_page_due(health)
    # A URL that was dead or a redirect before cannot show that the host is back.
    waiting = [] if is_stored_due else _queued_urls(health)
    waiting = [url for url in waiting if not stored or url.is_stored or not url.result]
    untried = [url for url in (*stored, *waiting) if url.pk not in tried]
    if probe := next(_without_notice(health, _best_first(health, untried)), None):
        return probe
    if not evidence.shows_trouble or tried == {ROBOTS_ID}:
        return None
    # Those tried longest ago come first, and of those the stored pages.
    recent = frontier.by_ids([seen.url_id for seen in evidence.recent])
    again = [url for url in recent if _is_allowed(frontier, facts_of(url))]
    return next(_without_notice(health, sorted(again, key=lambda url: not url.is_stored)), None)


def _is_stored_page_due(health: Health) -> bool:
    """New URLs may be dead. So once probes are rare they get every other one, and none on the last day."""
    origin, frontier = health.origin, health.frontier
    if not origin.backed_off or health.evidence.is_promising:
        return False
    last = frontier.by_id(abs(health.evidence.recent[-1].url_id))
    return not (last and last.is_stored) or (_is_last_day(health) and not origin.gone)


def _is_last_day(health: Health) -> bool:
    now = health.frontier.now
    return now - (health.origin.trouble_since or now) > politeness.GRACE_SECONDS - politeness.DAY


def _best_first(health: Health, candidates: list[Url]) -> list[Url]:
    """Sorts the URLs by how much their answers would tell about the origin, given those that have failed."""
    frontier, origin, suspects = health.frontier, health.origin, health.evidence.suspects
    kind, failed_folders = health.evidence.recent[-1].kind, {seen.folder for seen in suspects}
    stays_near = kind == Kind.DOWN and origin.failures < _PROBES_NEARBY
    # A front page is often cached, and proves little. But a rebuilt site may have no other old page.
    is_rebuilt = kind in (Kind.MISSING, Kind.MOVED) and any(seen.is_revisit for seen in suspects)
    wants_front_page = (is_rebuilt and origin.failures >= _PROBES_BEFORE_FRONT_PAGE) or _is_last_day(health)

    def drawbacks(url: Url) -> tuple[object, ...]:
        folder, is_last_good = folder_of(url.url), url.pk == health.evidence.good_url_id
        is_front_page = url.is_stored and not folder and not is_last_good
        return (
            not (is_front_page and wants_front_page),
            bool(frontier.rules.quota_key(url.url)),
            # Until a probe has failed, only a stored page can end the doubt at once.
            not (origin.failures or url.is_stored),
            not (is_last_good and not origin.failures),
            is_front_page,
            (folder in failed_folders) != stays_near,
            not url.is_stored,
            url.is_stored and frontier.page(url).size > _LARGE_BODY,
            -(url.fetched_at or 0),
        )

    return sorted(candidates, key=drawbacks)


def _good_pages(health: Health) -> list[Url]:
    """Returns a sample of the origin's stored pages: the oldest, the newest, and some from between."""
    frontier, origin = health.frontier, health.origin
    recent_ids = [seen.url_id for seen in health.evidence.recent]
    found = frontier.by_ids([health.evidence.good_url_id, *recent_ids])
    found += frontier.find_all([f"{origin.root}/"]).values()
    for outcome in _OUTCOMES if origin.gone else _OUTCOMES[:-1]:
        pages = Url.objects.filter(crawl_id=origin.crawl_id, host=origin.host, outcome=outcome).order_by("pk")
        first = frontier.load(pages[:_SAMPLE])
        found += first
        if len(first) == _SAMPLE:
            last = frontier.load(pages.reverse()[:_SAMPLE])
            start = random.randint(first[-1].pk, last[0].pk)
            found += last + frontier.load(pages.filter(pk__gt=start)[:_SAMPLE])
            break
    frontier.load_pages(found)
    return [
        url
        for url in {url.pk: url for url in found}.values()
        if url.result == PAGE
        and url.url.startswith(f"{origin.root}/")
        and frontier.page(url).stored_bytes
        and _is_allowed(frontier, facts_of(url))
    ]


def _queued_urls(health: Health) -> list[Url]:
    """Returns a sample from both ends of the origin's queues, and from outside the folders that failed."""
    frontier, origin = health.frontier, health.origin
    queue_ids = Queue.objects.filter(origin=origin, size__gt=0).values_list("pk", flat=True)[:_SAMPLE]
    found: list[Url] = []
    for queue_id in queue_ids:
        queued = Url.objects.filter(queue_id=queue_id).order_by("due_at", "priority", "pk")
        found += frontier.load(queued[:_SAMPLE]) + frontier.load(queued.reverse()[:_SAMPLE])
    failed = {seen.folder for seen in health.evidence.suspects} - {"", "/"}
    if found and all(folder_of(url.url) in failed for url in found):
        others = Url.objects.filter(queue_id__in=list(queue_ids))
        for folder in failed:
            others = others.exclude(url__startswith=origin.root + folder)
        found += frontier.load(others[:_SAMPLE])
    frontier.load_pages(found)
    return [url for url in found if url.due_at is not None and frontier.allows(url)]


def _without_notice(health: Health, found: list[Url], more_keys: set[str] | None = None) -> Iterator[Url]:
    """Leaves out the outage notice itself: the page that the suspect answers show, or redirect to."""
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
    """Whether the rules allow the probe. It may go to an origin that counts as gone."""
    verdict = judge_url(facts, frontier.rules.urls, frontier.knowledge)
    return verdict is None or verdict.outcome is Outcome.GONE
