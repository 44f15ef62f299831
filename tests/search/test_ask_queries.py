import random

from crawladmin.search.results.highlighting import plain
from tests.support.web import Reply, text

OAK, ELM, CODE, TOKYO = "http://a.test/oak", "http://sub.b.test/elm", "http://c.test/", "http://jp.test/"


def plant(crawler, web):
    old = {"Last-Modified": "Tue, 05 May 2015 10:00:00 GMT"}
    web[OAK] = Reply(
        f'<html lang=en><title>Oak</title>Tall trees by the café<p>Next<p><a href="{ELM}">x</a>', headers=old
    )
    web[ELM] = "<html lang=de><title>Ulme</title>Häuser trees tall"
    web[CODE] = text("Call os.path.join in C++ and set work_mem.")
    web[TOKYO] = "<html lang=ja><title>案内</title>東京の天気は晴れ"
    crawler.crawl_from(OAK, ELM, CODE, TOKYO)


def test_each_operator_and_kind_of_word_finds_the_right_pages(crawler, web, find, ask):
    plant(crawler, web)
    expected = {
        "tall trees": {OAK, ELM},
        "“tall trees”": {OAK},
        "tall -CAFE": {ELM},
        "cafe OR work_mem": {OAK, CODE},
        "tree lang:en": {OAK},
        "haus": {ELM},
        "tall site:b.test": {ELM},
        "site:a.test/oa": {OAK},
        "filetype:txt": {CODE},
        "title:ulme": {ELM},
        "title:tall": set(),
        f"link:{ELM}": {OAK},
        "tall before:2016": {OAK},
        "tall after:2016-01-01": {ELM},
        "os.path.join c++": {CODE},
        "path.os": set(),
        "天気": {TOKYO},
        "気天": set(),
        "案内 -天気": set(),
        "tall -天気": {OAK, ELM},
    }
    assert {query: set(find(query)) for query in expected} == expected
    assert ask("tall tress").suggestion == "tall trees"
    assert dict(ask("tall").facets["language"]) == {"en": 1, "de": 1}
    assert [each.text for each in ask("cafe").results[0].snippet if each.is_match] == ["café"]
    assert "not a date" in ask("before:soon").notices[0]


def test_no_query_raises(crawler, web, ask):
    plant(crawler, web)
    parts = [
        *'"-(*\\\0 :東é\ud800',
        " OR ",
        "site:",
        "link:",
        "title:",
        "before:",
        "0000",
        "a.test/",
        "tall",
        " ",
    ]
    chance = random.Random(1)
    queries = ["".join(chance.choices(parts, k=chance.randint(1, 9))) for _ in range(150)]
    for query in [*queries, "(" * 9000, "a " * 900, "site:a.test/" + "é" * 300]:
        answer = ask(query)
        assert answer.total == len(answer.results)


def test_no_host_fills_the_first_page_and_pages_do_not_overlap(crawler, web, find):
    big = [web.page(f"http://big.test/{number}", "maple maple", title="maple") for number in range(14)]
    crawler.crawl_from(*big, web.page("http://small.test/", "maple"))
    assert "http://small.test/" in find("maple")
    assert len({*find("maple"), *find("maple", offset=10)}) == 15


def test_a_nosnippet_page_has_no_snippet(crawler, web, ask):
    crawler.crawl_from(web.page("http://a.test/", "maple", head='<meta name="robots" content="nosnippet">'))
    assert [plain(each.snippet) for each in ask("maple").results] == [""]
