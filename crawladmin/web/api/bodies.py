"""Reading a request's JSON. What no database can store is refused here, once for every call."""

import codecs
from typing import Any

from django.http import HttpRequest
from ninja.parser import Parser
from pydantic_core import from_json

_LARGEST = 2**63 - 1


class StrictParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        # Unlike the standard library's, this parser refuses lone surrogates and deep nesting.
        body = from_json(request.body.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
        _check(body)
        return body


def _check(value: object) -> None:
    if isinstance(value, str) and "\0" in value:
        raise ValueError("a text holds a NUL character")
    if isinstance(value, int | float) and abs(value) > _LARGEST:
        raise ValueError("a number is too large")
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        for item in value:
            _check(item)
