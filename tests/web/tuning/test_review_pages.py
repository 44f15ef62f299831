import random

from crawladmin.tuning.drafted_rules import exact_line
from fetcher import urls
from fetcher.rules.site_rule import parse_site_rules
from fetcher.rules.sites import SiteList
from tests.support.web import text


def act(screens, do, *ticked):
    return screens.post("review/ticked/", do=do, ticked=[screens.crawler.row(url).pk for url in ticked])


def test_ticked_pages_are_removed_or_their_hosts_blocked_through_the_preview(site, crawler, screens):
    listed = screens.get("review/", prefix="a.test/junk").context["rows"]
    assert [url.url for url, _ in listed] == ["http://a.test/junk/1", "http://a.test/junk/2"]
    assert "casino casino" in screens.get(f"review/{listed[0][0].pk}/").text
    assert "Tick at least one" in act(screens, "remove").text
    screens.save(act(screens, "remove", "http://a.test/junk/1", "http://a.test/good"))
    assert crawler.having("disallowed") == {"http://a.test/junk/1", "http://a.test/good"}
    screens.save(act(screens, "block", "http://a.test/", "http://a.test/junk/2"))
    assert not crawler.having("indexed") and screens.settings().disallowed.endswith("$\nhttp://a.test")


def test_removing_a_url_with_a_star_comes_with_a_warning(crawler, screens):
    crawler.create("a.test/a*b")
    assert "holds a *" in act(screens, "remove", "http://a.test/a*b").text


def test_failures_are_retried_by_tick_by_host_and_all_at_once(crawler, web, screens):
    broken = [f"http://{host}.test/broken" for host in "abc"]
    for url in broken:
        web[url] = text("no", 400)
    assert set(crawler.crawl_from(*broken).values()) == {"failed"}
    act(screens, "retry", broken[0])
    assert "Retry the 1 failure of b.test" in screens.get("host/", host="b.test").text
    screens.post("retry/?host=b.test")
    assert "still being queued" in screens.post("retry/").text
    crawler.run_jobs()
    assert crawler.having("queued") == set(broken[:2])
    screens.post("retry/")
    crawler.run_jobs()
    assert crawler.having("queued") == set(broken)


def test_an_exact_line_matches_its_url_and_none_of_its_neighbours():
    chance = random.Random(1)
    pieces = [*"ab/$?&=;:,@!'()[]|^%+~. é\\\"", "%2a", "%23", "%24"]
    hosts = ["a.test", "www.a.test", "a.test:8080", "127.0.0.1", "[::1]:81", "bücher.test", "a_b.test"]
    longest = "http://a.test/".ljust(urls.MAX_URL_LENGTH, "x")
    typed = (
        f"https://{chance.choice(hosts)}/{''.join(chance.choices(pieces, k=n % 7))}" for n in range(2000)
    )
    for url in (longest, *map(urls.normalize, typed)):
        rules = SiteList(parse_site_rules(exact_line(url), quotas=True))
        neighbours = [url + more for more in ("a", "/", "$", "?a")] + [url.replace("://", "://x.", 1)]
        shorter = [url[:-1]] if urls.split(url).target != "/" else []
        assert rules.first_match(url) and not any(map(rules.first_match, neighbours + shorter)), url
