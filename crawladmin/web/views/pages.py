"""A crawl's URLs: the list, one URL's details, and exports."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from crawladmin.crawls.details import details_of, list_links
from crawladmin.crawls.host_listing import counts_of
from crawladmin.crawls.listing import Listing, UrlFilter, list_among, list_urls
from crawladmin.crawls.models import Page, Url
from crawladmin.crawls.reasons import with_reasons
from crawladmin.crawls.wording import GROUP_LABELS, GROUPS
from crawladmin.search.lookup import matching_url_ids
from crawladmin.web.roles import Role, requires
from crawladmin.web.views.common import crawl_or_404, typed, typed_host
from fetcher.outcomes import Outcome

TEXT_MATCHES = 1000
_TEXT_SHOWN = 20_000
_FETCHED = (Outcome.INDEXED, Outcome.FILTERED, Outcome.FOLLOWED, Outcome.NOINDEX, Outcome.DUPLICATE)
_SELECTIONS = {"fetched": _FETCHED, **GROUPS, **{outcome.value: (outcome,) for outcome in Outcome}}
_GROUP_CHOICES = {
    "fetched": "Fetched",
    **{name: GROUP_LABELS[name] for name in GROUPS if len(GROUPS[name]) > 1},
}


@requires(Role.VIEWER)
def index(request: HttpRequest, crawl_id: int) -> HttpResponse:
    crawl = crawl_or_404(crawl_id)
    wanted = filter_in(request)
    text, after = typed(request, "text"), typed(request, "after")
    matches = matching_url_ids(crawl.pk, text, host=wanted.host, limit=TEXT_MATCHES) if text else []
    listing = list_among(matches, wanted, after) if text else list_urls(crawl.pk, wanted, after)
    tally = counts_of(crawl.pk, [wanted.host])[0].tally
    context = {
        "crawl": crawl,
        "wanted": wanted,
        "listing": listing,
        "rows": _with_titles(listing),
        "is_filtered": bool(text) or wanted != UrlFilter(),
        "match_limit": TEXT_MATCHES if len(matches) >= TEXT_MATCHES else None,
        "total": None if text or wanted.prefix else sum(tally[outcome] for outcome in wanted.outcomes or Outcome),
        "group_choices": _GROUP_CHOICES.items(),
        "outcome_choices": [(outcome.value, tally[outcome]) for outcome in Outcome],
    }
    return render(request, "pages/index.html", context)


def filter_in(request: HttpRequest) -> UrlFilter:
    outcomes = _SELECTIONS.get(typed(request, "outcome"), ())
    return UrlFilter(typed_host(request), outcomes, typed(request, "prefix"))


def _with_titles(listing: Listing[Url]) -> list[tuple[Url, str]]:
    titles = dict(Page.objects.filter(url__in=listing.rows).values_list("url_id", "title"))
    return [(url, titles.get(url.pk, "")) for url in listing.rows]


@requires(Role.VIEWER)
def show(request: HttpRequest, crawl_id: int, url_id: int) -> HttpResponse:
    crawl = crawl_or_404(crawl_id)
    if (url := with_reasons(Url.objects.filter(crawl=crawl, pk=url_id)).first()) is None:
        raise Http404("This crawl has no such URL.")
    details = details_of(url)
    links, link_count = list_links(url, typed(request, "after"))
    text = details.document.text if details.document else ""
    shown = text if "whole" in request.GET else text[:_TEXT_SHOWN]
    context = {
        "crawl": crawl,
        "tab": "urls",
        "url": url,
        "details": details,
        "text": shown,
        "is_cut": len(shown) < len(text),
        "links": links,
        "link_count": link_count,
    }
    return render(request, "pages/show.html", context)
