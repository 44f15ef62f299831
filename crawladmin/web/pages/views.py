"""The list of a crawl's URLs, and exports of it."""

from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from crawladmin.crawls.models import Crawl, Page, Url
from crawladmin.exchange import export
from crawladmin.reports.live.host_list import counts_of
from crawladmin.reports.live.lists import UrlFilter, list_among, list_urls
from crawladmin.search.service import matching_url_ids
from crawladmin.web.shared.roles import Role, requires
from crawladmin.web.shared.shortcuts import typed, typed_host
from crawladmin.wording import GROUP_LABELS, GROUPS
from fetcher.outcomes import Outcome

TEXT_MATCHES = 1000
_FETCHED = (Outcome.INDEXED, Outcome.FILTERED, Outcome.FOLLOWED, Outcome.NOINDEX, Outcome.DUPLICATE)
SELECTIONS = {"fetched": _FETCHED, **GROUPS, **{outcome.value: (outcome,) for outcome in Outcome}}
_GROUP_CHOICES = {
    "fetched": "Fetched",
    **{name: GROUP_LABELS[name] for name in GROUPS if len(GROUPS[name]) > 1},
}
_MOST_MATCHES_EXPORTED = 100_000
_CONTENT_TYPES = {
    "jsonl": "application/jsonl; charset=utf-8",
    "csv": "text/csv; charset=utf-8",
    "toml": "application/toml; charset=utf-8",
    "warc": "application/gzip",
}


@requires(Role.VIEWER)
def index(request: HttpRequest, crawl: Crawl) -> HttpResponse:
    return render(request, "pages/index.html", listed(request, crawl))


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


@requires(Role.VIEWER)
def download(request: HttpRequest, crawl: Crawl) -> StreamingHttpResponse:
    format, every_url = typed(request, "format") or "jsonl", "urls" in request.GET
    if format not in (export.TABLE_FORMATS if every_url else export.FORMATS):
        raise Http404("There is no export in that format.")
    return streamed(request, crawl, format, every_url=every_url)


def streamed(request: HttpRequest, crawl: Crawl, format: str, *, every_url: bool) -> StreamingHttpResponse:
    """Of what the filters in the query let through."""
    wanted, text = filter_in(request), typed(request, "text")
    among = matching_url_ids(crawl.pk, text, host=wanted.host, limit=_MOST_MATCHES_EXPORTED) if text else None
    stem = f"{slugify(crawl.name, allow_unicode=True) or 'crawl'}{'-urls' if every_url else ''}"
    name = f"{stem}.{'warc.gz' if format == 'warc' else format}"
    return StreamingHttpResponse(
        export.stream(crawl, format, export.Selection(wanted, among), every_url=every_url, gzip_warc=True),
        content_type=_CONTENT_TYPES[format],
        # The second keeps nginx, as a reverse proxy, from spooling the download.
        headers={
            "Content-Disposition": content_disposition_header(True, name) or "",
            "X-Accel-Buffering": "no",
        },
    )
