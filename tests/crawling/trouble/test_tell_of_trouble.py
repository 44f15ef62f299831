"""Every interface says which host is in trouble, what it answers and when it is tried next."""

import pytest
from django.urls import reverse

from crawladmin.crawls.models import Crawl
from crawladmin.runtime.notifications.monitor import StallMonitor
from crawladmin.web.shared.roles import Role
from tests.support.api import Api
from tests.support.outages import break_site
from tests.support.receivers import events
from tests.support.web import HANG_UP, html

ROOT, HOST = "http://a.test", "a.test"


@pytest.fixture
def pages(crawler, web):
    pages = web.site(ROOT, 4)
    crawler.crawl_from(ROOT)
    break_site(web, HOST, lambda request: html("Wartung", title="&lt;b&gt;Bald zurück"))
    return pages


@pytest.mark.slow
def test_the_command_exits_with_3_and_a_second_run_tries_at_once(product, web):
    web["http://dead.test/robots.txt"] = HANG_UP
    file = product.crawl_file(web.page("http://dead.test/"), web.page(f"{ROOT}/"))
    done = product.run("crawl", file, check=False)
    assert done.returncode == 3 and "finished" not in done.stderr
    assert "http://dead.test is in trouble: the server closed the connection" in done.stderr
    assert "1 URL waits. It is tried next" in done.stderr and "this machine's network" not in done.stderr
    product.rows("UPDATE crawls_queue SET due_at = due_at + 3600")
    product.rows("UPDATE crawls_origin SET retry_at = retry_at + 3600, backed_off = TRUE WHERE failures > 0")
    del web.routes["http://dead.test/robots.txt"]
    assert "finished: 2 indexed" in product.run("crawl", file).stderr


def test_the_screens_name_it_and_only_an_operator_may_take_its_pages_out(crawler, keeper, pages, log_in):
    keeper.refresh()
    viewer, pk = log_in(Role.VIEWER), crawler.crawl.pk
    host = f"{reverse('host', args=[pk])}?host={HOST}"
    for address in (reverse("dashboard", args=[pk]), host, f"{reverse('hosts', args=[pk])}?by=unreachable"):
        shown = viewer.get(address).text
        assert ROOT in shown and "one page for every URL: “&lt;b&gt;Bald zurück”" in shown
        assert "ried next" in shown and "Finished" not in shown
    assert "The refresh failed" in viewer.get(reverse("dashboard", args=[pk])).text
    assert viewer.post(host).status_code == 403
    log_in(Role.OPERATOR).post(host)
    assert crawler.run() == dict.fromkeys(pages, "gone")


def test_the_api_gives_the_trouble_and_the_refresh(crawler, web, keeper, pages):
    keeper.refresh()
    api, root = Api(Role.OPERATOR), f"/crawls/{crawler.crawl.pk}"
    status = api.get(f"{root}/status")
    (trouble,) = status["troubles"]
    assert (status["state"], trouble["host"], trouble["waiting"]) == ("running", HOST, 5)
    assert trouble["next_try_at"] > trouble["since"] and "Bald zurück" in trouble["answer"]
    assert (status["refresh"]["checked"], status["refresh"]["unreached"]) == (0, 5)
    assert api.post(f"{root}/host/remove", host=HOST)["troubles"][0]["is_gone"]
    web.overrides.clear()
    api.post(f"{root}/retry-hosts")
    crawler.run(patience=0)
    status = api.get(f"{root}/status")
    assert (status["state"], status["troubles"], status["refresh"]["checked"]) == ("finished", [], 5)
    api.post(f"{root}/host/remove", host=HOST, expect=409)


def test_trouble_is_told_once_and_the_finish_reports_the_refresh(crawler, web, keeper, pages, hook):
    keeper.refresh()
    crawler.keep_running(3600)
    StallMonitor(None).check()
    assert events(hook) == ["trouble"]
    for part in (ROOT, "Bald zurück", "5 URLs wait", "tried next", "The refresh failed"):
        assert part in hook.received[0]["text"]
    web.overrides.clear()
    web.page(pages[1], "news")
    crawler.keep_running(7200)
    assert events(hook) == ["trouble", "finished"]
    assert hook.received[1]["reason"] == "The refresh checked 5 URLs: 1 changed, 0 new, 0 gone."


def test_a_seeds_host_is_told_of_while_the_rest_of_the_crawl_goes_on(crawler, web, hook):
    web.site("http://b.test", 3)
    break_site(web, HOST, "502")
    crawler.crawl_from(ROOT, "b.test", disallowed=["b.test#1"])
    crawler.keep_running(200)
    assert not Crawl.objects.get().waiting_since and not events(hook)
    for _ in range(2):
        StallMonitor(None).check()
    assert events(hook) == ["trouble"] and "HTTP 502" in hook.received[0]["reason"]
