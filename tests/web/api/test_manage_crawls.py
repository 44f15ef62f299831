from crawladmin.crawls.models import Supervisor
from crawladmin.db import clock


def test_a_crawl_is_created_cloned_made_default_and_deleted(api):
    first = api.post("/crawls", {"name": "one", "settings": {"seeds": ["a.test"]}}, 201)
    assert (first["state"], first["is_default"], first["counts"]["outcomes"]["queued"]) == ("new", True, 1)
    copy = api.post(f"/crawls/{first['id']}/clone", {"name": "two"}, 201)
    assert api.post(f"/crawls/{copy['id']}/make-default")["is_default"]
    assert [each["id"] for each in api.get("/crawls", name="two")["rows"]] == [copy["id"]]
    api.call("DELETE", f"/crawls/{first['id']}", expect=204)
    assert [each["name"] for each in api.get("/crawls")["rows"]] == ["two"]
    assert "no such crawl" in api.get(f"/crawls/{first['id']}", 404)["detail"]


def test_a_name_that_is_taken_is_refused(api, root):
    assert api.post(f"{root}/clone", {"name": "test"}, 422)["problems"][0]["option"] == "name"


def test_each_action_answers_with_the_new_state(api, crawler):
    root = f"/crawls/{crawler.create('a.test').pk}"
    states = [api.post(f"{root}/{action}")["state"] for action in ("start", "pause", "resume", "stop")]
    assert states == ["running", "paused", "running", "stopped"]


def test_a_refresh_asks_for_pages_again(api, root, crawler, web):
    api.post(f"{root}/refresh")
    crawler.run()
    assert web.requested().count("http://a.test/syrup") == 2


def test_a_crawl_at_its_disk_limit_does_not_start(api, root, crawler):
    crawler.edit(max_gigabytes=0.000001)
    assert "limit" in api.post(f"{root}/start", expect=409)["detail"]


def test_the_status_says_why_a_crawl_is_idle(api, crawler, web):
    web.site("http://a.test", 4)
    crawler.crawl_from("http://a.test/", disallowed=["a.test#2"])
    path = f"/crawls/{crawler.crawl.pk}/status"
    assert api.get(path)["idle"].startswith("No worker is alive")
    Supervisor.objects.create(machine="here", pid=1, workers=2, started_at=0, seen_at=clock.now())
    status = api.get(path)
    assert status["idle"].startswith("1 host at quota until")
    assert status["only_quota_backlog"]
    assert status["quotas"] == [{"line": "a.test#2", "used": 2, "limit": 2, "backlog": 3}]
