"""A site rule that names no port means any, in every list, and in crawls stored when it did not."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.db.models import F, Value
from django.db.models.functions import Replace

from crawladmin.crawling.freshness.due import request_due_jobs
from crawladmin.crawls.models import (
    AllowedSite,
    DisallowedSite,
    Job,
    Queue,
    Quota,
    QuotaUse,
    RevisitSchedule,
    WordRule,
)
from crawladmin.crawls.rules import rules_of
from crawladmin.reports.live.status import status_of
from crawladmin.tuning.advice import advice_on
from crawladmin.tuning.revisions import save_installation

ROOT = "http://a.test:8811"
MIGRATION = import_module("crawladmin.crawls.migrations.0004_limits")


@pytest.fixture
def pages(web):
    links = [web.page(f"{ROOT}/{path}", "maple") for path in ("private/x", "user/logout", "news/1")]
    return [web.page(f"{ROOT}/", links=[*links, web.page("http://b.test:81/docs/1")]), *links]


def upgrade_from_explicit_ports():
    """Takes `:80` out of the stored lines, which leaves what version 0.1 stored for lines with no port."""
    for model in (AllowedSite, DisallowedSite, Quota, WordRule):
        model.objects.update(text=Replace("text", Value(":80/"), Value("/")))
    for model, column in ((Quota, "pattern"), (QuotaUse, "pattern"), (Queue, "quotas")):
        model.objects.update(**{column: Replace(column, Value(":80/"), Value("/"))})
    QuotaUse.objects.update(permit=F("pk"), url="")
    for step in (MIGRATION.name_requests, MIGRATION.apply_rules_again):
        step(apps, SimpleNamespace(connection=connection))


@pytest.mark.parametrize(
    "line", ["*/*logout", "a.test/user/", "https://www.a.test/user", "domain:test/user/"]
)
def test_a_disallowed_line_refuses_urls_on_any_port(crawler, web, pages, line):
    assert crawler.crawl_from(pages[0], disallowed=[line])[pages[2]] == "disallowed"
    assert pages[2] not in web.requested()


def test_an_edit_of_any_list_reaches_stored_urls_on_any_port(crawler, web, pages):
    crawler.crawl_from(pages[0])
    crawler.edit(disallowed=["a.test/private/"])
    crawler.edit(allowed=["b.test/docs/"])
    crawler.edit(word_filter="[a.test/news/] maple:NOPROCESS")
    save_installation(contact="", requests_per_address=20, blocklist="*/*logout")
    outcomes = crawler.run()
    assert [outcomes[url] for url in pages] == ["indexed", "disallowed", "disallowed", "filtered"]
    assert outcomes["http://b.test:81/docs/1"] == "indexed"


def test_a_finished_crawl_goes_on_when_the_blocklist_frees_a_url(crawler, pages):
    save_installation(contact="", requests_per_address=20, blocklist="*/*logout")
    crawler.crawl_from(pages[0])
    save_installation(contact="", requests_per_address=20, blocklist="")
    assert crawler.run_due() and crawler.row(pages[2]).outcome == "indexed"


def test_pins_match_any_port_and_an_address_beats_its_domain(crawler, pages):
    crawler.crawl_from(pages[0], stay_fresh=True, realtime_sites=["domain:a.test"], base_sites=["a.test/"])
    crawler.edit(daily_sites=["a.test/news/"])
    request_due_jobs(crawler.crawl)
    crawler.run_jobs()
    layers = dict(RevisitSchedule.objects.values_list("url__url", "layer"))
    assert [layers[url] for url in pages] == ["base", "base", "base", "daily"]


def test_advice_knows_that_a_line_with_no_port_covers_a_quota_with_one(crawler):
    crawler.create("b.test", disallowed=["a.test/x/", "a.test:81/x/y#5"])
    assert "a.test/x/ refuses all of its URLs" in advice_on(rules_of(crawler.crawl))[0].message


def test_a_stored_crawl_comes_into_line_with_no_edit(crawler, pages):
    words = "[a.test:80/news/] maple:NOPROCESS"
    crawler.crawl_from(pages[0], disallowed=["*:80/*logout"], allowed=["b.test:80/docs/"], word_filter=words)
    assert crawler.having("indexed") == set(pages) and crawler.crawl.state == "finished"
    upgrade_from_explicit_ports()
    crawler.run_due()
    assert crawler.having("indexed") == {*pages[:2], "http://b.test:81/docs/1"}


def test_a_page_whose_text_was_dropped_by_a_negated_block_is_fetched_again(crawler, pages):
    crawler.crawl_from(pages[3], word_filter="[-a.test:80/news/] maple:NOPROCESS", keep_filtered=False)
    assert crawler.having("filtered") == {pages[3]}
    upgrade_from_explicit_ports()
    assert crawler.run() == {pages[3]: "indexed"}


def test_a_crawl_with_no_url_on_another_port_is_not_judged_again(crawler, web):
    crawler.crawl_from(web.page("http://a.test/"), disallowed=["a.test:80/private/"])
    upgrade_from_explicit_ports()
    assert not Job.objects.filter(state="open").exists()


def test_stored_quota_uses_count_once_and_so_do_the_requests_that_they_missed(crawler, web):
    seeds = [web.site("http://q.test", 20)[0], web.site("http://q.test:81", 2)[0]]
    crawler.crawl_from(*seeds, disallowed=["q.test:80/#5", "*:80/*#7"])
    upgrade_from_explicit_ports()
    crawler.run()
    assert len(web.requested()) == 5 + 3
    assert [(quota.used, quota.backlog) for quota in status_of(crawler.crawl).quotas] == [(8, 16), (8, 16)]
