from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import reselect, retarget

from crawladmin.crawls.models import Crawl
from crawladmin.reports.analysis import reports
from crawladmin.reports.analysis.settings_difference import compare_settings
from crawladmin.reports.analysis.tables import MAX_ROWS
from crawladmin.reports.live.lists import number_in
from crawladmin.search.comparison import DEPTH, SHOWN, TooManyQueries, compare_queries
from crawladmin.web.reports import labels
from crawladmin.web.shared.roles import Role, requires
from crawladmin.web.shared.shortcuts import query_value


@requires(Role.VIEWER)
def yield_report(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    name = query_value(request, "table")
    name = name if name in reports.YIELD_TABLES else ""
    report = reports.yield_report(crawl, name, query_value(request, "find"), query_value(request, "after"))
    context = {"crawl": crawl, "name": name, **labels.tables(labels.YIELD, name, report)}
    return _render_report(request, "reports/yield.html", report | context)


@requires(Role.VIEWER)
def suggestions(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    report = reports.suggestions(crawl, query_value(request, "find"), query_value(request, "after"))
    return _render_report(request, "reports/suggestions.html", report | {"crawl": crawl})


@requires(Role.VIEWER)
def compare(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    part = query_value(request, "part")
    others = Crawl.visible().exclude(pk=crawl.pk).order_by("name")
    other = others.filter(pk=number_in(query_value(request, "other"))).first()
    context = {"crawl": crawl, "other": other, "others": others.values("pk", "name"), "part": part}
    if other is None:
        return render(request, "reports/compare.html", context)
    if part == "settings":
        return render(
            request, "reports/compare_settings.html", context | {"options": compare_settings(crawl, other)}
        )
    if part == "queries":
        return render(request, "reports/compare_queries.html", context | _queries(request, crawl, other))
    name = query_value(request, "table")
    name = name if name in reports.COMPARISON_TABLES else reports.COMPARISON_TABLES[0]
    report = reports.comparison(
        crawl, other, name, query_value(request, "find"), query_value(request, "after")
    )
    context |= {"part": "", "name": name, **labels.tables(labels.COMPARISON, name, report)}
    return _render_report(request, "reports/compare_pages.html", report | context)


def _queries(request: HttpRequest, crawl: Crawl, other: Crawl) -> dict[str, Any]:
    try:
        return {
            "queries": compare_queries(crawl.pk, other.pk, query_value(request, "queries")),
            "depth": DEPTH,
            "top": SHOWN,
        }
    except TooManyQueries as error:
        return {"problem": str(error)}


def _render_report(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """Renders a report. A poll gets only the status line until there is a newer report."""
    shown = request.headers.get("X-Report-Shown")
    context |= {"shown": str(context["status"]["as_of"]), "max_rows": MAX_ROWS}
    if shown == context["shown"]:
        return render(request, "reports/status.html", context)
    response = render(request, template, context)
    return response if shown is None else reselect(retarget(response, "#report"), "#report")
