"""The calls and their parameters come from the schema, so a new one is covered at once."""

import random
import re

import pytest

from crawladmin.crawls.settings.options import OPTIONS
from crawladmin.web.shared.roles import Role
from tests.support.api import Api

SAMPLES = 4
TEXTS = [
    "",
    " ",
    "\0",
    "-1",
    "9" * 30,
    "9" * 5000,
    "²",
    "1e999",
    "~nobody-here",
    "http://[",
    "é\n" * 9,
    "%",
    "1-9",
]
VALUES = [
    *TEXTS,
    None,
    True,
    -1,
    2**63 - 1,
    10**400,
    1e308,
    0.5,
    "\ud800",
    [],
    [[]],
    [2**63 - 1],
    ["é"],
    {"a": 1},
]
BODIES = [
    b"{",
    b"null",
    b"[]",
    b"\xff\xfe",
    b"[" * 100_000,
    b'{"settings": {"max_depth": NaN}}',
    b'{"\\u0000": 1}',
]
VALID = {
    "name": "copy",
    "settings": {"seeds": "a.test"},
    "url": "a.test",
    "ids": [1],
    "q": "a",
    "host": "a.test",
}


@pytest.fixture
def api(transactional_db):
    return Api(Role.ADMINISTRATOR)


def check(response):
    """A fault in the server is raised by the client."""
    assert response.status_code < 500
    assert response.status_code < 400 or response.json()["detail"]


def calls_in(schema, crawler):
    ids = {"crawl_id": crawler.crawl.pk, "url_id": crawler.row("http://a.test/").pk}
    for template, operations in schema["paths"].items():
        path = re.sub(r"{(\w+)}", lambda match: str(ids.get(match[1], 1)), template.removeprefix("/api"))
        yield from ((method.upper(), path, each) for method, each in operations.items() if method != "delete")


def test_no_query_or_id_breaks_a_call(api, root, crawler):
    chance = random.Random(1)
    for method, path, operation in calls_in(api.get("/openapi.json"), crawler):
        check(api.send(method, re.sub(r"\d+(?=\D*$)", "9" * 30, path)))
        wanted = [each for each in operation["parameters"] if each["in"] == "query"]
        valid = {each["name"]: VALID[each["name"]] for each in wanted if each["required"]}
        for parameter in wanted:
            for text in chance.sample(TEXTS, SAMPLES):
                check(api.send(method, path, **valid | {parameter["name"]: text}))


def test_no_body_breaks_a_call(api, root, crawler):
    schema, chance = api.get("/openapi.json"), random.Random(2)
    for method, path, operation in calls_in(schema, crawler):
        if named := re.search(r"schemas/(\w+)", str(operation.get("requestBody"))):
            shape = schema["components"]["schemas"][named[1]]
            valid = {name: VALID[name] for name in shape.get("required", ())}
            for body in BODIES:
                assert api.send(method, path, body).status_code in (400, 422)
            for name in shape["properties"]:
                for value in chance.sample(VALUES, SAMPLES):
                    check(api.send(method, path, valid | {name: value}))


def test_no_value_of_an_option_breaks_a_save(api, crawler):
    path, chance = f"/crawls/{crawler.create('a.test').pk}/settings", random.Random(3)
    for option in OPTIONS:
        for value in chance.sample(VALUES, SAMPLES):
            check(api.send("PATCH", path, {"settings": {option: value}}))
    api.call("PATCH", path, {"settings": {"ca_file": "~nobody-here"}}, 422)


def test_errors_from_outside_a_call_are_json_too(api, settings):
    assert "openapi.json" in api.get("/crawls/", 404)["detail"]
    assert api.call("PUT", "/crawls", expect=405)["detail"] == "Method Not Allowed."
    assert "line 1 column" in api.post("/crawls", b'{"name": x}', 400)["detail"]
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 10
    api.post("/crawls", VALID, 413)
