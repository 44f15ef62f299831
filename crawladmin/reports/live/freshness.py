"""A crawl's layers and changes, for screens. Nothing here costs more in a large crawl."""

from dataclasses import dataclass

import numpy as np
from django.db.models import Q

from crawladmin.crawling.freshness.policy import tally_name
from crawladmin.crawling.freshness.schedules import beliefs_of
from crawladmin.crawls.models import (
    Change,
    Crawl,
    Freshness,
    HeldRemoval,
    RemovalHold,
    RevisitSchedule,
    Tally,
)
from crawladmin.crawls.settings.validation import DEFAULTS
from crawladmin.db import clock
from crawladmin.reports.live.lists import PAGE_SIZE, Paged, number_in, paged
from fetcher.scheduling import revisits
from fetcher.scheduling.revisits import DAY, Layer

LABELS = {
    Layer.REALTIME: "Real-time",
    Layer.DAILY: "Daily",
    Layer.BASE: "Base",
    Layer.FEEDS: "Feeds",
    Layer.SITEMAPS: "Sitemaps",
}
MOST_COUNTED = 10_000
_SAMPLE_SIZE = 2000


@dataclass(frozen=True, slots=True)
class LayerFigures:
    layer: str
    label: str
    size: int
    budget: int | None
    queued: int  # this and the next two stop at MOST_COUNTED
    due: int
    due_today: int
    percent_fresh: float | None


@dataclass(frozen=True, slots=True)
class Overview:
    layers: list[LayerFigures]
    percent_fresh: float | None  # weighted by score
    segment: int  # today's, from 1
    segment_size: int
    cycle_days: int


def overview_of(crawl: Crawl) -> Overview:
    now, tally, budgets = clock.now(), Tally.of(crawl.pk), Freshness.of(crawl.pk).budgets
    cycle_days = crawl.options.get("cycle_days", DEFAULTS.cycle_days)
    fresh = _percent_fresh(crawl.pk, now)
    layers = [
        LayerFigures(
            layer.value,
            label,
            size=tally.get(tally_name(layer), 0),
            budget=budgets.get(layer),
            queued=_count(crawl.pk, layer, next_at=None),
            due=_count(crawl.pk, layer, next_at__lte=now),
            due_today=_count(crawl.pk, layer, next_at__gt=now, next_at__lte=now + DAY),
            percent_fresh=fresh.get(layer),
        )
        for layer, label in LABELS.items()
    ]
    segment_size = round(tally.get(tally_name(Layer.BASE), 0) / cycle_days)
    return Overview(layers, fresh.get(""), revisits.segment_at(now, cycle_days) + 1, segment_size, cycle_days)


def list_layer(crawl_id: int, layer: str, after: str) -> Paged[RevisitSchedule]:
    """Lists a layer's URLs that are not queued, the next due first. The cursor is a URL's id."""
    rows = RevisitSchedule.objects.filter(crawl_id=crawl_id, layer=layer, next_at__isnull=False)
    if last := rows.filter(pk=number_in(after)).first():
        rows = rows.filter(Q(next_at__gt=last.next_at) | Q(pk__gt=last.pk), next_at__gte=last.next_at)
    found = rows.select_related("url").order_by("next_at", "pk")[: PAGE_SIZE + 1]
    return paged(list(found), lambda schedule: schedule.pk)


def list_changes(crawl_id: int, kind: str, after: str) -> Paged[Change]:
    """Lists the crawl's changes, the newest first."""
    rows = Change.objects.filter(crawl_id=crawl_id, **({"kind": kind} if kind else {}))
    if last := number_in(after):
        rows = rows.filter(pk__lt=last)
    found = rows.select_related("url").defer("old_content").order_by("-pk")[: PAGE_SIZE + 1]
    return paged(list(found), lambda change: change.pk)


def list_held(hold: RemovalHold, after: str) -> Paged[HeldRemoval]:
    found = hold.removals.filter(pk__gt=number_in(after)).select_related("url").order_by("pk")
    return paged(list(found[: PAGE_SIZE + 1]), lambda removal: removal.pk)


def _count(crawl_id: int, layer: Layer, **when: float | None) -> int:
    rows = RevisitSchedule.objects.filter(crawl_id=crawl_id, layer=layer, **when)
    return rows.values("layer")[:MOST_COUNTED].count()  # a column of the index, so that no row is read


def _percent_fresh(crawl_id: int, now: float) -> dict[str, float]:
    """Estimates each layer's freshness from a sample, and under "" that of all layers."""
    sample = RevisitSchedule.objects.filter(crawl_id=crawl_id).order_by("slot")[:_SAMPLE_SIZE]
    rows = sample.values_list("layer", "score", "url__fetched_at", "belief")
    if not (found := [row for row in rows if row[1] > 0 and row[2] is not None]):
        return {}
    layers, scores, fetched_at = (np.array([row[column] for row in found]) for column in range(3))
    chances = revisits.chance_fresh(beliefs_of(row[3] for row in found), now - fetched_at)
    groups = {"": layers != "", **{layer: layers == layer for layer in set(layers.tolist())}}
    return {name: 100 * float(np.average(chances[at], weights=scores[at])) for name, at in groups.items()}
