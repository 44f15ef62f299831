"""Downloading what a crawl's list of URLs shows."""

from django.http import Http404, HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from crawladmin.crawls.models import Crawl
from crawladmin.exchange import export
from crawladmin.search.service import matching_url_ids
from crawladmin.web.roles import Role, requires
from crawladmin.web.views.common import crawl_or_404, typed
from crawladmin.web.views.pages import filter_in

_MOST_MATCHES_EXPORTED = 100_000
_CONTENT_TYPES = {
    "jsonl": "application/jsonl; charset=utf-8",
    "csv": "text/csv; charset=utf-8",
    "toml": "application/toml; charset=utf-8",
    "warc": "application/gzip",
}


@requires(Role.VIEWER)
def download(request: HttpRequest, crawl_id: int) -> StreamingHttpResponse:
    crawl = crawl_or_404(crawl_id)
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
