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


class Alias(NamedTuple):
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


def aliases_in(crawl_id: int) -> list[Alias]:
    """Returns the corrected URLs first, and then their successors."""
    corrections = {each.pk: each for each in Correction.objects.filter(crawl_id=crawl_id).order_by("-pk")}
    if not corrections:
        return []
    found = Successor.objects.filter(correction__crawl_id=crawl_id).order_by("-correction_id", "pk")
    return [Alias(each, each.url) for each in corrections.values()] + [
        Alias(corrections[pk], url, is_temporary)
        for pk, url, is_temporary in found.values_list("correction_id", "url", "is_temporary")
        if pk in corrections
    ]


def trace(crawl_id: int, aliases: list[Alias]) -> list[Alias]:
    """Returns this crawl's further URLs for these pages, which may have been corrected in another crawl."""
    seen = {alias[:2] for alias in aliases}
    found: list[Alias] = []
    ahead = [*_copies(crawl_id, aliases), *_next_aliases(crawl_id, aliases)]
    while new := {alias[:2]: alias for alias in ahead if alias[:2] not in seen}:
        seen.update(new)
        found += new.values()
        ahead = list(_next_aliases(crawl_id, list(new.values())))
    return found


def follow(crawl_id: int, aliases: list[Alias]) -> None:
    """Stores these aliases and those that they lead to, since a redirect or a duplicate may not last."""
    for correction in {alias.correction for alias in aliases if alias.correction.last_url_id is None}:
        _store_identity(correction)
    stored = {alias[:2] for alias in aliases_in(crawl_id)}
    new = [alias for alias in (*aliases, *trace(crawl_id, aliases)) if alias[:2] not in stored]
    Successor.objects.bulk_create((Successor(**alias._asdict()) for alias in new), ignore_conflicts=True)
    reindex(crawl_id, {alias.url for alias in new})


def follow_all(crawl_id: int) -> None:
    if Correction.objects.filter(crawl_id=crawl_id).exists():
        with transaction.atomic():
            lock_crawl(crawl_id)
            follow(crawl_id, aliases_in(crawl_id))


def follow_moves(crawl_id: int, moves: PageMoves, **signal: Any) -> None:
    if not (aliases := aliases_in(crawl_id)):
        return
    by_url: dict[str, list[Alias]] = defaultdict(list)
    by_fingerprint: dict[int | None, set[Correction]] = defaultdict(set)
    for alias in aliases:
        by_url[alias.url].append(alias)
        by_fingerprint[alias.correction.fingerprint].add(alias.correction)
    for url in moves.returned:
        _drop_temporary(crawl_id, by_url[url])
    moved = [alias for url in moves.left for alias in by_url[url]]
    moved += [alias._replace(url=new) for old, new in moves.replaced for alias in by_url[old]]
    for url, packed in moves.entered.items():
        if (fingerprint := _exact(packed)) is not None:
            moved += [Alias(correction, url) for correction in by_fingerprint[fingerprint]]
            if edited := [alias.correction.pk for alias in by_url[url] if not alias.is_temporary]:
                Correction.objects.filter(pk__in=edited).update(fingerprint=fingerprint)
    if moved:
        follow(crawl_id, moved)


def reindex(crawl_id: int, urls: Collection[str]) -> None:
    change_log.append(crawl_id, [row.id for row in _rows(crawl_id, urls).values()])


def _store_identity(correction: Correction) -> None:
    """Stores what tells the page from the crawl's others: its fingerprint, and the latest URL id."""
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
    document = packing.unpack_content(bytes(change.old_content), "", change.old_title)
    found = similarity.fingerprint(url, document)
    return found.exact if found else None


def _drop_temporary(crawl_id: int, aliases: list[Alias]) -> None:
    """The page is back at these URLs, so the targets of its temporary redirects are other pages."""
    for alias in aliases:
        temporary = alias.correction.successors.filter(is_temporary=True).exclude(url=alias.url)
        reindex(crawl_id, list(temporary.values_list("url", flat=True)))
        temporary.delete()


def _copies(crawl_id: int, aliases: list[Alias]) -> Iterator[Alias]:
    keys = {alias.correction: key for alias in aliases if (key := alias.correction.fingerprint) is not None}
    found = first_with_fingerprints(crawl_id, set(keys.values()))
    ids = {correction: found[key] for correction, key in keys.items() if key in found}
    urls = Url.objects.only("url").in_bulk(ids.values())
    return (Alias(correction, urls[pk].url) for correction, pk in ids.items() if pk in urls)


def _next_aliases(crawl_id: int, aliases: list[Alias]) -> Iterator[Alias]:
    rows = _rows(crawl_id, {alias.url for alias in aliases})
    for alias in aliases:
        correction, row = alias.correction, rows.get(alias.url)
        if row is None or not (target := row.redirect_to or row.canonical):
            continue
        is_unchanged = row.canonical and row.fingerprint == correction.fingerprint
        if is_unchanged or not _is_another_page(correction, target):
            is_temporary = bool(row.redirect_to) and not row.redirect_permanent
            yield Alias(correction, target, alias.is_temporary or is_temporary)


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
