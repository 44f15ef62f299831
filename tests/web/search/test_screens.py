import re

import pytest
from django.contrib.auth.models import User
from django.urls import reverse

from crawladmin.crawls import control
from crawladmin.search.models import PublicSearch
from crawladmin.web.shared.visitors import RateLimit

HOME, INNER = "http://a.test/", "http://a.test/inner"


@pytest.fixture
def site(crawler, web, ask, monkeypatch):
    monkeypatch.setattr("crawladmin.web.search.views.RATE_LIMIT", RateLimit())
    web.page(HOME, 'maples &lt;b&gt; <script>alert(1)</script><img src="/x.png" onerror="x()">', [INNER])
    web.page(INNER, 'maple <a href="/">codename</a>', head='<meta name="robots" content="noarchive">')
    crawler.crawl_from(HOME, site_access="[a.test/inner]\nlogin = reader:hunter2")
    control.make_default(crawler.crawl)
    ask("")
    return {url: (crawler.crawl.pk, crawler.row(url).pk) for url in (HOME, INNER)}


@pytest.fixture
def admin(client, site):
    user = User.objects.create_superuser("admin")
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


def test_results_and_cached_copies_are_highlighted_and_inert(admin, site):
    page = admin.get("/search/?q=maple&page=x&topic=1").text
    assert "<mark>maples</mark> &lt;b&gt;" in page and "Words on the page" in page
    copy = admin.get(reverse("cached", args=site[HOME]), {"q": "maple"})
    assert "<mark>maples</mark> &lt;b&gt;" in copy.text and f'href="{INNER}"' in copy.text
    assert not re.search("<script|<img|onerror", copy.text)
    assert copy["Content-Security-Policy"].startswith("sandbox;")
    assert admin.get(reverse("cached", args=site[INNER])).status_code == 404


def test_corrections_show_and_are_searchable(admin, site, ask, find):
    admin.post(reverse("correct", args=site[HOME]), {"title": "Syrup", "description": "Sweet"})
    assert "Syrup" in admin.post(reverse("correct", args=site[INNER]), {"hidden": "on"}, follow=True).text
    assert ask("syrup").as_dict()["results"] == [{"url": HOME, "title": "Syrup", "snippet": "Sweet"}]
    assert (find("maple"), ask("maple").total) == ([HOME], 1)


def test_public_search_is_off_at_first_then_withholds_and_limits(admin, site, find):
    assert admin.get("/public/").status_code == 404
    values = {"enabled": "on", "title": "Trees", "requests_per_minute": 6}
    assert "search box" in admin.post("/settings/public-search/", values, follow=True).text
    admin.logout()
    assert [each["url"] for each in admin.get("/public/search.json?q=maple").json()["results"]] == [HOME]
    assert HOME in find("codename") and admin.get("/public/search.json?q=codename").json()["total"] == 0
    assert admin.get("/public/search.json?q=codenam").json()["suggestion"] == ""
    assert "{searchTerms}" in admin.get("/public/opensearch.xml").text
    assert admin.get(reverse("public-cached", args=site[HOME][1:])).status_code == 404
    assert admin.get("/public/go/", {"to": HOME}).status_code == 404
    assert admin.get("/public/").status_code == 429


def test_public_search_reveals_nothing_of_another_crawl(admin, site, crawler, web, ask):
    def result_links(query, **more):
        return re.findall(r'href="/search(/go/[^"]+)"', admin.get("/search/", {"q": query, **more}).text)

    crawler.crawl_from(web.page("http://b.test/", "zebrafish"), name="other")
    assert ask("zebrafish").total == 1
    PublicSearch.objects.create(pk=1, enabled=True, crawl_id=site[HOME][0], includes_cached=True)
    [of_other] = result_links("zebrafish", crawl=crawler.crawl.pk)
    [withheld] = [link for link in result_links("maple") if admin.get(f"/search{link}")["Location"] == INNER]
    admin.logout()
    for query in ("zebrafish", "zebrafis", "site:b.test"):
        answer = admin.get("/public/search.json", {"q": query, "crawl": crawler.crawl.pk}).json()
        assert (answer["total"], answer["suggestion"]) == (0, "")
    cached = reverse("public-cached", args=[crawler.row("http://b.test/").pk])
    for address in (cached, f"/public{of_other}", f"/public{withheld}"):
        assert admin.get(address).status_code == 404


def test_clicks_count_only_from_several_visitors(client, site, ask):
    def boost():
        return sum(each.signals.get("clicks", 0) for each in ask("Maple").results)

    PublicSearch.objects.create(pk=1, enabled=True, crawl_id=site[HOME][0])
    link = re.search(r'href="(/public/go/[^"]+)"', client.get("/public/?q=maple").text)[1]
    assert {client.get(link)["Location"] for _ in range(5)} == {HOME} and boost() == 0
    for number in range(2, 8):
        client.get(link, REMOTE_ADDR=f"127.0.0.{number}")
    assert 0 < boost() < 0.4


def test_the_links_of_a_cached_copy_follow_its_base(admin, crawler, web):
    page = web.page("http://b.test/deep/page", links=["next"], head='<base href="/docs/">')
    crawler.crawl_from(page, name="other")
    copy = admin.get(reverse("cached", args=[crawler.crawl.pk, crawler.row(page).pk])).text
    assert 'href="http://b.test/docs/next"' in copy


def test_a_full_last_page_of_corrections_leads_to_no_empty_one(admin, site, monkeypatch):
    monkeypatch.setattr("crawladmin.web.search.views.CORRECTIONS_SHOWN", 1)
    for url in (HOME, INNER):
        admin.post(reverse("correct", args=site[url]), {"hidden": "on"})
    address = reverse("corrections", args=site[HOME][:1])
    assert 'rel="next"' in admin.get(address).text
    last = admin.get(address, {"after": HOME}).text
    assert INNER in last and 'rel="next"' not in last
