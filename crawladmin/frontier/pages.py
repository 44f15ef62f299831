"""Stores fetched pages, with their frames, and follows their links."""

from collections import Counter
from typing import NamedTuple

from crawladmin.crawls import stored_pages
from crawladmin.crawls.models import LISTING, PAGE, Frame, Page, Tally, Url
from crawladmin.db import sql
from crawladmin.frontier import links, mirrors
from crawladmin.frontier.evaluator import Evaluator
from crawladmin.frontier.traps import TrapDetector, skeleton_key
from fetcher.documents.document import LinkKind
from fetcher.download import Response
from fetcher.outcomes import Outcome
from fetcher.parse import packing
from fetcher.parse.parsed_page import LISTINGS, ParsedPage
from fetcher.responses.headers import conditions_from
from fetcher.responses.redirect_chain import MAX_HOPS

_PAGES, _FRAMES = sql.table(Page), sql.table(Frame)


class FetchedPage(NamedTuple):
    url: Url
    row: Page  # not saved yet
    parsed: ParsedPage
    answer: Response
    fetched_at: float


def store_pages(evaluator: Evaluator, fetched: list[FetchedPage]) -> None:
    """Writes all the rows first. Then each page is judged, checked for traps, and has its links followed."""
    first_ids = {page.url.pk for page in fetched if not page.url.result}
    admitted: list[FetchedPage] = []
    added: Counter[str] = Counter()
    refused = []
    for page in fetched:
        if _fits_page_limits(evaluator, page, added):
            admitted.append(page)
        else:
            refused.append(page.url)
        evaluator.clear_result(page.url, page.answer.status, page.fetched_at)
        page.url.conditions = conditions_from(page.answer)
    _write_rows(evaluator, admitted, first_ids)
    traps = TrapDetector(evaluator)
    for url, _, parsed, *_ in admitted:
        is_first = url.pk in first_ids
        if LinkKind.FRAME in parsed.kinds:
            found = zip(parsed.targets, parsed.kinds, strict=True)
            for child in [each for each, kind in found if kind == LinkKind.FRAME][: stored_pages.MAX_FRAMES]:
                add_frame(evaluator, url.pk, links.storable(child))
        evaluator.reevaluate(url, follow=False)
        evaluator.new_content.add(url.pk)
        evaluator.note_frame_change(url)
        if is_first and url.result == PAGE:
            traps.observe(url, parsed)
        evaluator.follow(url, parsed.targets, parsed.kinds, (url.credit or 1.0) if is_first else 0.0)
    traps.write()
    mirrors.observe(evaluator)
    for url in refused:
        evaluator.fetch_again(url)  # the judge refuses it until the limit is raised


def add_frame(evaluator: Evaluator, parent_id: int, text: str) -> None:
    """Notes that a page shows this URL in a frame, and so also each URL that it redirects to."""
    for _ in range(MAX_HOPS):
        frame = _FRAMES.new(crawl_id=evaluator.crawl.pk, parent_id=parent_id, child=text)
        _FRAMES.insert([frame], "ON CONFLICT DO NOTHING")
        child = evaluator.rows.find(text)
        if child and child.is_stored:
            evaluator.note_new_frame(parent_id)
        if not child or child.result != Outcome.REDIRECT:
            return
        text = links.storable(child.redirect_to)


def _fits_page_limits(evaluator: Evaluator, page: FetchedPage, added: Counter[str]) -> bool:
    """Revisits are planned without regard to the limits, yet one may bring a page where there was none."""
    if page.parsed.format in LISTINGS:
        return True
    if page.url.result != PAGE and evaluator.knowledge.is_at_page_limit(page.url.host, added):
        return False
    added.update((Tally.WHOLE_CRAWL, page.url.host))
    return True


def _write_rows(evaluator: Evaluator, fetched: list[FetchedPage], first_ids: set[int]) -> None:
    """Pages are written at once, since judging one may read its text or that of another in the batch."""
    replaced = [page.url.pk for page in fetched if page.url.pk not in first_ids]
    _PAGES.delete(replaced)
    if replaced:
        Frame.objects.filter(parent_id__in=replaced).delete()
    _PAGES.insert([page.row for page in fetched])
    keys: set[int] = set()
    for url, row, parsed, *_ in fetched:
        url.result = LISTING if parsed.format in LISTINGS else PAGE
        evaluator.rows.cache_page(row)
        evaluator.count_page(url, row, 1)
        if fingerprint := packing.unpack_fingerprint(parsed.fingerprint):
            keys.update((fingerprint.exact, skeleton_key(url, fingerprint), *fingerprint.bands))
    evaluator.fingerprints.look_up(keys)
