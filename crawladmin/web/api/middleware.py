"""Authenticates API calls, and turns every error response into JSON."""

from collections.abc import Iterable, Mapping
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse, JsonResponse

from crawladmin.web.models import Token
from crawladmin.web.shared.middleware import Handler
from crawladmin.web.shared.shortcuts import bearer_token

_HINTS = {404: "There is no such call. /api/openapi.json lists them; none ends in a slash."}


def error_response(status: int, detail: str, problems: Iterable[Mapping[str, object]] = ()) -> JsonResponse:
    return JsonResponse({"detail": detail, "problems": list(problems)}, status=status)


def guard_api(get_response: Handler) -> Handler:
    def respond(request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith("/api/"):
            return get_response(request)
        response = _refusal(request) or _with_json_errors(get_response(request))
        response["Cache-Control"] = "no-store"
        return response

    return respond


def _refusal(request: HttpRequest) -> HttpResponse | None:
    """Returns an error unless the call is authenticated. A session may only read, which rules out CSRF."""
    if secret := bearer_token(request):
        if (user := Token.user_of(secret)) is None:
            return _unauthorised("This token is wrong or revoked, or its user is switched off.")
        request.user = user
    elif not (request.method == "GET" and request.user.is_authenticated):
        return _unauthorised("Send the header “Authorization: Bearer TOKEN”. Make a token at /tokens/.")
    if "%00" in request.META.get("QUERY_STRING", ""):
        return error_response(400, "The query holds a NUL character.")
    return None


def _unauthorised(detail: str) -> HttpResponse:
    response = error_response(401, detail)
    response["WWW-Authenticate"] = "Bearer"
    return response


def _with_json_errors(response: HttpResponse) -> HttpResponse:
    """Django's own error pages are HTML."""
    status = response.status_code
    if status >= 400 and not isinstance(response, JsonResponse):
        response.content = error_response(status, _HINTS.get(status, f"{HTTPStatus(status).phrase}.")).content
        response["Content-Type"] = "application/json"
    return response
