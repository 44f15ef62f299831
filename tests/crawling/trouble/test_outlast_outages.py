"""A first crawl that meets a site's bad day."""

import pytest

from crawladmin.crawls import control
from crawladmin.crawls.models import Change, Origin, Page
from crawladmin.db import clock
from crawladmin.reports.live.status import status_of
from tests.support.outages import OUTAGES, break_site, for_seconds
from tests.support.web import Reply, html, prose, redirect, text

ROOT, HOST, DAY = "http://a.test", "a.test", 86_400


@pytest.mark.parametrize("kind", OUTAGES)
def test_forty_seconds_of_any_outage_cost_few_requests_and_no_page(crawler, web, kind):
    pages = web.site(ROOT, 29)
    break_site(web, HOST, kind, when=for_seconds(crawler, 40, 10, HOST))
    crawler.crawl_from(ROOT)
    assert crawler.having("indexed") == set(pages) and crawler.crawl.state == "finished"
    assert set(crawler.outcomes().values()) <= {"indexed", "out_of_scope"}
    assert len(web.requested()) <= len(pages) + 14
    assert not Change.objects.exists() and not Origin.objects.filter(failures__gt=0).exists()


@pytest.mark.parametrize("kind", ["502", "403", "notice", "redirect"])
def test_a_site_of_three_pages_is_no_different(crawler, web, kind):
    pages = web.site(ROOT, 2)
    break_site(web, HOST, kind, when=for_seconds(crawler, 40, 1, HOST))
    crawler.crawl_from(ROOT)
    assert crawler.having("indexed") == set(pages)


@pytest.mark.parametrize(("kind", "after"), [("502", 0), ("reset", 0), ("502", 3), ("403", 3)])
def test_an_error_for_the_only_url_that_is_known_is_checked(crawler, web, kind, after):
    chain = [web.page(f"{ROOT}/{number}", links=[f"/{(number + 1) % 6}"]) for number in range(6)]
    break_site(web, HOST, kind, when=for_seconds(crawler, 40, after, HOST))
    assert crawler.crawl_from(chain[0], scope="seeds") == dict.fromkeys(chain, "indexed")


@pytest.mark.parametrize("kind", ["502", "403", "404", "notice"])
def test_a_cached_front_page_does_not_pass_for_a_working_site(crawler, web, kind):
    pages = web.site(ROOT, 20)
    break_site(web, HOST, kind, when=for_seconds(crawler, 40, 5, HOST), spares=("/robots.txt", "/"))
    crawler.crawl_from(ROOT)
    assert crawler.having("indexed") == set(pages)


def test_a_redirect_to_a_disallowed_status_site_is_trouble_like_any_other(crawler, web):
    pages = web.site(ROOT, 20)
    break_site(web, HOST, "status site", when=for_seconds(crawler, 15, 5, HOST), spares=())
    crawler.crawl_from(ROOT, disallowed=["status.example"])
    assert crawler.having("indexed") == set(pages) and not web.requests("status.example")


def test_probes_back_off_to_one_a_day_and_never_stop(crawler, web):
    pages = web.site(ROOT, 20)
    break_site(web, HOST, "502", when=for_seconds(crawler, 99 * DAY, 5, HOST))
    crawler.crawl_from(ROOT)
    assert crawler.crawl.state == "running" and crawler.crawl.waiting_since
    assert len(crawler.having("queued")) == 16 and "in trouble" in crawler.reason(pages[9])
    (trouble,) = status_of(crawler.crawl).troubles
    assert (trouble.root, trouble.waiting) == (ROOT, 16) and trouble.next_try_at > clock.now()
    crawler.keep_running(3 * DAY)
    assert len(web.requested()) < 35
    web.log.clear()
    crawler.keep_running(5 * DAY)
    assert len(web.requested()) == 5 and set(web.requested()) <= set(pages[:5]) | crawler.having("queued")
    assert len(crawler.having("indexed")) == 5 and crawler.crawl.state == "running"
    web.overrides.clear()
    crawler.keep_running(DAY + 60)
    assert crawler.having("indexed") == set(pages) and crawler.crawl.state == "finished"


def test_starting_again_probes_at_once(crawler, web):
    pages = web.site(ROOT, 9)
    break_site(web, HOST, "403", when=lambda: len(web.requested()) > 3)
    crawler.crawl_from(ROOT)
    crawler.keep_running(DAY)
    web.overrides.clear()
    control.start(crawler.crawl)
    crawler.run(patience=0)
    assert crawler.having("indexed") == set(pages)


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (Reply(status=403), "failed"),
        (Reply(status=404), "gone"),
        (Reply(status=500), "failed"),
        (redirect("/open/p0", 302), "redirect"),
    ],
)
@pytest.mark.parametrize("is_seeded", [False, True])
def test_a_forbidden_folder_does_not_stall_its_host(crawler, web, reply, outcome, is_seeded):
    closed = [f"{ROOT}/closed/{number}" for number in range(40)]
    web.routes.update(dict.fromkeys(closed, reply))
    rest = web.site(f"{ROOT}/open", 5)
    home = web.page(f"{ROOT}/", links=[*closed, rest[0]])
    crawler.crawl_from(*([*closed, home] if is_seeded else [home]), scope="seeds")
    assert crawler.having("indexed") == {home, *rest} and crawler.having(outcome) == set(closed)
    attempts = 3 if reply.status == 500 else 1
    assert crawler.crawl.state == "finished" and len(web.requested()) <= attempts * len(closed) + 40


def test_scattered_errors_and_copies_cost_no_extra_request(crawler, web):
    pages = web.site(ROOT, 12)
    web[pages[2]] = web[pages[3]] = Reply(status=404)
    web[pages[5]] = Reply(status=403)
    web[pages[7]] = web[pages[8]] = html(prose("twins"))
    crawler.crawl_from(ROOT)
    assert web.requested() == pages


def test_a_site_that_gives_one_page_for_every_url_from_the_start_is_not_in_trouble(crawler, web):
    seeds = [f"{ROOT}/{number}" for number in range(8)]
    web.routes.update(dict.fromkeys(seeds, html("Dominio en venta")))
    crawler.crawl_from(*seeds)
    assert len(crawler.having("duplicate")) == 7 and web.requested() == seeds


def test_a_link_on_a_notice_is_followed_if_a_real_page_has_it_too(crawler, web):
    pages = web.site(ROOT, 9)
    web.page(pages[-1], links=["/status"])
    break_site(web, HOST, "notice", when=for_seconds(crawler, 20, 3, HOST))
    crawler.crawl_from(ROOT)
    assert crawler.having("indexed") == {*pages, f"{ROOT}/status"}


def test_notices_do_not_use_up_a_page_limit(crawler, web):
    pages = web.site(ROOT, 9)
    break_site(web, HOST, "notice", when=for_seconds(crawler, 20, 4, HOST))
    crawler.crawl_from(ROOT, max_pages=6)
    assert len(crawler.having("indexed")) == 6 and crawler.having("indexed") < set(pages)


def test_probes_keep_to_the_quota(crawler, web):
    pages = web.site(ROOT, 9)
    break_site(web, HOST, "403", when=for_seconds(crawler, 1800, 3, HOST))
    crawler.crawl_from(ROOT, disallowed=["a.test#7"])
    crawler.keep_running(3000)
    assert len(web.requested()) == 7
    crawler.keep_running(3 * 3600)
    assert crawler.having("indexed") == set(pages)


def test_rules_that_an_outage_hid_at_first_are_read_before_any_page_is_fetched(crawler, web):
    web[f"{ROOT}/robots.txt"] = text("User-agent: *\nDisallow: /p1")
    pages = web.site(ROOT, 3)
    ends_at = crawler.time() + 30
    break_site(web, HOST, "403", when=lambda: crawler.time() < ends_at, spares=())
    crawler.crawl_from(*pages)
    assert crawler.having("robots") == {f"{ROOT}/p1"} and len(crawler.having("indexed")) == 3


@pytest.mark.parametrize(
    "stamp",
    ["2027年01月06日 06時33分{}秒", "6시 33분 {}초", "6 h 33 min {} s", "Nr. 482{}", "qWxz{}"],
)
def test_a_notice_is_known_by_any_spelling_of_a_time_or_id(crawler, web, stamp):
    def notice(request):
        serial = len(web.log) + 10
        value = "".join(chr(ord("a") + int(digit)) for digit in str(serial)) if "W" in stamp else serial
        return html(f"Karbantartás. {stamp.format(value)}", title="Hamarosan")

    pages = web.site(ROOT, 12)
    break_site(web, HOST, notice, when=for_seconds(crawler, 40, 4, HOST))
    crawler.crawl_from(ROOT)
    crawler.keep_running(600)
    assert crawler.having("indexed") == set(pages) and not Page.objects.filter(title="Hamarosan").exists()


def test_pages_between_two_forbidden_folders_are_found(crawler, web):
    first, last = ([f"{ROOT}/{folder}/{number}" for number in range(60)] for folder in ("staff", "board"))
    web.routes.update(dict.fromkeys([*first, *last], Reply(status=403)))
    pages = [web.page(f"{ROOT}/open/{number}") for number in range(3)]
    crawler.crawl_from(*first, *pages, *last)
    assert crawler.having("indexed") == set(pages) and crawler.crawl.state == "finished"


def test_a_front_page_whose_links_are_all_bad_is_not_in_trouble(crawler, web):
    answers = {"dead": Reply(status=404), "old": redirect("/"), "closed": Reply(status=403)}
    answers["away"] = redirect("/", 302)
    bad = {f"{ROOT}/{name}{number}": reply for name, reply in answers.items() for number in range(20)}
    web.routes.update(bad)
    web.page(f"{ROOT}/", links=list(bad))
    crawler.crawl_from(ROOT)
    assert len(crawler.having("failed")) == 20 and crawler.crawl.state == "finished"


def test_waiting_urls_that_are_dead_do_not_hide_that_a_site_is_back(crawler, web):
    pages = web.site(ROOT, 3)
    web.page(pages[0], links=[*pages[1:], *(f"{ROOT}/dead{number}" for number in range(60))])
    break_site(web, HOST, "403", when=for_seconds(crawler, 3600, 4, HOST))
    crawler.crawl_from(ROOT)
    crawler.keep_running(6 * 3600)
    assert crawler.having("indexed") == set(pages) and crawler.crawl.state == "finished"
