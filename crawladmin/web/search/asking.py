"""What the private and the public search pages share."""

from collections.abc import Callable, Sequence
from typing import Any

from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render

from crawladmin.crawls.models import Crawl, Installation, Url
from crawladmin.search.query.syntax import parse
from crawladmin.search.ranking import clicks
from crawladmin.search.ranking.signals import SIGNALS
from crawladmin.search.results.cached import cached_copy
from crawladmin.search.results.pages import Result, Visibility, visible_pages
from crawladmin.search.service import SearchResponse, highlighter_for, search
from crawladmin.web.search.visitors import visitor_of
from crawladmin.web.views.common import typed
from fetcher.rules.restrictions import Restriction

PAGE_SIZE = 10
MAX_PAGES = 100
_FACETS = {"host": ("Host", "site"), "type": ("Type", "filetype"), "language": ("Language", "lang")}
_CLICK_SALT = "search result"
_SANDBOX = "sandbox; default-src 'none'; style-src 'self'; base-uri 'none'; frame-ancestors 'none'"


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
