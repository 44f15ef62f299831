"""The list of a crawl's URLs."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from crawladmin.crawls.models import Crawl, Page, Url
from crawladmin.reports.live.host_list import counts_of
from crawladmin.reports.live.lists import UrlFilter, list_among, list_urls
from crawladmin.search.service import matching_url_ids
from crawladmin.web.roles import Role, requires
from crawladmin.web.views.common import crawl_or_404, typed, typed_host
from crawladmin.wording import GROUP_LABELS, GROUPS
from fetcher.outcomes import Outcome

TEXT_MATCHES = 1000
_FETCHED = (Outcome.INDEXED, Outcome.FILTERED, Outcome.FOLLOWED, Outcome.NOINDEX, Outcome.DUPLICATE)
SELECTIONS = {"fetched": _FETCHED, **GROUPS, **{outcome.value: (outcome,) for outcome in Outcome}}
_GROUP_CHOICES = {
    "fetched": "Fetched",
    **{name: GROUP_LABELS[name] for name in GROUPS if len(GROUPS[name]) > 1},
}


@requires(Role.VIEWER)
def index(request: HttpRequest, crawl_id: int) -> HttpResponse:
    return render(request, "pages/index.html", listed(request, crawl_or_404(crawl_id)))


def listed(request: HttpRequest, crawl: Crawl) -> dict[str, object]:
    """The URLs that the query asks for, and what the filters need."""
    wanted = filter_in(request)
    text, after = typed(request, "text"), typed(request, "after")
    matches = matching_url_ids(crawl.pk, text, host=wanted.host, limit=TEXT_MATCHES) if text else []
    listing = list_among(matches, wanted, after) if text else list_urls(crawl.pk, wanted, after)
    tally = counts_of(crawl.pk, [wanted.host])[0].tally
    return {
        "crawl": crawl,
        "wanted": wanted,
        "listing": listing,
        "rows": with_titles(listing.rows),
        "is_filtered": bool(text) or wanted != UrlFilter(),
        "match_limit": TEXT_MATCHES if len(matches) >= TEXT_MATCHES else None,
        "total": None if text or wanted.prefix else sum(tally[each] for each in wanted.outcomes or Outcome),
        "group_choices": _GROUP_CHOICES.items(),
        "outcome_choices": [(outcome.value, tally[outcome]) for outcome in Outcome],
    }


def filter_in(request: HttpRequest) -> UrlFilter:
    outcomes = SELECTIONS.get(typed(request, "outcome"), ())
    return UrlFilter(typed_host(request), outcomes, typed(request, "prefix"))


def with_titles(urls: list[Url]) -> list[tuple[Url, str]]:
    titles = dict(Page.objects.filter(url__in=urls).values_list("url_id", "title"))
    return [(url, titles.get(url.pk, "")) for url in urls]
