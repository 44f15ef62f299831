import socket

from bs4 import BeautifulSoup

from crawladmin.crawls import jobs
from crawladmin.crawls.models import Job
from crawladmin.db import disk
from crawladmin.web.shared.roles import Role
from tests.support.sites import mirrored


def press(client, path, label):
    """Submits the button's form as a browser would, and gives the screen that follows."""
    button = BeautifulSoup(client.get(path).text, "html.parser").find("button", string=label)
    form = button.find_parent("form")
    fields = {each["name"]: each["value"] for each in [*form.select("input"), button] if each.get("name")}
    action = button.get("formaction", form["action"])
    return client.post(action, fields, follow=True, headers={"Referer": f"http://testserver{path}"})


def test_a_mirror_is_overruled_in_one_click_and_that_is_undone_in_another(crawler, web, admin):
    originals = mirrored(web, "http://the-original.test", "http://a-mirror.test")
    crawler.crawl_from("the-original.test/0", scope="web", delay_seconds=0.01)
    root = f"/crawls/{crawler.crawl.pk}"
    host = f"{root}/host/?host=a-mirror.test"
    assert "is no longer crawled" in admin.get(host).text
    assert len(web.requested("a-mirror.test")) < len(originals)
    assert "overruled" in press(admin, f"{root}/findings/", "Not a mirror").text
    crawler.run()
    assert len(web.requested("a-mirror.test")) == len(originals)
    assert "is crawled all the same" in admin.get(host).text
    assert "is no longer crawled" in press(admin, host, "Undo").text


def test_a_seed_that_turns_out_private_is_let_in_by_an_administrator_alone(crawler, web, log_in, monkeypatch):
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *more, **named: resolve("127.0.0.1", *more, **named))
    seed = web.page(web.root.replace("127.0.0.1", "intranet.test") + "/")
    crawler.crawl_from(seed, proxy="")
    dashboard, label = f"/crawls/{crawler.crawl.pk}/", "Allow the private address 127.0.0.1"
    page = log_in(Role.OPERATOR).get(dashboard).text
    assert f"The seed {seed}" in page and "An administrator can fix this" in page and label not in page
    assert f"The seed {seed}" not in press(log_in(Role.ADMINISTRATOR), dashboard, label).text
    assert crawler.run() == {seed: "indexed"}


def test_a_failed_job_is_shown_with_its_cause_until_it_is_tried_again(crawler, admin):
    dashboard = f"/crawls/{crawler.create('a.test').pk}/"
    job = Job.objects.get()
    Job.objects.update(stalls=jobs.MAX_STALLS)
    jobs.run_job(job.pk)
    assert "failed: its worker died" in admin.get(dashboard).text
    assert "its worker died" not in press(admin, dashboard, "Try again").text
    crawler.run_jobs()
    assert Job.objects.get(pk=job.pk).state == Job.State.DONE


def test_a_nearly_full_disk_is_shown_on_the_list_and_the_dashboard(crawler, admin, monkeypatch):
    paths = ("/", f"/crawls/{crawler.create('a.test').pk}/")
    assert not any("nearly full" in admin.get(path).text for path in paths)
    monkeypatch.setattr(disk, "MIN_FREE_BYTES", 10**18)
    monkeypatch.setattr(disk, "MIN_FREE_SHARE", 1.1)
    assert all("nearly full" in admin.get(path).text for path in paths)
