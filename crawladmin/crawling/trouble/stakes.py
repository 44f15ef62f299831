"""What storing an answer would cost, given what is known of its URL."""

from crawladmin.crawls import stored_pages
from crawladmin.crawls.models import LISTING, Url
from crawladmin.frontier import FrontierTransaction
from fetcher import urls
from fetcher.compare.changes import word_pairs
from fetcher.compare.page_keys import NOTICE_FORMATS, page_keys
from fetcher.documents.document import Document, Redirect
from fetcher.download import Failure, Response
from fetcher.outcomes import Outcome, Verdict
from fetcher.parse import packing
from fetcher.parse.parsed_page import LISTINGS, ParsedPage
from fetcher.responses.headers import NOT_MODIFIED
from fetcher.scheduling import politeness
from fetcher.trouble.evidence import Stake
from fetcher.trouble.notices import Notice
from fetcher.trouble.signatures import keeps_path, place_of

_HALF, _MOST, _NEARLY_ALL = 0.5, 0.8, 0.9
_TITLES_COMPARED, _TEXTS_COMPARED = 5, 2
_LEAST_OWN_PAIRS = 10
_LINKS_LOOKED_UP = 200


def stake_of(
    frontier: FrontierTransaction,
    url: Url,
    answer: Response | Failure,
    meaning: ParsedPage | Redirect | Verdict,
) -> Stake | None:
    """None for what the URL answered last time too, which is no news about its host."""
    if politeness.is_transient(answer):
        if politeness.page_retry_in(answer, url.attempts + 1) is None:
            return Stake.HIGH
        return Stake.SOON if politeness.page_retry_in(answer, url.attempts + 2) is None else Stake.NONE
    if isinstance(meaning, ParsedPage) and meaning.format in LISTINGS:
        return Stake.FAMILIAR
    if not url.result:
        return Stake.NONE
    if not url.is_stored:
        return None if _is_as_before(url, answer, meaning) else Stake.HIGH
    if answer.status == NOT_MODIFIED:
        return Stake.FAMILIAR
    if isinstance(meaning, ParsedPage):
        if not frontier.book.page(url).stored_bytes:
            return Stake.NONE
        return _stake_of_page(frontier, url, meaning)
    return Stake.NONE if isinstance(meaning, Redirect) and keeps_path(url.url, meaning) else Stake.HIGH


def _is_as_before(url: Url, answer: Response | Failure, meaning: ParsedPage | Redirect | Verdict) -> bool:
    if isinstance(meaning, Redirect):
        before = Redirect(url.redirect_to, url.redirect_permanent)
        return place_of(before) == place_of(meaning)
    return isinstance(meaning, Verdict) and (url.result, url.status) == (meaning.outcome, answer.status)


def _stake_of_page(frontier: FrontierTransaction, url: Url, parsed: ParsedPage) -> Stake:
    if url.result == LISTING or parsed.format != frontier.book.page(url).format:
        return Stake.HIGH
    if parsed.format not in NOTICE_FORMATS:
        return Stake.FAMILIAR
    old, new = _stored(url), _unpacked(parsed)
    if (old.title, old.text) == (new.title, new.text):
        return Stake.FAMILIAR
    old_pairs, new_pairs = word_pairs(old), word_pairs(new)
    shared = len(old_pairs & new_pairs) / max(len(old_pairs), len(new_pairs), 1)
    size = len(new.text) / max(len(old.text), 1)
    is_edited = shared >= _NEARLY_ALL
    if not is_edited and old.title == new.title:
        # A news page may have all new text, but it keeps its title and its size.
        is_edited = (shared >= _HALF and size >= _MOST) or (
            size >= _HALF and _has_own_title(frontier, url, old)
        )
    if is_edited and len(old_pairs - new_pairs) >= _LEAST_OWN_PAIRS:
        # What it kept may be no more than the site's template.
        own = _own_pairs(frontier, url, old_pairs)
        is_emptied = len(own & new_pairs) + len(new_pairs - old_pairs) < _HALF * len(own)
        is_edited = not is_emptied
    return Stake.EDITED if is_edited else Stake.HIGH


def as_notice(frontier: FrontierTransaction, url: Url, parsed: ParsedPage) -> Notice:
    new = _unpacked(parsed)
    old = _stored(url) if url.is_stored and frontier.book.page(url).stored_bytes else None
    lost = len(_own_pairs(frontier, url, word_pairs(old)) - word_pairs(new)) if old else 0
    return Notice.of(parsed.keys.key, url.url, new, old, lost)


def edited_key(url: Url, parsed: ParsedPage) -> str:
    """The key of the stored page, if the new one keeps at least half of it."""
    old = _stored(url)
    pairs = word_pairs(old)
    is_kept = len(pairs & word_pairs(_unpacked(parsed))) >= _HALF * len(pairs)
    return page_keys(url.url, old).key if is_kept else ""


def has_new_links(frontier: FrontierTransaction, url: Url, parsed: ParsedPage) -> bool:
    """A rebuilt site's page leads to new pages of its own. A server's default page does not."""
    root = f"{urls.split(url.url).origin}/"
    own = [target for target in parsed.targets if target.startswith(root)][:_LINKS_LOOKED_UP]
    return len(frontier.book.find_all(own)) < len(set(own))


def _own_pairs(frontier: FrontierTransaction, url: Url, pairs: set[tuple[str, str]]) -> set[tuple[str, str]]:
    """Less those that other pages of its host have too."""
    others = stored_pages.documents_of(
        [each.pk for each in _others(frontier, url)[:_TEXTS_COMPARED]], frames=False
    )
    return pairs.difference(*map(word_pairs, others.values()))


def _has_own_title(frontier: FrontierTransaction, url: Url, document: Document) -> bool:
    """A notice may have the title that all of a site's pages share, but not one page's own."""
    titles = {frontier.book.page(other).title for other in _others(frontier, url)}
    return bool(document.title) and document.title not in titles


def _others(frontier: FrontierTransaction, url: Url) -> list[Url]:
    where = f"crawl_id = %s AND host = %s AND outcome = %s AND id <> %s LIMIT {_TITLES_COMPARED}"
    found = frontier.book.select(where, url.crawl_id, url.host, Outcome.INDEXED.value, url.pk)
    return [other for other in found if other.is_stored]


def _stored(url: Url) -> Document:
    return stored_pages.documents_of([url.pk], frames=False)[url.pk]


def _unpacked(parsed: ParsedPage) -> Document:
    return packing.unpack_content(parsed.content, parsed.format, parsed.title)
