"""The JSON API. Only the URL configuration imports this, so workers and commands never load django-ninja."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.generic import RedirectView
from ninja import NinjaAPI
from ninja.operation import Operation
from ninja.security import HttpBearer

from crawladmin.web.api.bodies import StrictParser
from crawladmin.web.api.endpoints import crawls, pages, publishing, reports, search, settings, tuning
from crawladmin.web.api.errors import add_error_handlers
from crawladmin.web.api.schemas.common import Error
from crawladmin.web.shared.roles import Role, check_access, requires


class BearerToken(HttpBearer):
    """Names the scheme in the schema. The gate has already found the user."""

    def __call__(self, request: HttpRequest) -> bool:
        return self.authenticate(request, "")

    def authenticate(self, request: HttpRequest, token: str) -> bool:
        return request.user.is_authenticated


class _Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        return operation.view_func.__name__

    def get_openapi_schema(self, **options: Any) -> Any:
        """With the one shape that all errors have."""
        schema = super().get_openapi_schema(**options)
        error = Error.model_json_schema(ref_template="#/components/schemas/{model}")
        schema["components"]["schemas"] |= error.pop("$defs") | {"Error": error}
        content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
        for operations in schema["paths"].values():
            for operation in operations.values():
                operation["responses"]["4XX"] = {"description": "Refused", "content": content}
        return schema


def _role_first(run: Any) -> Callable[..., HttpResponse]:
    """The methods of a path share one Django view, so each one's role is checked here, before its input."""

    @wraps(run)
    def checked(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            check_access(request, run.__self__.view_func)
        except PermissionDenied as refusal:
            return _api.on_exception(request, refusal)
        return run(request, **arguments)

    return checked


# Swagger's page is left out: django-ninja loads it from a CDN unless every process imports django-ninja.
_api = _Api(
    title="Crawladmin", urls_namespace="api", docs_url=None, auth=BearerToken(), parser=StrictParser()
)
_api.add_decorator(_role_first, mode="view")
add_error_handlers(_api)
for _module in (crawls, settings, tuning, pages, reports, search, publishing):
    _api.add_router("", _module.router)

app_name = "api"
urlpatterns: list[Any] = [
    path("", RedirectView.as_view(pattern_name="api:openapi-json"), name="api-root"),
    *(each for each in _api.urls[0] if getattr(each, "name", "") != "api-root"),
]
for _pattern in urlpatterns:
    requires(Role.VIEWER, to_change=Role.VIEWER)(_pattern.callback)
