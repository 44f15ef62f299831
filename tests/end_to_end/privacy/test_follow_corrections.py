import pytest
from django.urls import reverse

from crawladmin.search.curation.corrections import Corrected, correct
from crawladmin.web.shared.roles import Role
from tests.support.api import Api
from tests.support.web import Reply, html, prose, redirect

A = "http://a.test"
HOME, OLD, NEW = f"{A}/", f"{A}/old", f"{A}/somewhere/new"
ARTICLE = html(f"quince {prose('article', 300)}", title="Own")
NEAR_COPY = ARTICLE.replace("</p>", "</p><p>Last updated 2026-03-02 at 10:02</p>")


@pytest.fixture
def site(crawler, web):
    web.page(HOME, "harbour", [OLD], "Home")
    web[OLD] = ARTICLE


def test_a_correction_follows_moves_and_is_listed_and_undone(site, crawler, web, titles, refresh, client):
    crawler.crawl_from(HOME)
    correct(crawler.row(OLD), Corrected(title="Better"))
    web[OLD], web[f"{A}/hop"] = redirect("/hop"), redirect(web.page(NEW, "quince", title="Rewritten"), 308)
    refresh()
    assert titles("quince") == titles("better") == {NEW: "Better"}

    client.force_login(Api(Role.OPERATOR).user, "django.contrib.auth.backends.ModelBackend")
    form = reverse("correct", args=[crawler.crawl.pk, crawler.row(NEW).pk])
    assert 'value="Better"' in client.get(form).text
    listed = client.post(form, {"hidden": "on"}, follow=True).text
    assert listed.count(">hidden<") == 1 and OLD in listed and NEW in listed
    web[OLD] = Reply(status=404)
    refresh()
    assert not titles("quince")
    assert "No result is hidden" in client.post(form, {}, follow=True).text
    assert titles("quince") == {NEW: "Rewritten"} and not titles("better")


def test_a_hidden_page_stays_hidden_when_a_duplicate_takes_its_place(site, crawler, web, titles):
    web[NEW], web[f"{A}/a"] = (
        NEAR_COPY,
        ARTICLE.replace("</p>", "</p><p>Last updated 2026-03-05 at 11:00</p>"),
    )
    crawler.crawl_from(OLD, NEW)
    correct(crawler.row(OLD), Corrected(hidden=True))
    crawler.edit(disallowed=["a.test/old"])
    assert crawler.having("indexed") == {NEW} and not titles("quince")
    crawler.edit(seeds=[NEW, f"{A}/a"])
    crawler.run()
    assert crawler.having("indexed") == {f"{A}/a"} and not titles("quince")


def test_a_hidden_page_stays_hidden_when_it_comes_back_elsewhere(site, crawler, web, titles):
    crawler.crawl_from(HOME)
    correct(crawler.row(OLD), Corrected(hidden=True))
    crawler.edit(disallowed=["a.test/old"], seeds=[HOME, NEW])
    web[NEW] = ARTICLE
    assert crawler.run()[NEW] == "indexed" and not titles("quince")


@pytest.mark.parametrize("how", ["redirect", "same text", "detour", "own text"])
def test_a_correction_does_not_spread_to_another_page(site, crawler, web, titles, refresh, how):
    web[NEW] = ARTICLE
    crawler.crawl_from(HOME, NEW)
    correct(crawler.row(OLD), Corrected(hidden=True))
    if how == "own text":
        other = web.page(NEW, "harbour")
    elif how == "detour":
        web[OLD] = redirect(other := web.page(f"{A}/closed", "harbour"), 302)
        refresh()
        web[OLD] = ARTICLE
    else:
        other, web[OLD] = HOME, redirect(HOME) if how == "redirect" else web.routes[HOME]
    refresh()
    assert other in titles("harbour") and not titles("quince")


@pytest.mark.parametrize("how", ["same", "moved", "copied"])
def test_the_crawls_of_a_mix_share_their_corrections(site, crawler, web, titles, how):
    crawler.crawl_from(HOME)
    first, row = crawler.crawl, crawler.row(OLD)
    web[NEW] = ARTICLE
    if how == "moved":
        web[OLD] = redirect(web.page(NEW, "quince"))
    crawler.crawl_from(NEW if how == "copied" else HOME, name="second")
    correct(row, Corrected(title="Better"))
    assert set(titles("quince", first).values()) == {"Better"}
    correct(row, Corrected(hidden=True))
    assert not titles("quince", first) and len(titles("quince")) == 1
