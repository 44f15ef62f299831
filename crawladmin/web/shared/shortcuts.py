"""Helpers for views: routes, look-ups that raise 404, query parameters and redirects."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from urllib.parse import urlsplit

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.http import url_has_allowed_host_and_scheme

from crawladmin.crawls.control import Refused
from crawladmin.crawls.models import Crawl, Revision, Url
from crawladmin.crawls.reasons import with_reasons
from crawladmin.crawls.settings.validation import InvalidSettings
from crawladmin.reports.live.host_list import HostReport, report_on
from crawladmin.reports.live.lists import spelled_host
from crawladmin.tuning.revisions import StaleRevision


def crawl_path(route: str, view: Callable[..., HttpResponseBase], name: str) -> URLPattern:
    """Like `path`, for a route under /crawls/ID/. The view gets the crawl itself, as `crawl`."""

    @wraps(view)
    def with_crawl(request: HttpRequest, crawl_id: int, **arguments: object) -> HttpResponseBase:
        return view(request, crawl=crawl_or_404(crawl_id), **arguments)

    return path(f"crawls/<int:crawl_id>/{route}", with_crawl, name=name)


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
    """Redirects to the referring screen, or else to the dashboard."""
    referrer = referring_path(request)
    return redirect(referrer) if referrer else redirect("dashboard", crawl.pk)


def local_path(target: str) -> str:
    """Returns the target if it is a path on this site, or else ""."""
    return target if target.startswith("/") and url_has_allowed_host_and_scheme(target, None) else ""


def referring_path(request: HttpRequest) -> str:
    referrer = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(referrer, {request.get_host()}):
        return ""
    return local_path(urlsplit(referrer)._replace(scheme="", netloc="").geturl())


def query_value(request: HttpRequest, name: str) -> str:
    """Returns a query parameter, stripped and without NUL, which PostgreSQL refuses."""
    return request.GET.get(name, "").replace("\0", "").strip()


def query_host(request: HttpRequest) -> str:
    """Returns the `host` parameter, or the host of a URL given there."""
    authority = query_value(request, "host").split("://", 1)[-1].partition("/")[0]
    return spelled_host(re.sub(r":\d+$", "", authority))


def bearer_token(request: HttpRequest) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def is_htmx(request: HttpRequest) -> bool:
    return bool(getattr(request, "htmx", False))


@contextmanager
def refusal_shown(request: HttpRequest, crawl: Crawl | None = None) -> Iterator[None]:
    """Shows why an action or a save was refused, on the next screen. With `crawl`, it names the crawl."""
    try:
        yield
    except Refused as refusal:
        messages.error(request, f"{crawl.name} cannot go on. {refusal}" if crawl else str(refusal))
    except StaleRevision:
        messages.error(request, "Someone else saved the options just now. Try again.")
    except InvalidSettings as invalid:
        messages.error(request, invalid.problems[0].message)
    except ValidationError as error:
        messages.error(request, error.messages[0])
