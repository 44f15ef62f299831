"""All that is stored about one URL."""

from dataclasses import dataclass

from crawladmin.crawls import stored_pages
from crawladmin.crawls.models import Page, Url, Visit
from crawladmin.frontier import storable
from crawladmin.reports.live.lists import PAGE_SIZE, Paged, number_in, paged, urls_by_text
from fetcher.documents.document import Document, LinkKind

DUPLICATES_SHOWN = 50


@dataclass(frozen=True, slots=True)
class Details:
    page: Page | None
    document: Document | None
    visits: list[Visit]  # the latest first
    duplicates: list[Url]
    redirect_target: Url | None


@dataclass(frozen=True, slots=True)
class OutgoingLink:
    target: str
    kind: LinkKind
    anchor: str
    url: Url | None  # None when the link was not followed


def details_of(url: Url) -> Details:
    return Details(
        page=Page.objects.filter(url=url).defer("links", "content", "body").first(),
        document=stored_pages.documents_of([url.pk]).get(url.pk),
        visits=sorted(Visit.objects.filter(url=url), key=lambda visit: -visit.pk)[: Visit.KEPT],
        duplicates=list(Url.objects.filter(duplicate_of=url)[:DUPLICATES_SHOWN]),
        redirect_target=urls_by_text(url.crawl_id, [url.redirect_to]).get(url.redirect_to),
    )


def list_links(url: Url, after: str = "") -> tuple[Paged[OutgoingLink], int]:
    """Returns some of a page's links, and how many it has in all."""
    links, start = stored_pages.links_of(url.pk), number_in(after)
    page = paged(range(start, len(links.targets)), lambda position: position + 1, 2 * PAGE_SIZE)
    targets = {position: storable(links.targets[position]) for position in page.rows}
    known = urls_by_text(url.crawl_id, list(targets.values()))
    rows = [
        OutgoingLink(target, LinkKind(links.kinds[position]), links.anchors[position], known.get(target))
        for position, target in targets.items()
    ]
    return Paged(rows, page.after), len(links.targets)
