"""Records the answer to each request for a page, as one of the frontier's transitions."""

from crawladmin.crawling.freshness.recorder import RevisitRecorder
from crawladmin.crawling.recording.visit_log import log_visits, secrets_of
from crawladmin.crawls.models import Page, Url
from crawladmin.db import sql
from crawladmin.frontier import FetchedPage, FrontierTransaction
from crawladmin.frontier.fetch_task import Fetch, FetchTask
from fetcher.documents.directives import parse_directives
from fetcher.documents.document import LinkKind, Redirect
from fetcher.download import Failure, Response
from fetcher.outcomes import Outcome, Verdict
from fetcher.parse import packing
from fetcher.parse.parsed_page import ParsedPage, judge_words
from fetcher.responses import page_answer
from fetcher.responses.headers import clean_content_type
from fetcher.rules.restrictions import Restriction


def record_pages(frontier: FrontierTransaction, fetches: list[Fetch]) -> None:
    known = {url.pk: url for url in frontier.by_ids([fetch.download.task.url_id or 0 for fetch in fetches])}
    frontier.load_pages(known.values())
    log_visits(frontier, fetches)
    revisits = RevisitRecorder(frontier, list(known.values()))
    pages: list[FetchedPage] = []
    others: list[tuple[Url, Redirect | Verdict, FetchTask, Response | Failure]] = []
    for fetch in fetches:
        task, answer = fetch.download.task, fetch.download.answer
        url = known[task.url_id or 0]
        match page_answer.interpret(url.url, answer, fetch.parsed), answer:
            case ParsedPage() as parsed, Response() as response:
                row = _page_row(frontier, parsed, task, response)
                page = FetchedPage(url, row, parsed, response, task.ended_at)
                if not revisits.handle_page(page, task):
                    pages.append(page)
            case Redirect() as hop, Response() as response if frontier.take_detour(url, hop, task, response):
                pass
            case (Redirect() | Verdict()) as meaning, _:
                if not revisits.handle_no_page(url, task, answer, meaning):
                    others.append((url, meaning, task, answer))
    # Pages first, so that a redirect to one of them finds it fetched.
    frontier.store_pages(pages)
    for url, meaning, task, answer in others:
        if isinstance(meaning, Verdict):
            frontier.record_failure(url, meaning, task, answer)
        elif isinstance(answer, Response):
            frontier.record_redirect(url, meaning, task, answer)
    revisits.finish()


def _page_row(frontier: FrontierTransaction, parsed: ParsedPage, task: FetchTask, answer: Response) -> Page:
    """Builds the row to store. A filtered page keeps its content only if the settings say so."""
    restriction = Restriction(task.restriction_of(answer))
    page = sql.table(Page).new(
        url_id=task.url_id,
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
        names_other_canonical=parsed.canonical not in ("", task.url),
        meta_directives=parsed.directives,
        header_directives=int(parse_directives(answer.all_headers("X-Robots-Tag"))),
    )
    words = parsed.words
    # The filter may have been edited since the page was parsed.
    if task.rules.word_filter != frontier.rules.word_filter:
        document = packing.unpack_content(parsed.content, parsed.format, parsed.title)
        words = judge_words(frontier.rules.word_filter, task.url, document)
    page.set_word_verdict(words)
    is_dropped = page.filter_verdict == Outcome.FILTERED and not (page.is_empty and page.has_frames)
    if frontier.rules.settings.keep_filtered or not is_dropped:
        page.fingerprint, page.links = parsed.fingerprint, parsed.links
        page.content, page.body = parsed.content, parsed.body
        page.stored_bytes = len(parsed.links) + len(parsed.content) + len(parsed.body)
    else:
        page.title = ""
    return page
