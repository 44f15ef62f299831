"""Maps each kind of exception to a status code and a JSON error."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from django.core.exceptions import PermissionDenied, RequestDataTooBig
from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError

from crawladmin.crawls.control import Refused
from crawladmin.crawls.settings.validation import InvalidSettings, Problem
from crawladmin.search.comparison import TooManyQueries
from crawladmin.tuning.revisions import StaleRevision
from crawladmin.web.api.middleware import error_response

_MAX_PROBLEMS = 100
_STALE = "Someone else saved the settings since that revision. Read them again, and repeat your change."


def add_error_handlers(api: NinjaAPI) -> None:
    for kind, answer in _ANSWERS.items():
        api.add_exception_handler(kind, _handler(answer))


def _handler(answer: Callable[[Any], HttpResponse]) -> Callable[[HttpRequest, Any], HttpResponse]:
    return lambda request, error: answer(error)


def _invalid(problems: list[Problem]) -> HttpResponse:
    more = f" (and {len(problems) - 1:,} more)" if len(problems) > 1 else ""
    return error_response(422, f"{problems[0]}{more}", map(asdict, problems[:_MAX_PROBLEMS]))


def _schema_problem(error: dict[str, Any]) -> Problem:
    """A location starts with where the value was sent and, in a body, the name of the view's argument."""
    source, *names = error["loc"]
    path = ".".join(map(str, names[1:] if source == "body" else names[-1:]))
    message = "Input should be an object" if error["type"] == "model_type" else error["msg"]
    return Problem(path or source, None, message)


def _http_error(error: HttpError) -> HttpResponse:
    cause = f": {error.__cause__}." if error.__cause__ else ""
    return error_response(error.status_code, f"{error}{cause}")


_ANSWERS: dict[type[Exception], Callable[[Any], HttpResponse]] = {
    HttpError: _http_error,
    PermissionDenied: lambda error: error_response(403, str(error)),
    Http404: lambda error: error_response(404, str(error)),
    Refused: lambda error: error_response(409, str(error)),
    StaleRevision: lambda error: error_response(409, _STALE),
    RequestDataTooBig: lambda error: error_response(413, "The body is larger than the limit."),
    InvalidSettings: lambda error: _invalid(error.problems),
    ValidationError: lambda error: _invalid([_schema_problem(each) for each in error.errors]),
    TooManyQueries: lambda error: _invalid([Problem("q", None, str(error))]),
}
