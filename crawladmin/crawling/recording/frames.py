"""Which page shows which URL in a frame. A frame that redirects shows its target."""

from crawladmin.crawls import stored_pages
from crawladmin.crawls.models import Frame, Url
from crawladmin.db import sql
from crawladmin.frontier import FrontierTransaction, links
from fetcher.documents.document import LinkKind
from fetcher.outcomes import Outcome
from fetcher.parse.parsed_page import ParsedPage
from fetcher.responses.redirect_chain import MAX_HOPS

_FRAMES = sql.table(Frame)


def record_frames(frontier: FrontierTransaction, parent: Url, parsed: ParsedPage, is_first: bool) -> None:
    if not is_first:
        sql.run("DELETE FROM crawls_frame WHERE parent_id = %s", parent.pk)
    if LinkKind.FRAME in parsed.kinds:
        found = zip(parsed.targets, parsed.kinds, strict=True)
        children = [target for target, kind in found if kind == LinkKind.FRAME]
        for child in children[: stored_pages.MAX_FRAMES]:
            _add(frontier, parent.pk, links.storable(child))


def record_redirect(frontier: FrontierTransaction, source: Url) -> None:
    statement = "SELECT parent_id FROM crawls_frame WHERE crawl_id = %s AND child = %s"
    for (parent_id,) in sql.rows(statement, frontier.crawl.pk, source.url):
        _add(frontier, parent_id, links.storable(source.redirect_to))


def _add(frontier: FrontierTransaction, parent_id: int, text: str) -> None:
    for _ in range(MAX_HOPS):
        _FRAMES.insert(
            [_FRAMES.new(crawl_id=frontier.crawl.pk, parent_id=parent_id, child=text)],
            "ON CONFLICT DO NOTHING",
        )
        child = frontier.book.find(text)
        if child and child.is_stored:
            frontier.note_new_frame(parent_id)
        if not child or child.result != Outcome.REDIRECT:
            return
        text = links.storable(child.redirect_to)
