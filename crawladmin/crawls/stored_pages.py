"""Reading stored pages back."""

from collections.abc import Callable, Collection
from dataclasses import replace

from crawladmin.crawls.models import PAGE, Frame, Page, Url
from crawladmin.db import sql
from fetcher.documents.document import Document, Links
from fetcher.outcomes import Directive
from fetcher.parse import packing
from fetcher.responses.headers import parse_stored

MAX_FRAME_DEPTH = 3
MAX_FRAMES = 50
FramesOf = Callable[[int], list[Url]]
# SQL, since crawls and sweeps read pages one by one, and the ORM takes six times as long for that.
_TEXTS = sql.table(Page, without=("links", "body"))


def documents_of(
    url_ids: Collection[int], frames_of: FramesOf | None = None, *, frames: bool = True, withheld: int = 0
) -> dict[int, Document]:
    """Returns each stored page's text as it is indexed and exported: with its frames', and no links.

    A frame with one of the `withheld` restrictions is left out, and so are the frames within it.
    """
    pages = _TEXTS.select_in("url_id IN ({})", url_ids)
    if not frames:
        return {page.url_id: _own_document(page) for page in pages}
    return {page.url_id: _with_frames(page, frames_of or stored_frames, withheld) for page in pages}


def header_values(headers: str, name: str) -> list[str]:
    """Returns one header's values from a visit's stored headers. `name` is in lower case."""
    return [value for each, value in parse_stored(headers) if each.lower() == name]


def links_of(url_id: int) -> Links:
    found = sql.rows("SELECT links FROM crawls_page WHERE url_id = %s", url_id)
    return packing.unpack_links(found[0][0]) if found else Links()


def _own_document(page: Page) -> Document:
    return packing.unpack_content(bytes(page.content), page.format, page.title, page.language)


def _with_frames(page: Page, frames_of: FramesOf, withheld: int) -> Document:
    """A frame's text is part of its parent, unless the rules keep that frame out of the index."""
    document = _own_document(page)
    if not page.has_frames:
        return document
    parts, seen, level = [document], {page.url_id}, [page]
    for _ in range(MAX_FRAME_DEPTH):
        frames = [frame for parent in level if parent.has_frames for frame in frames_of(parent.url_id)]
        shown = (frame.pk for frame in frames if is_shown(frame) and not frame.restriction & withheld)
        ids = [pk for pk in dict.fromkeys(shown) if pk not in seen]
        seen.update(ids)
        found = _TEXTS.select_in("url_id IN ({})", ids[:MAX_FRAMES])
        level = sorted(found, key=lambda frame_page: ids.index(frame_page.url_id))
        parts += map(_own_document, level)
    return replace(
        document,
        text="\n".join(part.text for part in parts if part.text),
        headings="\n".join(part.headings for part in parts if part.headings),
        language=next((part.language for part in parts if part.language), ""),
    )


def frame_urls(parent_id: int) -> list[tuple[int, str]]:
    """Returns the crawl and URL of each of a page's frames."""
    return list(Frame.objects.filter(parent_id=parent_id).order_by("pk").values_list("crawl_id", "child"))


def frame_parents(crawl_id: int, children: list[str]) -> set[int]:
    """Returns the ids of the pages that show any of these URLs in a frame."""
    statement = "SELECT parent_id FROM crawls_frame WHERE crawl_id = %s AND child IN ({})"  # in every batch
    return {pk for (pk,) in sql.rows_in(statement, children, crawl_id)}


def stored_frames(parent_id: int) -> list[Url]:
    edges = frame_urls(parent_id)
    return [url for crawl_id, text in edges for url in Url.objects.filter(crawl_id=crawl_id, url=text)]


def is_shown(frame: Url) -> bool:
    """Returns whether a frame's text counts as part of its parent's."""
    return frame.result == PAGE and not frame.verdict and not frame.directives & Directive.NOINDEX.value
