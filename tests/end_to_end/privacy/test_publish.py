import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from crawladmin.crawls import control
from crawladmin.search.catch_up import catch_up
from crawladmin.search.models import PublicSearch
from crawladmin.web.shared.roles import Role
from tests.support.api import Api


@pytest.fixture
def crawls(crawler, web, public, monkeypatch):
    monkeypatch.setattr("crawladmin.management.base.prepare_database", lambda: None)
    made = []
    for name in ("a", "b"):
        crawler.crawl_from(web.page(f"http://{name}.test/", "harbour"), name=name)
        catch_up(crawler.crawl.pk)
        made.append(crawler.crawl)
    return made


def served():
    answer = Client().get("/public/search.json?q=harbour")
    return list(answer.json()["facets"]["host"]) if answer.status_code == 200 else None


def logged_in(role):
    browser = Client()
    browser.force_login(Api(role).user, "django.contrib.auth.backends.ModelBackend")
    return browser


def test_only_publishing_changes_what_the_public_sees(crawls, crawler):
    call_command("publish", "b")
    assert served() == ["b.test"]
    control.make_default(crawler.create("c.test", name="c"))
    for mistake in ([], ["b", "--off"], ["nothing"]):
        with pytest.raises(CommandError, match=r"NAME or --off|No crawl is named"):
            call_command("publish", *mistake)
    assert served() == ["b.test"]
    call_command("publish", "--off")
    assert served() is None

    admin = logged_in(Role.ADMINISTRATOR)
    values = {"enabled": "on", "title": "Ours", "requests_per_minute": 60}
    admin.post("/settings/public-search/", values | {"crawl": crawls[0].pk})
    assert "valid choice" in admin.post("/settings/public-search/", values | {"crawl": 999_999}).text
    assert served() == ["a.test"]


def test_deleting_the_public_crawl_warns_and_turns_public_search_off(crawls, crawler):
    first, second = crawls
    admin, operator = Api(Role.ADMINISTRATOR), logged_in(Role.OPERATOR)
    assert admin.post(f"/crawls/{first.pk}/publish")["crawl_id"] == first.pk
    assert not admin.call("DELETE", "/public-search")["enabled"] and served() is None
    admin.post(f"/crawls/{first.pk}/publish")
    assert "turns public search off" in operator.get(f"/crawls/{first.pk}/delete/").text
    assert "public search" not in operator.get(f"/crawls/{second.pk}/delete/").text
    assert "is now off" in operator.post(f"/crawls/{first.pk}/delete/", follow=True).text
    crawler.create("c.test", name="a")
    assert served() is None and not PublicSearch.get().enabled

    admin.post(f"/crawls/{second.pk}/publish")
    assert [each["is_public"] for each in admin.every_row("/crawls")] == [True, False]
    PublicSearch.objects.update(includes_authenticated=True)
    assert "is now off" in admin.call("DELETE", f"/crawls/{second.pk}")["warning"]
    assert served() is None and admin.get("/public-search")["crawl_id"] is None
    assert not PublicSearch.get().includes_authenticated
