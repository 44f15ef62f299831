import json
import shutil

import pytest


@pytest.fixture
def crawled(product, web):
    web.page("http://a.test/oak", "An oak tree drops acorns.", title="Oak \x1b[31m tree")
    web["http://a.test/"] = '<title>Trees</title><p>See the <a href="/oak">mighty one</a> and other plants.'
    product.run("crawl", product.crawl_file("a.test"))
    return product


def urls(answer):
    return [result["url"] for result in answer["results"]]


def test_crawl_returns_with_pages_and_anchors_searchable(crawled):
    queries = crawled.folder / "queries.txt"
    queries.write_bytes("\ufeffacorn\r\n\r\nmighty acorns\r\n(((\r\n".encode())
    output = crawled.run("search", "test", "--queries", queries, "--json").stdout
    stemmed, anchored, nonsense = map(json.loads, output.splitlines())
    assert (stemmed["query"], stemmed["total"]) == ("acorn", 1)
    assert set(stemmed["results"][0]) == {"url", "title", "snippet"}
    assert stemmed["results"][0]["snippet"].startswith("An oak tree drops acorns.")
    assert urls(anchored) == ["http://a.test/oak"]
    assert nonsense == {"query": "(((", "total": 0, "results": []}

    text = crawled.run("search", "test", "oak \x9b", "--why").stdout
    assert "1. Oak" in text and "Words on the page" in text
    assert "\x1b" not in text and "\x9b" not in text


def test_the_command_rebuilds_a_deleted_index(crawled):
    shutil.rmtree(crawled.data / "search")
    assert urls(crawled.search("mighty acorns")) == ["http://a.test/oak"]


def test_a_query_or_a_file_of_them_is_needed(product):
    done = product.run("search", "test", check=False)
    assert done.returncode != 0 and "either a QUERY or --queries" in done.stderr
