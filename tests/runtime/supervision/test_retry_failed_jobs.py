import shutil
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from crawladmin.crawls import control, jobs
from crawladmin.crawls.models import Crawl, Job, Page
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.runtime.supervision import retries
from crawladmin.search import indexer, upkeep
from crawladmin.search.catch_up import catch_up
from crawladmin.search.index import storage
from crawladmin.search.service import search
from crawladmin.tuning.purge import order_purge
from crawladmin.tuning.revisions import save_settings
from crawladmin.web.shared.roles import Role
from tests.support import postgres
from tests.support.api import Api


@pytest.fixture
def look(crawler, monkeypatch):
    """Lets a supervisor that is already running look at the failed jobs, that long after they failed."""
    monkeypatch.setattr(retries, "CHECK_SECONDS", 0)
    running = retries.Retries(None)
    running.tick()

    def after(seconds):
        Job.objects.filter(state="failed").update(ended_at=timezone.now() - timedelta(seconds=seconds))
        running.tick()
        return list(Job.objects.filter(state="open").values_list("kind", flat=True))

    return after


@pytest.fixture
def blocked(crawler, web):
    """A crawl whose search files cannot be written, until this file is deleted."""
    web.site("http://a.test", 2, text="maple")
    crawler.crawl_from("a.test")
    storage.root().mkdir()
    (obstacle := storage.folder_of(crawler.crawl.pk)).touch()
    return obstacle


def run_open_jobs():
    for job_id, _, _ in jobs.open_jobs():
        jobs.run_job(job_id)


def kill_repeatedly(job):
    Job.objects.filter(pk=job.pk).update(stalls=jobs.MAX_STALLS)
    jobs.run_job(job.pk)


def test_a_job_that_keeps_failing_waits_longer_each_time_and_stays_in_sight(crawler, blocked, look):
    api, crawl_id = Api(Role.VIEWER), crawler.crawl.pk
    jobs.request(crawl_id, "links")
    for wait in (2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 3600, 3600):
        run_open_jobs()
        jobs.ensure(crawl_id, "links")
        upkeep.request_due_jobs(crawl_id)
        assert look(wait / 2 - 1) == [] and look(wait) == ["links"]
        assert "Not a directory" in api.get(f"/crawls/{crawl_id}/status")["jobs"][0]["error"]
    blocked.unlink()
    run_open_jobs()
    assert api.get(f"/crawls/{crawl_id}/status")["jobs"] == []


def test_a_restart_more_room_or_a_clock_set_back_ends_the_wait(crawler, blocked, look, monkeypatch):
    jobs.request(crawler.crawl.pk, "links")
    Job.objects.update(failures=20)
    run_open_jobs()
    retries.Retries(None).tick()
    assert look(0) == ["links"]
    run_open_jobs()
    assert look(-600) == ["links"]
    run_open_jobs()
    usage = shutil.disk_usage(blocked)
    with monkeypatch.context() as full_disk:
        full_disk.setattr(shutil, "disk_usage", lambda path: usage._replace(free=0))
        assert look(0) == []
    assert look(0) == ["links"]


def test_one_crawl_that_cannot_be_indexed_holds_up_no_other_and_recovers(crawler, blocked, look):
    failing = crawler.crawl
    crawler.crawl_from("a.test", name="other")
    indexer.index_until_idle(None, 0)
    assert search([crawler.crawl.pk], "maple").total == 3
    assert failing.jobs.get(kind="index").state == "failed" and not upkeep.needs_indexer(None)
    blocked.unlink()
    assert look(2) == ["index"] and upkeep.needs_indexer(None)
    indexer.index_until_idle(None, 0)
    assert search([failing.pk], "maple").total == 3 and not failing.jobs.filter(kind="index")


def test_an_indexer_that_keeps_dying_is_reported(crawler, blocked):
    blocked.unlink()
    for _ in range(jobs.MAX_STALLS):
        indexer.note_attempt(crawler.crawl.pk)
    indexer.index_until_idle(None, 0)
    assert "its worker died" in Job.objects.get(kind="index").error
    catch_up(crawler.crawl.pk)
    assert search([crawler.crawl.pk], "maple").total == 3


def test_a_crawl_that_finished_while_a_job_was_failing_goes_on_with_what_it_queues(crawler, web, look):
    crawler.crawl_from("a.test", disallowed=[web.page("http://a.test/")])
    save_settings(crawler.crawl, replace(settings_of(crawler.crawl), disallowed=""), "tester")
    for _ in range(1 + jobs.QUICK_RETRIES):
        assert not control.finish_if_done(crawler.crawl)
        jobs.retry(Job.objects.all())
        kill_repeatedly(Job.objects.get(kind="apply"))
    assert control.finish_if_done(crawler.crawl)
    assert look(8) == ["apply"]
    run_open_jobs()
    look(0)
    assert Crawl.objects.get().state == "running"


def test_a_failed_purge_is_not_repeated_under_later_rules(crawler, web, look):
    web.site("http://a.test", 2)
    crawler.crawl_from("a.test")
    kill_repeatedly(order_purge(crawler.crawl))
    save_settings(crawler.crawl, replace(settings_of(crawler.crawl), disallowed="a.test/p1"), "tester")
    run_open_jobs()
    assert look(2) == ["purge"]
    run_open_jobs()
    assert Page.objects.exclude(title="").count() == 3
    jobs.retry_failed(crawler.crawl.pk)
    crawler.run_jobs()
    assert Page.objects.exclude(title="").count() == 2


def test_a_failed_deletion_is_shown_on_the_list_of_crawls_until_it_is_done(crawler, client, admin_user, look):
    client.force_login(admin_user, "django.contrib.auth.backends.ModelBackend")
    control.delete(crawler.create("a.test"))
    kill_repeatedly(Job.objects.get())
    assert "deleted crawl failed: its worker died" in client.get("/").text
    assert look(2) == ["delete"]
    run_open_jobs()
    assert not Crawl.objects.exists() and "failed" not in client.get("/").text


@postgres.needs_sqlite
@pytest.mark.slow
def test_the_crawl_command_ends_when_its_index_cannot_be_written(product, web):
    web.page("http://a.test/", "maple")
    (product.data / "search").mkdir()
    (obstacle := product.data / "search/1").touch()
    done = product.run("crawl", product.crawl_file("a.test"), "--workers", 1, check=False)
    assert done.returncode == 1 and "job failed" in done.stderr
    assert done.stderr.count("The index job failed, and") == 1 + jobs.QUICK_RETRIES
    obstacle.unlink()
    assert product.search("maple")["total"] == 1
