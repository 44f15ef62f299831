"""What the rules say of a fetched page: whether it is indexed, and whether it is public."""

from crawladmin.crawls.models import LISTING, Page, Url, Via
from crawladmin.crawls.rules import CrawlRules
from crawladmin.frontier.row_cache import RowCache
from fetcher.outcomes import Directive, Outcome, Verdict
from fetcher.reasons import Code, load_reason
from fetcher.rules.restrictions import inherited, is_private, restriction_of


def judge_page(url: Url, page: Page, rules: CrawlRules) -> Verdict | None:
    """Why the page is kept out of the index, duplicates aside, or None if it belongs there."""
    if url.result == LISTING:
        return Verdict(Outcome.FOLLOWED, Code.LISTING(page.format))
    if not page.size:
        return Verdict(Outcome.UNSUPPORTED, Code.NO_CONTENT())
    if page.format not in rules.settings.file_types:
        return Verdict(Outcome.UNSUPPORTED, Code.FILE_TYPE(page.format))
    if page.filter_verdict:
        return Verdict(Outcome(page.filter_verdict), load_reason(page.filter_reason))
    if page.header_directives & Directive.NOINDEX.value:
        return Verdict(Outcome.NOINDEX, Code.HEADER_NOINDEX())
    if page.meta_directives & Directive.NOINDEX.value:
        return Verdict(Outcome.NOINDEX, Code.META_NOINDEX())
    if url.via == Via.FRAME:
        return Verdict(Outcome.FOLLOWED, Code.FRAME())
    if page.needs_javascript and not page.has_frames:
        return Verdict(Outcome.UNSUPPORTED, Code.NEEDS_JAVASCRIPT())
    return None


def restriction_for(url: Url, rows: RowCache, rules: CrawlRules) -> int:
    """Combines the restriction of the URL's own fetch with those of the links and redirects to it."""
    return _own_restriction(url, rows, rules) | inherited(
        url.url, url.link_restriction, url.redirect_restriction
    )


def _own_restriction(url: Url, rows: RowCache, rules: CrawlRules) -> int:
    if url.is_stored:
        return rows.page(url).restriction
    if url.redirect_to:
        return url.answer_restriction
    if Outcome.UNSUPPORTED in (url.verdict, url.result):
        # Search finds such a file by its links, whether or not it was requested.
        return restriction_of(bool(rules.site_access.grant_for(url.url).headers), is_private(url.host))
    return 0
