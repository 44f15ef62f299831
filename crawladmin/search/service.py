"""Runs a search: parse, match, re-rank, load results. The command, the screens and the API all call this."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from crawladmin.search import upkeep
from crawladmin.search.index.schema import FACETS
from crawladmin.search.index.storage import IndexDamaged
from crawladmin.search.query import reader, spelling
from crawladmin.search.query.clauses import equal, within
from crawladmin.search.query.matching import Matcher
from crawladmin.search.query.syntax import ParsedQuery, parse
from crawladmin.search.ranking import clicks, signals
from crawladmin.search.ranking.candidates import Candidate, Matches, find_matches
from crawladmin.search.ranking.experts import Community, find_communities
from crawladmin.search.results.highlighting import Highlighter
from crawladmin.search.results.pages import Result, Visibility, results_of
from crawladmin.search.results.topics import Expert, Topic, describe_topics, list_experts
from crawladmin.search.weights import WEIGHTS, Weights
from fetcher.rules.restrictions import UNRESTRICTED, Restriction

MAX_DEPTH = 100_000  # in this package, depth is how far down the results a search pages
_REBUILDING = "The index is being built, so some pages may be missing."


@dataclass(frozen=True, slots=True)
class SearchResponse:
    query: str
    total: int
    results: list[Result]
    facets: dict[str, list[tuple[str, int]]]
    topics: list[Topic]
    experts: list[Expert]
    suggestion: str  # a likelier spelling of the query, or empty
    notices: list[str]
    is_complete: bool  # false while an index is being rebuilt

    def as_dict(self, *, why: bool = False) -> dict[str, object]:
        results = [each.as_dict(why=why) for each in self.results]
        return {"query": self.query, "total": self.total, "results": results}

    def refinements(self) -> dict[str, object]:
        return {
            "suggestion": self.suggestion,
            "notices": self.notices,
            "facets": {name: dict(counts) for name, counts in self.facets.items()},
            # An id has too many digits for a JavaScript number.
            "topics": [{"id": str(each.id), "label": each.label, "size": each.size} for each in self.topics],
            "experts": [{"url": each.url, "title": each.title} for each in self.experts],
        }


@dataclass(slots=True)
class _CrawlResponse:
    """What one crawl has for the query."""

    matches: Matches = field(default_factory=Matches)
    communities: list[Community] = field(default_factory=list)
    terms: dict[tuple[str, ...], int] = field(default_factory=dict)
    suggestion: str = ""
    is_complete: bool = True


def search(
    crawl_ids: Sequence[int],
    text: str,
    *,
    limit: int = 10,
    offset: int = 0,
    topic: int | None = None,
    withheld: Restriction = UNRESTRICTED,
    weights: Weights = WEIGHTS,
) -> SearchResponse:
    """Any text is a valid query. `topic` is the id of a topic that an earlier response to it listed."""
    query, depth = parse(text), min(offset + limit, MAX_DEPTH)
    visibility = Visibility.of(crawl_ids, withheld)
    found = [_search_crawl(each, query, depth, visibility, weights) for each in dict.fromkeys(crawl_ids)]
    communities = sorted((one for each in found for one in each.communities), key=lambda one: -one.strength)
    chosen = next((each for each in communities if topic in each.members), None)
    ordered, total = _merged([each.matches for each in found], chosen, weights)
    highlighter = Highlighter({words: number for each in found for words, number in each.terms.items()})
    is_complete = all(each.is_complete for each in found)
    return SearchResponse(
        query=text,
        total=total,
        results=list(results_of(ordered[offset:depth], offset, highlighter, visibility)),
        facets={name: _facet(name, found) for name in FACETS},
        topics=describe_topics(communities, chosen, highlighter, visibility),
        experts=list_experts([chosen] if chosen else communities, visibility),
        suggestion=max(found, key=lambda each: each.matches.total, default=_CrawlResponse()).suggestion
        or next((each.suggestion for each in found if each.suggestion and not total), ""),
        notices=[*query.notices, *([] if is_complete else [_REBUILDING])],
        is_complete=is_complete,
    )


def _search_crawl(
    crawl_id: int, query: ParsedQuery, depth: int, visibility: Visibility, weights: Weights
) -> _CrawlResponse:
    if not query.clauses:
        return _CrawlResponse()
    try:
        with reader.reading(crawl_id) as index:
            if index is None:
                return _CrawlResponse(is_complete=not upkeep.crawls_to_rebuild(crawl_id))
            matcher = Matcher(index, query, weights, visibility.withheld, visibility.hidden_keys(crawl_id))
            matches = find_matches(matcher, depth)
            communities = _add_popularity(matcher, matches.best)
            terms, suggestion = matcher.terms_to_highlight(), spelling.suggest(matcher, matches.total)
            return _CrawlResponse(matches, communities, terms, suggestion, index.is_complete)
    except IndexDamaged:
        return _CrawlResponse(is_complete=False)


def _add_popularity(matcher: Matcher, best: list[Candidate]) -> list[Community]:
    index, weights = matcher.index, matcher.weights
    signals.score_votes(best, "clicks", clicks.votes_for(index.crawl_id, matcher.query), weights.clicks)
    if index.links is None:
        return []
    signals.score_links(best, index.links.graph, weights)
    if not matcher.query.sought:
        return []
    communities, votes = find_communities(index.links.graph, best, matcher.withheld)
    signals.score_votes(best, "experts", votes, weights.experts)
    return communities


def _merged(
    matches: list[Matches], chosen: Community | None, weights: Weights
) -> tuple[list[Candidate], int]:
    best = [one for each in matches for one in each.best]
    rest = sorted((one for each in matches for one in each.rest), key=lambda one: -one.words)
    signals.score_matches(best + rest, weights)
    if chosen:
        ordered = signals.in_order(each for each in best if each.key in chosen.members)
        return ordered, len(ordered)
    ordered = signals.deduplicated(signals.in_order(best) + rest)
    in_several_crawls = len({(each.crawl_id, each.key) for each in best + rest}) - len(ordered)
    return ordered, sum(each.total for each in matches) - in_several_crawls


def _facet(name: str, found: list[_CrawlResponse]) -> list[tuple[str, int]]:
    counts = sum((each.matches.facets[name] for each in found), Counter[str]())
    return [(value, count) for value, count in counts.most_common(10) if value]


def matching_url_ids(crawl_id: int, text: str, host: str = "", limit: int = 1000) -> list[int]:
    """For screens that list pages: returns the best matches first, hidden results included."""
    query = parse(text)
    with suppress(IndexDamaged), reader.reading(crawl_id) as index:
        if index and query.clauses and limit > 0:
            pages = Matcher(index, query).pages
            pages = within(pages, equal("host", host)) if host else pages
            return [url_id for _, url_id in reader.top(index.pages, pages, limit, "id")]
    return []


def highlighter_for(crawl_id: int, text: str) -> Highlighter:
    """Returns a highlighter of the query's words, and their other forms in this crawl."""
    with suppress(IndexDamaged), reader.reading(crawl_id) as index:
        if index:
            return Highlighter(Matcher(index, parse(text)).terms_to_highlight())
    return Highlighter({})
