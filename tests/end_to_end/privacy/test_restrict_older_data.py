from importlib import import_module

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from crawladmin.crawls.models import Mirror, Url, Visit
from crawladmin.exchange import export
from crawladmin.search.index import storage
from crawladmin.search.models import Correction, PublicSearch
from tests.support.warc import import_into
from tests.support.web import html, prose, redirect

A = "http://a.test"
LOGIN = "[a.test/members/]\nX-Pass: sesame\n[b.test]\nX-Pass: sesame"


def record_no_restrictions(patch):
    """Only a page's own login was noted before these migrations, and only cookies were masked."""
    for target, replacement in {
        "frontier.transaction.restriction_for": lambda *_: 0,
        "crawling.recording.redirects.answer_restriction": lambda *_: 0,
        "crawling.recording.restrictions.is_private": lambda *_: False,
        "crawling.recording.visit_log.stored_headers": lambda headers, _: "\n".join(map(": ".join, headers)),
    }.items():
        patch.setattr(f"crawladmin.{target}", replacement)


def migrate(crawler):
    """Runs the two data migrations again, on the tables as they were in their day."""
    apps = MigrationExecutor(connection).migrate([("crawls", "0005_retries")]).apps
    import_module("crawladmin.crawls.migrations.0003_privacy").restrict_stored_crawls(apps, None)
    import_module("crawladmin.search.migrations.0002_privacy").keep_serving_the_default_crawl(apps, None)
    call_command("migrate", verbosity=0)
    storage.remove(crawler.crawl.pk)


def test_stored_pages_become_private_with_no_request(crawler, web, public, titles, monkeypatch, tmp_path):
    links = [
        "/members/go",
        "/members/old",
        "/members/in",
        "/members/a",
        "/the-twin-of-a",
        "/gone",
        "http://wiki/",
    ]
    web.page(f"{A}/", 'harbour <iframe src="/members/pay"></iframe>', [*links, "/list"])
    web.page(f"{A}/list", links=["/desk", web.page(f"{A}/about", "harbour")])
    web.page(f"{A}/members/pay", "salaries", headers={"X-Seen": "sesame", "ETag": '"v1"'})
    web[f"{A}/members/go"], web[f"{A}/members/old"] = redirect("/hop", 302), redirect("/about")
    web[f"{A}/hop"] = redirect(web.page(f"{A}/files?signature=1", "harbour"))
    web[f"{A}/members/in"] = redirect(web.page(f"{A}/desk", "harbour"), 302, **{"Set-Cookie": "id=1; Path=/"})
    web[f"{A}/members/a"] = web[f"{A}/the-twin-of-a"] = html(f"harbour {prose(1)}")
    web[f"{A}/gone"] = redirect(web.page(f"{A}/moved", "quince"))
    web.page("http://wiki/", "harbour")
    with monkeypatch.context() as patch:
        record_no_restrictions(patch)
        crawler.crawl_from(A, scope="web", site_access=LOGIN)
        crawler.edit(site_access="")
        original = crawler.crawl
        (tmp_path / "out.warc").write_bytes(b"".join(export.stream(original, "warc")))
        import_into(crawler, "copy", tmp_path / "out.warc")
    copy, crawler.crawl = crawler.crawl, original
    Correction.objects.create(crawl=original, url=f"{A}/gone", hidden=True)
    PublicSearch.objects.create(pk=1, enabled=True)
    requests = len(web.log)

    migrate(crawler)
    assert PublicSearch.served_crawl_id() == original.pk
    assert public.find("harbour") <= {f"{A}/", f"{A}/the-twin-of-a"} and not public.find("salaries")
    crawler.run_jobs()
    assert public.find("harbour") == {f"{A}/", f"{A}/about", f"{A}/the-twin-of-a"}
    assert len(titles("harbour")) == 6 and not titles("quince") and len(web.log) == requests
    headers = Visit.objects.get(crawl=original, url__url=f"{A}/members/pay").headers
    assert 'ETag: "v1"' in headers and "sesame" not in headers
    crawler.crawl = copy
    assert not public.find("salaries") and public.find("harbour") == {f"{A}/"}


def test_an_open_site_is_no_longer_the_mirror_of_a_private_one(crawler, web, public, monkeypatch):
    for root in ("http://b.test", "http://open.test"):
        for number in range(30):
            links = [f"/{number + 1}", "http://open.test/0"] if number < 29 else []
            web[f"{root}/{number}"] = html(f"harbour {prose(number)}", links)
    with monkeypatch.context() as patch:
        record_no_restrictions(patch)
        crawler.crawl_from("b.test/0", scope="web", site_access=LOGIN)
    assert Mirror.objects.get().confirmed and Url.objects.filter(verdict="duplicate").exists()
    migrate(crawler)
    crawler.run()
    assert public.ask("harbour")["facets"]["host"] == {"open.test": 30}
