import socket

import pytest
from django.test import Client

from crawladmin.crawls.models import Installation, Submission
from crawladmin.exchange import submissions
from crawladmin.web.shared.roles import Role

FORM = "/add-a-site/"


@pytest.fixture
def open_form(transactional_db):
    Installation.objects.update_or_create(pk=1, defaults={"takes_suggestions": True})


def suggest(url, visitor, note=""):
    return Client(REMOTE_ADDR=visitor).post(FORM, {"url": url, "note": note}).status_code


def test_the_form_is_closed_until_an_administrator_opens_it(admin):
    assert Client().get(FORM).status_code == suggest("a.test", "192.0.2.1") == 404
    admin.post("/settings/", {"contact": "a@b.test", "requests_per_address": 5, "takes_suggestions": "on"})
    assert Client().get(FORM).status_code == 200


def test_each_visitor_and_the_whole_list_are_bounded(open_form, monkeypatch):
    monkeypatch.setattr(submissions, "MAX_WAITING", 11)
    assert [suggest(f"s{each}.test", f"2001:db8::{each}") for each in range(11)] == [302] * 10 + [429]
    assert [suggest(url, "192.0.2.2") for url in ("ftp://a.test", "b.test", "c.test", "B.test/")] == [
        200,
        302,
        503,
        302,
    ]
    assert Submission.objects.count() == 11 and Submission.objects.get(url="http://b.test/").times == 2


def test_nothing_is_fetched_or_resolved_until_an_operator_accepts(
    crawler, web, open_form, log_in, monkeypatch
):
    web.page("http://good.test/")
    crawler.crawl_from("a.test", disallowed=["domain:bad.test"])
    path, operator = f"/crawls/{crawler.crawl.pk}/suggested-sites/", log_in(Role.OPERATOR)
    with monkeypatch.context() as patched:
        patched.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("a name was resolved"))
        for url in ("good.test", "bad.test"):
            suggest(url, "192.0.2.3", "<b>fine</b>")
        assert path in operator.get("/").text
        shown = operator.get(path).text
    assert (
        "widens the crawl’s scope" in shown
        and "disallowed by domain:bad.test" in shown
        and "<b>fine" not in shown
    )
    crawler.run()
    assert not web.requests("good.test")

    good, bad = Submission.objects.order_by("pk")
    operator.post(f"{path}decide/", {"chosen": good.pk, "accept": ""})
    operator.post(f"{path}decide/", {"chosen": bad.pk, "dismiss": ""})
    assert crawler.run() == {"http://a.test/": "gone", "http://good.test/": "indexed"}
    assert not Submission.objects.exists() and log_in(Role.VIEWER).get(path).status_code == 403


def test_suggestions_that_would_pass_the_limit_of_seeds_keep_waiting(crawler, open_form, log_in, monkeypatch):
    monkeypatch.setattr("crawladmin.crawls.settings.validation.MAX_LINES", 1)
    crawl = crawler.create("a.test")
    suggest("b.test", "192.0.2.4")
    fields = {"chosen": Submission.objects.get().pk, "accept": ""}
    page = log_in(Role.OPERATOR).post(f"/crawls/{crawl.pk}/suggested-sites/decide/", fields, follow=True)
    assert "this makes 2" in page.text and Submission.objects.exists() and crawl.revisions.count() == 1
