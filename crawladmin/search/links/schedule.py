"""Decides when a crawl's links are analysed again. The supervisor polls this, so it imports nothing heavy."""

from collections import defaultdict
from pathlib import Path

from django.utils import timezone

from crawladmin.crawls.models import Crawl, Job, Tally
from crawladmin.db import clock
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


class CrawlSnapshot:
    """A crawl's present state, to compare with the manifest of its last analysis."""

    def __init__(self, crawl: Crawl, tally: dict[str, int], jobs: dict[str, tuple[int, str]]) -> None:
        """`jobs` has the id and state of the latest job of each kind."""
        (apply_id, applying), (reevaluation_id, reevaluating), (analysis_id, analysing), (_, importing) = (
            jobs.get(kind, (0, "")) for kind in ("apply", "settle", JOB, "import")
        )
        self.crawl = crawl
        self.pages = tally.get(Tally.PAGES, 0)
        self.applied = apply_id
        # It changes with anything that could change the analysis.
        self.stamp = [apply_id, reevaluation_id, *(tally.get(name, 0) for name in _GRAPH_COUNTS)]
        self.is_busy = Job.State.OPEN in (applying, analysing, importing) or (
            reevaluating == Job.State.OPEN and crawl.state != Crawl.State.RUNNING
        )
        # A failed analysis waits for its retry, unless the rules have been applied anew.
        self.has_failed = analysing == Job.State.FAILED and analysis_id > apply_id

    def is_current(self) -> bool:
        manifest = intact_manifest(self.crawl.pk)
        return manifest["stamp"] == self.stamp if manifest else not self.pages

    def is_due(self) -> bool:
        if self.is_busy or self.has_failed or self.is_current():
            return False
        if self.crawl.state != Crawl.State.RUNNING or self.crawl.waiting_since:
            return True
        least_rest = min(max(MIN_REST_SECONDS, self.pages / _PAGES_FOR_EACH_SECOND), 6 * MIN_REST_SECONDS)
        if (manifest := intact_manifest(self.crawl.pk)) is None:
            return (timezone.now() - self.crawl.state_changed_at).total_seconds() >= least_rest
        rested = abs(clock.now() - manifest["ended_at"])  # the clock may have been set back since
        return (
            manifest["applied"] != self.applied
            or (self.pages >= GROWTH * manifest["pages"] and rested >= least_rest)
            or rested >= max(LONG_REST_SECONDS, _LONG_REST_FACTOR * manifest["seconds"])
        )


def snapshots(only_crawl_id: int | None) -> list[CrawlSnapshot]:
    crawls = Crawl.visible() if only_crawl_id is None else Crawl.visible().filter(pk=only_crawl_id)
    tallies: dict[int, dict[str, int]] = defaultdict(dict)
    totals = Tally.objects.filter(crawl__in=crawls, host=Tally.WHOLE_CRAWL, name__in=_GRAPH_COUNTS)
    for crawl_id, name, count in totals.values_list("crawl_id", "name", "count"):
        tallies[crawl_id][name] = count
    jobs: dict[int, dict[str, tuple[int, str]]] = defaultdict(dict)
    for crawl_id, kind, pk, state in Job.objects.order_by("pk").values_list("crawl", "kind", "pk", "state"):
        jobs[crawl_id][kind] = pk, state
    crawls = crawls.only("state", "state_changed_at", "waiting_since")
    return [CrawlSnapshot(crawl, tallies[crawl.pk], jobs[crawl.pk]) for crawl in crawls]


def intact_manifest(crawl_id: int) -> storage.Manifest | None:
    """Returns the manifest of the analysis in use, if its files are intact."""
    if (manifest := storage.read_manifest(crawl_id, storage.LINKS)) is None:
        return None
    folder = storage.folder_of(crawl_id) / manifest["folder"]
    is_intact = array_sizes(folder) == manifest["sizes"] and storage.is_intact(folder / "anchors")
    return manifest if is_intact else None


def array_sizes(folder: Path) -> dict[str, int]:
    try:
        return {path.name: path.stat().st_size for path in folder.glob("*.npy")}
    except FileNotFoundError:  # a newer analysis has just replaced it
        return {}
