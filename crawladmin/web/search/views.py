"""Search for users with an account, corrections to results, and public search."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from crawladmin.crawls.models import Crawl, Installation, Url
from crawladmin.reports.live.lists import Paged, paged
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
from crawladmin.web.shared.shortcuts import typed, url_or_404
from crawladmin.web.shared.visitors import RateLimit, visitor_of
from fetcher.rules.restrictions import UNRESTRICTED, Restriction

_CORRECTIONS_SHOWN = 100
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
    context = shown(request, ask(request, chosen, UNRESTRICTED))
    return render(request, "search/default.html", {**context, "crawls": crawls, "chosen": chosen})


@requires(Role.VIEWER)
def search_crawl(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    context = shown(request, ask(request, [crawl.pk], UNRESTRICTED))
    return render(request, "search/crawl.html", {**context, "crawl": crawl})


@requires(Role.VIEWER)
def follow_result(request: HttpRequest) -> HttpResponse:
    return follow(request)


@requires(Role.VIEWER)
def cached(request: HttpRequest, crawl: Crawl, url_id: int) -> HttpResponse:
    return show_cached(request, crawl.pk, url_id, UNRESTRICTED)


@requires(Role.OPERATOR)
def correct(request: HttpRequest, crawl: Crawl, url_id: int) -> HttpResponse:
    url = url_or_404(crawl, url_id)
    stored = asdict(correcting.correction_of(url))
    form = CorrectionForm(request.POST if request.method == "POST" else None, initial=stored)
    if form.is_valid():
        correcting.correct(url, correcting.Corrected(**form.cleaned_data))
        messages.success(request, "Saved.")
        return redirect("corrections", crawl.pk)
    context = {"crawl": crawl, "url": url, "form": form}
    return render(request, "search/correct.html", context)


@requires(Role.VIEWER)
def corrections(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    listing = _corrections_after(crawl, typed(request, "after"))
    return render(request, "search/corrections.html", {"crawl": crawl, "listing": listing})


@requires(Role.ADMINISTRATOR)
def configure_public(request: HttpRequest) -> HttpResponse:
    form = PublicSearchForm(request.POST if request.method == "POST" else None, instance=PublicSearch.get())
    if form.is_valid():
        form.save()
        messages.success(request, "Saved.")
        return redirect("public-search-settings")
    return render(request, "search/settings.html", {"form": form})


def _corrections_after(crawl: Crawl, after: str) -> Paged[tuple[Correction, int]]:
    """Each with the id of its URL."""
    later = Correction.objects.filter(crawl=crawl, url__gt=after).prefetch_related("successors")
    found = later.order_by("url")[: _CORRECTIONS_SHOWN + 1]
    ids = dict(Url.objects.filter(crawl=crawl, url__in=[each.url for each in found]).values_list("url", "pk"))
    return paged([(each, ids[each.url]) for each in found], lambda row: row[0].url, _CORRECTIONS_SHOWN)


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
def public_search(request: HttpRequest, offer: Offer) -> HttpResponse:
    context = shown(request, ask(request, [offer.crawl_id], offer.settings.withheld))
    return render(request, "search/public.html", {**context, "public": offer.settings})


@public
def public_json(request: HttpRequest, offer: Offer) -> HttpResponse:
    answer = ask(request, [offer.crawl_id], offer.settings.withheld)
    return JsonResponse(answer.as_dict() | answer.refinements(), headers={"Access-Control-Allow-Origin": "*"})


@public
def opensearch(request: HttpRequest, offer: Offer) -> HttpResponse:
    context = {"public": offer.settings}
    return render(request, "search/opensearch.xml", context, "application/opensearchdescription+xml")


@public
def public_follow_result(request: HttpRequest, offer: Offer) -> HttpResponse:
    return follow(request, offer.includes)


@public
def public_cached(request: HttpRequest, offer: Offer, url_id: int) -> HttpResponse:
    if not offer.settings.includes_cached:
        raise Http404("There is no cached copy of this page.")
    return show_cached(request, offer.crawl_id, url_id, offer.settings.withheld)


def crawls_to_search(named: list[int]) -> list[int]:
    """Those that are named, or else the default index, or else all of them."""
    if named:
        return named
    default_id = Installation.get().default_crawl_id
    return [default_id] if default_id else list(Crawl.visible().order_by("name").values_list("pk", flat=True))


def ask(request: HttpRequest, crawl_ids: Sequence[int], withheld: Restriction) -> SearchResponse:
    offset, topic = (_page(request) - 1) * PAGE_SIZE, _number(request, "topic")
    return search(
        crawl_ids, typed(request, "q"), limit=PAGE_SIZE, offset=offset, topic=topic, withheld=withheld
    )


def shown(request: HttpRequest, answer: SearchResponse) -> dict[str, Any]:
    """What search/results.html needs."""
    page, digest = _page(request), clicks.digest_of(parse(answer.query))
    return {
        "answer": answer,
        "rows": [(each, _click_token(each, digest), _reasons(each)) for each in answer.results],
        "facets": [
            (label, [(value, count, f"{answer.query} {operator}:{value}") for value, count in values])
            for name, (label, operator) in _FACETS.items()
            if (values := answer.facets[name])
        ],
        "previous_page": page - 1,
        "next_page": page + 1 if page * PAGE_SIZE < answer.total and page < MAX_PAGES else 0,
    }


def follow(request: HttpRequest, is_offered: Callable[[Url], bool] = lambda _: True) -> HttpResponse:
    """It leads only to a result that this server signed, so it is no open redirect."""
    try:
        url_id, digest, position = signing.Signer(salt=_CLICK_SALT).unsign_object(typed(request, "to"))
    except signing.BadSignature:
        raise Http404("This link is not one of a search result.") from None
    if (url := Url.objects.filter(pk=url_id).first()) is None or not is_offered(url):
        raise Http404("This result is no longer in the index.")
    clicks.record(url.crawl_id, digest, url.url, position, visitor_of(request))
    return HttpResponseRedirect(url.url, headers={"Referrer-Policy": "no-referrer"})


def show_cached(request: HttpRequest, crawl_id: int, url_id: int, withheld: Restriction) -> HttpResponse:
    url = Url.objects.filter(crawl_id=crawl_id, pk=url_id).first()
    page = visible_pages([url.pk], Visibility.of([crawl_id], withheld)).get(url.pk) if url else None
    if page is None or not page.has_cached_copy:
        raise Http404("There is no cached copy of this page.")
    copy = cached_copy(page, highlighter_for(crawl_id, typed(request, "q")))
    response = render(request, "search/cached.html", {"page": page, "url": url, "copy": copy})
    response["Content-Security-Policy"] = _SANDBOX
    return response


def _click_token(result: Result, digest: int) -> str:
    return signing.Signer(salt=_CLICK_SALT).sign_object([result.page.url_id, digest, result.position])


def _reasons(result: Result) -> list[tuple[str, float]]:
    return [(label, result.signals[name]) for name, label in SIGNALS.items() if result.signals.get(name)]


def _page(request: HttpRequest) -> int:
    return min(_number(request, "page") or 1, MAX_PAGES)


def _number(request: HttpRequest, name: str) -> int | None:
    text = typed(request, name)
    return int(text) if text.isdecimal() and len(text) < 20 else None
