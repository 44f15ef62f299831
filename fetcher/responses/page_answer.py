"""Interprets the response to a request for a page: as a parsed page, a redirect or a failure."""

from http.client import responses

from fetcher import urls
from fetcher.documents.directives import parse_refresh
from fetcher.documents.document import Redirect
from fetcher.download import Failure, FailureKind, Response
from fetcher.outcomes import Outcome, Verdict
from fetcher.parse.parsed_page import ParsedPage
from fetcher.reasons import Code

REDIRECTS = {301: True, 308: True, 302: False, 303: False, 307: False}  # whether each is permanent
NOT_STORED = Verdict(Outcome.FAILED, Code.NOT_STORED())  # overrides an answer whose recording raised


def redirect_in(url: str, answer: Response | Failure) -> Redirect | None:
    """Returns the redirect that the status or the Refresh header asks for, if any."""
    if isinstance(answer, Failure):
        return None
    if answer.status in REDIRECTS:
        target = urls.normalize(answer.location, url) if answer.location else None
        return Redirect(target, REDIRECTS[answer.status]) if target else None
    refresh = answer.header("Refresh") if answer.status < 300 else ""
    return parse_refresh(refresh, url) if refresh else None


def interpret(
    url: str, answer: Response | Failure, parsed: ParsedPage | Verdict | None
) -> ParsedPage | Redirect | Verdict:
    """Returns what callers name the answer's `meaning`. A page with a meta refresh is a redirect."""
    if parsed == NOT_STORED:
        return NOT_STORED
    if isinstance(answer, Failure):
        outcome = Outcome.LIMIT if answer.kind is FailureKind.TOO_LARGE else Outcome.FAILED
        return Verdict(outcome, Code.DOWNLOAD(answer.kind, answer.reason))
    if redirect := redirect_in(url, answer):
        return redirect
    if parsed is not None:
        return parsed.refresh or parsed if isinstance(parsed, ParsedPage) else parsed
    if 200 <= answer.status < 300:
        content_type = answer.header("Content-Type").partition(";")[0].strip()[:100]
        return Verdict(Outcome.UNSUPPORTED, Code.FILE_TYPE(content_type or "its type"))
    status = f"{answer.status} {responses.get(answer.status, '')}".strip()
    if answer.status in REDIRECTS:
        return Verdict(Outcome.FAILED, Code.BAD_REDIRECT(status))
    return Verdict(Outcome.GONE if answer.status in (404, 410) else Outcome.FAILED, Code.HTTP_STATUS(status))
