"""The list of crawls, the dashboard, and the buttons that act on a whole crawl."""

from collections.abc import Callable
from dataclasses import replace

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from crawladmin.crawling.freshness.refresh import refresh_now
from crawladmin.crawls import control, jobs
from crawladmin.crawls.models import Crawl, Job, Tally
from crawladmin.crawls.rules import rules_of
from crawladmin.crawls.settings.options import OPTIONS
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.crawls.settings.validation import DEFAULTS, InvalidSettings
from crawladmin.db import clock, disk
from crawladmin.reports.live.history import history_of
from crawladmin.reports.live.host_list import top_hosts
from crawladmin.reports.live.seed_advice import current_advice
from crawladmin.reports.live.status import recent_urls, status_of, totals_of
from crawladmin.runtime.deletion import failed_deletions
from crawladmin.search.curation import publishing
from crawladmin.tuning.revisions import create_crawl
from crawladmin.web.crawls.chart import chart_of
from crawladmin.web.crawls.forms import CloneForm
from crawladmin.web.shared.roles import Role, locked_options, requires
from crawladmin.web.shared.shortcuts import back, is_htmx, refusal_shown

_BUSY_POLL_SECONDS = 2
_IDLE_POLL_SECONDS = 10
_ROWS = 10
_NOTICES = 3


@requires(Role.VIEWER)
def index(request: HttpRequest) -> HttpResponse:
    crawls = list(Crawl.visible().defer("options").order_by("-pk"))
    totals = totals_of(crawls)
    is_busy = any(crawl.state == Crawl.State.RUNNING for crawl in crawls)
    context = {
        "rows": [(crawl, totals[crawl.pk]) for crawl in crawls],
        "disk_shortage": disk.shortage(),
        "failed_deletions": failed_deletions(),
        "poll_seconds": _BUSY_POLL_SECONDS if is_busy else _IDLE_POLL_SECONDS,
    }
    return render(request, "crawls/index_live.html" if is_htmx(request) else "crawls/index.html", context)


@requires(Role.VIEWER)
def dashboard(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    status = status_of(crawl)
    is_busy = (
        crawl.state == Crawl.State.RUNNING
        or any(job.state == Job.State.OPEN for job in status.jobs)
        # The last batches are stored just after a pause.
        or clock.now() < crawl.state_changed_at.timestamp() + _IDLE_POLL_SECONDS
    )
    scope = rules_of(crawl).urls.scope
    on_seeds = [each for each in status.troubles if scope.is_seed_host(each.host)][:_NOTICES]
    context = {
        "crawl": crawl,
        "status": status,
        "advice": current_advice(crawl),
        "chart": chart_of(history_of(crawl, clock.now())),
        "recent": recent_urls(crawl.pk, _ROWS),
        "busiest": top_hosts(crawl.pk, Tally.REQUESTS, size=_ROWS).rows,
        "seed_troubles": on_seeds,
        "other_troubles": [each for each in status.troubles if each not in on_seeds][: _ROWS // 2],
        "poll_seconds": _BUSY_POLL_SECONDS if is_busy else _IDLE_POLL_SECONDS,
    }
    template = "crawls/dashboard/live.html" if is_htmx(request) else "crawls/dashboard/page.html"
    return render(request, template, context)


def _retry_hosts(crawl: Crawl) -> None:
    control.retry_hosts(crawl.pk)
    control.reopen_if_finished(crawl)


ACTIONS: dict[str, Callable[[Crawl], None]] = {
    "start": control.start,
    "pause": control.pause,
    "stop": control.stop,
    "refresh": refresh_now,
    "make-default": control.make_default,
    "retry-hosts": _retry_hosts,
    "retry-jobs": lambda crawl: jobs.retry_failed(crawl.pk),
}


@requires(Role.OPERATOR)
@require_POST
def act(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    if (action := request.POST.get("do", "")) not in ACTIONS:
        raise Http404("There is no such action.")
    with refusal_shown(request, crawl):
        ACTIONS[action](crawl)
    return back(request, crawl)


@requires(Role.OPERATOR)
def clone(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    form = CloneForm(request.POST or None, initial={"name": f"{crawl.name[:93]} (copy)"})
    withheld = [name for name in locked_options(request.user) if crawl.options.get(name)]
    if form.is_valid():
        try:
            return redirect("options", clone_as(request, crawl, form.cleaned_data["name"]).pk)
        except InvalidSettings as invalid:
            form.add_error("name", invalid.problems[0].message)
    context = {"crawl": crawl, "form": form, "withheld": [OPTIONS[name].label for name in withheld]}
    return render(request, "crawls/clone.html", context)


@requires(Role.OPERATOR)
def delete(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    if request.method != "POST":
        return render(request, "crawls/delete.html", {"crawl": crawl, "counts": totals_of([crawl])[crawl.pk]})
    if warning := publishing.delete_crawl(crawl):
        messages.warning(request, warning)
    messages.success(request, f"Deleted {crawl.name}.")
    return redirect("crawls")


def clone_as(request: HttpRequest, crawl: Crawl, name: str) -> Crawl:
    """Copies a crawl's settings, except the options that the user's role may not set."""
    withheld = {option: getattr(DEFAULTS, option) for option in locked_options(request.user)}
    return create_crawl(name, replace(settings_of(crawl), **withheld), request.user.get_username())
