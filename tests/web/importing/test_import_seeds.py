import re

import pytest
from bs4 import BeautifulSoup
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from crawladmin.crawls.models import Crawl
from crawladmin.crawls.settings.rows import settings_of

TOP_SITES = "rank,domain\n" + "".join(
    f"{n},s{n}.{('test', 'example', 'contest')[n % 3]}\n" for n in range(1, 1501)
)


@pytest.fixture
def operator(client, crawler, django_user_model, monkeypatch):
    # A new crawl has no proxy, and its seeds' names must not go to a real name server.
    monkeypatch.setattr("crawladmin.reports.live.seed_advice.resolve_seeds", lambda rules: {})
    user = django_user_model.objects.create(username="operator", is_staff=True)
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


def bring(client, text, *crawl_id):
    return client.post(reverse("import", args=crawl_id), {"kind": "seeds", "text": text}).url


def bring_ini(client, text, *crawl_id):
    file = SimpleUploadedFile("national.ini", text.encode())
    return client.post(reverse("import", args=crawl_id), {"kind": "ini", "ini": file}, follow=True)


def press(client, path, **values):
    return client.post(path, values, follow=True)


def words(response):
    return " ".join(BeautifulSoup(response.text, "html.parser").main.get_text(" ").split())


def seeds(name):
    return settings_of(Crawl.objects.get(name=name)).seeds.split("\n")


def form_values(response):
    """What a browser would send from the options form."""
    form = BeautifulSoup(response.text, "html.parser").find("textarea").find_parent("form")
    values = {
        area["name"]: [area.text.removeprefix("\n")] for area in form.select("textarea:not([disabled])")
    }
    for box in form.select("input[name]:not([disabled])"):
        if box.get("type") not in ("checkbox", "radio") or box.has_attr("checked"):
            values.setdefault(box["name"], []).append(
                box.get("value", "on" if box.has_attr("checked") else "")
            )
    return values | {each.parent["name"]: each["value"] for each in form.select("option[selected]")}


def test_the_top_of_one_domain_in_a_top_sites_file_becomes_a_new_crawl(operator):
    file = SimpleUploadedFile("top.csv", TOP_SITES.encode())
    path = operator.post(reverse("import"), {"kind": "seeds", "file": file}).url
    assert "1,500 addresses" in (first := words(operator.get(path))) and " 0 ticked" in first
    assert "500 match" in (shown := words(press(operator, path, do="top", top=3, filter=".test")))
    assert " 3 ticked" in shown
    press(operator, path, do="finish", name="top", shown=[3, 6, 7], ticked=[3, 7])
    assert seeds("top") == ["http://s3.test/", "http://s7.example/", "http://s9.test/"]
    assert operator.get(path).status_code == 404


@pytest.mark.parametrize(
    ("wanted", "count"),
    [("", 1500), (".test domain:example", 1000), ("-.test", 1000), ("S150 -contest", 2), ("%", 0), ("'", 0)],
)
def test_tick_all_takes_every_match_and_not_just_the_page(operator, wanted, count):
    response = press(operator, bring(operator, TOP_SITES), do="tick", filter=wanted)
    assert f" {count:,} ticked" in words(response)
    assert response.text.count('name="shown"') == min(count, 100)


def test_ticks_are_kept_across_pages_and_filters(operator):
    path = bring(operator, TOP_SITES)
    second = press(operator, path, after=100, shown=[1, 2], ticked=[2])
    assert re.search(r"http://s\d+", words(second))[0] == "http://s101"
    press(operator, path, do="tick", filter="s149")
    assert " 9 ticked" in words(press(operator, path, do="untick", filter=".test"))
    assert " 1 ticked" in words(press(operator, path, do="only", filter="s1500"))


def test_lines_that_are_no_addresses_are_shown_as_text(operator):
    response = operator.get(bring(operator, "a.test\n\nsee <script>this</script> too\nftp://b.test/"))
    assert "3 see <script>this</script> too the line holds no web address" in words(response)
    assert "4 ftp://b.test/" in words(response) and "<script>this" not in response.text


def test_seeds_join_an_existing_crawl_once_and_are_fetched(operator, crawler, web):
    for host in "ab":
        web.page(f"http://{host}.test/")
    crawler.crawl_from("a.test")
    response = press(operator, bring(operator, "a.test\nb.test", crawler.crawl.pk), do="finish")
    assert "Added 1 seed to test. It already had 1" in words(response)
    assert seeds("test") == ["a.test", "http://b.test/"]
    assert crawler.run()["http://b.test/"] == "indexed"


@pytest.mark.parametrize(("name", "message"), [("", "Name the new crawl"), ("test", "Another crawl has")])
def test_a_bad_name_keeps_the_ticks(operator, crawler, name, message):
    crawler.create("a.test")
    shown = words(press(operator, bring(operator, "a.test\nb.test"), do="finish", name=name, shown=[1]))
    assert message in shown and " 1 ticked" in shown and Crawl.objects.count() == 1


def test_a_crawl_ini_fills_the_new_crawl_form(operator, sample):
    response = bring_ini(operator, sample("crawl.ini"))
    assert "channel (line 5)" in words(response) and not Crawl.objects.exists()
    operator.post(reverse("new-crawl"), form_values(response))
    settings = settings_of(Crawl.objects.get(name="national"))
    assert (settings.scope, settings.order, settings.file_types) == ("allowed", "importance", ("html", "pdf"))
    assert "portal.test" not in operator.get(reverse("new-crawl")).text


def test_a_crawl_ini_is_reviewed_beside_the_options_that_it_cannot_state(operator, crawler, sample):
    crawl = crawler.create("a.test", max_pages=9)
    values = form_values(bring_ini(operator, sample("crawl.ini"), crawl.pk))
    assert values["max_pages"] == ["9"] and values["seeds"][0].startswith("http://portal.test/")
    assert seeds("test") == ["a.test"]


def test_what_cannot_be_read_is_explained(operator, sample):
    assert "Line 22: [disallowed_sites]" in words(
        bring_ini(operator, sample("crawl.ini").replace("#100", "#x"))
    )
    assert "Either paste a list" in words(press(operator, reverse("import"), kind="seeds"))
    file = SimpleUploadedFile("top.zip", b"PK\x03\x04")
    assert "Unpack it" in words(press(operator, reverse("import"), kind="seeds", file=file))


def test_a_viewer_may_not_import(operator, django_user_model):
    path = bring(operator, "a.test")
    django_user_model.objects.update(is_staff=False)
    assert operator.get(reverse("import")).status_code == 403
    assert operator.post(path, {"do": "finish", "name": "x"}).status_code == 403
