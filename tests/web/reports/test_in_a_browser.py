import pytest
from playwright.sync_api import expect

from tests.support.browser import fill_options, follow, open_page, press, set_up


@pytest.mark.slow
def test_a_report_appears_by_itself(product):
    server = product.start("--workers", 1)
    with open_page() as page:
        set_up(page, server.setup_link)
        follow(page, "New crawl")
        fill_options(page, {"Name": "test", "Seed Sites": "127.0.0.1"})
        press(page, "Create only")
        follow(page, "Reports")
        expect(page.get_by_role("link", name="Dead seeds 1").first).to_be_visible()
        expect(page.locator("#report-status")).to_contain_text("nothing has changed since")
        expect(page.locator("#tabs")).to_have_count(1)
