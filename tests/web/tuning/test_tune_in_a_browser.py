import pytest
from playwright.sync_api import expect

from tests.support.browser import fill_options, follow, open_page, press, reload_until, set_up
from tests.support.waiting import wait_until

JUNK = "http://a.test/junk"


def crawl(page, web):
    junk = [web.page(JUNK, "casino casino bonus"), web.page(f"{JUNK}2", "casino casino")]
    web.page("http://a.test/", links=[web.page("http://a.test/news", "a casino opens"), *junk])
    follow(page, "New crawl")
    fill_options(page, {"Name": "test", "Seed Sites": "a.test", "Pause in seconds": "0", "Proxy": web.proxy})
    press(page, "Create and start")
    reload_until(page, "#state", "finished")


def expect_found(page, count):
    """By the search index, which follows a moment after the rules."""
    follow(page, "Pages and URLs")

    def found():
        page.get_by_label("Indexed text contains").fill("casino")
        press(page, "Filter")
        return page.locator("tbody tr").count()

    wait_until(lambda: found() == count)


def save_preview(page, kind, count):
    expect(page.locator("#preview-state")).to_contain_text("Exact answer")
    expect(page.locator(f"#{kind}_count")).to_have_text(str(count))
    press(page, "Save")
    expect(page.locator("#applying")).to_contain_text("is applied")


def strike(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


@pytest.mark.slow
def test_junk_is_found_explained_filtered_and_brought_back_with_no_new_request(product, web):
    server = product.start("--workers", 1)
    with open_page() as page:
        set_up(page, server.setup_link)
        crawl(page, web)
        requests = len(web.log)
        expect_found(page, 3)
        follow(page, JUNK)
        expect(page.locator("#path")).to_contain_text("http://a.test/")

        follow(page, "Try other rules on it in the options")
        page.get_by_label("Word Filter", exact=True).fill("casino#2:NOPROCESS")
        page.get_by_label("URL to test").press("Enter")
        expect(page.locator("#word-rules")).to_contain_text("casino × 2")
        press(page, "Preview")
        follow(page, "Back to editing")
        expect(page.get_by_label("Word Filter", exact=True)).to_have_value("casino#2:NOPROCESS")
        press(page, "Preview")
        save_preview(page, "leave_index", 2)
        expect_found(page, 1)
        page.get_by_label("URL to explain").fill("a.test/junk")
        press(page, "Explain")
        expect(page.locator("#verdict")).to_have_text("filtered word filter rule casino#2:NOPROCESS")

        follow(page, "Options")
        follow(page, "History")
        press(page, "Undo…")
        save_preview(page, "enter_index", 2)
        expect_found(page, 3)

        page.get_by_label("Indexed text contains").fill("")
        press(page, "Filter")
        follow(page, "Review these")
        for key in "jxjxk":
            page.keyboard.press(key)
        expect(page.locator("#glance")).to_contain_text("casino casino bonus")
        strike(page, "r")
        save_preview(page, "leave_index", 2)
        follow(page, "Back to where you were")
        expect(page.locator("tr[aria-current]")).to_contain_text("disallowed")
        assert len(web.log) == requests
