"""Follows a corrected page to its other URLs: those that it moves to, and those of its duplicates."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Max

from crawladmin.crawls import change_log
from crawladmin.crawls.models import Change, Url
from crawladmin.crawls.signals import PageMoves
from crawladmin.db import sql
from crawladmin.db.concurrency import lock_crawl
from crawladmin.frontier import first_with_fingerprints
from crawladmin.search.models import Correction, Successor
from fetcher.compare import similarity
from fetcher.parse import packing


class Place(NamedTuple):
    """A URL at which a correction applies."""

    correction: Correction
    url: str
    is_temporary: bool = False


class _Row(NamedTuple):
    id: int
    redirect_to: str
    redirect_permanent: bool
    canonical: str | None
    packed: bytes | None  # None unless a page is stored

    @property
    def fingerprint(self) -> int | None:
        return _exact(bytes(self.packed or b""))


def places_in(crawl_id: int) -> list[Place]:
    """The corrected URLs first, and then their successors."""
    corrections = {each.pk: each for each in Correction.objects.filter(crawl_id=crawl_id).order_by("-pk")}
    if not corrections:
        return []
    found = Successor.objects.filter(correction__crawl_id=crawl_id).order_by("-correction_id", "pk")
    return [Place(each, each.url) for each in corrections.values()] + [
        Place(corrections[pk], url, is_temporary)
        for pk, url, is_temporary in found.values_list("correction_id", "url", "is_temporary")
        if pk in corrections
    ]


def trace(crawl_id: int, places: list[Place]) -> list[Place]:
    """The further URLs under which this crawl has these pages. They may have been corrected in another."""
    seen = {place[:2] for place in places}
    found: list[Place] = []
    ahead = [*_copies(crawl_id, places), *_next_places(crawl_id, places)]
    while new := {place[:2]: place for place in ahead if place[:2] not in seen}:
        seen.update(new)
        found += new.values()
        ahead = list(_next_places(crawl_id, list(new.values())))
    return found


def follow(crawl_id: int, places: list[Place]) -> None:
    """Stores these places and those that they lead to, since a redirect or a duplicate may not last."""
    for correction in {place.correction for place in places if place.correction.last_url_id is None}:
        _describe(correction)
    stored = {place[:2] for place in places_in(crawl_id)}
    new = [place for place in (*places, *trace(crawl_id, places)) if place[:2] not in stored]
    Successor.objects.bulk_create((Successor(**place._asdict()) for place in new), ignore_conflicts=True)
    index_again(crawl_id, {place.url for place in new})


def follow_all(crawl_id: int) -> None:
    if Correction.objects.filter(crawl_id=crawl_id).exists():
        with transaction.atomic():
            lock_crawl(crawl_id)
            follow(crawl_id, places_in(crawl_id))


def follow_moves(crawl_id: int, moves: PageMoves, **signal: Any) -> None:
    # Plain SQL, since every batch of every crawl asks.
    if not sql.rows("SELECT 1 FROM search_correction WHERE crawl_id = %s LIMIT 1", crawl_id):
        return
    by_url: dict[str, list[Place]] = defaultdict(list)
    by_fingerprint: dict[int | None, set[Correction]] = defaultdict(set)
    for place in places_in(crawl_id):
        by_url[place.url].append(place)
        by_fingerprint[place.correction.fingerprint].add(place.correction)
    for url in moves.returned:
        _end_detours(crawl_id, by_url[url])
    moved = [place for url in moves.left for place in by_url[url]]
    moved += [place._replace(url=new) for old, new in moves.replaced for place in by_url[old]]
    for url, packed in moves.entered.items():
        if (fingerprint := _exact(packed)) is not None:
            moved += [Place(correction, url) for correction in by_fingerprint[fingerprint]]
            if edited := [place.correction.pk for place in by_url[url] if not place.is_temporary]:
                Correction.objects.filter(pk__in=edited).update(fingerprint=fingerprint)
    if moved:
        follow(crawl_id, moved)


def index_again(crawl_id: int, urls: Collection[str]) -> None:
    change_log.append(crawl_id, [row.id for row in _rows(crawl_id, urls).values()])


def _describe(correction: Correction) -> None:
    """Notes how the page can be told from the crawl's others."""
    row = _rows(correction.crawl_id, [correction.url]).get(correction.url)
    correction.fingerprint = _last_fingerprint(correction.url, row) if row else None
    has_moved = row and row.redirect_to
    correction.last_url_id = row.id if row and has_moved else Url.objects.aggregate(last=Max("pk"))["last"]
    correction.save(update_fields=["fingerprint", "last_url_id"])


def _last_fingerprint(url: str, row: _Row) -> int | None:
    """A page that has gone or moved has left its text in the list of changes."""
    change = Change.objects.filter(url_id=row.id).first() if row.packed is None else None
    if change is None:
        return row.fingerprint
    found = similarity.fingerprint(
        url, packing.unpack_content(bytes(change.old_content), "", change.old_title)
    )
    return found.exact if found else None


def _end_detours(crawl_id: int, places: list[Place]) -> None:
    """The page is back at these places, so whatever it redirected to for a while is another."""
    for place in places:
        detours = Successor.objects.filter(correction=place.correction, is_temporary=True).exclude(
            url=place.url
        )
        index_again(crawl_id, list(detours.values_list("url", flat=True)))
        detours.delete()


def _copies(crawl_id: int, places: list[Place]) -> Iterator[Place]:
    keys = {place.correction: key for place in places if (key := place.correction.fingerprint) is not None}
    found = first_with_fingerprints(crawl_id, set(keys.values()))
    ids = {correction: found[key] for correction, key in keys.items() if key in found}
    urls = Url.objects.only("url").in_bulk(ids.values())
    return (Place(correction, urls[pk].url) for correction, pk in ids.items() if pk in urls)


def _next_places(crawl_id: int, places: list[Place]) -> Iterator[Place]:
    rows = _rows(crawl_id, {place.url for place in places})
    for place in places:
        correction, row = place.correction, rows.get(place.url)
        if row is None or not (target := row.redirect_to or row.canonical):
            continue
        is_unchanged = row.canonical and row.fingerprint == correction.fingerprint
        if is_unchanged or not _is_another_page(correction, target):
            is_temporary = bool(row.redirect_to) and not row.redirect_permanent
            yield Place(correction, target, place.is_temporary or is_temporary)


def _is_another_page(correction: Correction, url: str) -> bool:
    """A removed page often leads to the home page, which was there all along with a text of its own."""
    row = _rows(correction.crawl_id, [url]).get(url)
    if row is None or row.packed is None or row.id > (correction.last_url_id or 0):
        return False
    return row.fingerprint is None or row.fingerprint != correction.fingerprint


def _rows(crawl_id: int, urls: Collection[str]) -> dict[str, _Row]:
    columns = ("url", "pk", "redirect_to", "redirect_permanent", "duplicate_of__url", "page__fingerprint")
    return {
        url: _Row(*values)
        for some in sql.chunks(list(urls))
        for url, *values in Url.objects.filter(crawl_id=crawl_id, url__in=some).values_list(*columns)
    }


def _exact(packed: bytes) -> int | None:
    fingerprint = packing.unpack_fingerprint(packed)
    return fingerprint.exact if fingerprint else None
