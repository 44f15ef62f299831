import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import fill_options, follow, open_page, press, reload_until, set_up
from tests.support.waiting import wait_until

WORD_FILTER = "[domain:encyclopedia.org]\n-canada,-canadian,-quebec,-hockey,-newfoundland:NOPROCESS"


def national_web(web):
    """Gives the pages to index, the newspaper aside, and those to fetch but filter."""
    beyond = web.page("http://encyclopedia.org/paris")
    filtered = [web.page("http://encyclopedia.org/france", "baguette", [beyond])]
    kept = [
        web.page("http://encyclopedia.org/hockey", "Hockey puck", filtered),
        *web.site("http://ottawa.ca", 24),
        *web.site("http://stampede.com", 12),
    ]
    web.site("http://newspaper.ca", 130)
    links = [*kept, "http://newspaper.ca/", web.page("http://other.com/"), web.page("http://x.africa/")]
    return [web.page("http://portal.ca/", links=links), *kept], filtered


def start_national_crawl(page, web):
    follow(page, "New crawl")
    options = {
        "Name": "Canada",
        "Seed Sites": "portal.ca",
        "Only the allowed sites": True,
        "Allowed To Crawl Sites": "domain:ca\nhttp://www.stampede.com/\ndomain:encyclopedia.org",
        "Disallowed Sites/Sites with Quotas": "http://newspaper.ca/#100",
        "Word Filter": WORD_FILTER,
        "Pause in seconds": "0",
        "Proxy": web.proxy,
    }
    fill_options(page, options)
    press(page, "Create and start")
    expect(page.locator("#activity")).to_contain_text("Only quota backlog is left")


def test_a_national_crawl_fetches_and_indexes_exactly_the_right_pages(product, web):
    kept, filtered = national_web(web)
    server = product.start("--workers", 1)
    with open_page() as page:
        set_up(page, server.setup_link)
        start_national_crawl(page, web)
        expect(page.locator("#quotas")).to_contain_text("100 of 100")
        news = web.requested("newspaper.ca")
        assert len(set(news)) == 100
        assert sorted(web.requested()) == sorted(kept + filtered + news)
        assert {row["url"] for row in product.export(name="Canada")} == {*kept, *news}
        press(page, "Finish now")
        follow(page, "Pages and URLs")

        def found(word):
            page.get_by_label("Indexed text contains").fill(word)
            press(page, "Filter")
            return page.locator("tbody a").all_inner_texts()

        assert wait_until(lambda: found("puck")) == ["http://encyclopedia.org/hockey"]
        assert found("baguette") == []


@pytest.mark.slow
def test_changes_made_on_screen_reach_a_running_crawl(product, web):
    web.site("http://slow.test", 1000)
    server = product.start("--workers", 1)
    with open_page() as page:
        set_up(page, server.setup_link)
        follow(page, "New crawl")
        values = {"Name": "test", "Seed Sites": "slow.test", "Pause in seconds": "0.3", "Proxy": web.proxy}
        fill_options(page, values)
        press(page, "Create and start")
        page.get_by_role("link", name="All URLs").focus()
        expect(page.locator("#indexed")).to_have_text(re.compile("[1-9]"))
        expect(page.get_by_role("link", name="All URLs")).to_be_focused()
        for halt in ("Pause", "Stop"):
            press(page, halt)
            reload_until(page, "#machine", "0 at work")
            before = len(web.log)
            press(page, "Resume")
            wait_until(lambda before=before: len(web.log) > before)
        follow(page, "Options")
        seeds = f"slow.test\n{web.page('http://new.test/')}"
        fill_options(page, {"Seed Sites": seeds, "Disallowed Sites/Sites with Quotas": "slow.test/p"})
        press(page, "Save")
        follow(page, "Dashboard")
        reload_until(page, "#state", "finished")
        assert web.requested("new.test") and len(web.requested("slow.test")) < 1000
        follow(page, "Delete")
        press(page, "Delete for good")
        expect(page.get_by_text("No crawls yet")).to_be_visible()
