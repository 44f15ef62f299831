import pytest

from crawladmin.search.catch_up import catch_up
from crawladmin.search.service import search


@pytest.fixture
def ask(crawler):
    def answer(query, **options):
        catch_up(crawler.crawl.pk)
        return search([crawler.crawl.pk], query, **options)

    return answer


@pytest.fixture
def find(ask):
    return lambda query, **options: [each.page.url for each in ask(query, **options).results]
