import pytest

from crawladmin.crawls.settings.rows import settings_of
from crawladmin.web.shared.roles import Role


class Screens:
    """One user's way round a crawl's screens. Redirects are followed."""

    def __init__(self, client, crawler):
        self.client, self.crawler = client, crawler

    def get(self, path, **query):
        return self.client.get(self._address(path), query, follow=True)

    def post(self, path, **fields):
        return self.client.post(self._address(path), fields, follow=True)

    def submit_options(self, path="options/", **changes):
        self.crawler.crawl.refresh_from_db()
        values = self.settings().masked().as_dict() | {"based_on": self.crawler.crawl.revision} | changes
        return self.post(path, **{name: value for name, value in values.items() if value is not None})

    def exact(self, preview):
        self.crawler.run_jobs()
        return self.get(f"preview/{preview.context['draft'].pk}/")

    def save(self, preview):
        page = self.post(f"preview/{preview.context['draft'].pk}/save/")
        self.crawler.run_jobs()
        return page

    def settings(self):
        self.crawler.crawl.refresh_from_db()
        return settings_of(self.crawler.crawl)

    def _address(self, path):
        return f"/crawls/{self.crawler.crawl.pk}/{path}"


@pytest.fixture
def screens(crawler, log_in):
    return Screens(log_in(Role.OPERATOR), crawler)


@pytest.fixture
def site(crawler, web):
    web.page("http://a.test/", links=["/good", "/junk/1", "/junk/2", "/lost", "http://b.test/"])
    web.page("http://a.test/good", "maple")
    web.page("http://a.test/junk/1", "casino casino bonus")
    web.page("http://a.test/junk/2", "casino")
    crawler.crawl_from("a.test")
