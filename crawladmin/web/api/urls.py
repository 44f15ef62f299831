"""The JSON API. Only the URL configuration imports this, so workers and commands never load django-ninja."""

import codecs
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.generic import RedirectView
from ninja import NinjaAPI
from ninja.operation import Operation
from ninja.parser import Parser
from ninja.security import HttpBearer
from pydantic_core import from_json

from crawladmin.web.api import crawls, pages, reports, search, settings, tuning
from crawladmin.web.api.common import Error
from crawladmin.web.api.errors import add_error_handlers
from crawladmin.web.shared.roles import Role, check_access, requires

_LARGEST = 2**63 - 1


class StrictParser(Parser):
    """Refuses JSON that no database can store, once for every call."""

    def parse_body(self, request: HttpRequest) -> Any:
        # Unlike the standard library's, this parser refuses lone surrogates and deep nesting.
        body = from_json(request.body.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
        _check_storable(body)
        return body


def _check_storable(value: object) -> None:
    if isinstance(value, str) and "\0" in value:
        raise ValueError("a text holds a NUL character")
    if isinstance(value, int | float) and abs(value) > _LARGEST:
        raise ValueError("a number is too large")
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        for item in value:
            _check_storable(item)


class BearerToken(HttpBearer):
    """Names the scheme in the schema. The middleware has already found the user."""

    def __call__(self, request: HttpRequest) -> bool:
        return self.authenticate(request, "")

    def authenticate(self, request: HttpRequest, token: str) -> bool:
        return request.user.is_authenticated


class _Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        return operation.view_func.__name__

    def get_openapi_schema(self, **options: Any) -> Any:
        """Adds the error schema to every operation."""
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
for _module in (crawls, settings, tuning, pages, reports, search):
    _api.add_router("", _module.router)
_api.add_router("", search.public_router)

app_name = "api"
urlpatterns: list[Any] = [
    path("", RedirectView.as_view(pattern_name="api:openapi-json"), name="api-root"),
    *(each for each in _api.urls[0] if getattr(each, "name", "") != "api-root"),
]
for _pattern in urlpatterns:
    requires(Role.VIEWER, to_change=Role.VIEWER)(_pattern.callback)
