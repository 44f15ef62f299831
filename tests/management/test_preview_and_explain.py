import json

import pytest


@pytest.mark.slow
def test_a_rule_is_previewed_explained_and_applied_to_search_with_no_request(product, web):
    pages = web.site("http://a.test", 4)
    web.page(pages[1], "casino")
    product.run("crawl", product.crawl_file("a.test"))
    file = product.crawl_file("a.test", word_filter="casino:NOPROCESS")
    assert "Pages that leave the index: 1\n" in product.run("preview", file).stdout
    assert (
        json.loads(product.run("preview", file, "--json").stdout)["leave_index"]["samples"][0]["url"]
        == pages[1]
    )
    assert product.search("casino")["total"] == 1
    product.run("crawl", file)
    assert product.search("casino")["total"] == 0
    answer = json.loads(product.run("explain", "test", "A.test/p0#top", "--json").stdout)
    assert (answer["outcome"], answer["reason"]) == ("filtered", "word filter rule casino:NOPROCESS")
    assert "fired  casino:NOPROCESS  (casino × 1)" in product.run("explain", "test", pages[1]).stdout
    assert (
        "not an http or https address" in product.run("explain", "test", "ftp://a.test", check=False).stderr
    )
    assert len(web.log) == 6
