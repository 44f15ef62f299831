from crawladmin.crawls.models import Tally
from crawladmin.wording import size


def test_the_history_shows_each_difference_and_restoring_undoes_it(site, crawler, web, screens):
    before, requests = crawler.outcomes(), len(web.log)
    crawler.edit(word_filter="[a.test]\ncasino:NOPROCESS", max_depth=4)
    page = screens.get("history/").text
    assert all(each in page for each in ("by tester", ">[a.test] casino:NOPROCESS</ins>", ">not set</del>"))
    preview = screens.exact(screens.post("history/1/restore/"))
    assert "from 2 to 4 pages" in preview.text and screens.settings().max_depth == 4
    assert "by operator" in screens.save(preview).text
    assert (crawler.run(), len(web.log)) == (before, requests)


def test_restoring_leaves_locked_options_and_lost_secrets_as_they_are(crawler, screens):
    crawler.create("a.test", site_access="[a.test]\nCookie: a=b")
    crawler.edit(site_access="", proxy="", max_depth=1)
    preview = screens.post("history/1/restore/")
    assert "Left as they are now: Site Access, Proxy." in preview.text
    assert preview.context["draft"].changes == {"max_depth": None}


def test_a_purge_waits_for_the_rules_and_says_what_it_freed(site, crawler, screens):
    screens.submit_options(word_filter="casino:NOPROCESS")
    assert "Nothing was purged" in screens.post("purge/").text
    crawler.run_jobs()
    before = Tally.of(crawler.crawl.pk)[Tally.STORED_BYTES]
    screens.get("purge/")
    crawler.run_jobs()
    assert Tally.of(crawler.crawl.pk)[Tally.STORED_BYTES] == before
    screens.post("purge/")
    crawler.run_jobs()
    freed = before - Tally.of(crawler.crawl.pk)[Tally.STORED_BYTES]
    assert f"deleted 2 pages and freed {size(freed)}" in screens.get("purge/").text
