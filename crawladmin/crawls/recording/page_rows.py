"""The row that a fetched page is stored as."""

from crawladmin.crawls import sql
from crawladmin.crawls.ledger import Ledger
from crawladmin.crawls.ledger.page_verdict import note_words
from crawladmin.crawls.models import Page, Url
from crawladmin.crawls.recording.errand import Errand
from crawladmin.crawls.recording.restrictions import answer_restriction
from crawladmin.crawls.recording.visit_log import secrets_of
from fetcher import packing
from fetcher.documents.directives import parse_directives
from fetcher.documents.document import LinkKind
from fetcher.download import Response
from fetcher.headers import clean_content_type
from fetcher.outcomes import Outcome
from fetcher.reading.reading import Reading, judge_words
from fetcher.restrictions import Restriction

WHOLE_PAGES = sql.table(Page)


def page_row(ledger: Ledger, url: Url, reading: Reading, errand: Errand, answer: Response) -> Page:
    restriction = Restriction(answer_restriction(url, errand, answer))
    page = WHOLE_PAGES.new(
        url_id=url.pk,
        title=reading.title,
        format=reading.format,
        content_type=clean_content_type(answer.header("Content-Type"), secrets_of(errand))[:200],
        language=reading.language,
        size=reading.size,
        stored_bytes=0,
        authenticated=Restriction.AUTHENTICATED in restriction,
        from_private_address=Restriction.PRIVATE_ADDRESS in restriction,
        has_frames=LinkKind.FRAME in reading.kinds,
        is_empty=reading.is_empty,
        needs_javascript=reading.needs_javascript,
        names_other_canonical=reading.canonical not in ("", url.url),
        meta_directives=reading.directives,
        header_directives=int(parse_directives(answer.all_headers("X-Robots-Tag"))),
    )
    words = reading.words
    if errand.rules.word_filter != ledger.rules.word_filter:
        document = packing.unpack_content(reading.content, reading.format, reading.title)
        words = judge_words(ledger.rules.word_filter, url.url, document)
    note_words(page, words)
    is_dropped = page.filter_verdict == Outcome.FILTERED and not (page.is_empty and page.has_frames)
    if ledger.rules.settings.keep_filtered or not is_dropped:
        page.fingerprint, page.links = reading.fingerprint, reading.links
        page.content, page.body = reading.content, reading.body
        page.stored_bytes = len(reading.links) + len(reading.content) + len(reading.body)
    else:
        page.title = ""
    return page
