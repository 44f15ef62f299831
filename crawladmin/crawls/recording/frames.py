"""Which page shows which URL in a frame. A frame that redirects shows its target."""

from crawladmin.crawls import content, sql
from crawladmin.crawls.ledger import Ledger, links
from crawladmin.crawls.models import Frame, Url
from fetcher.documents.document import LinkKind
from fetcher.outcomes import Outcome
from fetcher.reading.reading import Reading
from fetcher.trail import MAX_HOPS

_FRAMES = sql.table(Frame)


def record_frames(ledger: Ledger, parent: Url, reading: Reading, is_first: bool) -> None:
    if not is_first:
        sql.run("DELETE FROM crawls_frame WHERE parent_id = %s", parent.pk)
    if LinkKind.FRAME in reading.kinds:
        found = zip(reading.targets, reading.kinds, strict=True)
        children = [target for target, kind in found if kind == LinkKind.FRAME]
        for child in children[: content.MAX_FRAMES]:
            _add(ledger, parent.pk, links.storable(child))


def record_redirect(ledger: Ledger, source: Url) -> None:
    statement = "SELECT parent_id FROM crawls_frame WHERE crawl_id = %s AND child = %s"
    for (parent_id,) in sql.rows(statement, ledger.crawl.pk, source.url):
        _add(ledger, parent_id, links.storable(source.redirect_to))


def _add(ledger: Ledger, parent_id: int, text: str) -> None:
    for _ in range(MAX_HOPS):
        _FRAMES.insert(
            [_FRAMES.new(crawl_id=ledger.crawl.pk, parent_id=parent_id, child=text)], "ON CONFLICT DO NOTHING"
        )
        child = ledger.book.find(text)
        if child and child.is_stored:
            ledger.note_new_frame(parent_id)
        if not child or child.result != Outcome.REDIRECT:
            return
        text = links.storable(child.redirect_to)
