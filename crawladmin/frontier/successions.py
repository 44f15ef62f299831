"""Tells those who keep something by URL, as search does its corrections, where pages have gone."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from django.dispatch import Signal

from crawladmin.crawls.models import PAGE, Url
from crawladmin.frontier.row_cache import Before
from fetcher.outcomes import Outcome

if TYPE_CHECKING:
    from crawladmin.frontier.transaction import FrontierTransaction

# Sent with `crawl_id` and `successions`, in the ledger's transaction, once its rows are written.
pages_moved = Signal()


@dataclass(slots=True)
class Successions:
    left: list[str] = field(default_factory=list)  # URLs that now redirect, or are duplicates
    returned: list[str] = field(default_factory=list)  # URLs that redirected, and are pages again
    replaced: list[tuple[str, str]] = field(default_factory=list)  # a page, and its former duplicate
    entered: dict[str, bytes] = field(default_factory=dict)  # indexed pages, with their fingerprints


def announce(
    frontier: FrontierTransaction, changes: list[tuple[Before | None, Url]], to_index: set[int]
) -> None:
    found = Successions()
    for before, url in changes:
        if before is None:
            continue
        leads_to = url.redirect_to, url.duplicate_of_id
        if any(leads_to) and leads_to != (before["redirect_to"], before["duplicate_of_id"]):
            found.left.append(url.url)
        if before["redirect_to"] and url.result == PAGE:
            found.returned.append(url.url)
        canonical = frontier.book.by_id(before["duplicate_of_id"])
        if canonical and _takes_over(frontier, url, canonical):
            found.replaced.append((canonical.url, url.url))
        if url.pk in to_index and url.outcome == Outcome.INDEXED:
            found.entered[url.url] = bytes(frontier.book.page(url).fingerprint)
    if found != Successions():
        pages_moved.send(Url, crawl_id=frontier.crawl.pk, successions=found)


def _takes_over(frontier: FrontierTransaction, former_duplicate: Url, canonical: Url) -> bool:
    """A duplicate that merely got a text of its own succeeds nobody."""
    if former_duplicate.outcome != Outcome.INDEXED:
        return False
    is_canonical_as_it_was = canonical.outcome == Outcome.INDEXED and canonical.pk not in frontier.new_content
    return not (is_canonical_as_it_was and former_duplicate.pk in frontier.new_content)
