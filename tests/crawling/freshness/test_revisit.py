import pytest

from crawladmin.crawling.freshness.changes import difference_of
from crawladmin.crawls import control, jobs
from crawladmin.crawls.models import Change, Freshness, Origin, Page, RevisitSchedule, Tally, Visit
from fetcher.parse import packing
from tests.support.web import Reply, html, prose, redirect, text

HOME, A, B, C = (f"http://site.test/{path}" for path in ("", "a", "b", "c"))


def test_unchanged_pages_are_neither_rewritten_nor_reindexed(crawler, web, keeper):
    date = "Mon, 01 Jan 2024 00:00:00 GMT"
    keeper.tagged(HOME, links=[A, B])
    web.page(A, headers={"Last-Modified": date})
    web.page(B)
    crawler.crawl_from(HOME)
    bodies = list(Page.objects.order_by("pk").values_list("body"))
    web[A] = lambda request: Reply(status=304 if request.headers["If-Modified-Since"] == date else 500)
    assert sorted(keeper.refresh()) == [HOME, A, B]
    assert list(Visit.objects.order_by("-pk")[:3].values_list("status", flat=True)).count(304) == 2
    assert list(Page.objects.order_by("pk").values_list("body")) == bodies
    assert (keeper.changes(), keeper.reindexed()) == ({}, set())
    assert crawler.having("indexed") == {HOME, A, B}


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        (
            "<p>The pool is open as usual this week.",
            "<p>Closed until June because of an outbreak.",
            "changed",
        ),
        ("<p>Next meeting updated to 12 March 2031", "<p>Next meeting updated to 19 April 2031", "changed"),
        ("<p>Die letzte Fähre geht um<p>18:30", "<p>Die letzte Fähre geht um<p>16:45", "changed"),
        ("<footer>Tel. 555 0100</footer>", "<footer>Tel. 555 0199</footer>", "minor"),
        ("<p>Server time: 10:15:01", "<p>Server time: 11:47:32", "minor"),
        ("<p>Advertisement: buy soap", "<p>Advertisement: fly to the sun", "minor"),
        ("<img src=old.png>", "<img src=new.png>", None),
    ],
)
def test_a_revisit_stores_what_the_server_sent(crawler, web, keeper, old, new, kind):
    keeper.tagged(HOME, f"{prose(1, 600)}</p>{old}<p>")
    crawler.crawl_from(HOME, stay_fresh=True)
    keeper.tagged(HOME, f"{prose(1, 600)}</p>{new}<p>")
    keeper.refresh()
    page = Page.objects.get()
    assert new in packing.unpack_body(bytes(page.body)).decode()
    assert (keeper.changes().get(HOME), keeper.reindexed()) == (kind, {HOME} if kind else set())
    assert keeper.schedule(HOME).changes == (kind == "changed")
    versions = sum(len(change.old_content) for change in Change.objects.all())
    assert Tally.of(crawler.crawl.pk)[Tally.STORED_BYTES] == page.stored_bytes + versions
    assert all(any(tone == "added" for tone, _ in difference_of(each).lines) for each in Change.objects.all())


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("", "", None),
        ("<p>", "<p id=a>", None),
        ("test/1", "test/2", "minor"),
        ("Open", "Shut", "changed"),
    ],
)
def test_a_page_from_an_earlier_release_is_compared_by_its_values(crawler, web, keeper, old, new, kind):
    banner = '<a href="http://ads.test/1">Soap</a>'
    web[HOME] = body = f"<title>Pool</title><nav>Menu</nav><h1>Hours</h1><p>Open daily. {banner}</p>"
    crawler.crawl_from(HOME)
    Page.objects.update(
        content=packing.pack_body(b"Hours\nOpen daily. Soap\x1eMenu\x1eHours\x1e"),
        links=packing.pack_body(b"http://ads.test/1\x1ea\x1eSoap\x1eOpen daily."),
    )
    web[HOME] = body.replace(old, new)
    assert HOME in keeper.refresh()
    assert (keeper.changes().get(HOME), HOME in keeper.reindexed()) == (kind, bool(kind))
    if page := old and Page.objects.get():
        assert page.stored_bytes == len(page.content) + len(page.links) + len(page.body)


def test_a_minor_edit_does_not_push_a_real_change_off_the_list(crawler, web, keeper):
    web.page(HOME, "Old news</p><p>12 views</p><p>")
    crawler.crawl_from(HOME)
    for views in (13, 14):
        web.page(HOME, f"Fresh news</p><p>{views} views</p><p>")
        keeper.refresh()
    lines = difference_of(Change.objects.get(kind="changed")).lines
    assert {("removed", "Old news"), ("added", "14 views")} <= set(lines)


def test_a_changed_page_is_judged_again_and_its_new_links_are_followed(crawler, web, keeper):
    keeper.tagged(HOME, links=[A])
    web.page(A)
    crawler.crawl_from(HOME, word_filter="casino:NOPROCESS")
    keeper.tagged(HOME, "news", links=[A, web.page(B)])
    web.page(A, "casino")
    keeper.refresh()
    assert crawler.outcomes() == {HOME: "indexed", A: "filtered", B: "indexed"}
    assert keeper.changes() == {HOME: "changed", A: "changed", B: "new"}
    assert keeper.reindexed() == {HOME, A, B}


def test_a_duplicate_takes_the_place_of_a_page_that_is_gone(crawler, web, keeper):
    web.page(HOME, links=[A, f"{A}-copy"])
    web[A] = web[f"{A}-copy"] = html(prose("same"), title="Same")
    assert crawler.crawl_from(HOME)[f"{A}-copy"] == "duplicate"
    del web.routes[A]
    keeper.refresh()
    assert crawler.outcomes() == {HOME: "indexed", A: "gone", f"{A}-copy": "indexed"}
    assert keeper.changes() == {A: "gone"}


def test_a_header_or_robots_txt_that_now_refuses_a_page_takes_it_out(crawler, web, keeper):
    web.page(HOME, links=[keeper.tagged(A), web.page(B)])
    crawler.crawl_from(HOME)
    body, refusal = html(f" {prose(A)}", title=A), {"X-Robots-Tag": "noindex"}
    web[A] = lambda request: Reply(
        *(("", 304) if "If-None-Match" in request.headers else (body, 200)), refusal
    )
    web["http://site.test/robots.txt"] = text("User-agent: *\nDisallow: /b")
    crawler.skip(86_400)
    assert B not in keeper.refresh()
    assert web.log[0].path == "/robots.txt"
    assert crawler.outcomes() == {HOME: "indexed", A: "noindex", B: "robots"}


@pytest.mark.parametrize("before", ["/p0", "/"])
def test_a_refresh_reads_robots_txt_again_first(crawler, web, keeper, before):
    pages = web.site("http://site.test", 2)
    web["http://site.test/robots.txt"] = text(f"User-agent: *\nDisallow: {before}")
    crawler.crawl_from(HOME)
    web["http://site.test/robots.txt"] = text("User-agent: *\nDisallow: /p1")
    assert set(keeper.refresh()) == crawler.having("indexed") == set(pages[:2])


def test_a_host_that_is_down_loses_no_pages(crawler, web, keeper):
    pages = web.site("http://site.test", 2)
    crawler.crawl_from(HOME, stay_fresh=True)
    web.routes, web.fallback = {f"{HOME}robots.txt": text("")}, lambda request: Reply(status=500)
    assert keeper.refresh()
    web.routes = {}
    assert not keeper.refresh()
    assert crawler.having("indexed") == set(pages)
    assert keeper.changes() == {}


def test_page_limits_neither_count_nor_block_revisits(crawler, web, keeper):
    web.site("http://site.test", 6)
    crawler.crawl_from(HOME, max_pages=4, max_pages_per_host=4)
    indexed = crawler.having("indexed")
    assert sorted(keeper.refresh()) == sorted(indexed)
    assert crawler.having("indexed") == indexed and len(indexed) == 4


@pytest.mark.parametrize("limit", ["max_pages", "max_pages_per_host"])
def test_a_page_that_comes_back_waits_for_room_under_the_page_limit(crawler, web, keeper, limit):
    web.page(HOME, links=[A, web.page("http://site.test/other")])
    crawler.crawl_from(HOME, **{limit: 2})
    web.page(A)
    keeper.refresh()
    assert len(crawler.having("indexed")) == 2 and f"{limit} = 2" in crawler.reason(A)
    crawler.edit(**{limit: 3})
    assert crawler.run()[A] == "indexed"


@pytest.mark.parametrize("by_way_of", [HOME, A])
def test_a_page_behind_a_cookie_stays_in_the_index_while_it_is_revisited(crawler, web, keeper, by_way_of):
    def behind_cookie(page):
        return lambda request: page if "Cookie" in request.headers else redirect(by_way_of, 302, **cookie)

    cookie = {"Set-Cookie": "k=v"}
    web[HOME], web[A] = behind_cookie(html(prose("old"))), redirect(HOME, 302, **cookie)
    crawler.crawl_from(HOME)
    keeper.refresh()
    assert not keeper.reindexed() and not keeper.changes()
    web[HOME] = behind_cookie(html(prose("new")))
    keeper.refresh()
    assert keeper.changes() == {HOME: "changed"}
    web[HOME] = behind_cookie(redirect(by_way_of, 302))
    keeper.refresh()
    assert "loop" in Origin.objects.get().failure


def test_a_temporary_redirect_is_revisited_by_its_source_with_its_cookie(crawler, web, keeper):
    def behind_cookie(words, more=""):
        return lambda request: html(prose(words) + more) if "Cookie" in request.headers else Reply(status=403)

    web[HOME], web[A] = redirect(A, 302, **{"Set-Cookie": "k=v"}), behind_cookie("old")
    crawler.crawl_from(HOME, stay_fresh=True, daily_sites=["site.test"])
    keeper.after(0)
    web[A] = behind_cookie("old", "news")
    assert keeper.after(86_400) == [HOME, A]
    assert keeper.changes() == {A: "changed"} and keeper.schedule(HOME).changes == 1
    assert keeper.refresh() == [HOME, A]


def test_purging_erases_previous_versions_and_deleting_leaves_no_rows(crawler, web, keeper):
    web.page(HOME, "a secret")
    crawler.crawl_from(HOME, stay_fresh=True)
    web.page(HOME)
    keeper.refresh()
    assert Change.objects.get().old_content
    jobs.request(crawler.crawl.pk, "purge")
    crawler.run_jobs()
    assert not Change.objects.get().old_content
    assert Tally.of(crawler.crawl.pk)[Tally.STORED_BYTES] == Page.objects.get().stored_bytes
    control.delete(crawler.crawl)
    crawler.run_jobs()
    assert not any(model.objects.exists() for model in (Change, RevisitSchedule, Freshness))
