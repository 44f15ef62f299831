import pytest

from crawladmin.crawls.models import Page, Revision, Visit
from crawladmin.crawls.rules import rules_of
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.crawls.settings.validation import InvalidSettings, validate
from crawladmin.exchange import export
from crawladmin.tuning.advice import advice_on
from fetcher.rules.access import SiteAccess
from tests.support.web import redirect

ACCESS = "[a.test]\nlogin = reader:hunter2\nCookie: session=hunter2\nX-Api-Key: hunter2\n; X-Old: hunter2"


def test_secrets_go_to_their_site_and_do_not_follow_a_redirect(crawler, web):
    web["http://a.test/"] = redirect(web.page("http://b.test/"), 302)
    crawler.crawl_from("a.test", web.page("http://a.test/inside"), scope="web", site_access=ACCESS)
    for request in web.requests("a.test"):
        assert request.headers["Authorization"] == "Basic cmVhZGVyOmh1bnRlcjI="
        assert (request.headers["Cookie"], request.headers["X-Api-Key"]) == ("session=hunter2", "hunter2")
    assert not {"Authorization", "Cookie", "X-Api-Key"} & {
        name for each in web.requests("b.test") for name in each.headers
    }
    assert dict(Page.objects.values_list("url__host", "authenticated")) == {"a.test": True, "b.test": False}


def test_a_secret_for_https_is_not_sent_over_http(crawler, web):
    crawler.crawl_from(web.page("http://a.test/"), site_access="[https://a.test/]\nCookie: a=b")
    assert not any("Cookie" in each.headers for each in web.log)


@pytest.mark.parametrize(
    ("block", "ports"),
    [
        ("a.test/", {""}),
        ("http://a.test/in/ ; members", {""}),
        ("*/in/", {""}),
        ("a.test:81/", {":81"}),
        ("a.test:*/in/", {"", ":81", ":82"}),
        ("a.test", {"", ":81", ":82"}),
        ("domain: a.test/in/", {"", ":81", ":82"}),
    ],
)
def test_an_address_sends_its_secrets_to_another_port_only_if_it_says_so(block, ports):
    access = SiteAccess(f"[{block}]\nCookie: a=b")
    assert {
        port for port in ("", ":81", ":82") if access.grant_for(f"http://a.test{port}/in/").headers
    } == ports


def test_a_block_that_keeps_its_secret_from_a_seed_says_so_and_still_sets_the_pause(crawler, web):
    seed = web.page("http://a.test:8811/")
    crawler.crawl_from(seed, site_access="[a.test/]\nCookie: a=b\ndelay_seconds = 0.2")
    assert not any("Cookie" in each.headers for each in web.log) and min(web.pauses("a.test")) >= 0.2
    (advice,) = advice_on(rules_of(crawler.crawl))
    assert "[a.test/]" in advice.message and "write :8811" in advice.message


def test_secrets_appear_in_no_export_history_or_stored_header(crawler, web):
    seed = web.page("http://a.test/", headers={"Set-Cookie": "session=hunter2"})
    crawler.crawl_from(seed, site_access=ACCESS, proxy=web.proxy.replace("//", "//user:hunter2@"))
    shown = [b"".join(export.stream(crawler.crawl, format)).decode() for format in export.FORMATS]
    shown += [str(Revision.objects.get().settings), Visit.objects.get().headers]
    assert "X-Api-Key" in shown[2] and "hunter2" not in " ".join(shown)


def test_masks_stand_for_the_stored_secrets(crawler):
    stored = settings_of(
        crawler.create("a.test", site_access=ACCESS, proxy="http://user:hunter2@proxy.test:1")
    )
    assert validate(stored.masked().as_dict(), stored) == stored


@pytest.mark.parametrize("change", [("[a.test]", "[thief.test]"), ("proxy.test", "thief.test")])
def test_a_mask_cannot_carry_a_secret_to_another_site(crawler, change):
    stored = settings_of(
        crawler.create("a.test", site_access=ACCESS, proxy="http://user:hunter2@proxy.test:1")
    )
    masked = stored.masked().as_dict()
    edited = {key: masked[key].replace(*change) for key in ("site_access", "proxy")}
    with pytest.raises(InvalidSettings, match="type it in place of the asterisks"):
        validate(masked | edited, stored)


@pytest.mark.parametrize("line", ["hunter2", "login = hunter2", "Host: hunter2", "Key: hunter2é"])
def test_an_error_names_the_line_but_not_its_secret(line):
    with pytest.raises(InvalidSettings, match="site_access, line 2") as raised:
        validate({"seeds": ["a.test"], "site_access": f"[a.test]\n{line}"})
    assert "hunter2" not in str(raised.value)
