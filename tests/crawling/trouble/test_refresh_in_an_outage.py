"""Stored pages on a site's bad day."""

import pytest

from crawladmin.crawling.trouble.health import remove_host
from crawladmin.crawls.models import Page, RemovalHold
from crawladmin.crawls.refresh_report import refresh_report
from crawladmin.exchange import export
from crawladmin.tuning.refetch import fetch_now
from tests.support.outages import OUTAGES, break_site
from tests.support.web import Reply, html, prose, redirect, text

ROOT, HOST, DAY = "http://a.test", "a.test", 86_400


def bodies():
    return {url: bytes(body) for url, body in Page.objects.values_list("url__url", "body")}


@pytest.mark.parametrize(
    ("kind", "size"), [*((kind, 8) for kind in OUTAGES), ("notice", 1), ("login", 1), ("404", 1), ("403", 0)]
)
def test_a_refresh_leaves_every_page_as_it_is_and_goes_on_later(crawler, web, keeper, kind, size):
    web[f"{ROOT}/robots.txt"] = text("User-agent: *\nDisallow: /secret")
    pages = web.site(ROOT, size)
    web.page(pages[0], links=[*pages[1:], web.page(f"{ROOT}/secret")])
    outcomes, stored = crawler.crawl_from(ROOT), bodies()
    break_site(web, HOST, kind, spares=() if size == 8 else ("/robots.txt",))
    assert len(keeper.refresh()) <= 15
    assert (crawler.outcomes(), bodies(), keeper.reindexed(), keeper.changes()) == (
        outcomes,
        stored,
        set(),
        {},
    )
    assert crawler.crawl.waiting_since and refresh_report(crawler.crawl.pk).unreached == len(pages)
    assert str(refresh_report(crawler.crawl.pk)).startswith("The refresh failed")
    web.overrides.clear()
    web.page(pages[-1], "news", links=pages[1:])
    crawler.keep_running(600)
    assert crawler.outcomes() == outcomes and keeper.changes() == {pages[-1]: "changed"}
    report = refresh_report(crawler.crawl.pk)
    assert (report.is_over, report.checked, report.changed, report.unreached) == (True, len(pages), 1, 0)
    assert f"{ROOT}/secret" not in web.requested()


def test_a_notice_that_counts_down_is_still_one_notice(crawler, web, keeper):
    pages = web.site(ROOT, 5)
    crawler.crawl_from(ROOT)
    break_site(web, HOST, lambda request: html(f"Takaisin {900 - len(web.log)} sekunnin kuluttua"))
    keeper.refresh()
    assert crawler.having("indexed") == set(pages) and not keeper.changes() and crawler.crawl.waiting_since


def test_a_notice_with_the_sites_usual_title_replaces_nothing(crawler, web, keeper):
    web.site(ROOT, 5, title="Gemeinde")
    crawler.crawl_from(ROOT)
    break_site(web, HOST, lambda request: html(prose("Wartung"), title="Gemeinde"))
    keeper.refresh()
    assert not keeper.changes() and crawler.crawl.waiting_since


def test_a_notice_with_the_front_pages_title_does_not_replace_it(crawler, web, keeper):
    pages = web.site(ROOT, 5)
    web.page(pages[0], links=pages[1:], title="Acme")
    crawler.crawl_from(ROOT)
    break_site(web, HOST, lambda request: html("Volvemos pronto", links=pages[1:], title="Acme"))
    keeper.refresh()
    assert not keeper.changes() and crawler.crawl.waiting_since


@pytest.mark.parametrize("template_words", [0, 900])
@pytest.mark.parametrize("varies_by", ["nothing", "title", "tip"])
def test_a_notice_within_the_sites_template_replaces_nothing(crawler, web, keeper, template_words, varies_by):
    def page(url, words):
        title = prose(url, 2) if varies_by == "title" else "Acme"
        return html(f"{prose('template', template_words)} {title} {words}", links=pages, title=title)

    def notice(request):
        tip = prose(len(web.log), 12) if varies_by == "tip" else ""
        return page(request.url, f"De database is niet bereikbaar. Probeer het later. {tip}")

    pages = [f"{ROOT}/{number}" for number in range(8)]
    web.routes.update({url: page(url, prose(f"own {url}", 80)) for url in pages})
    crawler.crawl_from(*pages)
    stored = bodies()
    break_site(web, HOST, notice)
    assert len(keeper.refresh()) <= 15 and bodies() == stored and crawler.crawl.waiting_since
    web.overrides.clear()
    keeper.after(0)
    assert bodies() == stored and crawler.crawl.state == "finished"


def test_short_pages_that_all_change_alike_are_stored(crawler, web, keeper):
    def forecast(seed):
        return {url: html(f"{prose('legend', 40)} {prose((url, seed), 12)}", title="Vejret") for url in pages}

    pages = [f"{ROOT}/{number}" for number in range(6)]
    web.routes.update(forecast("today"))
    crawler.crawl_from(*pages)
    web.routes.update(forecast("tomorrow"))
    keeper.refresh()
    assert keeper.changes() == dict.fromkeys(pages, "changed") and crawler.crawl.state == "finished"


@pytest.mark.parametrize("status", [404, 403, 503])
def test_a_front_page_that_redirects_to_a_notice_proves_nothing(crawler, web, keeper, status):
    answers = {"/": redirect("/maintenance", 302), "/maintenance": html("Huoltokatko")}
    pages = web.site(ROOT, 8)
    crawler.crawl_from(ROOT)
    break_site(web, HOST, lambda request: answers.get(request.path, Reply("", status)))
    assert len(keeper.refresh()) <= 15
    assert crawler.having("indexed") == set(pages) and crawler.crawl.waiting_since


def test_one_revisit_alone_uncovers_an_outage(crawler, web, keeper):
    pages = web.site(ROOT, 5)
    crawler.crawl_from(ROOT)
    stored = bodies()
    break_site(web, HOST, lambda request: Reply(html("Nginx"), headers={"X-Robots-Tag": "noindex"}))
    fetch_now(crawler.crawl, pages[3])
    crawler.run()
    crawler.keep_running(DAY)
    assert bodies() == stored and crawler.having("indexed") == set(pages)
    archive = b"".join(export.stream(crawler.crawl, "warc"))
    assert b"noindex" not in archive and archive.count(b"\r\nServer: ") == len(pages)


def test_a_deleted_page_stays_gone_through_a_notice(crawler, web, keeper):
    pages = web.site(ROOT, 5)
    crawler.crawl_from(ROOT)
    del web.routes[pages[1]]
    keeper.refresh()
    outcomes = crawler.outcomes()
    break_site(web, HOST, "notice")
    fetch_now(crawler.crawl, pages[1])
    crawler.run()
    assert crawler.having("indexed") == set(pages) - {pages[1]}
    web.overrides.clear()
    keeper.refresh()
    assert crawler.outcomes() == outcomes and keeper.changes() == {pages[1]: "gone"}


@pytest.mark.parametrize(("kind", "days"), [("404", 3), ("notice", 3), ("reset", 30)])
def test_a_site_that_stays_away_leaves_after_the_grace_period_and_may_return(
    crawler, web, keeper, kind, days
):
    pages = web.site(ROOT, 4)
    crawler.crawl_from(ROOT)
    break_site(web, HOST, kind)
    keeper.refresh()
    crawler.keep_running(days * DAY - 600)
    assert crawler.having("indexed") == set(pages)
    crawler.keep_running(1200)
    assert crawler.having("gone") == set(pages) and crawler.crawl.state == "finished"
    assert keeper.changes() == dict.fromkeys(pages, "gone") and "in trouble since" in crawler.reason(pages[1])
    assert len(keeper.refresh()) <= 2 and not crawler.having("indexed")
    web.overrides.clear()
    keeper.refresh()
    assert crawler.having("indexed") == set(pages) and not keeper.changes()


def test_the_operator_may_end_the_grace_period(crawler, web, keeper):
    pages = web.site(ROOT, 4)
    crawler.crawl_from(ROOT)
    break_site(web, HOST, "404")
    keeper.refresh()
    remove_host(crawler.crawl, HOST)
    crawler.run()
    assert crawler.having("gone") == set(pages) and crawler.crawl.state == "finished"


@pytest.mark.parametrize("target", ["http://b.test{}", "http://b.test/index.php?old={}x"])
def test_a_site_that_moves_for_good_moves_at_once(crawler, web, keeper, target):
    pages = web.site(ROOT, 4)
    crawler.crawl_from(ROOT, scope="web")
    moved = {web.page(target.format(page.removeprefix(ROOT))) for page in pages}
    break_site(web, HOST, lambda request: redirect(target.format(request.path)))
    keeper.refresh()
    assert crawler.having("indexed") == moved and crawler.having("redirect") == set(pages)


def test_a_site_whose_every_page_is_rewritten_is_stored_anew(crawler, web, keeper):
    pages = web.site(ROOT, 4)
    crawler.crawl_from(ROOT)
    break_site(web, HOST, lambda request: html(prose(len(web.log), 5), title=prose(-len(web.log), 2)))
    keeper.refresh()
    assert keeper.changes() == dict.fromkeys(pages, "changed") and crawler.crawl.state == "finished"


def test_a_rebuilt_site_is_crawled_from_its_front_page(crawler, web, keeper):
    old = web.site(ROOT, 8)
    crawler.crawl_from(ROOT)
    web.routes.clear()
    new = web.site(f"{ROOT}/new", 3)
    web.page(f"{ROOT}/", links=new[:1])
    keeper.refresh()
    assert crawler.having("indexed") == {*old, *new} and RemovalHold.objects.get(state="held").size == 8


@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_a_site_may_send_its_old_urls_to_its_front_page(crawler, web, keeper, is_rebuilt):
    home, *old = web.site(ROOT, 8)
    crawler.crawl_from(ROOT)
    web.routes.update(dict.fromkeys(old, redirect(home)))
    new = web.site(f"{ROOT}/new", 3) if is_rebuilt else []
    if is_rebuilt:
        web[home] = html(prose("new home"), links=new, title="Neu")
    keeper.refresh()
    assert crawler.having("indexed") == {home, *new} and crawler.crawl.state == "finished"


@pytest.mark.parametrize("keeps_pages", [False, True])
def test_a_site_may_redirect_into_a_new_folder_for_the_time_being(crawler, web, keeper, keeps_pages):
    old = web.site(ROOT, 8)
    crawler.crawl_from(ROOT)
    if keeps_pages:
        new = [url.replace(ROOT, f"{ROOT}/en") for url in old]
        for source, target in zip(old, new, strict=True):
            web[target], web[source] = web.routes[source], redirect(target, 302)
    else:
        web.routes.clear()
        new = web.site(f"{ROOT}/en", 3)
        web[old[0]] = redirect(new[0], 302)
    assert len(keeper.refresh()) < 50 and not crawler.crawl.waiting_since
    keeper.after(3 * DAY + 3600)
    assert crawler.having("indexed") == set(new) and crawler.crawl.state == "finished"


def test_the_report_counts_the_pages_that_robots_txt_now_refuses(crawler, web, keeper):
    web.site(ROOT, 4)
    crawler.crawl_from(ROOT)
    web[f"{ROOT}/robots.txt"] = text("User-agent: *\nDisallow: /p")
    keeper.refresh()
    assert str(refresh_report(crawler.crawl.pk)).endswith("robots.txt keeps out 4 stored pages.")


def test_a_folder_that_is_now_forbidden_does_not_hold_up_the_rest(crawler, web, keeper):
    closed, rest = web.site(f"{ROOT}/closed", 3), web.site(f"{ROOT}/open", 7)
    crawler.crawl_from(closed[0], rest[0])
    web.routes.update(dict.fromkeys(closed, Reply(status=403)))
    web.page(rest[-1], "news")
    keeper.refresh()
    assert crawler.having("failed") == set(closed) and keeper.changes()[rest[-1]] == "changed"
    assert crawler.crawl.state == "finished"


@pytest.mark.parametrize("by_way_of", ["", "/cookiecheck?back="])
def test_a_cookie_check_that_a_site_adds_is_no_trouble(crawler, web, keeper, by_way_of):
    def check(request):
        if request.path.startswith("/cookiecheck"):
            return redirect(request.path.partition("=")[2], 302, **cookie)
        if "Cookie" not in request.headers:
            return redirect(by_way_of + request.path, 302, **({} if by_way_of else cookie))
        return None

    cookie = {"Set-Cookie": "ok=1; Path=/"}
    pages = web.site(ROOT, 4)
    crawler.crawl_from(ROOT)
    break_site(web, HOST, check, spares=())
    web.page(pages[2], "news")
    keeper.refresh()
    assert crawler.having("indexed") == set(pages) and crawler.crawl.state == "finished"
    assert keeper.changes()[pages[2]] in ("changed", "new")
    checked = web.overrides[HOST]
    web.overrides[HOST] = lambda request: (
        checked(request) or (None if "robots" in request.path else Reply("", 403))
    )
    keeper.refresh()
    assert crawler.having("indexed") == set(pages) and crawler.crawl.waiting_since


def test_rules_that_are_really_withdrawn_are_dropped(crawler, web, keeper):
    web[f"{ROOT}/robots.txt"] = text("User-agent: *\nDisallow: /p1")
    pages = web.site(ROOT, 3)
    crawler.crawl_from(ROOT)
    del web.routes[f"{ROOT}/robots.txt"]
    keeper.refresh()
    assert crawler.having("indexed") == set(pages)


def test_a_page_that_alone_keeps_failing_stays_and_is_reported(crawler, web, keeper):
    pages = web.site(ROOT, 5)
    crawler.crawl_from(ROOT)
    web[pages[-1]] = Reply(status=500)
    keeper.refresh()
    assert crawler.having("indexed") == set(pages) and crawler.crawl.state == "finished"
    assert str(refresh_report(crawler.crawl.pk)) == (
        "The refresh checked 5 URLs: 0 changed, 0 new, 0 gone. It could not reach 1."
    )


def test_a_deleted_page_leaves_although_each_request_waits_an_hour(crawler, web, keeper):
    pages = web.site(ROOT, 3)
    crawler.crawl_from(ROOT)
    crawler.edit(disallowed=["a.test#1"])
    del web.routes[pages[2]]
    keeper.refresh()
    crawler.keep_running(DAY / 2)
    assert crawler.having("gone") == {pages[2]} and len(web.requested()) == len(pages) + 2


@pytest.mark.parametrize(("other_pages", "sharing_facts"), [(0, 1), (5, 1), (0, 2)])
@pytest.mark.parametrize(
    "template", ["Das Konzert ist vorbei. {} hat im Saal {} gespielt.", "演出已结束。{}在{}厅演出。"]
)
def test_pages_that_all_shrink_to_a_template_with_their_own_facts_are_stored(
    crawler, web, keeper, template, other_pages, sharing_facts
):
    pages = [web.page(f"{ROOT}/events/{number}") for number in range(10)]
    crawler.crawl_from(*pages, *(web.page(f"{ROOT}/news/{number}") for number in range(other_pages)))
    for number, url in enumerate(pages):
        facts = (prose((fact, max(number, sharing_facts - 1)), 1) for fact in ("who", "hall"))
        web[url] = html(template.format(*facts), title=prose(url, 2))
    keeper.refresh()
    crawler.keep_running(60)
    assert keeper.changes() == dict.fromkeys(pages, "changed") and crawler.crawl.state == "finished"


def test_pages_that_differ_only_in_a_code_may_all_get_one_edit(crawler, web, keeper):
    def catalogue(words):
        return {
            f"{ROOT}/{number}": html(f"Filtro HX-{number}00. {words}", title=f"Filtro HX-{number}00")
            for number in range(10, 16)
        }

    web.routes.update(pages := catalogue("Disponible en todas las tiendas."))
    crawler.crawl_from(*pages)
    web.routes.update(catalogue("Disponible en todas las tiendas. Envío gratis."))
    keeper.refresh()
    assert keeper.changes() == dict.fromkeys(pages, "changed") and crawler.crawl.state == "finished"


def test_an_edit_of_a_page_with_many_addresses_is_no_trouble(crawler, web, keeper):
    pages = [f"{ROOT}/{name}" for name in ("", "menu", "about", "contact")]
    web.routes.update(dict.fromkeys(pages, html(f"{prose('cafe')} Open until six.", title="Rosa")))
    crawler.crawl_from(*pages)
    web.routes.update(dict.fromkeys(pages, html(f"{prose('cafe')} Open until nine.", title="Rosa")))
    keeper.refresh()
    assert keeper.changes() == dict.fromkeys(pages, "changed") and crawler.crawl.state == "finished"
    assert len(crawler.having("indexed")) == 1


def test_dead_links_do_not_use_up_the_probes_of_a_site_that_is_back(crawler, web, keeper):
    pages = web.site(ROOT, 3)
    web.page(pages[0], links=[*pages[1:], *(f"{ROOT}/dead{number}" for number in range(40))])
    crawler.crawl_from(ROOT)
    break_site(web, HOST, "notice")
    keeper.refresh()
    crawler.keep_running(DAY / 2)
    web.overrides.clear()
    crawler.keep_running(DAY)
    assert crawler.having("indexed") == set(pages) and crawler.crawl.state == "finished"
