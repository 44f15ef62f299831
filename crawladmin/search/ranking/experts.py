"""Subject-specific popularity, after Teoma's ExpertRank, worked out for each query.

The neighbourhood is the best matches and the pages of other sites that link to them. An expert is a page
that links to matches on several other sites. Matches that the same pages cite, or that cite each other, form
a community.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from crawladmin.search.links.graph import Array, Graph
from crawladmin.search.ranking.candidates import Candidate
from fetcher.rules.restrictions import Restriction

MIN_SITES_CITED = 2
MIN_COMMUNITY = 3
MAX_COMMUNITIES = 5
MAX_EXPERTS = 8
_RESOLUTION = 0.6  # of modularity; below 1, so that one loosely knit subject is not split in two
_FULL_EXPERT_SITES = 4
_LEAST_LISTED = 0.05  # a page with less expertise, as in a link farm, is no resource
_MAX_CITING = 400  # pages looked at for each match
_OFF_TOPIC = 0.4  # what an expert counts for if it does not match the query itself


@dataclass(frozen=True, slots=True)
class Community:
    members: dict[int, int]  # the URL id of each key, most voted for first
    experts: list[tuple[int, int]]  # the URL id of each, and how many members it cites; best first
    strength: float


@dataclass(frozen=True, slots=True)
class _Neighbourhood:
    """Its pages are numbered from 0, the matches first."""

    nodes: Array
    sites: Array
    matches: int
    sources: Array  # with `targets`, the links between sites
    targets: Array

    def matrix(self, weights: Array) -> sparse.csr_array:
        return sparse.csr_array((weights, (self.sources, self.targets)), (len(self.nodes),) * 2)

    def by_source(self, weights: Array | None = None) -> Array:
        return np.bincount(self.sources, weights, len(self.nodes))


def find_communities(
    graph: Graph, candidates: list[Candidate], withheld: Restriction
) -> tuple[list[Community], dict[int, float]]:
    """Returns the strongest communities, and the experts' votes for each key."""
    nodes = graph.nodes_of([each.key for each in candidates])
    around = _neighbourhood(graph, nodes[nodes >= 0], withheld)
    if not len(around.sources):
        return [], {}
    expertise = _expertise(graph, around)
    votes = _votes(around, expertise)
    labels = _labels(around)
    communities = [
        _community(graph, around, labels == label, expertise, votes)
        for label in np.flatnonzero(np.bincount(labels[labels >= 0]) >= MIN_COMMUNITY)
    ]
    voted = np.flatnonzero(votes)
    keys = graph.keys[around.nodes[voted]].tolist()
    communities.sort(key=lambda each: -each.strength)
    return communities[:MAX_COMMUNITIES], dict(zip(keys, votes[voted].tolist(), strict=True))


def _neighbourhood(graph: Graph, matches: Array, withheld: Restriction) -> _Neighbourhood:
    citing = [graph.citing(node)[:_MAX_CITING] for node in matches.tolist()]
    sources = np.concatenate([matches[:0], *citing])
    targets = np.repeat(np.arange(len(matches)), [len(each) for each in citing])
    allowed = graph.restrictions[sources] & withheld.value == 0
    sources, targets = sources[allowed], targets[allowed]
    nodes = np.concatenate([matches, np.setdiff1d(sources, matches)])
    order = np.argsort(nodes)
    sources = order[np.searchsorted(nodes, sources, sorter=order)]
    return _Neighbourhood(nodes, graph.sites[nodes].astype(np.int64), len(matches), sources, targets)


def _expertise(graph: Graph, around: _Neighbourhood) -> Array:
    """Scores each page as an expert (a hub, in the terms of HITS), from 0 to 1."""
    links = around.by_source().clip(min=1)
    _, first = np.unique(around.sources << 32 | around.sites[around.targets], return_index=True)
    sites_cited = np.bincount(around.sources[first], minlength=len(around.nodes))
    breadth = (sites_cited / _FULL_EXPERT_SITES).clip(max=1) * (sites_cited >= MIN_SITES_CITED)
    focus = np.sqrt(links / np.maximum(graph.outward_links[around.nodes], links))
    is_on_topic = np.arange(len(around.nodes)) < around.matches
    # A link farm's pages mostly link to pages that lead back to them.
    _, components = connected_components(around.matrix(np.ones(len(around.sources))), connection="strong")
    independence = 1 - around.by_source(components[around.sources] == components[around.targets]) / (
        links + 0.5
    )
    expertise = breadth * focus * np.where(is_on_topic, 1, _OFF_TOPIC) * independence**2
    # A good page is one that other experts cite too.
    seconded = (_votes(around, expertise)[around.targets] - expertise[around.sources]).clip(0, 1)
    return expertise * (0.2 + 0.8 * around.by_source(seconded) / links)


def _votes(around: _Neighbourhood, expertise: Array) -> Array:
    """A site votes once for a page, through its best expert."""
    order = np.argsort(-expertise[around.sources], kind="stable")
    sources, targets = around.sources[order], around.targets[order]
    _, first = np.unique(around.sites[sources] << 32 | targets, return_index=True)
    return np.bincount(targets[first], expertise[sources[first]], around.matches)


def _labels(around: _Neighbourhood) -> Array:
    """Returns the community of each match, or -1."""
    size = around.matches
    cites = around.matrix(1 / np.sqrt(around.by_source()[around.sources]))[:, :size]
    direct = cites[:size].toarray()
    affinity = (cites.T @ cites).toarray() + direct + direct.T
    np.fill_diagonal(affinity, 0)
    labels, sites = _cluster(affinity), around.sites[:size]
    # A match that no other site links to goes with the rest of its site, if that is all in one community.
    for site in np.intersect1d(sites[labels < 0], sites[labels >= 0]):
        if len(known := np.unique(labels[(sites == site) & (labels >= 0)])) == 1:
            labels[sites == site] = known[0]
    return labels


def _community(
    graph: Graph, around: _Neighbourhood, is_member: Array, expertise: Array, votes: Array
) -> Community:
    members = np.flatnonzero(is_member)
    members = around.nodes[members[np.argsort(-votes[members], kind="stable")]]
    cited = around.by_source(is_member[around.targets])
    merit = expertise * cited * (cited >= MIN_SITES_CITED) * (expertise >= _LEAST_LISTED)
    best = np.argsort(-merit, kind="stable")[: np.count_nonzero(merit > merit.max() / 10)]
    _, first_of_site = np.unique(around.sites[best], return_index=True)
    experts = best[np.sort(first_of_site)][:MAX_EXPERTS]
    return Community(
        dict(zip(graph.keys[members].tolist(), graph.url_ids[members].tolist(), strict=True)),
        [(int(graph.url_ids[around.nodes[each]]), int(cited[each])) for each in experts],
        float(votes[is_member].sum()),
    )


def _cluster(affinity: Array) -> Array:
    """Labels the nodes of a symmetric matrix by greedy modularity maximization. An isolated node has -1."""
    labels = np.full(len(affinity), -1)
    tied = np.flatnonzero(affinity.any(axis=1))
    if not len(tied):
        return labels
    ties = affinity[np.ix_(tied, tied)] / affinity.sum()
    gains = ties - _RESOLUTION * np.outer(ties.sum(axis=0), ties.sum(axis=0))
    np.fill_diagonal(gains, -np.inf)
    groups = np.arange(len(tied))
    while True:
        kept, merged = divmod(int(gains.argmax()), len(tied))
        if gains[kept, merged] <= 0:
            break
        gains[kept] = gains[:, kept] = gains[kept] + gains[merged]
        gains[merged] = gains[:, merged] = -np.inf
        groups[groups == merged] = kept
    labels[tied] = groups
    return labels
