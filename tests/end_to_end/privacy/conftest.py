import pytest
from django.test import Client

from crawladmin.crawling.freshness.refresh import refresh_now
from crawladmin.search.catch_up import catch_up
from crawladmin.search.curation import publishing
from crawladmin.search.models import PublicSearch
from crawladmin.search.service import search
from crawladmin.web.shared.visitors import RateLimit


class Public:
    """A visitor's view of the crawler's present crawl."""

    def __init__(self, crawler):
        self.crawler = crawler

    def get(self, path, **query):
        publishing.publish(self.crawler.crawl)
        PublicSearch.objects.update(includes_cached=True, requests_per_minute=10_000)
        catch_up(self.crawler.crawl.pk)
        return Client().get(f"/public/{path}", query)

    def ask(self, query):
        return self.get("search.json", q=query).json()

    def find(self, query):
        """It also checks that the counts tell of no other result."""
        answer = self.ask(query)
        assert answer["total"] == sum(answer["facets"]["host"].values()) == len(answer["results"])
        return {each["url"] for each in answer["results"]}

    def cached(self, url):
        return self.get(f"cached/{self.crawler.row(url).pk}/")


@pytest.fixture
def public(crawler, monkeypatch):
    monkeypatch.setattr("crawladmin.web.search.views.RATE_LIMIT", RateLimit())
    return Public(crawler)


@pytest.fixture
def titles(crawler):
    """What a user with an account finds, by URL."""

    def found(query, *others):
        crawl_ids = [each.pk for each in (crawler.crawl, *others)]
        for crawl_id in crawl_ids:
            catch_up(crawl_id)
        answer = search(crawl_ids, query)
        assert answer.total == len(answer.results)
        return {each.page.url: each.page.title for each in answer.results}

    return found


@pytest.fixture
def refresh(crawler):
    def run():
        crawler.crawl.refresh_from_db()
        refresh_now(crawler.crawl)
        return crawler.run()

    return run
