"""Every route of the URL configuration, with each method, for a stranger and for each role."""

import re
from collections import defaultdict
from copy import deepcopy

import pytest
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from crawladmin.crawls.models import Installation, Queue
from crawladmin.search.models import PublicSearch
from crawladmin.web.shared.roles import Role
from tests.support.api import Api

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
PUBLIC = {
    "login/",
    "setup/<slug:token>/",
    "healthz",
    "add-a-site/",
    "public/",
    "public/search.json",
    "public/opensearch.xml",
    "public/go/",
    "public/cached/<int:url_id>/",
}
OWN_ACCOUNT = {"logout/", "password/", "tokens/", "tokens/<int:token_id>/revoke/"}
FOR_ADMINISTRATORS = ("settings/", "users/", "api/public-search", "api/crawls/<int:crawl_id>/publish")
# Reading a report may ask for a newer one, and a token notes its use.
WRITTEN_BY_READING = {"crawls_job", "web_token"}


def routes_in(patterns, prefix=""):
    for each in patterns:
        route = prefix + str(each.pattern)
        yield from routes_in(each.url_patterns, route) if isinstance(each, URLResolver) else [route]


@pytest.fixture
def paths(crawler, web):
    """An address for each route. Whatever may be offered to the public is switched on."""
    crawler.crawl_from(web.page("http://a.test/"))
    Installation.objects.update(takes_suggestions=True)
    PublicSearch.objects.update_or_create(pk=1, defaults={"enabled": True, "crawl": crawler.crawl})
    user = User.objects.create(username="someone else")
    ids = {
        "crawl_id": crawler.crawl.pk,
        "url_id": crawler.row("http://a.test/").pk,
        "queue_id": Queue.objects.first().pk,
        "object_id": user.pk,
        "id": user.pk,
        "app_label": "auth",
    }

    def filled(route):
        path = "/" + re.sub(r"\(\?P<(\w+)>.*?\)|<(?:\w+:)?(\w+)>", value_for, route).replace("^", "").rstrip(
            "$"
        )
        assert get_resolver().resolve(path), route
        return path

    def value_for(match):
        return str(ids.get(match[1] or match[2], 1))

    return {route: filled(route) for route in routes_in(get_resolver().url_patterns)}


class Caller:
    """Comes to screens with a login, and to the API with a token. Each request is undone afterwards."""

    def __init__(self, role=None):
        self.browser = self.program = Client()
        if role is not None:
            api = Api(role)
            self.program = api.client
            self.browser.force_login(api.user, "django.contrib.auth.backends.ModelBackend")
        self.cookies = deepcopy(self.browser.cookies)
        self.written = defaultdict(set)

    def is_let_in(self, method, path):
        def note_writes(execute, statement, *arguments):
            self.written[path].update(
                re.findall(r'^(?:INSERT.*? INTO|UPDATE|DELETE FROM) "?(\w+)', statement)
            )
            return execute(statement, *arguments)

        self.browser.cookies = deepcopy(self.cookies)
        with transaction.atomic(), connection.execute_wrapper(note_writes):
            response = (self.program if path.startswith("/api/") else self.browser).generic(method, path)
            transaction.set_rollback(True)
        is_sent_to_login = response.get("Location", "").startswith("/login/") and path != "/logout/"
        return response.status_code not in (401, 403, 405) and not (
            is_sent_to_login or "?next=" in response.get("Location", "")
        )

    def reaches(self, paths, methods=METHODS):
        return {route for route, path in paths.items() if any(self.is_let_in(each, path) for each in methods)}


def test_a_stranger_reaches_the_public_routes_and_no_others(paths):
    assert Caller().reaches(paths) == PUBLIC


@pytest.mark.slow
def test_a_viewer_changes_nothing_but_their_own_account(paths):
    viewer = Caller(Role.VIEWER)
    read = viewer.reaches(paths, ["GET"])
    assert {"", "crawls/<int:crawl_id>/options/", "api/crawls"} <= read
    assert not {route for route in read if route.startswith(FOR_ADMINISTRATORS)}
    assert not {path: tables for path, tables in viewer.written.items() if tables - WRITTEN_BY_READING}
    assert viewer.reaches(paths, METHODS[1:]) - PUBLIC == OWN_ACCOUNT


def test_an_operator_reaches_all_but_what_is_for_administrators(paths):
    refused = paths.keys() - Caller(Role.OPERATOR).reaches(paths)
    assert refused == {route for route in paths if route.startswith(FOR_ADMINISTRATORS)}


def test_an_administrator_reaches_everything(paths):
    # The admin's own login and logout only lead to ours, and it has no related objects to complete.
    unused = {"users/login/", "users/logout/", "users/autocomplete/"}
    assert paths.keys() - Caller(Role.ADMINISTRATOR).reaches(paths) == unused
