"""Detects mirrors: origins that serve another's pages under the same paths."""

from collections import Counter

from crawladmin.crawls.models import Mirror, Url
from crawladmin.frontier.evaluator import Evaluator
from fetcher import urls
from fetcher.outcomes import Outcome

MATCHES_NEEDED = 10
MATCHES_FOR_EACH_DIFFERENCE = 40
_PAGES_COMPARED = 200


def observe(evaluator: Evaluator) -> None:
    """Call once the batch's pages have joined their duplicate groups."""
    pairs: Counter[tuple[str, str]] = Counter()
    for duplicate, canonical in evaluator.duplicates.joined:
        copy, original = urls.split(duplicate.url), urls.split(canonical.url)
        # What an origin shows to everyone says nothing of what another shows after a login.
        if copy.target == original.target and duplicate.restriction == canonical.restriction:
            pairs[copy.origin, original.origin] += 1
    for (copy_root, original_root), matches in pairs.items():
        mirror, _ = Mirror.objects.get_or_create(
            crawl=evaluator.crawl, copy=copy_root, original=original_root
        )
        mirror.matches += matches
        # Neither may be a mirror already, so that mirrors never form a ring.
        is_open = evaluator.knowledge.mirrors.keys().isdisjoint((copy_root, original_root))
        is_new = is_open and _is_proven(evaluator, mirror)
        mirror.confirmed |= is_new
        mirror.save()
        if is_new:
            evaluator.confirm_finding(copy_root)


def _is_proven(evaluator: Evaluator, mirror: Mirror) -> bool:
    host = urls.split(f"{mirror.copy}/").host
    if mirror.matches < MATCHES_NEEDED or 3 * mirror.matches < evaluator.knowledge.pages_fetched(host):
        return False
    indexed = Url.objects.filter(crawl=evaluator.crawl, host=host, outcome=Outcome.INDEXED)
    evaluator.rows.load(indexed.order_by("pk")[:_PAGES_COMPARED])
    own = [
        urls.split(url.url)
        for url in evaluator.rows.loaded()
        if url.host == host and url.derive_outcome() == Outcome.INDEXED
    ]
    twins = evaluator.rows.find_all(
        [mirror.original + parts.target for parts in own if parts.origin == mirror.copy]
    )
    differences = sum(1 for twin in twins.values() if twin.result and not twin.duplicate_of_id)
    return differences * MATCHES_FOR_EACH_DIFFERENCE <= mirror.matches
