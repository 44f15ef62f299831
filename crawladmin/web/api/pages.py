"""Calls for a crawl's URLs, pages and hosts."""

from dataclasses import replace
from typing import Any

from django.http import Http404, HttpRequest
from ninja import Query, Router
from pydantic import BaseModel, Field

from crawladmin.crawling.trouble.health import remove_host
from crawladmin.crawls import models
from crawladmin.crawls.models import Tally
from crawladmin.crawls.reasons import reason_of
from crawladmin.exchange.export import FORMATS
from crawladmin.reports.live import details, host_list, lists
from crawladmin.tuning.purge import order_purge
from crawladmin.tuning.refetch import order_fetch, order_retry, retry
from crawladmin.web.api.common import Input, Job, Output, Paged, Time, one_of
from crawladmin.web.api.crawls import Counts, Trouble
from crawladmin.web.api.tuning import Visit, valid_url
from crawladmin.web.pages.views import SELECTIONS, find_urls, query_filter, with_titles
from crawladmin.web.shared.roles import Role, requires
from crawladmin.web.shared.shortcuts import crawl_or_404, host_report_or_404, query_host, url_or_404
from fetcher.outcomes import Outcome

MAX_RETRIED = 500
OutcomeOrGroup: Any = one_of("", *SELECTIONS)
ExportFormat: Any = one_of(*FORMATS)
HostOrder: Any = one_of(
    Tally.REQUESTS, Tally.PAGES, Tally.STORED_BYTES, Tally.WIRE_BYTES, *(each.value for each in Outcome)
)
router = Router(tags=["URLs and pages"])


class Filters(BaseModel):
    outcome: OutcomeOrGroup = Field("", description="An outcome, or a group of them")
    host: str = ""
    prefix: str = Field("", description="How the URL starts. With no scheme it stands for both.")
    text: str = Field("", description="A query that the indexed page must match")


class PagedFilters(Filters):
    after: str = ""
    limit: int = Field(50, ge=1, le=500)


class Export(Filters):
    format: ExportFormat = "jsonl"
    urls: bool = Field(False, description="Every known URL, in place of the indexed pages")


class Address(Input):
    url: str


class Ids(Input):
    ids: list[int] = Field(max_length=MAX_RETRIED)


class Retried(Output):
    queued: int


class Url(Output):
    id: int
    url: str
    host: str
    outcome: Outcome
    reason: str
    depth: int
    status: int = Field(description="Of the last answer, or 0")
    fetched_at: Time | None
    title: str


class Urls(Paged):
    rows: list[Url]


class Stored(Output):
    format: str
    content_type: str
    language: str
    size: int
    description: str
    text: str


class VisitWithHeaders(Visit):
    headers: str


class Page(Url):
    page: Stored | None = Field(description="Null unless a document was fetched")
    redirect_to: str
    visits: list[VisitWithHeaders]
    duplicates: list[str]


class Link(Output):
    target: str
    kind: str
    anchor: str
    url_id: int | None = Field(description="Null if the link was not followed")


class Links(Paged):
    rows: list[Link]
    total: int


class Host(Output):
    host: str
    counts: Counts


class Hosts(Paged):
    rows: list[Host]


class Pace(Output):
    next_at: Time
    pause: float
    crawl_delay: float


class Origin(Output):
    root: str
    robots_read_at: Time | None
    robots_text: str
    failures: int
    failure: str


class HostReport(Host):
    pace: Pace | None
    origins: list[Origin]
    troubles: list[Trouble]
    errors: list[Url]


class Purge(Job):
    result: dict[str, int] = Field(description="The pages and bytes deleted so far")


@router.get("/crawls/{int:crawl_id}/urls", response=Urls)
@requires(Role.VIEWER)
def list_urls(request: HttpRequest, crawl_id: int, query: Query[PagedFilters]) -> Any:
    """Every known URL, refused ones too. A page of the list may be short, or empty, and not be the last."""
    return _url_page(crawl_or_404(crawl_id), query_filter(request), query)


@router.get("/crawls/{int:crawl_id}/pages", response=Urls)
@requires(Role.VIEWER)
def list_pages(request: HttpRequest, crawl_id: int, query: Query[PagedFilters]) -> Any:
    """The same list, of the indexed pages unless another outcome is named."""
    wanted = query_filter(request)
    return _url_page(
        crawl_or_404(crawl_id), replace(wanted, outcomes=wanted.outcomes or (Outcome.INDEXED,)), query
    )


@router.get("/crawls/{int:crawl_id}/pages/{int:url_id}", response=Page)
@requires(Role.VIEWER)
def read_page(request: HttpRequest, crawl_id: int, url_id: int) -> Any:
    """Any known URL, with its stored text and its last fetches."""
    crawl = crawl_or_404(crawl_id)
    url = url_or_404(crawl, url_id)
    found = details.details_of(url)
    page, document = found.page, found.document
    return _as_rows(crawl, [url])[0] | {
        "page": page
        and document
        and vars(page) | {"text": document.text, "description": document.description},
        "visits": found.visits,
        "duplicates": [each.url for each in found.duplicates],
    }


@router.get("/crawls/{int:crawl_id}/pages/{int:url_id}/links", response=Links)
@requires(Role.VIEWER)
def list_links(request: HttpRequest, crawl_id: int, url_id: int, after: str = "") -> Any:
    links, total = details.list_links(url_or_404(crawl_or_404(crawl_id), url_id), after)
    rows = [
        {
            "target": each.target,
            "kind": each.kind.name.lower(),
            "anchor": each.anchor,
            "url_id": each.url and each.url.pk,
        }
        for each in links.rows
    ]
    return {"rows": rows, "after": links.after, "total": total}


@router.post("/crawls/{int:crawl_id}/fetch", response={202: Url})
@requires(Role.OPERATOR)
def fetch_now(request: HttpRequest, crawl_id: int, body: Address) -> Any:
    """Puts a URL first in its host's queue. The rules, pauses and quotas hold."""
    crawl = crawl_or_404(crawl_id)
    text = valid_url(crawl, body.url)
    order_fetch(crawl, text)
    return _as_rows(crawl, list(lists.urls_by_text(crawl.pk, [text]).values()))[0]


@router.post("/crawls/{int:crawl_id}/retry", response=Retried)
@requires(Role.OPERATOR)
def retry_urls(request: HttpRequest, crawl_id: int, body: Ids) -> Any:
    """Queues those of the URLs that failed or were gone."""
    return {"queued": retry(crawl_or_404(crawl_id), set(body.ids))}


@router.post("/crawls/{int:crawl_id}/retry-failures", response={202: Job})
@requires(Role.OPERATOR)
def retry_failures(request: HttpRequest, crawl_id: int, host: str = "") -> Any:
    """Queues every failed URL of the crawl, or of one host."""
    return order_retry(crawl_or_404(crawl_id), query_host(request))


@router.post("/crawls/{int:crawl_id}/purge", response={202: Purge})
@requires(Role.OPERATOR)
def purge(request: HttpRequest, crawl_id: int) -> Any:
    """Deletes for good the stored content of pages that the rules refuse."""
    return order_purge(crawl_or_404(crawl_id))


@router.get("/crawls/{int:crawl_id}/purge", response=Purge)
@requires(Role.OPERATOR)
def read_purge(request: HttpRequest, crawl_id: int) -> Any:
    if job := crawl_or_404(crawl_id).jobs.filter(kind="purge").first():
        return job
    raise Http404("This crawl has not been purged.")


@router.get("/crawls/{int:crawl_id}/hosts", response=Hosts)
@requires(Role.VIEWER)
def list_hosts(
    request: HttpRequest, crawl_id: int, by: HostOrder = Tally.REQUESTS, host: str = "", after: str = ""
) -> Any:
    """Those with the most of `by` or, given `host`, those whose names start so."""
    crawl, start = crawl_or_404(crawl_id), query_host(request)
    found = (
        host_list.hosts_starting(crawl.pk, start, after)
        if start
        else host_list.top_hosts(crawl.pk, by, after)
    )
    return {
        "rows": [{"host": each.host, "counts": Counts.of(each.tally)} for each in found.rows],
        "after": found.after,
    }


@router.get("/crawls/{int:crawl_id}/host", response=HostReport)
@requires(Role.VIEWER)
def read_host(request: HttpRequest, crawl_id: int, host: str) -> Any:
    """Its counts, pace, robots.txt and first errors."""
    crawl, host = crawl_or_404(crawl_id), query_host(request)
    report = host_report_or_404(crawl, host)
    return {
        "host": host,
        "counts": Counts.of(report.counts.tally),
        "pace": report.pace,
        "origins": report.origins,
        "troubles": report.troubles,
        "errors": _as_rows(crawl, report.errors),
    }


@router.post("/crawls/{int:crawl_id}/host/remove", response=HostReport)
@requires(Role.OPERATOR)
def remove_host_in_trouble(request: HttpRequest, crawl_id: int, host: str) -> Any:
    """Takes its pages out of the index before the grace period ends. They return if the host does."""
    remove_host(crawl_or_404(crawl_id), query_host(request))
    return read_host(request, crawl_id, host)


def _url_page(crawl: models.Crawl, wanted: lists.UrlFilter, query: PagedFilters) -> dict[str, Any]:
    found, _ = find_urls(crawl, wanted, query.text.strip(), query.after, query.limit)
    return {"rows": _as_rows(crawl, found.rows), "after": found.after}


def _as_rows(crawl: models.Crawl, urls: list[models.Url]) -> list[dict[str, Any]]:
    return [vars(url) | {"reason": reason_of(url, crawl), "title": title} for url, title in with_titles(urls)]
