"""What many views share: finding what an address names, reading a query, and the way back."""

import re
from urllib.parse import urlsplit

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme

from crawladmin.crawls.models import Crawl, Revision, Url
from crawladmin.crawls.reasons import with_reasons
from crawladmin.reports.live.host_list import HostReport, report_on
from crawladmin.reports.live.lists import spelled_host

SAVED_MEANWHILE = "Someone else saved the options just now. Try again."


def crawl_or_404(crawl_id: int) -> Crawl:
    if crawl := Crawl.visible().filter(pk=crawl_id).first():
        return crawl
    raise Http404("There is no such crawl. It may have been deleted.")


def url_or_404(crawl: Crawl, url_id: int) -> Url:
    if url := with_reasons(Url.objects.filter(crawl=crawl, pk=url_id)).first():
        return url
    raise Http404("This crawl has no such URL.")


def revision_or_404(crawl: Crawl, number: int) -> Revision:
    if revision := crawl.revisions.filter(number=number).first():
        return revision
    raise Http404("This crawl has no such revision.")


def host_report_or_404(crawl: Crawl, host: str) -> HostReport:
    if host and (report := report_on(crawl.pk, host)):
        return report
    raise Http404("This crawl has seen no URL of that host.")


def back(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    """To the screen whose button was pressed."""
    path = referring_path(request)
    return redirect(path) if path else redirect("dashboard", crawl.pk)


def local_path(path: str) -> str:
    """Empty unless it leads to one of our own screens."""
    return path if path.startswith("/") and url_has_allowed_host_and_scheme(path, None) else ""


def referring_path(request: HttpRequest) -> str:
    referrer = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(referrer, {request.get_host()}):
        return ""
    return local_path(urlsplit(referrer)._replace(scheme="", netloc="").geturl())


def typed(request: HttpRequest, name: str) -> str:
    """A value of the query string, less NUL, which PostgreSQL refuses."""
    return request.GET.get(name, "").replace("\0", "").strip()


def typed_host(request: HttpRequest) -> str:
    """A pasted address stands for its host."""
    authority = typed(request, "host").split("://", 1)[-1].partition("/")[0]
    return spelled_host(re.sub(r":\d+$", "", authority))
