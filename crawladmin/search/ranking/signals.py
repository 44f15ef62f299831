"""Scores candidates by a weighted sum of signals, and orders them with a limit on host crowding."""

from collections import Counter
from collections.abc import Iterable, Mapping

from crawladmin.search.links.graph import Graph
from crawladmin.search.ranking.candidates import PER_HOST, Candidate
from crawladmin.search.weights import Weights

SIGNALS = {
    "words": "Words on the page",
    "anchors": "Words in and around links to it",
    "prose": "Full text rather than a list",
    "pagerank": "PageRank",
    "linking_sites": "Other sites that link to it",
    "experts": "Votes of the topic's experts",
    "clicks": "Chosen for this query before",
}
_PAGE_SIZE = 10


def score_matches(candidates: list[Candidate], weights: Weights) -> None:
    """Scales the best match to 1, so the other signals count alike for every query."""
    best = max((each.words + each.anchors for each in candidates), default=0) or 1
    for each in candidates:
        each.signals.update(words=each.words / best, anchors=each.anchors / best)
        each.signals["prose"] = weights.prose * (each.prose or 0) * (each.words + each.anchors) / best


def score_links(candidates: list[Candidate], graph: Graph, weights: Weights) -> None:
    nodes = graph.nodes_of([each.key for each in candidates])
    for each, node in zip(candidates, nodes.tolist(), strict=True):
        if node >= 0:
            each.signals["pagerank"] = weights.pagerank * saturated(float(graph.ranks[node]), 1)
            sites = int(graph.linking_sites[node])
            each.signals["linking_sites"] = weights.linking_sites * saturated(sites, 4)


def score_votes(candidates: list[Candidate], name: str, votes: Mapping[int, float], weight: float) -> None:
    for each in candidates:
        if each.key in votes:
            each.signals[name] = weight * saturated(votes[each.key], 2)


def saturated(amount: float, half: float) -> float:
    """Rises from 0 towards 1, so that no amount of one signal outweighs the words."""
    return amount / (amount + half)


def in_order(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Sorts by score, but no host has more than its share of each ten while others wait."""
    waiting = deduplicated(sorted(candidates, key=lambda each: (-each.score, each.url_id)))
    ordered: list[Candidate] = []
    while waiting:
        shown: Counter[int] = Counter()
        within_share: list[Candidate] = []
        over_share: list[Candidate] = []
        for each in waiting:
            shown[each.host_key] += 1
            (within_share if shown[each.host_key] <= PER_HOST else over_share).append(each)
            if len(within_share) == _PAGE_SIZE:
                break
        page = {each.key for each in (within_share + over_share)[:_PAGE_SIZE]}
        ordered += [each for each in waiting if each.key in page]
        waiting = [each for each in waiting if each.key not in page]
    return ordered


def deduplicated(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Keeps the first candidate for each URL, since several crawls may hold it."""
    first: dict[int, Candidate] = {}
    for each in candidates:
        first.setdefault(each.key, each)
    return list(first.values())
