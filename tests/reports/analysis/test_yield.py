import random

from crawladmin.crawls.models import Via
from crawladmin.reports.analysis import reports
from crawladmin.reports.analysis.discovery_tree import DiscoveryTree
from crawladmin.reports.analysis.scan import UrlRow
from crawladmin.reports.live.lists import UrlFilter, list_urls
from tests.support.web import HANG_UP, Reply, html, prose, redirect, text


def test_each_rule_has_its_yield_and_idle_ones_are_named(crawler, web, table):
    web.page("http://a.test/", links=["/ads/1", "/ads/2", "http://b.test/docs/1", "http://b.test/docs/2"])
    web.page("http://b.test/docs/1", "casino", links=["/docs/never"])
    web.page("http://b.test/docs/2", links=["/other", "http://c.test/"])
    web.page("http://c.test/")
    crawler.crawl_from(
        "a.test",
        allowed=["b.test/docs/", "c.test", "unused.test"],
        disallowed=["a.test/ads/", "*/ads/1", "b.test#500", "d.test#5"],
        word_filter="casino:NOPROCESS\n[c.test]\ncasino:NOINDEX",
    )
    counts = "urls", "fetched", "kept"
    assert table("allowed", *counts) == {
        "b.test/docs/": (2, 2, 1),
        "c.test": (1, 1, 1),
        "unused.test": (0, 0, 0),
    }
    assert table("disallowed", *counts) == {"a.test/ads/": (2, 0, 0), "*/ads/1": (1, 0, 0)}
    assert table("quotas", *counts) == {"b.test#500": (3, 2, 1), "d.test#5": (0, 0, 0)}
    assert table("words", *counts) == {"casino:NOPROCESS": (1, 1, 0), "[c.test] casino:NOINDEX": (0, 0, 0)}
    assert table("idle-rules", "line", "reason") == {
        "unused.test": (3, "no URL matches it"),
        "*/ads/1": (2, "earlier lines, such as a.test/ads/, match all of its URLs"),
        "d.test#5": (4, "no URL matches it"),
        "[c.test] casino:NOINDEX": (3, "it fired on no page"),
    }
    assert table("hosts", "fetched", "kept") == {"b.test": (2, 1), "a.test": (1, 1), "c.test": (1, 1)}
    assert list(table("wasteful-hosts")) == ["b.test"]


def test_a_rule_links_to_the_list_only_when_that_shows_just_its_urls(crawler, web, table):
    links = ["/ads/1", "/ads/2", "/x.php", "/y.html", "/z.php", "http://b.test/1", "http://b.test/2"]
    web.page("http://a.test/", links=[*links, "http://c.test/", "http://www.c.test/"])
    crawler.crawl_from("a.test", disallowed=["a.test/ads/", "b.test", "*/*.php$", "c.test"])
    rules = table("disallowed", "urls", "listed_by")
    assert [name for name, (_, listed_by) in rules.items() if listed_by] == ["a.test/ads/", "b.test"]
    for count, listed_by in (rules["a.test/ads/"], rules["b.test"]):
        assert len(list_urls(crawler.crawl.pk, UrlFilter(**listed_by)).rows) == count


def test_pages_count_for_the_seed_that_led_to_them(crawler, web, table, finished):
    web["http://a.test/"] = redirect("http://www.a.test/")
    web.page("http://www.a.test/", links=[web.page("http://www.a.test/1", links=["/2"])])
    web.page("http://www.a.test/2", "casino")
    web.page("http://b.test/", links=["http://www.a.test/"])
    web["http://b.test/robots.txt"] = text("Sitemap: http://b.test/map.xml")
    listed = f"<url><loc>{web.page('http://b.test/listed')}</loc></url>"
    web["http://b.test/map.xml"] = Reply(f"<urlset>{listed}</urlset>", content_type="application/xml")
    crawler.crawl_from("a.test", "b.test", word_filter="casino:NOPROCESS")
    assert table("seeds", "fetched", "kept") == {"http://a.test/": (3, 2), "http://b.test/": (2, 2)}
    assert list(table("wasteful-seeds")) == ["http://a.test/"]
    crawler.edit(seeds=["a.test"], allowed=["b.test"])
    assert finished(reports.yield_report, crawler.crawl)["summary"]["fetched_from_no_seed"] == 2


def test_any_tangle_of_parents_gives_what_following_each_chain_gives():
    chance = random.Random(1)
    blank = UrlRow(0, "", "a.test", "indexed", None, Via.LINK, 0, "page", "", 200, 1.0, "", False, False)
    for _ in range(50):
        ids = sorted(chance.sample(range(1, 80), 60))
        seeds, parents = set(chance.sample(ids, 3)), {pk: chance.randrange(1, 90) for pk in ids}
        tree, expected = DiscoveryTree(), dict.fromkeys(sorted(seeds), 0)
        tree.add_urls(
            [
                blank._replace(id=pk, parent_id=parents[pk], via=Via.SEED if pk in seeds else Via.LINK)
                for pk in ids
            ]
        )
        for pk in ids:
            for _ in ids:
                pk = pk if pk in seeds else parents.get(pk)
            if pk in seeds:
                expected[pk] += 1
        assert tree.by_seed().fetched.tolist() == list(expected.values())


def test_dead_seeds_have_their_reasons(crawler, web, table):
    web.page("http://alive.test/")
    web["http://moved.test/"] = redirect("/again")
    web["http://moved.test/again"] = redirect("http://elsewhere.test/")
    web["http://shy.test/robots.txt"] = text("User-agent: *\nDisallow: /")
    web["http://down.test/robots.txt"] = HANG_UP
    crawler.create("alive.test", "gone.test", "moved.test", "shy.test", "down.test")
    crawler.run(patience=3600)
    dead = table("dead-seeds", "outcome", "redirects_to", "reason")
    assert dead.pop("http://down.test/")[2].startswith("its host cannot be reached: ")
    assert dead == {
        "http://gone.test/": ("gone", "", "HTTP 404 Not Found"),
        "http://moved.test/": (
            "out_of_scope",
            "http://elsewhere.test/",
            "outside the seeds’ hosts and the allowed sites",
        ),
        "http://shy.test/": ("robots", "", "robots.txt says Disallow: /"),
    }


def test_a_broken_link_names_every_page_that_holds_it(crawler, web, table):
    pages = [web.page(f"http://a.test/{number}", links=["/missing", "/missing"]) for number in range(25)]
    web.page("http://a.test/", links=[*pages, "/old", "http://down.test/x"])
    web["http://a.test/old"] = redirect("/older")
    web["http://a.test/older"] = redirect("/oldest")
    web["http://down.test/robots.txt"] = HANG_UP
    crawler.create("a.test", "a.test/unlinked", allowed=["down.test"])
    crawler.run(patience=3600)
    broken = table("broken-links", "pages", "redirects_to", "holders")
    assert {url: row[:2] for url, row in broken.items()} == {
        "http://a.test/missing": (25, ""),
        "http://a.test/old": (1, "http://a.test/oldest"),
        "http://down.test/x": (1, ""),
    }
    holders = {each["url"] for each in broken["http://a.test/missing"][2]}
    assert len(holders) == 20 and holders < set(pages)


def test_the_charts_count_types_languages_statuses_and_depths(crawler, web, finished):
    web["http://a.test/"] = html(prose(1), ["/notes.txt", "/gone", "/copy"]).replace(
        "<html>", '<html lang="fr">'
    )
    web["http://a.test/notes.txt"] = web["http://a.test/copy"] = text(prose(2))
    crawler.crawl_from("a.test")
    summary = finished(reports.yield_report, crawler.crawl)["summary"]
    charts = {
        name: [(bar["name"], bar["fetched"], bar["kept"]) for bar in bars]
        for name, bars in summary["charts"].items()
    }
    assert (summary["fetched"], summary["kept"]) == (3, 2)
    assert charts["types"] == [("text", 2, 1), ("html", 1, 1)]
    assert ("French", 1, 1) in charts["languages"]
    assert charts["statuses"] == [("200 OK", 3, 2), ("404 Not Found", 1, 0)]
    assert [bar["outcome"] for bar in summary["charts"]["statuses"]] == ["", "gone"]
    assert charts["depths"] == [("0", 1, 1), ("1", 2, 1)]


def test_long_tables_are_paged_and_searched(crawler, finished, monkeypatch, django_assert_max_num_queries):
    monkeypatch.setattr("crawladmin.reports.analysis.scan.WINDOW", 70)
    seeds = [f"http://a.test/{number}" for number in range(600)]
    crawler.create(*seeds)
    crawler.run_jobs()
    finished(reports.yield_report, crawler.crawl)
    for find in ("", " A.TEST/5", "9", "%"):
        names, after = [], "0"
        while after:
            with django_assert_max_num_queries(7):
                page = reports.yield_report(crawler.crawl, "seeds", find, after)["table"]
            names, after = names + [row["name"] for row in page["rows"]], page["after"]
        assert sorted(names) == sorted(seed for seed in seeds if find.strip().lower() in seed)
