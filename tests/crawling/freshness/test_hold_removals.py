import pytest

from crawladmin.crawling.freshness import holds
from crawladmin.crawls.models import HeldRemoval, RemovalHold
from crawladmin.exchange import export
from crawladmin.tuning.refetch import fetch_now
from tests.support.web import Reply, html, redirect

ROOT = "http://site.test"
DAY = 86_400


@pytest.fixture
def pages(crawler, web):
    """A host of 25 pages, crawled."""
    pages = web.site(ROOT, 24)
    crawler.crawl_from(ROOT, stay_fresh=True, daily_budget=0, realtime_budget=0, cycle_days=3650)
    return pages


def remove(web, pages):
    return {url: web.routes.pop(url) for url in pages}


def test_fewer_than_a_fifth_of_a_host_leave_at_once(crawler, web, keeper, pages):
    remove(web, pages[-4:])
    requests = keeper.refresh()
    assert set(requests) == set(pages) and len(requests) <= len(pages) + 2 * 4
    assert crawler.having("gone") == set(pages[-4:]) == set(keeper.changes())
    assert not RemovalHold.objects.exists()


@pytest.mark.parametrize("status", [500, 503, 429])
def test_a_deleted_page_leaves_though_another_url_of_its_host_keeps_failing(crawler, web, keeper, status):
    pages = web.site(ROOT, 24)
    web[f"{ROOT}/broken"] = Reply(status=status)
    crawler.crawl_from(ROOT, f"{ROOT}/broken")
    crawler.keep_running(1800)
    remove(web, pages[-1:])
    keeper.refresh()
    crawler.keep_running(1800)
    assert crawler.having("gone") == {pages[-1]} and not RemovalHold.objects.exists()


def test_a_fifth_is_held_for_three_days_and_pages_that_come_back_stay(crawler, web, keeper, pages):
    removed = remove(web, pages[-5:])
    keeper.refresh()
    assert crawler.having("indexed") == set(pages) and keeper.reindexed() == set()
    assert holds.warning_of(RemovalHold.objects.get(state="held")).startswith("5 pages of site.test vanished")
    web[pages[-1]] = removed[pages[-1]]
    assert set(keeper.after(2 * DAY)) >= set(removed)
    assert RemovalHold.objects.get().size == 4 and not crawler.having("gone")
    keeper.after(DAY)
    assert crawler.having("gone") == set(pages[-5:-1])
    assert not RemovalHold.objects.exists() and not HeldRemoval.objects.exists()


def break_folder(crawler, web, reply):
    """Adds a folder of 12 pages to the host, and then breaks it."""
    folder = web.site(f"{ROOT}/shop", 11)
    crawler.edit(seeds=[ROOT, folder[0]])
    crawler.run()
    removed = remove(web, folder)
    web.routes.update(dict.fromkeys(folder, reply))
    return removed


def test_one_revisit_uncovers_a_bad_deployment_and_the_operator_may_overrule(crawler, web, pages):
    folder = list(break_folder(crawler, web, redirect("/login", 302, **{"Set-Cookie": "session="})))
    for url in folder[:2]:
        fetch_now(crawler.crawl, url)
    assert crawler.run() == dict.fromkeys([*pages, *folder], "indexed")
    holds.release(RemovalHold.objects.get(state="held", size=12))
    crawler.run_jobs()
    crawler.run()
    assert crawler.having("indexed") == set(pages) and crawler.having("redirect") == set(folder)


def test_error_pages_sent_as_200_are_held_and_replace_nothing_before_three_days(crawler, web, keeper, pages):
    removed = break_folder(
        crawler, web, Reply(html("Kauppa on suljettu."), headers={"X-Robots-Tag": "noindex"})
    )
    folder = list(removed)
    keeper.refresh()
    assert crawler.having("indexed") == {*pages, *folder} and not keeper.reindexed() and not keeper.changes()
    assert RemovalHold.objects.get(state="held").size == 12
    assert b"noindex" not in b"".join(export.stream(crawler.crawl, "warc"))
    web.routes |= {url: removed[url] for url in folder[:-2]}
    keeper.after(2 * DAY)
    assert RemovalHold.objects.get().size == 2 and not keeper.changes()
    keeper.after(DAY)
    assert keeper.changes() == dict.fromkeys(folder[-2:], "changed") and not RemovalHold.objects.exists()


def test_a_lone_error_page_sent_as_200_is_a_change(crawler, web, keeper, pages):
    web[pages[1]] = html("That page was not found.")
    keeper.refresh()
    assert keeper.changes() == {pages[1]: "changed"} and not RemovalHold.objects.exists()
