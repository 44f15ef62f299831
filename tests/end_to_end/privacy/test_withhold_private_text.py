import pytest

from crawladmin.crawls.models import Mirror
from crawladmin.exchange import export
from crawladmin.search.curation import publishing
from crawladmin.search.models import PublicSearch
from fetcher.rules.restrictions import is_private
from tests.support import warc
from tests.support.web import Reply, html, prose, redirect

A = "http://a.test"
LOGIN = "[a.test/members/]\nlogin = reader:hunter2"


def test_a_public_page_is_served_without_the_text_of_its_private_frames(crawler, web, public, titles):
    frames = ("/members/pay", "http://intranet.corp/", "/go", "/open")
    web.page(f"{A}/", "harbour " + "".join(f'<iframe src="{each}"></iframe>' for each in frames))
    web.page(f"{A}/members/pay", 'salaries <iframe src="/within"></iframe>')
    web.page(f"{A}/within", "bonuses")
    web.page("http://intranet.corp/", "mergers")
    web[f"{A}/go"] = redirect("/members/go", 302)
    web[f"{A}/members/go"] = redirect(web.page(f"{A}/files/Zm9v", "minutes"), 302)
    web.page(f"{A}/open", 'ferries <iframe src="/members/deep"></iframe>')
    web.page(f"{A}/members/deep", "layoffs")
    crawler.crawl_from(A, scope="web", site_access=LOGIN)

    assert public.find("harbour ferries") == public.find("harbour -salaries") == {f"{A}/"}
    shown = public.get("", q="harbour").text + public.cached(f"{A}/").text
    assert "ferries" in shown
    for word in ("salaries", "bonuses", "mergers", "minutes", "layoffs"):
        assert list(titles(word)) == [f"{A}/"]
        assert not public.find(word) and word not in shown and not public.ask(word[:-1])["suggestion"]
    assert len(titles("harbour")) == 1
    PublicSearch.objects.update(includes_private=True)
    assert public.find("mergers") == {f"{A}/"} and not public.find("salaries")


@pytest.mark.parametrize("is_target_first", [False, True])
def test_the_end_of_a_private_redirect_is_private(crawler, web, public, titles, refresh, is_target_first):
    signed = web.page(f"{A}/files/board?signature=1", f'minutes {prose(1)} <a href="/">codename</a>')
    web.page(f"{A}/", links=["/members/board"] * (not is_target_first))
    web[f"{A}/members/board"] = redirect("/hop", 302)
    web[f"{A}/hop"] = redirect("http://b.test/hop?x=1", 301)
    web["http://b.test/hop?x=1"] = redirect(signed, 307)
    seeds = [A, "b.test/hop?x=1"] if is_target_first else [A]
    crawler.crawl_from(*seeds, scope="web", site_access=LOGIN)
    if is_target_first:
        assert public.find("minutes") == {signed} and f"{A}/" in public.find("codename")
        crawler.edit(seeds=[*seeds, f"{A}/members/board"])
        crawler.run()
    assert public.find("site:a.test") == {f"{A}/"} and not public.find("codename")
    assert public.cached(signed).status_code == 404 and list(titles("minutes")) == [signed]

    renewed = web.page(f"{A}/files/board?signature=2", "minutes")
    web["http://b.test/hop?x=1"] = redirect(renewed, 307)
    refresh()
    assert set(titles("minutes")) == {signed, renewed} and not public.find("minutes")


def test_a_public_page_stays_public_though_a_private_redirect_leads_to_it(crawler, web, public):
    pages = {name: web.page(f"{A}/{name}", "harbour") for name in ("about", "list?page=2", "unlisted")}
    web.page(f"{A}/members/", links=["out", "old", *pages.values(), web.page(f"{A}/get?token=1", "harbour")])
    web[f"{A}/members/out"], web[f"{A}/members/old"] = redirect("/", 302), redirect("/about")
    crawler.crawl_from(f"{A}/members/", site_access=LOGIN)
    assert public.find("harbour") == {pages["unlisted"]}
    web.page(f"{A}/start", links=["/about", "/list?page=2"])
    crawler.edit(seeds=[f"{A}/members/", f"{A}/start"])
    crawler.run()
    assert public.find("harbour") == set(pages.values())


def test_what_only_a_secret_url_guards_stays_private(crawler, web, public, titles):
    chapter = web.page(f"{A}/files/chapter-2", "minutes", [web.page(f"{A}/files/chapter-3", "minutes")])
    signed = web.page(f"{A}/files/board?signature=1", "minutes", [chapter, "/about"])
    shared = web.page(f"{A}/share/9f8e7d6c5b4a32109f8e/", "minutes")
    web.page(f"{A}/members/", links=["board", shared])
    web[f"{A}/members/board"] = redirect(signed, 302)
    web.page(f"{A}/", links=["/members/", web.page(f"{A}/about", "minutes")])
    crawler.crawl_from(A, site_access=LOGIN)
    assert len(titles("minutes")) == 5 and public.find("minutes") == {f"{A}/about"}


def test_a_target_is_public_again_once_its_redirect_needs_no_login(crawler, web, public, refresh):
    web[f"{A}/members/board"] = redirect(web.page(f"{A}/board?id=1", "minutes"))
    crawler.crawl_from(f"{A}/members/board", scope="web", site_access=LOGIN)
    assert not public.find("minutes")
    crawler.edit(site_access="")
    refresh()
    assert public.find("minutes") == {f"{A}/board?id=1"}


def test_a_cookie_that_a_login_earned_is_a_credential(crawler, web, public, titles):
    web.page(f"{A}/", links=["/members/in", "/desk"])
    web[f"{A}/members/in"] = redirect("/desk", 302, **{"Set-Cookie": "id=1; Path=/"})
    web[f"{A}/desk"] = lambda request: (
        html("salaries") if "Cookie" in request.headers else redirect("/members/in", 302)
    )
    crawler.crawl_from(A, site_access=LOGIN)
    assert list(titles("salaries")) == [f"{A}/desk"] and not public.find("salaries")


def test_private_links_and_files_tell_the_public_nothing(crawler, web, public, titles):
    links = '<a href="/members/">in</a> <a href="/members/get">budget</a> <a href="http://nas.lan/b.zip">budget</a>'
    web.page(f"{A}/", links)
    web.page(f"{A}/members/", 'takeover <a href="/">codename</a> <a href="/plan.zip">codename</a>')
    web["http://files.test/budget.zip?signature=1"] = Reply(b"PK", content_type="application/zip")
    web[f"{A}/members/get"] = redirect("http://files.test/budget.zip?signature=1", 302)
    crawler.crawl_from(A, scope="web", site_access=LOGIN)
    assert len(titles("budget filetype:zip")) == 2 and f"{A}/plan.zip" in titles("codename")
    for query in ("codename", "takeover", "filetype:zip", "link:files.test/budget.zip?signature=1"):
        assert not public.find(query)


def test_private_pages_form_no_topics_and_are_no_resources(crawler, web, public):
    for topic in ("seabird", "ferry"):
        pages = [web.page(f"http://{topic}{number}.test/", f"puffin {topic}") for number in range(4)]
        web[f"{A}/members/{topic}"] = redirect(web.page(f"http://lists.test/{topic}?s=1", "puffin", pages))
    crawler.crawl_from(f"{A}/members/seabird", f"{A}/members/ferry", scope="web", site_access=LOGIN)
    answer = public.ask("puffin")
    assert (answer["total"], answer["topics"], answer["experts"]) == (8, [], [])
    assert "Why it ranks" not in public.get("", q="puffin").text
    PublicSearch.objects.update(includes_authenticated=True)
    answer = public.ask("puffin")
    assert len(answer["topics"]) == len(answer["experts"]) == 2


def test_a_public_twin_stands_for_a_private_page(crawler, web, public):
    paths = [f"/p{number}" for number in range(14)]
    for root in (A, "http://the-open-copy.test"):
        web.routes.update({root + path: html(f"harbour{path[1:]} {prose(path)}") for path in paths})
        web.page(f"{root}/", links=paths)
    crawler.crawl_from(A, "the-open-copy.test", site_access="[a.test]\nlogin = reader:hunter2")
    assert public.find("harbourp3") == {"http://the-open-copy.test/p3"}
    assert A not in public.get("", q="harbourp3").text and not Mirror.objects.exists()


@pytest.mark.parametrize(
    "host", ["intranet.corp", "wiki", "a.internal", "a.local", "a.lan", "a.home.arpa", "ai"]
)
def test_a_name_with_no_public_suffix_is_private_unless_its_address_is_known(host):
    assert is_private(host) and not is_private(host, "93.184.216.34")


@pytest.mark.parametrize(
    "host", ["example.co.uk", "xn--e1afmkfd.xn--p1ai", "github.io", "a.test", "a.example"]
)
def test_a_name_on_the_internet_is_public_unless_its_address_is_not(host):
    assert not is_private(host) and is_private(host, "10.0.0.1")


def test_privacy_survives_two_round_trips_through_warc(crawler, web, public, titles, tmp_path):
    web.page(
        f"{A}/", 'harbour <iframe src="/members/pay"></iframe>', ["/members/", "/members/go", "http://wiki/"]
    )
    web.page(f"{A}/members/pay", "salaries")
    web[f"{A}/members/go"] = redirect(web.page(f"{A}/files/Zm9v", "harbour"))
    web.page(f"{A}/members/", "harbour")
    web.page("http://wiki/", "harbour")
    crawler.crawl_from(A, scope="web", site_access=LOGIN)
    for name in ("copy", "copy of the copy"):
        (tmp_path / "out.warc").write_bytes(b"".join(export.stream(crawler.crawl, "warc")))
        publishing.delete_crawl(crawler.crawl)
        crawler.run_jobs()
        warc.import_into(crawler, name, tmp_path / "out.warc")
        assert len(titles("harbour")) == 4 and titles("salaries")
        assert public.find("harbour") == {f"{A}/"} and not public.find("salaries")


def test_an_archive_that_does_not_say_is_judged_by_what_else_is_known(crawler, web, public, titles, tmp_path):
    crawler.crawl_from(web.page(f"{A}/members/known"), site_access=LOGIN)
    login = b"GET /desk HTTP/1.1\r\nauthorization: Basic eDp5\r\n\r\n"
    archive = warc.write(
        tmp_path / "other.warc",
        *(warc.page(url, "harbour") for url in (f"{A}/", f"{A}/members/known", "http://intranet.corp/")),
        warc.page("http://b.test/", "harbour", WARC_IP_Address="10.0.0.1"),
        warc.page(f"{A}/newer", "harbour", Crawladmin_Restriction="embargo"),
        warc.page(f"{A}/desk", "harbour", WARC_Record_ID="<urn:1>"),
        warc.record(f"{A}/desk", login, "request", WARC_Concurrent_To="<urn:1>"),
        warc.record(f"{A}/keyed", b"GET /keyed HTTP/1.1\r\nX-Api-Key: k\r\n\r\n", "request"),
        warc.page(f"{A}/keyed", "harbour"),
    )
    warc.import_into(crawler, "copy", archive)
    assert len(titles("harbour")) == 7 and public.find("harbour") == {f"{A}/"}


def test_an_imported_page_stays_private_when_it_is_fetched_again(crawler, web, public, refresh, tmp_path):
    secret = web.page(f"{A}/files/Zm9v", "harbour minutes")
    web[f"{A}/members/go"] = lambda request: redirect(secret) if "Authorization" in request.headers else None
    crawler.crawl_from(web.page(f"{A}/", "harbour", ["/members/go"]), site_access=LOGIN)
    (tmp_path / "out.warc").write_bytes(b"".join(export.stream(crawler.crawl, "warc")))
    warc.import_into(crawler, "copy", tmp_path / "out.warc")
    crawler.edit(proxy=web.proxy, delay_seconds=0)
    web.page(secret, "harbour minutes amended")
    web.log.clear()
    refresh()
    assert secret in web.requested() and public.find("harbour") == {f"{A}/"}


def test_a_linked_file_becomes_private_once_a_login_covers_it(crawler, web, public):
    crawler.crawl_from(web.page(f"{A}/", '<a href="/members/plan.zip">codename</a>'))
    assert public.find("filetype:zip") == {f"{A}/members/plan.zip"}
    crawler.edit(site_access=LOGIN)
    assert public.find("filetype:zip") == set()
