import random

import networkx
import pytest

from crawladmin.search.index.schema import key_of
from crawladmin.search.query import reader
from tests.support.web import Reply, redirect, text


def link(url, anchor="page", rel=""):
    return f'<a href="{url}" rel="{rel}">{anchor}</a> '


def test_the_words_of_links_that_count_find_their_targets(crawler, web, find, ask):
    target, other = web.page("http://a.test/t"), web.page("http://a.test/u")
    web["http://a.test/robots.txt"] = text("User-agent: *\nDisallow: /secret")
    web["http://a.test/old"], web["http://a.test/now"] = redirect(target), redirect(target, 302)
    web["http://a.test/spam"] = f"casino {link(target, 'filtered')}"
    web["http://a.test/raw"] = Reply(b"x", content_type="image/png", headers={"X-Robots-Tag": "noindex"})
    web["http://a.test/"] = "<meta name=robots content=noindex><p>" + "<p>".join(
        [
            f"To see Mount Everest {link(target, 'click here')}",
            link("/old", "moved"),
            link("/now", "briefly"),
            link(other, "distrusted", "nofollow"),
            link("/spam"),
            *(link(path, "summit photo") for path in ("/k2.jpg", "/secret/k2.jpg", "/raw")),
        ]
    )
    crawler.crawl_from("a.test", other, word_filter="casino:NOPROCESS")
    assert find("everest") == find("moved") == find("briefly") == [target]
    assert find("distrusted") == find("filtered") == []
    assert [(each.page.url, each.page.is_file) for each in ask("summit").results] == [
        ("http://a.test/k2.jpg", True)
    ]


def test_pagerank_agrees_with_networkx(crawler, web, ask, monkeypatch):
    monkeypatch.setattr("crawladmin.search.links.partitions.PAGES_PER_PARTITION", 7)
    monkeypatch.setattr("crawladmin.search.links.batches.LINKS_AT_ONCE", 10)
    chance, pages = random.Random(2), [f"http://s{number}.test/" for number in range(20)]
    links = {page: sorted(set(chance.sample(pages, chance.randint(0, 5))) - {page}) for page in pages}
    crawler.crawl_from(*(web.page(page, links=links[page]) for page in pages))
    ask("")
    with reader.reading(crawler.crawl.pk) as index:
        ranks = dict(zip(index.links.graph.keys.tolist(), index.links.graph.ranks / 20, strict=True))
    expected = networkx.pagerank(networkx.DiGraph(links), tol=1e-9)
    assert {page: ranks[key_of(page)] for page in pages} == pytest.approx(expected, rel=1e-3)


def test_one_site_repeating_a_link_loses_to_a_few_sites(crawler, web, find):
    pushed, liked = web.page("http://pushed.test/", "widgets"), web.page("http://liked.test/", "widgets")
    pushers = [web.page(f"http://loud.test/{number}", link(pushed, "widgets")) for number in range(20)]
    fans = [web.page(f"http://fan{number}.test/", link(liked, "widgets")) for number in range(3)]
    crawler.crawl_from(pushed, liked, *pushers, *fans)
    assert find("widgets")[0] == liked


def test_jaguar_splits_into_topics_and_experts_beat_a_link_farm(crawler, web, ask, find):
    def pages(name, words, count, links=()):
        return [web.page(f"http://{name}{number}.test/", words, links) for number in range(count)]

    cats, cars = pages("cat", "jaguar animal", 4), pages("car", "jaguar sedan", 4)
    experts = pages("zoo", "jaguar animal", 3, cats) + pages("garage", "jaguar sedan", 3, cars)
    spam = web.page("http://spam.test/", "jaguar jaguar deals")
    farm = pages("farm", "jaguar deals", 10, [spam, *(f"http://farm{number}.test/" for number in range(10))])
    crawler.crawl_from(*cats, *cars, *experts, spam, *farm, *pages("other", "recipes", 10, [spam]))
    answer = ask("jaguar")
    topics = {topic.label.split(",")[0]: topic.id for topic in answer.topics}
    assert set(find("jaguar")[:8]) == {*cats, *cars}
    assert set(find("jaguar", topic=topics["animal"])) == {*cats, *experts[:3]}
    assert set(find("jaguar", topic=topics["sedan"])) == {*cars, *experts[3:]}
    assert {each.url for each in answer.experts} == set(experts)


def test_ranks_become_the_credit_of_queued_urls(crawler, web, ask):
    web["http://slow.test/robots.txt"] = text("", 503)
    popular, plain = "http://slow.test/popular", "http://slow.test/plain"
    first = web.page("http://a.test/", links=[popular, plain])
    crawler.create(first, web.page("http://b.test/", links=[popular]), order="importance", scope="web")
    crawler.run()
    ask("")
    assert [crawler.row(url).credit for url in (popular, plain)] == pytest.approx([1.275, 0.425], rel=0.01)
