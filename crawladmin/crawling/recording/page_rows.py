"""The row that a fetched page is stored as."""

from crawladmin.crawling.recording.restrictions import answer_restriction
from crawladmin.crawling.recording.visit_log import secrets_of
from crawladmin.crawls.models import Page, Url
from crawladmin.db import sql
from crawladmin.frontier import FrontierTransaction
from crawladmin.frontier.fetch_task import FetchTask
from crawladmin.frontier.page_verdict import note_words
from fetcher.documents.directives import parse_directives
from fetcher.documents.document import LinkKind
from fetcher.download import Response
from fetcher.outcomes import Outcome
from fetcher.parse import packing
from fetcher.parse.parsed_page import ParsedPage, judge_words
from fetcher.responses.headers import clean_content_type
from fetcher.rules.restrictions import Restriction

WHOLE_PAGES = sql.table(Page)


def page_row(
    frontier: FrontierTransaction, url: Url, parsed: ParsedPage, task: FetchTask, answer: Response
) -> Page:
    restriction = Restriction(answer_restriction(url, task, answer))
    page = WHOLE_PAGES.new(
        url_id=url.pk,
        title=parsed.title,
        format=parsed.format,
        content_type=clean_content_type(answer.header("Content-Type"), secrets_of(task))[:200],
        language=parsed.language,
        size=parsed.size,
        stored_bytes=0,
        authenticated=Restriction.AUTHENTICATED in restriction,
        from_private_address=Restriction.PRIVATE_ADDRESS in restriction,
        has_frames=LinkKind.FRAME in parsed.kinds,
        is_empty=parsed.is_empty,
        needs_javascript=parsed.needs_javascript,
        names_other_canonical=parsed.canonical not in ("", url.url),
        meta_directives=parsed.directives,
        header_directives=int(parse_directives(answer.all_headers("X-Robots-Tag"))),
    )
    words = parsed.words
    if task.rules.word_filter != frontier.rules.word_filter:
        document = packing.unpack_content(parsed.content, parsed.format, parsed.title)
        words = judge_words(frontier.rules.word_filter, url.url, document)
    note_words(page, words)
    is_dropped = page.filter_verdict == Outcome.FILTERED and not (page.is_empty and page.has_frames)
    if frontier.rules.settings.keep_filtered or not is_dropped:
        page.fingerprint, page.links = parsed.fingerprint, parsed.links
        page.content, page.body = parsed.content, parsed.body
        page.stored_bytes = len(parsed.links) + len(parsed.content) + len(parsed.body)
    else:
        page.title = ""
    return page
