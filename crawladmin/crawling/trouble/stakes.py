"""Compares an answer with what its URL has stored, to tell what storing it would cost (its `Stake`)."""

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

PageMeaning = ParsedPage | Redirect | Verdict
_HALF, _MOST, _NEARLY_ALL = 0.5, 0.8, 0.9
_TITLES_COMPARED, _TEXTS_COMPARED = 5, 2
_LEAST_LOST_PAIRS = 10
_LINKS_LOOKED_UP = 200


def stake_of(
    frontier: FrontierTransaction, url: Url, answer: Response | Failure, meaning: PageMeaning
) -> Stake | None:
    """Returns None for the same failure or redirect as last time, which says nothing new about the origin."""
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
        return _stake_of_page(frontier, url, meaning) if frontier.page(url).stored_bytes else Stake.NONE
    return Stake.NONE if isinstance(meaning, Redirect) and keeps_path(url.url, meaning) else Stake.HIGH


def _is_as_before(url: Url, answer: Response | Failure, meaning: PageMeaning) -> bool:
    if isinstance(meaning, Redirect):
        before = Redirect(url.redirect_to, url.redirect_permanent)
        return place_of(before) == place_of(meaning)
    return isinstance(meaning, Verdict) and (url.result, url.status) == (meaning.outcome, answer.status)


def _stake_of_page(frontier: FrontierTransaction, url: Url, parsed: ParsedPage) -> Stake:
    """Tells an edit of the stored page from a different page, by their shared word pairs (shingles)."""
    if url.result == LISTING or parsed.format != frontier.page(url).format:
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
    if is_edited and len(old_pairs - new_pairs) >= _LEAST_LOST_PAIRS:
        # What it kept may be no more than the site's template.
        own = _non_template_pairs(frontier, url, old_pairs)
        is_emptied = len(own & new_pairs) + len(new_pairs - old_pairs) < _HALF * len(own)
        is_edited = not is_emptied
    return Stake.EDITED if is_edited else Stake.HIGH


def as_notice(frontier: FrontierTransaction, url: Url, parsed: ParsedPage) -> Notice:
    new = _unpacked(parsed)
    old = _stored(url) if url.is_stored and frontier.page(url).stored_bytes else None
    lost = len(_non_template_pairs(frontier, url, word_pairs(old)) - word_pairs(new)) if old else 0
    return Notice.of(parsed.keys.key, url.url, new, old, lost)


def edited_key(url: Url, parsed: ParsedPage) -> str:
    """Returns the key of the stored page, if the new one keeps at least half of it."""
    old = _stored(url)
    pairs = word_pairs(old)
    is_kept = len(pairs & word_pairs(_unpacked(parsed))) >= _HALF * len(pairs)
    return page_keys(url.url, old).key if is_kept else ""


def has_new_links(frontier: FrontierTransaction, url: Url, parsed: ParsedPage) -> bool:
    """A rebuilt site's page leads to new pages of its own. A server's default page does not."""
    root = f"{urls.split(url.url).origin}/"
    own = [target for target in parsed.targets if target.startswith(root)][:_LINKS_LOOKED_UP]
    return len(frontier.find_all(own)) < len(set(own))


def _non_template_pairs(
    frontier: FrontierTransaction, url: Url, pairs: set[tuple[str, str]]
) -> set[tuple[str, str]]:
    """Returns the word pairs that other pages of the host do not have."""
    ids = [other.pk for other in _other_pages(frontier, url)[:_TEXTS_COMPARED]]
    return pairs.difference(*map(word_pairs, stored_pages.documents_of(ids, frames=False).values()))


def _has_own_title(frontier: FrontierTransaction, url: Url, document: Document) -> bool:
    """A notice may have the title that all of a site's pages share, but not one page's own."""
    titles = {frontier.page(other).title for other in _other_pages(frontier, url)}
    return bool(document.title) and document.title not in titles


def _other_pages(frontier: FrontierTransaction, url: Url) -> list[Url]:
    indexed = Url.objects.filter(crawl_id=url.crawl_id, host=url.host, outcome=Outcome.INDEXED)
    others = frontier.load(indexed.exclude(pk=url.pk)[:_TITLES_COMPARED])
    return [other for other in others if other.is_stored]


def _stored(url: Url) -> Document:
    return stored_pages.documents_of([url.pk], frames=False)[url.pk]


def _unpacked(parsed: ParsedPage) -> Document:
    return packing.unpack_content(parsed.content, parsed.format, parsed.title)
