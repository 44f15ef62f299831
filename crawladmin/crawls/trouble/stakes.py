"""What storing an answer would cost, given what is known of its URL."""

from crawladmin.crawls import content
from crawladmin.crawls.ledger import Ledger
from crawladmin.crawls.models import LISTING, Url
from fetcher import pace, packing
from fetcher.changes import share_in_common
from fetcher.conditions import NOT_MODIFIED
from fetcher.documents.document import Document, Redirect
from fetcher.download import Failure, Response
from fetcher.outcomes import Outcome, Verdict
from fetcher.reading.reading import LISTINGS, Reading
from fetcher.trouble.evidence import Stake
from fetcher.trouble.page_keys import NOTICE_FORMATS
from fetcher.trouble.signatures import keeps_path, place_of

_HALF, _MOST, _NEARLY_ALL = 0.5, 0.8, 0.9
_TITLES_COMPARED = 5


def stake_of(
    ledger: Ledger, url: Url, answer: Response | Failure, meaning: Reading | Redirect | Verdict
) -> Stake | None:
    """None for what the URL answered last time too, which is no news about its host."""
    if pace.is_transient(answer):
        if pace.page_retry_in(answer, url.attempts + 1) is None:
            return Stake.HIGH
        return Stake.SOON if pace.page_retry_in(answer, url.attempts + 2) is None else Stake.NONE
    if isinstance(meaning, Reading) and meaning.format in LISTINGS:
        return Stake.FAMILIAR
    if not url.result:
        return Stake.NONE
    if not url.is_stored:
        return None if _is_as_before(url, answer, meaning) else Stake.HIGH
    if answer.status == NOT_MODIFIED:
        return Stake.FAMILIAR
    if isinstance(meaning, Reading):
        if not ledger.book.page(url).stored_bytes:
            return Stake.NONE
        return _stake_of_page(ledger, url, meaning)
    return Stake.NONE if isinstance(meaning, Redirect) and keeps_path(url.url, meaning) else Stake.HIGH


def _is_as_before(url: Url, answer: Response | Failure, meaning: Reading | Redirect | Verdict) -> bool:
    if isinstance(meaning, Redirect):
        before = Redirect(url.redirect_to, url.redirect_permanent)
        return place_of(before) == place_of(meaning)
    return isinstance(meaning, Verdict) and (url.result, url.status) == (meaning.outcome, answer.status)


def _stake_of_page(ledger: Ledger, url: Url, reading: Reading) -> Stake:
    if url.result == LISTING or reading.format != ledger.book.page(url).format:
        return Stake.HIGH
    if reading.format not in NOTICE_FORMATS:
        return Stake.FAMILIAR
    old = content.documents_of([url.pk], frames=False)[url.pk]
    new = packing.unpack_content(reading.content, reading.format, reading.title)
    if (old.title, old.text) == (new.title, new.text):
        return Stake.FAMILIAR
    shared, size = share_in_common(old, new), len(new.text) / max(len(old.text), 1)
    if shared >= _NEARLY_ALL and old.text:
        return Stake.EDITED
    if old.title != new.title:
        return Stake.HIGH
    # A news page may have all new text, but it keeps its title and its size.
    is_edited = (shared >= _HALF and size >= _MOST) or (size >= _HALF and _has_own_title(ledger, url, old))
    return Stake.EDITED if is_edited else Stake.HIGH


def _has_own_title(ledger: Ledger, url: Url, document: Document) -> bool:
    """A notice may have the title that all of a site's pages share, but not one page's own."""
    where = f"crawl_id = %s AND host = %s AND outcome = %s AND id <> %s LIMIT {_TITLES_COMPARED}"
    others = ledger.book.select(where, url.crawl_id, url.host, Outcome.INDEXED.value, url.pk)
    titles = {ledger.book.page(other).title for other in others if other.is_stored}
    return bool(document.title) and document.title not in titles
