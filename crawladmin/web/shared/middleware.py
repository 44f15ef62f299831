from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django_htmx.http import HttpResponseClientRefresh

from crawladmin.web.shared.shortcuts import is_htmx

Handler = Callable[[HttpRequest], HttpResponse]
_POLICY = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"


def content_security_policy(get_response: Handler) -> Handler:
    """No inline script or style runs, and nothing loads from elsewhere. A view may set its own policy."""

    def respond(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", _POLICY)
        return response

    return respond


def reload_when_logged_out(get_response: Handler) -> Handler:
    """Otherwise a poll would put the login page in the middle of a screen."""

    def respond(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        is_sent_to_login = isinstance(response, HttpResponseRedirect) and not request.user.is_authenticated
        return HttpResponseClientRefresh() if is_sent_to_login and is_htmx(request) else response

    return respond
