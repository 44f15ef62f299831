import re

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme

from crawladmin.crawls.models import Crawl
from crawladmin.crawls.overview.listing import spelled_host

SAVED_MEANWHILE = "Someone else saved the options just now. Try again."


def visible_crawls() -> QuerySet[Crawl]:
    return Crawl.objects.exclude(state=Crawl.State.DELETING)


def crawl_or_404(crawl_id: int) -> Crawl:
    if crawl := visible_crawls().filter(pk=crawl_id).first():
        return crawl
    raise Http404("There is no such crawl. It may have been deleted.")


def back(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    """To the screen whose button was pressed."""
    referrer = request.headers.get("Referer", "")
    if url_has_allowed_host_and_scheme(referrer, {request.get_host()}) and "/" in referrer:
        return redirect(referrer)
    return redirect("dashboard", crawl.pk)


def typed(request: HttpRequest, name: str) -> str:
    """A value of the query string, less NUL, which PostgreSQL refuses."""
    return request.GET.get(name, "").replace("\0", "").strip()


def typed_host(request: HttpRequest) -> str:
    """A pasted address stands for its host."""
    authority = typed(request, "host").split("://", 1)[-1].partition("/")[0]
    return spelled_host(re.sub(r":\d+$", "", authority))
