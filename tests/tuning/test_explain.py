from crawladmin.crawls.rules import CrawlRules
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.crawls.settings.validation import validate
from crawladmin.tuning.explain import explain
from tests.support.web import text


def crawl_a_mixed_site(crawler, web):
    web["http://a.test/robots.txt"] = text("User-agent: *\nDisallow: /secret")
    web.page("http://a.test/", links=["/hub"])
    web.page(
        "http://a.test/hub",
        links=["/casino", "/copy", "/copy2", "/secret", "/lost", "/q/1", "/q/2", "//b.test"],
    )
    web.page("http://a.test/casino", "Casino casino bonus")
    web["http://a.test/copy2"] = web.routes[web.page("http://a.test/copy")]
    return crawler.crawl_from("a.test", word_filter="casino#2,bonus:NOPROCESS", disallowed=["a.test/q/#1"])


def test_explain_agrees_with_the_crawl_on_every_url_and_changes_nothing(crawler, web):
    outcomes = crawl_a_mixed_site(crawler, web)
    assert len(set(outcomes.values())) == 7
    for url, outcome in outcomes.items():
        explanation = explain(crawler.crawl, url)
        assert (explanation.outcome, explanation.reason) == (outcome, crawler.reason(url))
    assert crawler.outcomes() == outcomes


def test_explain_shows_the_path_the_counts_the_quota_and_the_duplicates(crawler, web):
    crawl_a_mixed_site(crawler, web)
    casino = explain(crawler.crawl, "http://a.test/casino")
    assert casino.path == ["http://a.test/", "http://a.test/hub", "http://a.test/casino"]
    assert [(each.term, each.count) for each in casino.word_rules[0].conditions] == [
        ("casino", 2),
        ("bonus", 1),
    ]
    assert [visit.status for visit in casino.visits] == [200]
    (quota,) = explain(crawler.crawl, "http://a.test/q/2").quotas
    assert (quota.line, quota.used, quota.limit) == ("a.test/q/#1", 1, 1)
    assert explain(crawler.crawl, "http://a.test/copy").duplicates == ["http://a.test/copy2"]
    assert explain(crawler.crawl, "http://a.test/copy2").duplicate_of == "http://a.test/copy"


def test_an_unseen_url_is_judged_too(crawler, web):
    crawl_a_mixed_site(crawler, web)
    refused = explain(crawler.crawl, "http://a.test/secret/new")
    assert (refused.url_id, refused.outcome) == (None, "robots")
    assert [check.detail for check in refused.checks if not check.passed] == [
        "robots.txt says Disallow: /secret"
    ]
    assert "no followed page has linked to it" in explain(crawler.crawl, "http://a.test/new").reason


def test_unsaved_rules_can_be_tested_and_the_offered_fix_works(crawler, web):
    crawl_a_mixed_site(crawler, web)
    stored = settings_of(crawler.crawl)
    looser = CrawlRules(validate(stored.as_dict() | {"word_filter": "casino#3:NOPROCESS"}))
    assert explain(crawler.crawl, "http://a.test/casino", looser).outcome == "indexed"
    fixed = explain(crawler.crawl, "http://b.test/").fix.applied_to(stored)
    assert explain(crawler.crawl, "http://b.test/", CrawlRules(fixed)).outcome == "queued"
