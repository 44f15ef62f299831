from crawladmin.crawls import control, jobs
from crawladmin.crawls.models import Job, Report, ReportChunk
from crawladmin.reports.analysis import reports, staleness


def status_of(crawl):
    return reports.yield_report(crawl)["status"]


def test_a_report_is_asked_for_once_and_stays_while_nothing_changes(crawler, web):
    web.site("http://a.test", 2)
    crawler.crawl_from("a.test")
    requests = len(web.log)
    assert status_of(crawler.crawl) == {"state": "working", "as_of": None, "percent": 0, "error": ""}
    asked = jobs.open_jobs()
    assert reports.suggestions(crawler.crawl)["summary"] is None and jobs.open_jobs() == asked
    crawler.run_jobs()
    crawler.skip(86_400)
    assert status_of(crawler.crawl)["state"] == "current" and not jobs.open_jobs()
    assert len(web.log) == requests


def test_after_a_change_of_rules_the_old_report_shows_until_the_new_one_is_ready(crawler, web, finished):
    web.site("http://a.test", 4)
    crawler.crawl_from("a.test")
    finished(reports.yield_report, crawler.crawl)
    for refused in (1, 2, 3):
        crawler.edit(disallowed=[f"a.test/p{number}" for number in range(refused)])
        meanwhile = reports.yield_report(crawler.crawl)
        assert (meanwhile["status"]["state"], meanwhile["summary"]["kept"]) == ("working", 6 - refused)
        assert finished(reports.yield_report, crawler.crawl)["summary"]["kept"] == 5 - refused
    assert Report.objects.count() == 2


def test_a_running_crawl_is_passed_over_again_only_after_a_rest(crawler, web, finished):
    web.site("http://a.test", 3)
    crawler.create("a.test", disallowed=["a.test#1"])
    crawler.run_jobs()
    finished(reports.yield_report, crawler.crawl)
    control.start(crawler.crawl)
    crawler.run_due()
    assert status_of(crawler.crawl)["state"] == "resting"
    crawler.skip(3600)
    assert status_of(crawler.crawl)["state"] == "working"


def test_a_failed_report_says_why_and_is_not_asked_for_in_a_loop(crawler):
    crawl = crawler.create("a.test")
    status_of(crawl)
    crawl.jobs.filter(kind=staleness.SURVEY).update(state=Job.State.FAILED, error="out of memory")
    assert [status_of(crawl)[key] for key in ("state", "error")] == ["failed", "out of memory"]
    jobs.retry_failed(crawl.pk)
    assert status_of(crawl)["state"] == "working"


def test_reports_take_turns_and_go_with_their_crawl(crawler):
    first, second, third = (crawler.create("a.test", name=name) for name in "abc")
    assert reports.comparison(first, second)["status"]["state"] == "working"
    assert reports.comparison(first, third)["status"]["state"] == "waiting"
    assert [status_of(crawl)["state"] for crawl in (second, third)] == ["working", "waiting"]
    crawler.run_jobs()
    assert ReportChunk.objects.exists()
    reports.comparison(first, third)
    for crawl in (second, third):
        control.delete(crawl)
    crawler.run_jobs()
    assert not Report.objects.exists() and not ReportChunk.objects.exists()
