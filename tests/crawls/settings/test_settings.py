import pytest
from django.apps import apps

from crawladmin.crawls import control
from crawladmin.crawls.models import (
    Crawl,
    DisallowedSite,
    Installation,
    Page,
    Quota,
    Revision,
    Seed,
    WordRule,
)
from crawladmin.crawls.rules import CrawlRules
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.crawls.settings.validation import InvalidSettings, validate
from crawladmin.tuning.advice import advice_on
from crawladmin.tuning.revisions import StaleRevision, create_crawl, save_settings


def test_each_save_is_a_revision_and_an_unchanged_line_keeps_its_row(crawler):
    crawler.create("a.test", disallowed=["ads.test", "news.test#100"], word_filter="casino:NOPROCESS")
    rows = [model.objects.get() for model in (Seed, DisallowedSite, Quota, WordRule)]
    assert rows[2].text == "news.test#100"
    crawler.edit(seeds=["# new", "b.test", "", "a.test"], disallowed=["news.test#100"])
    crawler.edit()
    assert list(Revision.objects.values_list("number", "author")) == [(1, "tester"), (2, "tester")]
    assert Seed.objects.get(line=4) == rows[0] and Quota.objects.get(line=1) == rows[2]
    assert WordRule.objects.get() == rows[3] and not DisallowedSite.objects.exists()
    assert settings_of(crawler.crawl).seeds == "# new\nb.test\n\na.test"


def test_a_save_over_someone_elses_is_refused(crawler):
    crawler.create("a.test")
    crawler.edit(max_depth=1)
    with pytest.raises(StaleRevision):
        save_settings(crawler.crawl, validate({"seeds": ["b.test"]}), "late", based_on=1)
    assert settings_of(crawler.crawl).max_depth == 1


def test_more_seeds_than_one_step_takes_are_all_queued(crawler):
    crawler.create(*(f"h{number % 50}.test/{number}" for number in range(1300)))
    crawler.run_jobs()
    assert len(crawler.having("queued")) == 1300


def test_a_clone_has_the_settings_and_none_of_the_pages(crawler, web):
    crawler.crawl_from(web.site("http://a.test", 2)[0], max_depth=3)
    original, crawler.crawl = crawler.crawl, create_crawl("again", settings_of(crawler.crawl), "tester")
    assert settings_of(crawler.crawl) == settings_of(original)
    assert crawler.outcomes() == {"http://a.test/": "queued"} and crawler.crawl.state == "new"
    with pytest.raises(InvalidSettings, match="Another crawl has this name"):
        create_crawl("again", settings_of(original), "tester")


def test_deleting_a_crawl_leaves_none_of_its_rows_and_all_of_anothers(crawler, web):
    pages = web.site("http://a.test", 5)
    crawler.crawl_from(pages[0], disallowed=["a.test#100"])
    doomed = crawler.crawl
    crawler.crawl_from(pages[0], name="kept")
    control.delete(doomed)
    assert not Crawl.objects.filter(name="test").exists() and Installation.get().default_crawl is None
    crawler.run_jobs()
    for model in apps.get_models():
        if any(field.name == "crawl" for field in model._meta.fields):
            assert not model.objects.filter(crawl_id=doomed.pk).exists(), model
    assert Page.objects.count() == len(crawler.having("indexed")) == len(pages)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scope": "allowed"}, "no line of the allowed sites"),
        ({"disallowed": ["x.test", "domain:a.test"]}, "disallowed by domain:a.test"),
        ({"seeds": ["127.0.0.1:9/"]}, "private address"),
        ({"seeds": ["localhost:9/"]}, "not listed under Private networks"),
        ({"disallowed": ["b.test#5"]}, "a quota grants none"),
        ({"disallowed": ["a.test/x/", "a.test/x/y#5"]}, "a.test/x/ refuses all"),
    ],
)
def test_settings_that_cannot_be_meant_are_pointed_out_and_the_fix_works(db, options, message):
    settings = validate({"seeds": ["a.test"]} | options)
    (advice,) = advice_on(CrawlRules(settings))
    assert message in advice.message
    assert advice_on(CrawlRules(advice.fix.applied_to(settings))) == []


@pytest.mark.parametrize(
    ("seed", "site", "is_exposed"),
    [("a.test", "a.test", True), ("https://a.test", "a.test", False), ("a.test", "https://a.test", False)],
)
def test_a_login_that_would_travel_unencrypted_is_pointed_out(db, seed, site, is_exposed):
    settings = validate({"seeds": [seed], "site_access": f"[{site}]\nlogin = ann:quince"})
    messages = [advice.message for advice in advice_on(CrawlRules(settings))]
    assert ["travels unencrypted" in message for message in messages] == [True] * is_exposed
