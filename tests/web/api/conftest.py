import pytest

from crawladmin.search.catch_up import catch_up
from crawladmin.web.shared.roles import Role
from tests.support.api import Api


@pytest.fixture(autouse=True)
def no_name_lookups(monkeypatch):
    """A save looks up the seeds of a crawl with no proxy, and tests stay on loopback."""
    monkeypatch.setattr("crawladmin.reports.live.seed_advice.resolve_seeds", lambda rules: {})


@pytest.fixture
def api(transactional_db):
    return Api(Role.OPERATOR)


@pytest.fixture
def root(crawler, web):
    """The path of a finished crawl with four pages, a dead link and a link out of scope."""
    web.page("http://a.test/", "maple", ["/hockey", "/syrup", "/casino", "/dead", "http://b.test/"])
    web.page("http://a.test/hockey", "maple hockey", title="Hockey")
    web.page("http://a.test/syrup", "maple syrup")
    web.page("http://a.test/casino", "casino casino")
    crawler.crawl_from("http://a.test/")
    catch_up(crawler.crawl.pk)
    return f"/crawls/{crawler.crawl.pk}"
