from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django_htmx.http import HttpResponseClientRefresh

from crawladmin.web.shared.shortcuts import is_htmx

Handler = Callable[[HttpRequest], HttpResponse]


def reload_when_logged_out(get_response: Handler) -> Handler:
    """Reloads the whole page, or an htmx poll would put the login form in the middle of a screen."""

    def respond(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        is_sent_to_login = isinstance(response, HttpResponseRedirect) and not request.user.is_authenticated
        return HttpResponseClientRefresh() if is_sent_to_login and is_htmx(request) else response

    return respond
