"""Holds back removals when much of a host vanishes at once, though the rest of it works.

Revisits come one at a time, so the first page to vanish cannot tell a bad deployment from an ordinary
removal. It stays while a sample of the host's other pages is probed, and each further one widens the sample.
"""

import random

from django.db import transaction
from django.db.models import Exists, OuterRef

from crawladmin.crawling.freshness.changes import note_changes, versions_of
from crawladmin.crawling.freshness.policy import source_of
from crawladmin.crawling.freshness.schedules import RevisitSchedules
from crawladmin.crawls import control, jobs
from crawladmin.crawls.events import announce
from crawladmin.crawls.jobs import Steps
from crawladmin.crawls.models import PAGE, Change, Freshness, HeldRemoval, Job, Queue, RemovalHold, Url
from crawladmin.crawls.refresh_report import count_checked
from crawladmin.db import clock
from crawladmin.frontier import FrontierTransaction, frontier_step
from crawladmin.wording import time_of_day
from fetcher.documents.document import Redirect
from fetcher.outcomes import Outcome, Verdict
from fetcher.reasons import Code
from fetcher.scheduling.revisits import DAY

ERROR_PAGE = Verdict(Outcome.FAILED, Code.ERROR_PAGE())
SHARE = 1 / 5  # of a host's pages; when so many vanish, their removal is held
SIZEABLE = 20  # pages; on a smaller host, half must vanish, and at least three
SAMPLE_SIZE = 100
PROBES_FOR_EACH_VANISHED = 10
LONGEST_PROBING = 3600
_AT_ONCE = 100
_SAMPLED_WHOLE = 5000


class HeldRemovals:
    """Adds a batch's vanished pages to their hosts' holds, and drops those that are back. `write()` last."""

    def __init__(self, frontier: FrontierTransaction, revisited: list[Url]) -> None:
        self._frontier = frontier
        holds = frontier.crawl.holds.filter(host__in={url.host for url in revisited})
        self._holds = {hold.host: hold for hold in holds.defer("sample")}
        ids = [url.pk for url in revisited if url.host in self._holds]
        self._held = {removal.url_id: removal for removal in HeldRemoval.objects.filter(url__in=ids)}
        self._keys = {removal.answer_key for removal in self._held.values()}

    def forget(self, url: Url) -> None:
        """Call when a new answer has come for the URL."""
        if removal := self._held.pop(url.pk, None):
            removal.delete()
            self._holds[url.host].size -= 1

    def hold_back(self, url: Url, status: int, key: str, meaning: Redirect | Verdict) -> bool:
        """Holds back the removal that this answer calls for, if it may. Returns whether it did."""
        verdict, now = _removal_verdict(meaning), self._frontier.now
        if verdict is None or url.result != PAGE:
            return False
        if (hold := self._holds.get(url.host)) is None:
            hold = self._frontier.crawl.holds.create(host=url.host, began_at=now, review_at=now)
            self._holds[url.host] = hold
        if hold.state == RemovalHold.State.HELD and now >= hold.until:
            return False
        removal = HeldRemoval(crawl_id=url.crawl_id, hold=hold, url_id=url.pk, status=status)
        removal.outcome, removal.reason, removal.answer_key = *verdict.stored, key
        removal.recheck_at = min(now + DAY, hold.until)
        removal.save()
        hold.size += 1
        return True

    def may_be_error_page(self, url: Url, key: str, has_shrunk: bool) -> bool:
        """Judges a page that is unlike the stored one. The hold finds out if other URLs got it too."""
        if url.result_reason == ERROR_PAGE.reason.stored:
            return False  # a hold has let it through
        hold = self._holds.get(url.host)
        if hold and (key in self._keys or hold.removals.filter(answer_key=key).exists()):
            return True
        return has_shrunk and not (hold and hold.state == RemovalHold.State.HELD)

    def write(self) -> None:
        for hold in self._holds.values():
            hold.review_at = self._frontier.now
            hold.save(update_fields=["size", "review_at"])
        if self._holds:
            jobs.ensure(self._frontier.crawl.pk, "holds")


def _removal_verdict(meaning: Redirect | Verdict) -> Verdict | None:
    if isinstance(meaning, Verdict):
        return None if meaning.outcome is Outcome.LIMIT else meaning
    if meaning.permanent:
        return None  # a site that moves says so
    return Verdict(Outcome.REDIRECT, Code.TEMPORARY_REDIRECT(meaning.target[:200]))


def warning_of(hold: RemovalHold) -> str:
    return (
        f"{hold.size:,} pages of {hold.host} vanished at once. "
        f"They stay in the index until {time_of_day(hold.until)}, in case they come back."
    )


def release(hold: RemovalHold) -> None:
    """Removes the held pages, since the operator says that they are really gone."""
    with transaction.atomic():
        RemovalHold.objects.filter(pk=hold.pk).update(state=RemovalHold.State.RELEASED, review_at=clock.now())
        jobs.request(hold.crawl_id, "holds")


def recheck(hold: RemovalHold) -> None:
    """Revisits the held pages, since the operator says that they are back. Raises `control.Refused`."""
    with transaction.atomic():
        control.start(hold.crawl)
        RemovalHold.objects.filter(pk=hold.pk).update(review_at=clock.now())
        jobs.request(hold.crawl_id, "holds", recheck=hold.pk)


def review_holds(job: Job) -> Steps:
    """The "holds" job: takes each hold that is due one step further."""
    if hold_id := job.arguments.get("recheck"):
        waiting = HeldRemoval.objects.filter(hold_id=hold_id, recheck_at__gt=0)
        while HeldRemoval.objects.filter(pk__in=waiting.values("pk")[:1000]).update(recheck_at=0):
            yield
        RemovalHold.objects.filter(pk=hold_id).update(review_at=0)
    while True:
        with frontier_step(job.crawl_id) as frontier:
            hold = frontier.crawl.holds.filter(review_at__lte=frontier.now).order_by("review_at").first()
            if hold is None or _is_refreshing(job.crawl_id):
                jobs.close(job)
                return
            _REVIEWS[RemovalHold.State(hold.state)](frontier, hold)
            if hold.size:
                hold.save()
            else:
                hold.delete()
        yield


def _is_refreshing(crawl_id: int) -> bool:
    return Job.objects.filter(crawl_id=crawl_id, kind="refresh", state=Job.State.OPEN).exists()


def _hold_or_release(frontier: FrontierTransaction, hold: RemovalHold) -> None:
    """Once the sample has been probed, decides whether enough pages vanished to keep them held."""
    pages = frontier.knowledge.pages_fetched(hold.host)
    hold.sample = hold.sample or (_sample(hold) if pages >= SIZEABLE else [])
    is_waiting = _probe(frontier, hold) or _has_revisits_queued(hold)
    if is_waiting and frontier.now < hold.began_at + LONGEST_PROBING:
        hold.review_at = hold.began_at + LONGEST_PROBING
        return
    if lone := _lone_error_pages(hold):
        _remove(frontier, hold, lone)
        return
    in_sample = HeldRemoval.objects.filter(url_id__in=hold.sample).count()
    # The sample speaks only for a host that was not checked whole.
    by_sample = pages > SAMPLE_SIZE and in_sample >= SHARE * SAMPLE_SIZE
    by_sample = by_sample and not _was_refreshed(frontier, hold)
    if hold.size >= (SHARE * pages if pages >= SIZEABLE else max(pages / 2, 3)) or by_sample:
        hold.state = RemovalHold.State.HELD
        announce(hold.crawl_id, "held", warning_of(hold))
    else:
        hold.state = RemovalHold.State.RELEASED


def _lone_error_pages(hold: RemovalHold) -> list[HeldRemoval]:
    """Returns the suspected error pages that no other URL got. Those are ordinary changes."""
    error_pages = hold.removals.filter(reason=ERROR_PAGE.reason.stored)
    twins = error_pages.filter(answer_key=OuterRef("answer_key")).exclude(pk=OuterRef("pk"))
    return list(error_pages.exclude(Exists(twins))[:_AT_ONCE])


def _was_refreshed(frontier: FrontierTransaction, hold: RemovalHold) -> bool:
    refreshed_at = Freshness.of(hold.crawl_id).refreshed_at
    is_recent = refreshed_at is not None and refreshed_at > frontier.now - LONGEST_PROBING
    return is_recent and all(_is_checked(url, refreshed_at) for url in _unheld(frontier, hold.sample))


def _probe(frontier: FrontierTransaction, hold: RemovalHold) -> bool:
    """Queues the next pages of the sample, and returns whether there were any."""
    due = min(len(hold.sample), PROBES_FOR_EACH_VANISHED * hold.size)
    found, hold.probed = _unheld(frontier, hold.sample[hold.probed : due]), max(due, hold.probed)
    refreshed_at = Freshness.of(hold.crawl_id).refreshed_at
    since = refreshed_at and max(refreshed_at, frontier.now - LONGEST_PROBING)
    unchecked = [source_of(frontier, url) or url for url in found if not _is_checked(url, since)]
    return bool(frontier.revisit(unchecked, head_start=DAY))


def _unheld(frontier: FrontierTransaction, url_ids: list[int]) -> list[Url]:
    held = set(HeldRemoval.objects.filter(url_id__in=url_ids).values_list("url_id", flat=True))
    return frontier.by_ids([url_id for url_id in url_ids if url_id not in held])


def _is_checked(url: Url, since: float | None) -> bool:
    return since is not None and (url.fetched_at or 0) >= since


def _has_revisits_queued(hold: RemovalHold) -> bool:
    queues = Queue.objects.filter(origin__crawl=hold.crawl_id, origin__host=hold.host)
    return queues.filter(Exists(Url.objects.filter(queue=OuterRef("pk"), due_at__gt=0))).exists()


def _sample(hold: RemovalHold) -> list[int]:
    pages = Url.objects.filter(crawl_id=hold.crawl_id, host=hold.host, outcome=Outcome.INDEXED)
    ids = pages.order_by("pk").values_list("pk", flat=True)
    found = list(ids[:_SAMPLED_WHOLE])
    if len(found) == _SAMPLED_WHOLE:
        starts = random.sample(range(found[0], ids.reverse()[0]), SAMPLE_SIZE)
        found = list({ids.filter(pk__gte=start)[0] for start in starts})
    return random.sample(found, min(len(found), SAMPLE_SIZE))


def _recheck_some(frontier: FrontierTransaction, hold: RemovalHold) -> None:
    """Revisits held pages. One that is back leaves the hold. After the hold, any other leaves the index."""
    removals = hold.removals.order_by("recheck_at")
    due = list(removals.filter(recheck_at__lte=frontier.now).values_list("url_id", flat=True)[:_AT_ONCE])
    found = frontier.by_ids(due)
    frontier.revisit(found)
    removals.filter(url_id__in=due).update(recheck_at=frontier.now + DAY)
    # The rules have taken these out meanwhile, so no answer will come for them.
    refused = [url.pk for url in found if url.verdict or not url.is_stored]
    hold.size -= removals.filter(url_id__in=refused).delete()[0]
    hold.review_at = removals.values_list("recheck_at", flat=True).first() or 0


def _remove_some(frontier: FrontierTransaction, hold: RemovalHold) -> None:
    _remove(frontier, hold, list(hold.removals.order_by("pk")[:_AT_ONCE]))


def _remove(frontier: FrontierTransaction, hold: RemovalHold, chosen: list[HeldRemoval]) -> None:
    removals = {removal.url_id: removal for removal in chosen}
    hold.removals.filter(url_id__in=removals).delete()
    hold.size = hold.size - len(removals) if removals else 0
    found = [url for url in frontier.by_ids(removals) if url.result == PAGE]
    versions = versions_of(removals)
    frontier.load_pages(found)
    for url in found:
        _apply_removal(frontier, url, removals[url.pk])
    note_changes(frontier, [(url, Change.Kind.GONE, versions[url.pk]) for url in found if not url.is_stored])
    if any(url.due_at is not None for url in found):
        control.reopen_if_finished(frontier.crawl)
    if frontier.crawl.stays_fresh:
        RevisitSchedules(frontier, found).save(Freshness.of(hold.crawl_id))


def _apply_removal(frontier: FrontierTransaction, url: Url, removal: HeldRemoval) -> None:
    if removal.reason == ERROR_PAGE.reason.stored:
        # The new page was not stored. Fetched again, it replaces the page like any other change.
        frontier.fetch_to_replace(url, removal.reason)
    else:
        count_checked(url.crawl_id, [url.fetched_at or 0])
        frontier.remove_page(url, removal.outcome, removal.reason, removal.status)


_REVIEWS = {
    RemovalHold.State.PROBING: _hold_or_release,
    RemovalHold.State.HELD: _recheck_some,
    RemovalHold.State.RELEASED: _remove_some,
}
