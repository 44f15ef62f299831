"""Calls for yield, suggestions, comparisons and exports."""

from typing import Any, Literal

from django.http import HttpRequest, StreamingHttpResponse
from ninja import Query, Router
from pydantic import Field

from crawladmin.crawls.settings.validation import InvalidSettings, Problem
from crawladmin.exchange.export import TABLE_FORMATS
from crawladmin.reports.analysis import reports, settings_difference
from crawladmin.search import comparison
from crawladmin.web.api.common import Output, Paged, Time, one_of
from crawladmin.web.api.pages import Export
from crawladmin.web.pages.views import export_response
from crawladmin.web.shared.roles import Role, requires
from crawladmin.web.shared.shortcuts import crawl_or_404

router = Router(tags=["Reports"])
YieldTable: Any = one_of("", *reports.YIELD_TABLES)
ComparisonTable: Any = one_of("", *reports.COMPARISON_TABLES)


class ReportStatus(Output):
    state: Literal["current", "working", "waiting", "resting", "failed"]
    as_of: Time | None
    percent: int
    error: str


class Table(Paged):
    rows: list[dict[str, Any]] = Field(description="Each has a `name`, and the columns of its table.")
    total: int
    stored: int


class _Report(Output):
    status: ReportStatus
    summary: dict[str, Any] | None = Field(description="Null until the first report is made")


class Report(_Report):
    table: Table | None


class Suggestions(_Report):
    floods: Table | None
    traps: Table | None
    outside_hosts: Table | None


class ComparedOption(Output):
    option: str
    label: str
    is_list: bool
    is_same: bool
    before: Any
    after: Any
    both: Any = None


class Ranked(Output):
    url: str
    url_id: int
    title: str
    position: int
    move: int | None = Field(description="Places higher than in the other crawl, or null if far from the top")


class Ranking(Output):
    total: int
    notices: list[str]
    results: list[Ranked]


class ComparedQuery(Output):
    query: str
    shared: int
    is_same: bool
    before: Ranking
    after: Ranking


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
    return export_response(request, crawl_or_404(crawl_id), query.format, every_url=query.urls)
