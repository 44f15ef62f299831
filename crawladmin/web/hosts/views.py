"""A crawl's hosts, their queues, and the traps and mirrors among them."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crawladmin.crawling.trouble.health import remove_host
from crawladmin.crawls.models import Crawl, Tally
from crawladmin.crawls.reasons import pause_cause
from crawladmin.db import clock
from crawladmin.reports.live import finding_list, host_list, queue_list
from crawladmin.web.shared.roles import Role, requires
from crawladmin.web.shared.shortcuts import host_report_or_404, query_host, query_value, refusal_shown
from fetcher.outcomes import Outcome

_ORDERS: dict[str, str] = {
    Tally.REQUESTS: "Busiest",
    Outcome.INDEXED.value: "Most indexed",
    Outcome.QUEUED.value: "Most queued",
    Outcome.FAILED.value: "Most failures",
    Outcome.OUT_OF_SCOPE.value: "Most out of scope",
    Tally.STORED_BYTES: "Most disk",
    Tally.WIRE_BYTES: "Most traffic",
}


@requires(Role.VIEWER)
def index(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    start, by, after = query_host(request), query_value(request, "by"), query_value(request, "after")
    context: dict[str, object] = {"crawl": crawl, "orders": _ORDERS.items()}
    if start:
        context["paged"] = host_list.hosts_starting(crawl.pk, start, after)
    elif by == "unreachable":
        context |= {"by": by, "paged": host_list.hosts_in_trouble(crawl.pk, after)}
    else:
        by = by if by in _ORDERS else Tally.REQUESTS
        context |= {"by": by, "paged": host_list.top_hosts(crawl.pk, by, after)}
    return render(request, "hosts/index.html", context)


@requires(Role.VIEWER, Role.OPERATOR)
def show(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    host = query_host(request)
    report = host_report_or_404(crawl, host)
    if request.method == "POST":
        with refusal_shown(request):
            remove_host(crawl, host)
            messages.success(request, f"The pages of {host} are leaving the index. They return if it does.")
        return redirect(request.get_full_path())
    pace = report.pace
    context = {
        "crawl": crawl,
        "host": host,
        "report": report,
        "held_back": pause_cause(pace) if pace and pace.next_at > clock.now() else "",
        "mirrors": finding_list.mirror_findings(crawl, report.mirrors),
        "queues": queue_list.queues_of(crawl.pk).filter(origin__in=report.origins).exclude(size=0),
    }
    return render(request, "hosts/show.html", context)


@requires(Role.VIEWER)
def queues(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    quota = query_value(request, "quota")
    page = queue_list.list_queues(crawl.pk, quota, query_value(request, "after"))
    return render(request, "hosts/queues.html", {"crawl": crawl, "quota": quota, "paged": page})


@requires(Role.VIEWER)
def queue(request: HttpRequest, crawl: Crawl, queue_id: int) -> HttpResponse:
    if (row := queue_list.queues_of(crawl.pk).filter(pk=queue_id).first()) is None:
        raise Http404("This crawl has no such queue.")
    page = queue_list.list_queued(row.pk, query_value(request, "after"))
    return render(request, "hosts/queue.html", {"crawl": crawl, "queue": row, "paged": page})


@requires(Role.VIEWER)
def findings(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    traps = finding_list.list_traps(crawl, query_value(request, "after"))
    mirrors = finding_list.list_mirrors(crawl, query_value(request, "mirrors_after"))
    return render(request, "hosts/findings.html", {"crawl": crawl, "traps": traps, "mirrors": mirrors})
