from playwright.sync_api import expect

from tests.support.browser import follow, open_page, set_up


def test_a_report_appears_by_itself(product, web):
    web.page("http://a.test/", links=["/missing", "http://outside.test/"])
    product.run("crawl", product.crawl_file("a.test"))
    server = product.start("--workers", 1)
    with open_page() as page:
        set_up(page, server.setup_link)
        follow(page, "test")
        follow(page, "Yield")
        expect(page.get_by_role("table", name="Statuses")).to_contain_text("404 Not Found")
        expect(page.locator("#report-status")).to_contain_text("nothing has changed since")
        expect(page.locator("#tabs")).to_have_count(1)
