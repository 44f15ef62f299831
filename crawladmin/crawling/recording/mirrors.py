"""Noticing that one origin serves another's pages under the same paths."""

from collections import Counter

from crawladmin.crawls.models import Mirror
from crawladmin.frontier import FrontierTransaction
from crawladmin.frontier.flush import announce_finding
from fetcher import urls
from fetcher.outcomes import Outcome

MATCHES_NEEDED = 10
MATCHES_FOR_EACH_DIFFERENCE = 40
_PAGES_COMPARED = 200


def observe(frontier: FrontierTransaction) -> None:
    """Call once the batch's pages have joined their duplicate groups."""
    pairs: Counter[tuple[str, str]] = Counter()
    for duplicate, canonical in frontier.duplicates.joined:
        copy, original = urls.split(duplicate.url), urls.split(canonical.url)
        # What an origin shows to everyone says nothing of what another shows after a login.
        if copy.target == original.target and duplicate.restriction == canonical.restriction:
            pairs[copy.origin, original.origin] += 1
    for (copy_root, original_root), matches in pairs.items():
        mirror, _ = Mirror.objects.get_or_create(crawl=frontier.crawl, copy=copy_root, original=original_root)
        mirror.matches += matches
        # An original that is no mirror itself: so mirrors never form a ring.
        is_open = frontier.knowledge.mirrors.keys().isdisjoint((copy_root, original_root))
        is_new = is_open and _is_proven(frontier, mirror)
        mirror.confirmed |= is_new
        mirror.save()
        if is_new:
            announce_finding(frontier, copy_root)


def _is_proven(frontier: FrontierTransaction, mirror: Mirror) -> bool:
    host = urls.split(f"{mirror.copy}/").host
    if mirror.matches < MATCHES_NEEDED or 3 * mirror.matches < frontier.knowledge.pages_fetched(host):
        return False
    where = "crawl_id = %s AND host = %s AND outcome = %s ORDER BY id LIMIT %s"
    frontier.book.select(where, frontier.crawl.pk, host, Outcome.INDEXED.value, _PAGES_COMPARED)
    own = [
        urls.split(url.url)
        for url in frontier.book.in_hand()
        if url.host == host and url.derive_outcome() == Outcome.INDEXED
    ]
    twins = frontier.book.find_all(
        [mirror.original + parts.target for parts in own if parts.origin == mirror.copy]
    )
    differences = sum(1 for twin in twins.values() if twin.result and not twin.duplicate_of_id)
    return differences * MATCHES_FOR_EACH_DIFFERENCE <= mirror.matches
