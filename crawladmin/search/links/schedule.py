"""When a crawl's links are analysed again. The supervisor asks this, so it imports nothing heavy."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from django.utils import timezone

from crawladmin.crawls.models import Crawl, Job, Tally
from crawladmin.db import clock, sql
from crawladmin.search.index import storage

JOB = "links"
GROWTH = 2
# Not the requests: a revisit that finds no change must not call for an analysis.
_GRAPH_COUNTS = (Tally.PAGES, Tally.STORED_BYTES, Tally.RESTRICTION_CHANGES, "indexed", "redirect")
MIN_REST_SECONDS = 20
_PAGES_FOR_EACH_SECOND = 200  # of rest: a crawl that grows faster would soon outdate the analysis
# A crawl that changes without doubling is analysed after this rest, or 50 times the last run if longer.
LONG_REST_SECONDS = 600
_LONG_REST_FACTOR = 50


@dataclass(frozen=True, slots=True)
class CrawlSnapshot:
    """A crawl as it is now, to hold against the note that its last analysis left."""

    crawl_id: int
    is_running: bool
    seconds_in_state: float
    pages: int
    applied: int  # the id of the latest job that applied the rules
    stamp: list[int]  # changes with anything that could change the analysis
    is_busy: bool  # rules are being applied, or links analysed
    has_failed: bool

    def is_current(self) -> bool:
        note = sound_note(self.crawl_id)
        return note["stamp"] == self.stamp if note else not self.pages

    def is_due(self) -> bool:
        if self.is_busy or self.has_failed or self.is_current():
            return False
        if not self.is_running:
            return True
        least_rest = min(max(MIN_REST_SECONDS, self.pages / _PAGES_FOR_EACH_SECOND), 6 * MIN_REST_SECONDS)
        if (note := sound_note(self.crawl_id)) is None:
            return self.seconds_in_state >= least_rest
        rested = abs(clock.now() - note["ended_at"])  # the clock may have been set back since
        return (
            note["applied"] != self.applied
            or (self.pages >= GROWTH * note["pages"] and rested >= least_rest)
            or rested >= max(LONG_REST_SECONDS, _LONG_REST_FACTOR * note["seconds"])
        )


def snapshots(only_crawl_id: int | None) -> list[CrawlSnapshot]:
    tallies: dict[int, dict[str, int]] = defaultdict(dict)
    counts = "SELECT crawl_id, name, count FROM crawls_tally WHERE host = '' AND crawl_id IN ({})"
    crawls = Crawl.visible().only("state", "state_changed_at", "waiting_since")
    found = {crawl.pk: crawl for crawl in crawls if only_crawl_id in (None, crawl.pk)}
    for crawl_id, name, count in sql.rows_in(counts, found):
        tallies[crawl_id][name] = count
    jobs: dict[int, dict[str, tuple[int, str]]] = defaultdict(dict)
    for crawl_id, kind, pk, state in sql.rows("SELECT crawl_id, kind, id, state FROM crawls_job ORDER BY id"):
        jobs[crawl_id][kind] = pk, state
    return [_snapshot(crawl, tallies[pk], jobs[pk]) for pk, crawl in found.items()]


def sound_note(crawl_id: int) -> storage.Note | None:
    """The note of the analysis in use, if its files are whole."""
    if (note := storage.read_note(crawl_id, storage.LINKS)) is None:
        return None
    folder = storage.folder_of(crawl_id) / note["folder"]
    is_whole = array_sizes(folder) == note["sizes"] and storage.is_intact(folder / "anchors")
    return note if is_whole else None


def array_sizes(folder: Path) -> dict[str, int]:
    try:
        return {path.name: path.stat().st_size for path in folder.glob("*.npy")}
    except FileNotFoundError:  # a newer analysis has just replaced it
        return {}


def _snapshot(crawl: Crawl, tally: dict[str, int], jobs: dict[str, tuple[int, str]]) -> CrawlSnapshot:
    applied, reevaluated, links = (jobs.get(kind, (0, "")) for kind in ("apply", "settle", JOB))
    return CrawlSnapshot(
        crawl.pk,
        is_running=crawl.state == Crawl.State.RUNNING and not crawl.waiting_since,
        seconds_in_state=(timezone.now() - crawl.state_changed_at).total_seconds(),
        pages=tally.get(Tally.PAGES, 0),
        applied=applied[0],
        stamp=[applied[0], reevaluated[0], *(tally.get(name, 0) for name in _GRAPH_COUNTS)],
        is_busy=Job.State.OPEN in (applied[1], links[1], jobs.get("import", (0, ""))[1])
        or (reevaluated[1] == Job.State.OPEN and crawl.state != Crawl.State.RUNNING),
        # A failed analysis waits for its retry, unless the rules have been applied anew.
        has_failed=links[1] == Job.State.FAILED and links[0] > applied[0],
    )
