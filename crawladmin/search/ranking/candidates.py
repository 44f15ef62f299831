"""First-stage retrieval: one crawl's best matches by BM25, which the other signals then re-rank."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from tantivy import Query, Searcher

from crawladmin.search.index.schema import FACETS
from crawladmin.search.query import reader
from crawladmin.search.query.clauses import all_of, equal, one_of, within
from crawladmin.search.query.matching import Matcher

RERANKED = 200
PER_HOST = 3  # of each ten results, while other hosts have matches
_BY_ANCHORS = 50
_LIFT = 1024.0  # far above any score, and small enough to leave it its precision
_FROM_OTHER_HOSTS = 30
_FACET_VALUES = 10
_COUNTS = {
    "total": {"value_count": {"field": "key"}},
    **{name: {"terms": {"field": name, "size": _FACET_VALUES}} for name in FACETS},
}


@dataclass(slots=True)
class Candidate:
    crawl_id: int
    words: float  # the score of its own text
    key: int  # the hash of its URL
    url_id: int
    host_key: int
    prose: float | None  # a file has no text
    anchors: float = 0.0
    signals: dict[str, float] = field(default_factory=dict)  # these add up to its score

    @property
    def score(self) -> float:
        return sum(self.signals.values())


@dataclass(slots=True)
class Matches:
    best: list[Candidate] = field(default_factory=list)
    rest: list[Candidate] = field(default_factory=list)  # for deep pages, which keep tantivy's order
    total: int = 0
    facets: dict[str, Counter[str]] = field(default_factory=lambda: {name: Counter() for name in FACETS})


def find_matches(matcher: Matcher, depth: int) -> Matches:
    """`best` does not depend on the depth, so that pages of results never overlap."""
    matches = Matches()
    # tantivy releases the GIL, so the matches are counted on another core meanwhile.
    with ThreadPoolExecutor(1) as pool:
        counting = pool.submit(_count, matches, matcher.index.pages, matcher.pages)
        found, well_linked = _top_and_well_linked(matcher, max(depth, RERANKED))
        counting.result()
    best, rest = found[:RERANKED], found[RERANKED:]
    if matches.total > RERANKED:
        best += well_linked + _from_other_hosts(matcher, best, len(matches.facets["host"]))
    if links := matcher.index.links:
        files = _files(matcher, links.anchors, matches, max(depth, RERANKED))
        best, rest = best + files[:RERANKED], rest + files[RERANKED:]
    matches.best, matches.rest = list({each.key: each for each in best}.values()), rest
    if links and matches.best:
        _score_anchors(matcher, links.anchors, matches.best)
    return matches


def _top(matcher: Matcher, searcher: Searcher, query: Query, limit: int) -> list[Candidate]:
    rows = reader.top(searcher, query, limit, "key", "id", "host_key", "prose")
    return [Candidate(matcher.index.crawl_id, *row) for row in rows]


def _count(matches: Matches, searcher: Searcher, query: Query) -> None:
    counts = searcher.aggregate(query, _COUNTS)
    matches.total += int(counts["total"]["value"])
    for name in FACETS:
        matches.facets[name].update({each["key"]: each["doc_count"] for each in counts[name]["buckets"]})


def _top_and_well_linked(matcher: Matcher, limit: int) -> tuple[list[Candidate], list[Candidate]]:
    """Scoring is what costs, so one pass finds both: a bonus lifts the well linked, and then comes off."""
    keys = set(matcher.best_by_anchors[:_BY_ANCHORS])
    lifted = all_of([matcher.pages], optional=[Query.const_score_query(one_of("key", keys), _LIFT)])
    found = _top(matcher, matcher.index.pages, lifted, limit + len(keys))
    well_linked = [each for each in found if each.key in keys]
    for each in well_linked:
        each.words -= _LIFT
    return sorted(found, key=lambda each: -each.words)[:limit], well_linked


def _from_other_hosts(matcher: Matcher, best: list[Candidate], hosts_matching: int) -> list[Candidate]:
    """Adds matches from other hosts, if a few hosts would otherwise fill the first page."""
    hosts = Counter(each.host_key for each in best)
    if len(hosts) >= hosts_matching or sum(min(count, PER_HOST) for count in hosts.values()) >= 10:
        return []
    elsewhere = all_of([matcher.pages], excluded=[equal("host_key", key) for key in hosts])
    return _top(matcher, matcher.index.pages, elsewhere, _FROM_OTHER_HOSTS)


def _files(matcher: Matcher, anchors: Searcher, matches: Matches, limit: int) -> list[Candidate]:
    if not anchors.doc_freq("is_file", True):
        return []
    _count(matches, anchors, matcher.files)
    found = _top(matcher, anchors, matcher.files, limit)
    for each in found:
        each.words = 0.0
    return found


def _score_anchors(matcher: Matcher, anchors: Searcher, candidates: list[Candidate]) -> None:
    by_key = {each.key: each for each in candidates}
    # A page has an entry for each kind of restriction among the pages that link to it.
    query = within(matcher.by_anchors, one_of("key", by_key))
    for score, key in reader.top(anchors, query, 4 * len(by_key), "key"):
        by_key[key].anchors = max(by_key[key].anchors, score)
