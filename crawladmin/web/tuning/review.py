"""Stepping through a list of URLs, and acting on many at once."""

from collections.abc import Iterable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from crawladmin.crawls import stored_pages
from crawladmin.crawls.control import Refused
from crawladmin.crawls.models import Crawl, Tally, Url
from crawladmin.reports.live.lists import number_in, urls_by_id
from crawladmin.tuning.advice import Fix
from crawladmin.tuning.drafted_rules import exact_line, host_line, wildcard_warning
from crawladmin.tuning.refetch import order_retry, retry
from crawladmin.web.pages.views import url_list_context
from crawladmin.web.shared.roles import Role, requires
from crawladmin.web.shared.shortcuts import back, query_host, url_or_404
from crawladmin.web.tuning.preview import propose_fixes
from crawladmin.wording import counted
from fetcher.outcomes import Outcome
from fetcher.urls import MAX_URL_LENGTH

_TEXT_SHOWN = 5000


@requires(Role.VIEWER)
def index(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    failed = Tally.of(crawl.pk, query_host(request)).get(Outcome.FAILED, 0)
    return render(request, "tuning/review.html", url_list_context(request, crawl) | {"failed": failed})


@requires(Role.VIEWER)
def glance(request: HttpRequest, crawl: Crawl, url_id: int) -> HttpResponse:
    url = url_or_404(crawl, url_id)
    document = stored_pages.documents_of([url.pk]).get(url.pk)
    context = {"crawl": crawl, "url": url, "document": document, "shown": _TEXT_SHOWN}
    return render(request, "tuning/glance.html", context)


@requires(Role.OPERATOR)
@require_POST
def act_on_ticked(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    if (action := _ACTIONS.get(request.POST.get("do", ""))) is None:
        return render(request, "400.html", status=400)
    ids = [number_in(each) for each in request.POST.getlist("ticked")]
    if ticked := [url for url in urls_by_id(ids) if url.crawl_id == crawl.pk]:
        return action(request, crawl, ticked)
    messages.warning(request, "Tick at least one row first.")
    return back(request, crawl)


@requires(Role.OPERATOR)
@require_POST
def retry_all(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    """Queues every failed URL again: the crawl's, or those of the host in the query."""
    host = query_host(request)
    failed = Tally.of(crawl.pk, host).get(Outcome.FAILED, 0)
    try:
        order_retry(crawl, host)
    except Refused as refusal:
        messages.warning(request, str(refusal))
    else:
        messages.success(request, f"Queueing {counted(failed, 'failed URL')} again.")
    return back(request, crawl)


def _remove(request: HttpRequest, crawl: Crawl, ticked: list[Url]) -> HttpResponse:
    # A longer one is never fetched, and would not fit on a line.
    texts = [url.url for url in ticked if len(url.url) <= MAX_URL_LENGTH]
    if warning := wildcard_warning(texts):
        messages.warning(request, warning)
    return _disallow(request, crawl, map(exact_line, texts))


def _block(request: HttpRequest, crawl: Crawl, ticked: list[Url]) -> HttpResponse:
    hosts = dict.fromkeys(url.host for url in ticked)
    return _disallow(request, crawl, map(host_line, hosts))


def _disallow(request: HttpRequest, crawl: Crawl, lines: Iterable[str]) -> HttpResponse:
    return propose_fixes(request, crawl, "disallowed", (Fix("", "disallowed", line) for line in lines))


def _retry(request: HttpRequest, crawl: Crawl, ticked: list[Url]) -> HttpResponse:
    count = retry(crawl, [url.pk for url in ticked])
    rest = f" The other {len(ticked) - count:,} had not failed." if count < len(ticked) else ""
    messages.success(request, f"Queued {counted(count, 'URL')} again.{rest}")
    return back(request, crawl)


_ACTIONS = {"remove": _remove, "block": _block, "retry": _retry}
