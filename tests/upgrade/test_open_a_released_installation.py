"""What the released version stored opens whole, and its crawls go on. `make_fixtures` wrote it."""

from contextlib import closing

import pytest

from fetcher.reasons import Code, load_reason
from tests.support import postgres
from tests.support.product import Product
from tests.support.session import Session
from tests.support.waiting import wait_until
from tests.upgrade import released, sites

NEWS_URLS = [*sites.STORIES, *sites.WARES, *sites.BERTHS]
SCREENS = ("", "options/", "urls/", "hosts/", "queues/", "history/", "freshness/", "changes/", "corrections/")


@pytest.fixture
def upgraded(web, tmp_path):
    sites.build(web, edited=True)
    url = postgres.SERVER_URL and postgres.create_database()
    with closing(Product(tmp_path, web, url)) as product:
        yield product
    if url:
        postgres.drop_database(url)


def test_an_installation_killed_in_mid_crawl_opens_whole_and_goes_on(upgraded, web):
    facts = released.install(upgraded, seconds_ago=60)
    assert_same_pages(upgraded.export(name="town"), facts["exports"]["town"])
    server = upgraded.start("--workers", 1)
    admin = Session(server, facts["tokens"]["admin"]).log_in("admin")
    ids = {name: crawl["id"] for name, crawl in admin.crawls().items()}
    assert ids.keys() == sites.CRAWLS.keys()

    check_accounts(server, facts["tokens"], ids["wiki"])
    for name, crawl_id in ids.items():
        check_settings_and_screens(admin, crawl_id, sites.CRAWLS[name])
    check_stored_results(admin, ids["town"], facts["outcomes"]["town"])
    check_search(admin, Session(server), ids["town"])
    check_that_the_quota_is_still_spent(admin, web, ids["news"])
    check_that_a_refresh_logs_in_and_ends_the_hold(admin, web, ids["town"])
    assert admin.search(ids["wiki"], "encyclopedia").keys() == set(sites.ARTICLES)
    assert not [job for each in ids.values() for job in admin.status(each)["jobs"] if job["error"]]
    server.terminate()
    assert server.wait() == 0

    upgraded.run("crawl", upgraded.crawl_file(*sites.CRAWLS["news"]["seeds"], name="news"), "--workers", 1)
    assert upgraded.outcomes("news") == dict.fromkeys(NEWS_URLS, "indexed")
    found = upgraded.search("headline OR bargain OR mooring", name="news")["results"]
    assert sorted(result["url"] for result in found) == sorted(NEWS_URLS)
    # A stored page may be asked for again only as a probe of its host.
    stored = {page["url"] for page in facts["exports"]["news"]}
    assert all(web.requested().count(url) == 1 for url in set(NEWS_URLS) - stored)
    assert len([url for url in web.requested() if url in stored]) <= 1


def test_its_reasons_become_codes_and_show_as_they_did(upgraded):
    released.install(upgraded, seconds_ago=60)
    before = released.sentences(upgraded)
    after = {
        row["url"]: row["reason"] for name in sites.CRAWLS for row in upgraded.export("--urls", name=name)
    }
    assert len(before) >= 3 and before.items() <= after.items()
    assert all(load_reason(each).code is not Code.TEXT for each in released.sentences(upgraded).values())


@postgres.needs_sqlite
@pytest.mark.slow
def test_a_year_old_backup_is_restored_and_its_crawl_ends(upgraded):
    backup, facts = released.backup_file(upgraded, seconds_ago=366 * 86_400)
    upgraded.run("restore", backup)
    assert (upgraded.data / "secret_key").read_text() == (backup.parent / "data/secret_key").read_text()
    (result,) = upgraded.search("municipal", name="town")["results"]
    assert (result["url"], result["title"]) == (sites.RETITLED, "Hôtel de ville")
    # The quota's hour is long over.
    upgraded.run("crawl", upgraded.crawl_file(name="news", **sites.CRAWLS["news"]), "--workers", 1)
    pages = {page["url"]: page for page in upgraded.export(name="news")}
    assert pages.keys() == set(NEWS_URLS)
    assert_same_pages([pages[page["url"]] for page in facts["exports"]["news"]], facts["exports"]["news"])


def assert_same_pages(exported, before):
    """Later versions may add keys."""
    keys = ("url", "title", "description", "text", "language", "format", "depth")
    assert sorted([page[key] for key in keys] for page in exported) == sorted(
        [page[key] for key in keys] for page in before
    )


def check_accounts(server, tokens, crawl_id):
    viewer, operator = Session(server, tokens["vera"]).log_in("vera"), Session(server, tokens["otto"])
    assert "a script" in viewer.get("/tokens/").text
    viewer.get("/settings/", expect=403)
    viewer.call("POST", f"/crawls/{crawl_id}/resume", expect=403)
    assert operator.call("POST", f"/crawls/{crawl_id}/resume")["state"] == "running"
    operator.call("PATCH", f"/crawls/{crawl_id}/settings", {"settings": {"proxy": None}}, expect=403)


def check_settings_and_screens(admin, crawl_id, written):
    settings = admin.call("GET", f"/crawls/{crawl_id}/settings")["settings"]
    for option in written.keys() - {"site_access"}:
        assert settings[option] == written[option], option
    for screen in SCREENS:
        admin.get(f"/crawls/{crawl_id}/{screen}")


def check_stored_results(admin, town, outcomes):
    urls = admin.urls(town)
    fetched = {url: outcome for url, outcome in outcomes.items() if outcome != "queued"}
    assert {url: urls[url]["outcome"] for url in fetched} == fetched and urls.keys() == outcomes.keys()
    dashboard = admin.get(f"/crawls/{town}/").text
    assert "refresh is at" in dashboard and f"{len(sites.VANISHED)} pages of archive.example.org" in dashboard
    ferry = urls[sites.FERRY]["id"]
    assert "paddle steamer" in admin.get(f"/crawls/{town}/changes/{ferry}/").text
    assert "hovercraft" in admin.get(f"/crawls/{town}/urls/{ferry}/cached/").text


def check_search(admin, visitor, town):
    def public(query):
        return {
            each["url"]: each["title"]
            for each in visitor.get("/public/search.json", q=query).json()["results"]
        }

    # A later version may have to build the index again.
    wait_until(lambda: admin.search(town, "minutes").keys() == set(sites.RECORDS))
    wait_until(lambda: public("municipal") == {sites.RETITLED: "Hôtel de ville"})
    assert admin.search(town, "municipal") == public("municipal")
    assert public("市役所").keys() == {f"{sites.TOWN}/"}
    assert sites.PAYROLL in admin.search(town, "salaries") and not public("salaries")
    assert not public("headline") and "Ask the town" in visitor.get("/public/").text


def check_that_the_quota_is_still_spent(admin, web, news):
    def queued():
        return {url for url, row in admin.urls(news).items() if row["outcome"] == "queued"}

    wait_until(lambda: queued() == set(sites.WARES[sites.QUOTA :]))
    (quota,) = admin.status(news)["quotas"]
    assert quota["used"] == quota["limit"] == sites.QUOTA and not web.requested("shop.example.org")


def check_that_a_refresh_logs_in_and_ends_the_hold(admin, web, town):
    admin.call("POST", f"/crawls/{town}/refresh")
    wait_until(lambda: admin.status(town)["state"] == "finished")
    headers = {request.url: request.headers for request in web.requests()}
    assert headers[sites.PAYROLL]["X-Api-Key"] == sites.API_KEY and "Authorization" in headers[sites.PAYROLL]
    assert admin.search(town, "hovercraft").keys() == {sites.FERRY}
    # The release had dropped this edit, and kept its ETag.
    wait_until(lambda: admin.search(town, "outbreak").keys() == {sites.POOL})
    assert "pages of archive.example.org" not in admin.get(f"/crawls/{town}/").text
    wait_until(lambda: admin.search(town, "minutes OR books").keys() == {*sites.RECORDS, f"{sites.LIBRARY}/"})
