"""Finds indexed pages by their words, for screens that list pages rather than rank them."""

from contextlib import suppress

from crawladmin.search import reader
from crawladmin.search.clauses import equal, within
from crawladmin.search.damage import IndexDamaged
from crawladmin.search.highlighting import Highlighter
from crawladmin.search.matching import Matcher
from crawladmin.search.syntax import parse
from crawladmin.search.weights import WEIGHTS
from fetcher.rules.restrictions import UNRESTRICTED


def matching_url_ids(crawl_id: int, text: str, host: str = "", limit: int = 1000) -> list[int]:
    """The best matches first. Hidden results are among them."""
    query = parse(text)
    with suppress(IndexDamaged), reader.reading(crawl_id) as index:
        if index and query.clauses and limit > 0:
            pages = Matcher(index, query, WEIGHTS, UNRESTRICTED, ()).pages
            pages = within(pages, equal("host", host)) if host else pages
            return [url_id for _, url_id in reader.top(index.pages, pages, limit, "id")]
    return []


def highlighter_for(crawl_id: int, text: str) -> Highlighter:
    """It marks the query's words, and their other forms in this crawl."""
    with suppress(IndexDamaged), reader.reading(crawl_id) as index:
        if index:
            return Highlighter(Matcher(index, parse(text), WEIGHTS, UNRESTRICTED, ()).terms_to_highlight())
    return Highlighter({})
