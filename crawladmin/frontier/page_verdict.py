"""The one judge of fetched pages: what the word filter and the site's own directives add up to."""

from crawladmin.crawls.models import LISTING, Page, Url, Via
from crawladmin.crawls.rules import CrawlRules
from fetcher.documents.formats import type_refusal
from fetcher.outcomes import Directive, Outcome, Verdict
from fetcher.rules.words import WordVerdict


def note_words(page: Page, words: WordVerdict) -> None:
    page.filter_directives = int(words.directives)
    page.filter_verdict = words.verdict.outcome.value if words.verdict else ""
    page.filter_reason = words.verdict.reason if words.verdict else ""
    page.fired = "\n".join(words.fired)


def judge_page(url: Url, page: Page, rules: CrawlRules) -> Verdict | None:
    """Why the page is kept out of the index, duplicates aside, or None if it belongs there."""
    if url.result == LISTING:
        return Verdict(Outcome.FOLLOWED, f"a {page.format}, read for its links")
    if not page.size:
        return Verdict(Outcome.UNSUPPORTED, "the answer has no content")
    if page.format not in rules.settings.file_types:
        return Verdict(Outcome.UNSUPPORTED, type_refusal(page.format))
    if page.filter_verdict:
        return Verdict(Outcome(page.filter_verdict), page.filter_reason)
    if page.header_directives & Directive.NOINDEX.value:
        return Verdict(Outcome.NOINDEX, "its X-Robots-Tag header says noindex")
    if page.meta_directives & Directive.NOINDEX.value:
        return Verdict(Outcome.NOINDEX, "its robots meta tag says noindex")
    if url.via == Via.FRAME:
        return Verdict(Outcome.FOLLOWED, "a frame, whose text counts as part of its parent page")
    if page.needs_javascript and not page.has_frames:
        return Verdict(Outcome.UNSUPPORTED, "the page is empty without JavaScript")
    return None
