import random
import re

import pytest

from crawladmin.crawling.shifts.lease import Lease
from crawladmin.crawls.models import QuotaUse, Shift
from crawladmin.crawls.rules import rules_of
from crawladmin.crawls.schedule import crawls_that_may_fetch
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.crawls.settings.validation import validate
from crawladmin.db import clock
from crawladmin.frontier import quotas
from crawladmin.reports.live.status import status_of
from crawladmin.tuning.revisions import save_settings
from tests.support.web import Reply, redirect

# Each site rule, and the URLs that it covers.
WORDINGS = {
    "q.test": r"//q\.test",
    "http://q.test/": r"//q\.test",
    "HTTPS://WWW.Q.TEST:*": r"//q\.test",
    "q.test:80": r"//q\.test/",
    "domain:q.test": r"q\.test",
    "*.q.test": r"\.q\.test",
    "*/*": "",
    "q.test/a/": r"//q\.test(:81)?/a/",
    "*/b/": "/b/",
}


def shown(crawler):
    return {quota.rule.text: quota.used for quota in status_of(crawler.crawl).quotas}


def test_urls_over_quota_wait_for_the_next_hour_and_none_is_lost(crawler, web):
    pages = web.site("http://news.test", 24)
    crawler.crawl_from(pages[0], disallowed=["news.test#10"])
    assert len(web.requested()) == 10 and crawler.crawl.state == "running"
    assert "waits for the quota news.test#10 until" in crawler.reason(crawler.having("queued").pop())
    crawler.skip(3500)
    crawler.run()
    assert len(web.requested()) == 10
    crawler.skip(110)
    crawler.run()
    assert len(web.requested()) == 20
    assert crawler.run(patience=4000) == dict.fromkeys(pages, "indexed")
    assert sorted(web.requested()) == sorted(pages)


def test_the_hour_slides_and_does_not_reset(crawler, web):
    first = web.site("http://a.test", 3)
    crawler.crawl_from(first[0], disallowed=["domain:test#6"])
    crawler.skip(1800)
    crawler.edit(seeds=[first[0], web.site("http://b.test", 20)[0]])
    crawler.run()
    assert len(web.requested()) == 6
    crawler.skip(1810)
    crawler.run()
    assert len(web.requested()) == 10


def test_a_full_quota_holds_up_no_other_url_on_its_host(crawler, web):
    limited = [web.page(f"http://a.test/archive/{number}") for number in range(30)]
    free = [web.page(f"http://a.test/news/{number}") for number in range(30)]
    web.page("http://a.test/", links=limited + free)
    crawler.crawl_from("a.test", disallowed=["a.test/archive/#3"])
    assert len(set(web.requested()) & set(limited)) == 3
    assert set(free) <= crawler.having("indexed")


def test_every_matching_quota_applies_across_hosts(crawler, web):
    seeds = [web.site(f"http://{name}.news.test", 10)[0] for name in "abc"]
    crawler.crawl_from(*seeds, disallowed=["domain:news.test#12", "a.news.test#2"])
    assert len(web.requested()) == 12
    assert len(web.requested("a.news.test")) <= 2


def test_retries_and_hops_count_against_a_quota(crawler, web):
    web["http://a.test/0"] = Reply(status=500)
    for number in range(1, 9):
        web[f"http://a.test/{number}"] = redirect(f"/{number + 1}", 302)
    crawler.crawl_from("a.test/0", "a.test/1", disallowed=["a.test#5"])
    assert len(web.requested()) == QuotaUse.objects.count() == 5


def test_changing_a_quota_keeps_what_was_used(crawler, web):
    crawler.crawl_from(web.site("http://a.test", 20)[0], disallowed=["http://www.a.test/#5"])
    crawler.edit(disallowed=["https://a.test/#8"])
    crawler.run()
    assert len(web.requested()) == 8
    crawler.edit(disallowed=[])
    crawler.run()
    assert len(web.requested()) == 21


def test_a_new_quota_catches_urls_that_are_already_queued(crawler, web):
    crawler.crawl_from(web.site("http://a.test", 20)[0], disallowed=["a.test/p#1"])
    crawler.edit(disallowed=["domain:a.test#3"])
    crawler.run()
    assert len(web.requested()) == 3


@pytest.mark.parametrize(
    "line", ["http://q.test/#10", "domain:q.test#10", "Q.TEST:80#10", "*.test#10", "q.*/*#10"]
)
def test_a_reworded_quota_keeps_its_hour(crawler, web, line):
    crawler.crawl_from(web.site("http://q.test", 24)[0], disallowed=["q.test#10"])
    crawler.skip(3000)
    stored = settings_of(crawler.crawl)
    save_settings(crawler.crawl, validate(stored.as_dict() | {"disallowed": [line]}, stored), "tester")
    assert shown(crawler) == {line: 10}
    crawler.run()
    assert len(web.requested()) == 10 and shown(crawler) == {line: 10}
    crawler.skip(610)
    crawler.run()
    assert len(web.requested()) == 20


def test_requests_made_while_a_quota_was_removed_count_when_it_is_put_back(crawler, web):
    crawler.crawl_from(web.site("http://q.test", 24)[0], disallowed=["q.test#4"])
    crawler.edit(disallowed=[], max_pages=9)
    crawler.run()
    crawler.edit(disallowed=["q.test#12"], max_pages=None)
    assert shown(crawler) == {"q.test#12": 9}
    crawler.run()
    assert len(web.requested()) == 12


def test_attempts_past_those_that_a_url_remembers_count_after_a_rewording(crawler, web):
    web["http://q.test/"] = Reply(status=429, headers={"Retry-After": "0"})
    crawler.crawl_from("q.test", disallowed=["q.test#7"])
    crawler.edit(disallowed=["domain:q.test#7"])
    crawler.run()
    assert len(web.requested()) == shown(crawler)["domain:q.test#7"] == 7


def test_the_permits_of_a_killed_shift_count_once_under_each_later_wording(crawler, web):
    crawler.crawl_from(web.page("http://q.test/"), disallowed=["q.test#9", "*/*#9"])
    shift = Shift.objects.create(supervisor_id=0, expires_at=0)
    quotas.book(crawler.crawl.pk, shift.pk, list(rules_of(crawler.crawl).quotas.values()), 1, clock.now())
    Lease(shift).end()
    crawler.edit(disallowed=["domain:q.test#9"])
    crawler.edit(disallowed=["domain:test#9"])
    assert shown(crawler) == {"domain:test#9": 2}


def test_a_request_in_flight_counts_under_a_quota_that_is_added_meanwhile(crawler, web, monkeypatch):
    monkeypatch.setattr("crawladmin.tuning.recount.NOTICE_SECONDS", 0)
    pages = web.site("http://q.test", 6)
    web.page(pages[1], delay=0.5)
    crawler.create(pages[0])
    edits = [["q.test#2"]]

    def poll_after_the_edit():
        if edits and pages[1] in web.requested():
            crawler.edit(disallowed=edits.pop())
        return crawls_that_may_fetch()

    monkeypatch.setattr("crawladmin.crawling.shifts.shift.crawls_that_may_fetch", poll_after_the_edit)
    crawler.run()
    assert web.requested() == pages[:2] and shown(crawler) == {"q.test#2": 2}


@pytest.mark.parametrize("seed", range(3))
def test_no_series_of_edits_lets_a_line_allow_more_than_it_says(crawler, web, seed):
    chance, sent = random.Random(seed), []
    roots = ["http://q.test", "http://q.test:81", "http://sub.q.test"]
    pages = [
        web.page(f"{root}/{folder}/{number}") for root in roots for folder in "ab" for number in range(15)
    ]
    crawler.create(*chance.sample(pages, len(pages)))
    for limit in range(8, 80, 8):
        lines = {f"{site}#{chance.randint(2, 14)}": WORDINGS[site] for site in chance.sample([*WORDINGS], 2)}
        crawler.edit(disallowed=list(lines), max_pages=limit)
        crawler.run(patience=2)
        new = web.requested()[len(sent) :]
        sent += [(crawler.skipped, url) for url in new]
        for quota in status_of(crawler.crawl).quotas:
            covers = re.compile(lines[quota.rule.text]).search
            true_count = sum(at > crawler.skipped - 3600 for at, url in sent if covers(url))
            assert quota.used == true_count
            assert true_count <= quota.rule.quota or not any(map(covers, new))
        crawler.skip(chance.choice([0, 1000, 2000]))
    assert len(sent) > 20
