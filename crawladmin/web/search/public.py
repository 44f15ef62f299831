"""Search of the published crawl for anyone. While it is off, none of these addresses exists."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from crawladmin.crawls.models import Url
from crawladmin.search.models import PublicSearch
from crawladmin.search.results.pages import Visibility, visible_pages
from crawladmin.web.search import asking
from crawladmin.web.search.visitors import RateLimit, visitor_of

RATE_LIMIT = RateLimit()


@dataclass(frozen=True, slots=True)
class Offer:
    settings: PublicSearch
    crawl_id: int

    def includes(self, url: Url) -> bool:
        visibility = Visibility.of([self.crawl_id], self.settings.withheld)
        return url.crawl_id == self.crawl_id and url.pk in visible_pages([url.pk], visibility)


def public(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @login_not_required
    @require_safe
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
        settings = PublicSearch.get()
        if (crawl_id := PublicSearch.served_crawl_id()) is None:
            raise Http404("There is no public search here.")
        if wait := math.ceil(RATE_LIMIT.seconds_to_wait(visitor_of(request), settings.requests_per_minute)):
            message = f"Too many requests. Try again in {wait} s."
            return HttpResponse(message, "text/plain", 429, headers={"Retry-After": str(wait)})
        response = view(request, Offer(settings, crawl_id), **arguments)
        response["X-Robots-Tag"] = "noindex, nofollow"
        return response

    return guarded


@public
def search_page(request: HttpRequest, offer: Offer) -> HttpResponse:
    context = asking.shown(request, asking.ask(request, [offer.crawl_id], offer.settings.withheld))
    return render(request, "search/public.html", {**context, "public": offer.settings})


@public
def search_json(request: HttpRequest, offer: Offer) -> HttpResponse:
    answer = asking.ask(request, [offer.crawl_id], offer.settings.withheld)
    return JsonResponse(answer.as_dict() | answer.refinements(), headers={"Access-Control-Allow-Origin": "*"})


@public
def opensearch(request: HttpRequest, offer: Offer) -> HttpResponse:
    context = {"public": offer.settings}
    return render(request, "search/opensearch.xml", context, "application/opensearchdescription+xml")


@public
def follow_result(request: HttpRequest, offer: Offer) -> HttpResponse:
    return asking.follow(request, offer.includes)


@public
def cached(request: HttpRequest, offer: Offer, url_id: int) -> HttpResponse:
    if not offer.settings.includes_cached:
        raise Http404("There is no cached copy of this page.")
    return asking.show_cached(request, offer.crawl_id, url_id, offer.settings.withheld)
