from crawladmin.crawls.models import Crawl
from crawladmin.crawls.settings.rows import settings_of
from tests.support.web import redirect


def form_of(crawl, **changes):
    values = settings_of(crawl).as_dict() | {"based_on": crawl.revision} | changes
    return {name: value for name, value in values.items() if value is not None}


def test_an_error_names_its_line_and_the_typed_text_is_kept(admin):
    page = admin.post(
        "/crawls/new/", {"name": "x", "seeds": "a.test\r\n\r\n<b> two", "file_types": "html"}
    ).text
    assert "Line 3</a> <code>&lt;b&gt; two</code>" in page and "<b>" not in page
    assert not Crawl.objects.exists()


def test_a_list_past_djangos_upload_limit_is_saved(crawler, admin):
    crawl = crawler.create("a.test")
    lines = "\n".join(f"; {number} {'x' * 1000}" for number in range(3000))
    admin.post(f"/crawls/{crawl.pk}/options/", form_of(crawl, allowed=lines))
    assert settings_of(crawl).allowed == lines


def test_a_concurrent_edit_is_merged_and_shown_before_saving(crawler, admin):
    crawl = crawler.create("a.test")
    mine = form_of(crawl, allowed="domain:mine.test")
    crawler.edit(disallowed="domain:theirs.test")
    page = admin.post(f"/crawls/{crawl.pk}/options/", mine).text
    assert all(text in page for text in ("while you were editing", "domain:mine.test", "domain:theirs.test"))
    assert 'name="based_on" value="2"' in page and settings_of(crawl).allowed == ""


def test_a_seed_that_redirects_out_of_scope_is_fixed_in_one_click(crawler, web, admin):
    web["http://a.test/"] = redirect(web.page("http://b.test/"))
    crawler.crawl_from("a.test")
    root = f"/crawls/{crawler.crawl.pk}"
    assert 'value="http://b.test/">Allow b.test' in admin.get(f"{root}/").text
    admin.post(f"{root}/fix/", {"option": "allowed", "line": "http://b.test/"})
    assert crawler.run()["http://b.test/"] == "indexed"
    assert "Allow b.test" not in admin.get(f"{root}/").text


def test_a_trap_is_overruled_in_one_click(crawler, web, admin):
    trapped = web.page("http://a.test/" + "one/two/" * 4)
    assert crawler.crawl_from(web.page("http://a.test/", links=[trapped]))[trapped] == "trap"
    root = f"/crawls/{crawler.crawl.pk}"
    (finding,) = admin.get(f"{root}/findings/").context["traps"].rows
    admin.post(f"{root}/fix/", {"option": finding.fix.option, "line": finding.fix.line})
    assert crawler.run()[trapped] == "indexed"


def test_the_blocklist_takes_pages_out_of_a_crawl(crawler, web, admin):
    crawler.crawl_from(web.page("http://a.test/"))
    admin.post("/settings/", {"contact": "a@b.test", "requests_per_address": 5, "blocklist": "domain:a.test"})
    assert crawler.run() == {"http://a.test/": "disallowed"}
