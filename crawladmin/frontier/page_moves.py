"""Reports which pages have moved to other URLs, for data that is kept by URL, like search corrections."""

from crawladmin.crawls.models import PAGE, Url
from crawladmin.crawls.signals import PageMoves, pages_moved
from crawladmin.frontier.evaluator import Evaluator
from crawladmin.frontier.row_cache import Before
from fetcher.outcomes import Outcome


def announce(evaluator: Evaluator, changes: list[tuple[Before | None, Url]], to_index: set[int]) -> None:
    """Sends `pages_moved`, which `search/curation/successors.py` receives."""
    found = PageMoves()
    for before, url in changes:
        if before is None:
            continue
        leads_to = url.redirect_to, url.duplicate_of_id
        if any(leads_to) and leads_to != (before["redirect_to"], before["duplicate_of_id"]):
            found.left.append(url.url)
        if before["redirect_to"] and url.result == PAGE:
            found.returned.append(url.url)
        canonical = evaluator.rows.by_id(before["duplicate_of_id"])
        if canonical and _takes_over(evaluator, url, canonical):
            found.replaced.append((canonical.url, url.url))
        if url.pk in to_index and url.outcome == Outcome.INDEXED:
            found.entered[url.url] = bytes(evaluator.rows.page(url).fingerprint)
    if found != PageMoves():
        pages_moved.send(Url, crawl_id=evaluator.crawl.pk, moves=found)


def _takes_over(evaluator: Evaluator, former_duplicate: Url, canonical: Url) -> bool:
    """Whether the duplicate is indexed in the canonical page's place, and has not merely got a new text."""
    if former_duplicate.outcome != Outcome.INDEXED:
        return False
    is_canonical_as_it_was = (
        canonical.outcome == Outcome.INDEXED and canonical.pk not in evaluator.new_content
    )
    return not (is_canonical_as_it_was and former_duplicate.pk in evaluator.new_content)
