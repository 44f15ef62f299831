"""Search for users with an account, corrections to results, and public search."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from crawladmin.crawls.models import Crawl, Installation, Url
from crawladmin.reports.live.lists import paged
from crawladmin.search.curation import corrections as correcting
from crawladmin.search.models import Correction, PublicSearch
from crawladmin.search.query.syntax import parse
from crawladmin.search.ranking import clicks
from crawladmin.search.ranking.signals import SIGNALS
from crawladmin.search.results.cached import cached_copy
from crawladmin.search.results.pages import Result, Visibility, visible_pages
from crawladmin.search.service import SearchResponse, highlighter_for, search
from crawladmin.web.search.forms import CorrectionForm, PublicSearchForm
from crawladmin.web.shared.roles import Role, requires
from crawladmin.web.shared.shortcuts import query_value, url_or_404
from crawladmin.web.shared.visitors import RateLimit, visitor_of
from fetcher.rules.restrictions import UNRESTRICTED, Restriction

CORRECTIONS_SHOWN = 100  # on one page of the list
RATE_LIMIT = RateLimit()
PAGE_SIZE = 10
MAX_PAGES = 100
_FACETS = {"host": ("Host", "site"), "type": ("Type", "filetype"), "language": ("Language", "lang")}
_CLICK_SALT = "search result"
_SANDBOX = "sandbox; default-src 'none'; style-src 'self'; base-uri 'none'; frame-ancestors 'none'"


@requires(Role.VIEWER)
def search_default(request: HttpRequest) -> HttpResponse:
    crawls = list(Crawl.visible().order_by("name").only("name"))
    ticked = [crawl.pk for crawl in crawls if str(crawl.pk) in request.GET.getlist("crawl")]
    chosen = crawls_to_search(ticked)
    context = _results_context(request, _search(request, chosen, UNRESTRICTED))
    return render(request, "search/default.html", {**context, "crawls": crawls, "chosen": chosen})


@requires(Role.VIEWER)
def search_crawl(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    context = _results_context(request, _search(request, [crawl.pk], UNRESTRICTED))
    return render(request, "search/crawl.html", {**context, "crawl": crawl})


@requires(Role.VIEWER)
def cached(request: HttpRequest, crawl: Crawl, url_id: int) -> HttpResponse:
    return _show_cached(request, crawl.pk, url_id, UNRESTRICTED)


@requires(Role.OPERATOR)
def correct(request: HttpRequest, crawl: Crawl, url_id: int) -> HttpResponse:
    url = url_or_404(crawl, url_id)
    stored = asdict(correcting.correction_of(url))
    form = CorrectionForm(request.POST if request.method == "POST" else None, initial=stored)
    if form.is_valid():
        correcting.correct(url, correcting.Corrected(**form.cleaned_data))
        messages.success(request, "Saved.")
        return redirect("corrections", crawl.pk)
    return render(request, "search/correct.html", {"crawl": crawl, "url": url, "form": form})


@requires(Role.VIEWER)
def corrections(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    later = Correction.objects.filter(crawl=crawl, url__gt=query_value(request, "after"))
    found = later.prefetch_related("successors").order_by("url")[: CORRECTIONS_SHOWN + 1]
    ids = dict(Url.objects.filter(crawl=crawl, url__in=[each.url for each in found]).values_list("url", "pk"))
    page = paged([(each, ids[each.url]) for each in found], lambda row: row[0].url, CORRECTIONS_SHOWN)
    return render(request, "search/corrections.html", {"crawl": crawl, "paged": page})


@requires(Role.ADMINISTRATOR)
def configure_public(request: HttpRequest) -> HttpResponse:
    form = PublicSearchForm(request.POST if request.method == "POST" else None, instance=PublicSearch.get())
    if form.is_valid():
        form.save()
        messages.success(request, "Saved.")
        return redirect("public-search-settings")
    return render(request, "search/settings.html", {"form": form})


def _public(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Opens a view to anyone, under a rate limit, while public search is on."""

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
        response = view(request, settings, crawl_id, **arguments)
        response["X-Robots-Tag"] = "noindex, nofollow"
        return response

    return guarded


@_public
def public_search(request: HttpRequest, settings: PublicSearch, crawl_id: int) -> HttpResponse:
    context = _results_context(request, _search(request, [crawl_id], settings.withheld))
    return render(request, "search/public.html", {**context, "public": settings})


@_public
def public_json(request: HttpRequest, settings: PublicSearch, crawl_id: int) -> HttpResponse:
    answer = _search(request, [crawl_id], settings.withheld)
    return JsonResponse(answer.as_dict() | answer.refinements(), headers={"Access-Control-Allow-Origin": "*"})


@_public
def opensearch(request: HttpRequest, settings: PublicSearch, crawl_id: int) -> HttpResponse:
    content_type = "application/opensearchdescription+xml"
    return render(request, "search/opensearch.xml", {"public": settings}, content_type)


@_public
def public_follow_result(request: HttpRequest, settings: PublicSearch, crawl_id: int) -> HttpResponse:
    visibility = Visibility.of([crawl_id], settings.withheld)
    return follow_result(
        request, lambda url: url.crawl_id == crawl_id and url.pk in visible_pages([url.pk], visibility)
    )


@_public
def public_cached(request: HttpRequest, settings: PublicSearch, crawl_id: int, url_id: int) -> HttpResponse:
    if not settings.includes_cached:
        raise Http404("There is no cached copy of this page.")
    return _show_cached(request, crawl_id, url_id, settings.withheld)


def crawls_to_search(named: list[int]) -> list[int]:
    """Returns the ids of the named crawls, or else of the default index, or else of all crawls."""
    if named:
        return named
    default_id = Installation.get().default_crawl_id
    return [default_id] if default_id else list(Crawl.visible().order_by("name").values_list("pk", flat=True))


def _search(request: HttpRequest, crawl_ids: Sequence[int], withheld: Restriction) -> SearchResponse:
    offset, topic = (_page(request) - 1) * PAGE_SIZE, _number(request, "topic")
    return search(
        crawl_ids, query_value(request, "q"), limit=PAGE_SIZE, offset=offset, topic=topic, withheld=withheld
    )


def _results_context(request: HttpRequest, answer: SearchResponse) -> dict[str, Any]:
    """Returns the context of search/results.html."""
    page, digest = _page(request), clicks.digest_of(parse(answer.query))
    return {
        "answer": answer,
        "rows": [(each, _click_token(each, digest), _score_parts(each)) for each in answer.results],
        "facets": [
            (label, [(value, count, f"{answer.query} {operator}:{value}") for value, count in values])
            for name, (label, operator) in _FACETS.items()
            if (values := answer.facets[name])
        ],
        "previous_page": page - 1,
        "next_page": page + 1 if page * PAGE_SIZE < answer.total and page < MAX_PAGES else 0,
    }


@requires(Role.VIEWER)
def follow_result(request: HttpRequest, is_visible: Callable[[Url], bool] = lambda _: True) -> HttpResponse:
    """Records a click and redirects to the result. The link is signed, so this is no open redirect."""
    try:
        url_id, digest, position = signing.Signer(salt=_CLICK_SALT).unsign_object(query_value(request, "to"))
    except signing.BadSignature:
        raise Http404("This link is not one of a search result.") from None
    if (url := Url.objects.filter(pk=url_id).first()) is None or not is_visible(url):
        raise Http404("This result is no longer in the index.")
    clicks.record(url.crawl_id, digest, url.url, position, visitor_of(request))
    return HttpResponseRedirect(url.url, headers={"Referrer-Policy": "no-referrer"})


def _show_cached(request: HttpRequest, crawl_id: int, url_id: int, withheld: Restriction) -> HttpResponse:
    url = Url.objects.filter(crawl_id=crawl_id, pk=url_id).first()
    page = visible_pages([url.pk], Visibility.of([crawl_id], withheld)).get(url.pk) if url else None
    if page is None or not page.has_cached_copy:
        raise Http404("There is no cached copy of this page.")
    copy = cached_copy(page, highlighter_for(crawl_id, query_value(request, "q")))
    response = render(request, "search/cached.html", {"page": page, "url": url, "copy": copy})
    response["Content-Security-Policy"] = _SANDBOX
    return response


def _click_token(result: Result, digest: int) -> str:
    return signing.Signer(salt=_CLICK_SALT).sign_object([result.page.url_id, digest, result.position])


def _score_parts(result: Result) -> list[tuple[str, float]]:
    return [(label, result.signals[name]) for name, label in SIGNALS.items() if result.signals.get(name)]


def _page(request: HttpRequest) -> int:
    return min(_number(request, "page") or 1, MAX_PAGES)


def _number(request: HttpRequest, name: str) -> int | None:
    text = query_value(request, name)
    return int(text) if text.isdecimal() and len(text) < 20 else None
