import pytest

from crawladmin.crawls.settings.options import OPTIONS
from crawladmin.crawls.settings.rows import settings_of
from crawladmin.web.shared.roles import Role
from tests.support.api import Api

ACCESS = "[a.test]\nlogin = me:hunter2"
UNENCRYPTED = {
    "option": "site_access",
    "message": "The login for http://a.test/ travels unencrypted. If the site has https, start the seed and "
    "its rule under Site Access with https://.",
    "fix": None,
}


@pytest.fixture
def path(crawler):
    proxy = crawler.web.proxy.replace("//", "//me:hunter2@")
    return f"/crawls/{crawler.create('a.test', max_depth=3, site_access=ACCESS, proxy=proxy).pk}/settings"


def test_secrets_are_masked_and_survive_a_round_trip(api, path):
    read = api.get(path)
    saved = api.call("PUT", path, read)
    assert saved == {"revision": 1, "changed": False, "advice": [UNENCRYPTED]}
    revisions = path.replace("settings", "revisions")
    assert "hunter2" not in str([read, saved, api.get(revisions), api.get(f"{revisions}/1")])


def test_a_patch_keeps_what_it_leaves_out_and_a_replacement_does_not(api, path, crawler):
    api.call("PATCH", path, {"settings": {"max_pages": 9, "delay_seconds": None}})
    patched = api.get(path)["settings"]
    assert (patched["max_depth"], patched["max_pages"], patched["delay_seconds"]) == (3, 9, 1)
    api.call("PUT", path, {"settings": {"seeds": ["b.test"]}})
    crawler.crawl.refresh_from_db()
    stored = settings_of(crawler.crawl)
    assert (stored.seeds, stored.max_depth) == ("b.test", None)
    assert "hunter2" in stored.proxy


def test_a_change_based_on_an_old_revision_is_refused(api, path):
    assert api.call("PATCH", path, {"revision": 1, "settings": {"max_depth": 4}})["revision"] == 2
    api.call("PATCH", path, {"revision": 1, "settings": {"max_depth": 5}}, 409)
    assert api.get(path)["settings"]["max_depth"] == 4


def test_errors_name_the_option_the_line_and_the_cause(api, path):
    (problem,) = api.call("PATCH", path, {"settings": {"word_filter": "a:NOINDEX\nb:NOPE"}}, 422)["problems"]
    assert (problem["option"], problem["line"]) == ("word_filter", 2)
    assert "NOPE" in problem["message"]
    assert "did you mean max_depth" in api.call("PATCH", path, {"settings": {"maxdepth": 1}}, 422)["detail"]
    assert api.call("PATCH", path, {"max_depth": 1}, 422)["problems"][0]["option"] == "max_depth"


@pytest.mark.parametrize(
    "change",
    [
        {"settings": {"proxy": None}},
        {"settings": {"ca_file": "/no/such/file"}},
        {"settings": {"private_networks": ["127.0.0.1"]}},
        {"fixes": [{"option": "private_networks", "line": "127.0.0.1"}]},
    ],
)
def test_an_operator_cannot_save_preview_or_try_an_administrators_option(api, path, change):
    api.call("PATCH", path, change, 403)
    api.post(path.replace("settings", "previews"), change, 403)
    api.post(path.replace("settings", "explain"), change | {"url": "a.test"}, 403)
    assert api.get(path)["revision"] == 1


def test_an_operator_gets_no_administrators_option_by_creating_cloning_or_restoring(api, path):
    root = path.removesuffix("/settings")
    api.post("/crawls", {"name": "x", "settings": {"seeds": "a.test", "private_networks": "127.0.0.1"}}, 403)
    copy = api.post(f"{root}/clone", {"name": "copy"}, 201)
    assert api.get(f"/crawls/{copy['id']}/settings")["settings"]["proxy"] == ""
    Api(Role.ADMINISTRATOR).call("PATCH", path, {"settings": {"proxy": None, "max_depth": 7}})
    assert api.post(f"{root}/revisions/1/restore")["left_as_they_are"] == ["Proxy"]
    restored = api.get(path)["settings"]
    assert (restored["proxy"], restored["max_depth"]) == ("", 3)


def test_the_schema_has_each_options_help_and_limits(api):
    described = api.get("/openapi.json")["components"]["schemas"]["Settings"]["properties"]
    assert list(described) == list(OPTIONS)
    assert all(described[name]["description"].startswith(OPTIONS[name].help_text) for name in OPTIONS)
    assert described["cycle_days"]["maximum"] == 3650
