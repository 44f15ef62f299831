"""Runs the same queries in two crawls, and reports how each result moved."""

from typing import Any

from crawladmin.search.service import SearchResponse, search
from fetcher.rules.lines import written_lines

MAX_QUERIES = 25
SHOWN = 10
DEPTH = 30  # so that a result which merely slips out of sight is not called lost


class TooManyQueries(ValueError):
    """The message is shown to the operator."""


def compare_queries(crawl_id: int, other_id: int, text: str) -> list[dict[str, Any]]:
    """`text` has a query on each line."""
    queries = list(dict.fromkeys(line.text for line in written_lines(text)))
    if len(queries) > MAX_QUERIES:
        raise TooManyQueries(f"There are {len(queries):,} queries. Compare at most {MAX_QUERIES} at a time.")
    return [
        _compared(*(search([each], query, limit=DEPTH) for each in (crawl_id, other_id))) for query in queries
    ]


def _compared(before: SearchResponse, after: SearchResponse) -> dict[str, Any]:
    first, second = ([each.page.url for each in answer.results[:SHOWN]] for answer in (before, after))
    return {
        "query": before.query,
        "shared": len(set(first) & set(second)),
        "is_same": first == second,
        "before": _side(before, after),
        "after": _side(after, before),
    }


def _side(answer: SearchResponse, opposite: SearchResponse) -> dict[str, Any]:
    """`move` is how many places higher a result is than in `opposite`, or None if it is not within DEPTH."""
    there = {each.page.url: each.position for each in opposite.results}
    results = [
        {
            "url": each.page.url,
            "url_id": each.page.url_id,
            "title": each.page.title,
            "position": each.position,
            "move": there[each.page.url] - each.position if each.page.url in there else None,
        }
        for each in answer.results[:SHOWN]
    ]
    return {"total": answer.total, "notices": answer.notices, "results": results}
