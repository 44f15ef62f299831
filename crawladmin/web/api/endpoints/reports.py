from typing import Any

from django.http import HttpRequest, StreamingHttpResponse
from ninja import Query, Router

from crawladmin.crawls.settings.validation import InvalidSettings, Problem
from crawladmin.exchange.export import TABLE_FORMATS
from crawladmin.reports.analysis import reports, settings_difference
from crawladmin.search import comparison
from crawladmin.web.api.schemas.pages import Export
from crawladmin.web.api.schemas.reports import ComparedOption, ComparedQuery, Report, Suggestions
from crawladmin.web.api.schemas.settings import one_of
from crawladmin.web.pages.views import streamed
from crawladmin.web.shared.roles import Role, requires
from crawladmin.web.shared.shortcuts import crawl_or_404

router = Router(tags=["Reports"])
YieldTable: Any = one_of("", *reports.YIELD_TABLES)
ComparisonTable: Any = one_of("", *reports.COMPARISON_TABLES)


@router.get("/crawls/{int:crawl_id}/yield", response=Report)
@requires(Role.VIEWER)
def read_yield(
    request: HttpRequest, crawl_id: int, table: YieldTable = "", find: str = "", after: str = ""
) -> Any:
    """Fetched against kept. Reading it asks for a newer report when one is due."""
    return reports.yield_report(crawl_or_404(crawl_id), table, find, after)


@router.get("/crawls/{int:crawl_id}/suggestions", response=Suggestions)
@requires(Role.VIEWER)
def read_suggestions(request: HttpRequest, crawl_id: int, find: str = "", after: str = "") -> Any:
    """`find` and `after` are for the outside hosts."""
    return reports.suggestions(crawl_or_404(crawl_id), find, after)


@router.get("/crawls/{int:crawl_id}/compare/{int:other_id}", response=Report)
@requires(Role.VIEWER)
def compare_pages(
    request: HttpRequest,
    crawl_id: int,
    other_id: int,
    table: ComparisonTable = "",
    find: str = "",
    after: str = "",
) -> Any:
    """The pages and hosts that the other crawl gained and lost."""
    if crawl_id == other_id:
        raise InvalidSettings([Problem("other_id", None, "name another crawl")])
    return reports.comparison(crawl_or_404(crawl_id), crawl_or_404(other_id), table, find, after)


@router.get("/crawls/{int:crawl_id}/compare/{int:other_id}/settings", response=list[ComparedOption])
@requires(Role.VIEWER)
def compare_settings(request: HttpRequest, crawl_id: int, other_id: int) -> Any:
    return settings_difference.compare_settings(crawl_or_404(crawl_id), crawl_or_404(other_id))


@router.get("/crawls/{int:crawl_id}/compare/{int:other_id}/queries", response=list[ComparedQuery])
@requires(Role.VIEWER)
def compare_queries(request: HttpRequest, crawl_id: int, other_id: int, q: Query[list[str]]) -> Any:
    """The best results of each query in both crawls."""
    return comparison.compare_queries(crawl_or_404(crawl_id).pk, crawl_or_404(other_id).pk, "\n".join(q))


@router.get("/crawls/{int:crawl_id}/export")
@requires(Role.VIEWER)
def export(request: HttpRequest, crawl_id: int, query: Query[Export]) -> StreamingHttpResponse:
    """Streams a file. A WARC file comes gzipped."""
    if query.urls and query.format not in TABLE_FORMATS:
        raise InvalidSettings([Problem("format", None, f"URLs come as {' or '.join(TABLE_FORMATS)}")])
    return streamed(request, crawl_or_404(crawl_id), query.format, every_url=query.urls)
