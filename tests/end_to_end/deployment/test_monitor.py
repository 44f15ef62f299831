import logging
import os
import signal

import pytest
from django.contrib.auth.models import User
from django.db import connection
from prometheus_client.parser import text_string_to_metric_families

from crawladmin.crawls.models import Supervisor, WorkerWarning
from crawladmin.db import clock
from crawladmin.runtime.supervision.cluster import Cluster
from crawladmin.runtime.supervision.freezes import FreezeMonitor
from crawladmin.runtime.supervision.heartbeat import Heartbeat
from crawladmin.runtime.supervision.warning_log import WarningLog
from tests.support.product import descendants, living
from tests.support.session import Session
from tests.support.waiting import wait_until
from tests.support.web import Reply


@pytest.fixture
def warning_log(db, monkeypatch):
    for name in ("crawladmin", "fetcher", "django-q"):
        monkeypatch.setattr(logging.getLogger(name), "handlers", [])
    return WarningLog()


def supervisor(machine, silent_for=0, **values):
    seen_at = clock.now() - silent_for
    return Supervisor.objects.create(
        machine=machine, pid=1, workers=2, started_at=0, seen_at=seen_at, **values
    )


def log_in(client, **flags):
    client.force_login(
        User.objects.create_user(f"user{len(flags)}", **flags), "django.contrib.auth.backends.ModelBackend"
    )


def test_health_needs_no_login_and_fails_unless_the_supervisor_of_start_lives(client, db):
    supervisor("main", silent_for=60)
    supervisor("other", keeps_index=False)
    failed = client.get("/healthz")
    supervisor("main")
    well = client.get("/healthz")
    assert (failed.status_code, failed.content) == (503, b"unavailable\n")
    assert (well.status_code, well.content) == (200, b"ok\n")


@pytest.mark.slow
def test_work_that_a_frozen_cluster_never_took_is_done_by_its_successor(product, web):
    server = product.start("--workers", 1)
    admin = Session.set_up(server)

    def indexers():
        return [pid for pid, command in descendants(server.pid).items() if " index-" in command]

    wait_until(lambda: len(indexers()) >= 5)
    for pid in indexers():
        os.kill(pid, signal.SIGSTOP)
    settings = {"seeds": [web.page("http://a.test/", "maple")], "proxy": web.proxy, "delay_seconds": 0}
    crawl_id = admin.call("POST", "/crawls", {"name": "a", "settings": settings}, expect=201)["id"]
    admin.call("POST", f"/crawls/{crawl_id}/start")
    wait_until(lambda: admin.search(crawl_id, "maple"))


def test_a_frozen_cluster_fails_the_health_check_and_is_replaced(client, warning_log):
    cluster = Cluster("index-1", 1, "json", warning_log.outbox)
    watch, heartbeat = FreezeMonitor({cluster: 5}), Heartbeat(1, None, keeps_index=True)

    def health():
        heartbeat.beat(is_stalled=watch.sees_a_freeze)
        return client.get("/healthz").status_code

    try:
        cluster.ensure_running()
        frozen = cluster.group_id
        for _ in range(10):
            watch.check()
        assert health() == 200
        os.kill(frozen, signal.SIGSTOP)
        wait_until(lambda: watch.check() or health() == 503)
        log_in(client)
        assert "stalled</span>" in client.get("/workers/").text
        wait_until(lambda: watch.check() or not living([frozen]))
        cluster.ensure_running()
        watch.check()
        assert health() == 200 and living([cluster.group_id]) and not cluster.keeps_dying
        for _ in range(2):
            cluster.kill()
            cluster.ensure_running()
        assert cluster.keeps_dying
    finally:
        cluster.kill()


def test_health_fails_when_the_database_does_and_does_not_say_why(client, db):
    supervisor("main")
    connection.cursor().execute("DROP TABLE crawls_supervisor")
    response = client.get("/healthz")
    assert (response.status_code, response.content) == (503, b"unavailable\n")


@pytest.mark.parametrize(
    ("token", "sent", "status"),
    [("", "", 401), ("", "Bearer ", 401), ("t0ken", "Bearer wrông", 401), ("t0ken", "bearer t0ken", 200)],
)
def test_metrics_need_the_token_or_a_login(client, db, settings, token, sent, status):
    settings.METRICS_TOKEN = token
    assert client.get("/metrics", headers={"Authorization": sent}).status_code == status
    log_in(client)
    assert client.get("/metrics").status_code == 200


def test_metrics_and_rates_count_what_was_crawled(client, crawler, web):
    web.site("http://a.test", 3)
    web["http://a.test/p0"] = Reply(status=501)
    supervisor('odd "name"\n', pk=0)  # the one that the test crawler's shifts belong to
    crawler.crawl_from("a.test")
    log_in(client)
    samples = {
        (sample.name.removeprefix("crawladmin_"), *sorted(sample.labels.values())): sample.value
        for family in text_string_to_metric_families(client.get("/metrics").text)
        for sample in family.samples
    }
    worker = ("0", 'odd "name"\n', "start")
    assert samples["crawl_urls", "indexed", "test"] == 3 and samples["crawl_state", "finished", "test"] == 1
    assert (
        samples["crawl_requests_total", "test"] == samples["worker_requests_total", *worker] == len(web.log)
    )
    assert samples["worker_failures_total", *worker] == web.requested().count("http://a.test/p0")


def test_a_heartbeat_gives_the_recent_rate_and_outlives_its_row(crawler):
    heartbeat = Heartbeat(2, None, keeps_index=False)
    Supervisor.objects.update(requests=500)
    crawler.skip(100)
    heartbeat.beat()
    assert Supervisor.living().get().rate == pytest.approx(5, rel=0.1)
    Supervisor.objects.all().delete()
    heartbeat.beat()
    assert Supervisor.living().get().requests == 500


def test_the_workers_screen_lists_machines_and_shows_warnings_to_operators_as_text(client, warning_log):
    supervisor("busy.example", rate=12.34, clock_ahead=-7200)
    supervisor("lost.example", silent_for=600, rate=56.7, keeps_index=False)
    logging.getLogger("crawladmin.test").warning("Could not store <b>\0\x1b[2J")
    warning_log.collect()
    warning_log.store()
    assert client.get("/workers/").status_code == 302
    log_in(client)
    screen = client.get("/workers/").text
    assert all(part in screen for part in ("busy.example", "12.3", "behind", "lost.example", "silent</span>"))
    assert "56.7" not in screen and "Could not store" not in screen
    log_in(client, is_staff=True)
    screen = client.get("/workers/?live").text
    assert "Could not store &lt;b&gt;" in screen and "\x1b" not in screen


def test_only_the_latest_warnings_are_kept(warning_log):
    for number in range(WorkerWarning.KEPT + 20):
        logging.getLogger("fetcher").error("Trouble %d %s", number, "é" * 5000)
        warning_log.collect()
        warning_log.store()
    messages = list(WorkerWarning.objects.order_by("pk").values_list("message", flat=True))
    assert len(messages) == WorkerWarning.KEPT and messages[0].startswith("Trouble 20 é")
    assert max(map(len, messages)) < 2000


def test_a_cluster_that_is_killed_while_it_starts_says_so_in_one_line(
    warning_log, tmp_path, monkeypatch, capfd
):
    dies_at_fork = "import os; os.register_at_fork(after_in_child=lambda: os.kill(os.getpid(), 9))"
    (tmp_path / "dies_at_fork.py").write_text(dies_at_fork)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    cluster = Cluster("index-1", 1, "dies_at_fork", warning_log.outbox)
    try:
        cluster.ensure_running()
        wait_until(lambda: not living([cluster.group_id]))
    finally:
        cluster.kill()
    (line,) = capfd.readouterr().err.splitlines()
    assert "failed to start" in line
