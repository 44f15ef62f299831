"""The list of a crawl's URLs, and exports of it."""

from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from crawladmin.crawls.models import Crawl, Page, Url
from crawladmin.exchange import export
from crawladmin.reports.live.host_list import counts_of
from crawladmin.reports.live.lists import PAGE_SIZE, Paged, UrlFilter, list_among, list_urls
from crawladmin.search.service import matching_url_ids
from crawladmin.web.shared.roles import Role, requires
from crawladmin.web.shared.shortcuts import query_host, query_value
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
    return render(request, "pages/index.html", url_list_context(request, crawl))


def url_list_context(request: HttpRequest, crawl: Crawl) -> dict[str, object]:
    """Returns the template context for a filtered list of URLs."""
    wanted = query_filter(request)
    text = query_value(request, "text")
    page, is_capped = find_urls(crawl, wanted, text, query_value(request, "after"))
    tally = counts_of(crawl.pk, [wanted.host])[0].tally
    return {
        "crawl": crawl,
        "wanted": wanted,
        "paged": page,
        "rows": with_titles(page.rows),
        "is_filtered": bool(text) or wanted != UrlFilter(),
        "match_limit": TEXT_MATCHES if is_capped else None,
        "total": None if text or wanted.prefix else sum(tally[each] for each in wanted.outcomes or Outcome),
        "group_choices": _GROUP_CHOICES.items(),
        "outcome_choices": [(outcome.value, tally[outcome]) for outcome in Outcome],
    }


def find_urls(
    crawl: Crawl, wanted: UrlFilter, text: str, after: str, size: int = PAGE_SIZE
) -> tuple[Paged[Url], bool]:
    """Returns a page of the URLs that pass the filter and match `text`, and whether matches were cut off."""
    if not text:
        return list_urls(crawl.pk, wanted, after, size), False
    matches = matching_url_ids(crawl.pk, text, host=wanted.host, limit=TEXT_MATCHES)
    return list_among(matches, wanted, after, size), len(matches) >= TEXT_MATCHES


def query_filter(request: HttpRequest) -> UrlFilter:
    outcomes = SELECTIONS.get(query_value(request, "outcome"), ())
    return UrlFilter(query_host(request), outcomes, query_value(request, "prefix"))


def with_titles(urls: list[Url]) -> list[tuple[Url, str]]:
    titles = dict(Page.objects.filter(url__in=urls).values_list("url_id", "title"))
    return [(url, titles.get(url.pk, "")) for url in urls]


@requires(Role.VIEWER)
def download(request: HttpRequest, crawl: Crawl) -> StreamingHttpResponse:
    format, every_url = query_value(request, "format") or "jsonl", "urls" in request.GET
    if format not in (export.TABLE_FORMATS if every_url else export.FORMATS):
        raise Http404("There is no export in that format.")
    return export_response(request, crawl, format, every_url=every_url)


def export_response(
    request: HttpRequest, crawl: Crawl, format: str, *, every_url: bool
) -> StreamingHttpResponse:
    """Streams an export of the URLs that pass the query's filters."""
    wanted, text = query_filter(request), query_value(request, "text")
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
