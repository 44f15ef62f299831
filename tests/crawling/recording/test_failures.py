import gzip
import itertools
import socket

import pytest

from crawladmin.crawling.recording import batch
from crawladmin.crawls.models import Origin, Visit
from crawladmin.frontier import FrontierTransaction
from fetcher import pipeline
from fetcher.parse.process import ParserProcess
from tests.support.web import HANG_UP, Reply, html, in_turn, prose, redirect

PAGE = html(prose("page", 2000))
GZIPPED = {"Content-Encoding": "gzip"}


@pytest.mark.parametrize(
    "trouble", [Reply(status=500), HANG_UP, Reply(gzip.compress(PAGE.encode())[:2000], headers=GZIPPED)]
)
def test_a_passing_failure_is_retried(crawler, web, trouble):
    web["http://a.test/"] = in_turn(trouble, Reply(gzip.compress(PAGE.encode()), headers=GZIPPED))
    assert crawler.crawl_from("a.test") == {"http://a.test/": "indexed"}
    assert len(web.requested()) == 2


@pytest.mark.parametrize(
    ("status", "outcome", "requests"),
    [(500, "failed", 3), (403, "failed", 1), (404, "gone", 1), (410, "gone", 1)],
)
def test_a_lasting_failure_ends_with_its_status(crawler, web, status, outcome, requests):
    pages = web.site("http://a.test", 3)
    web[pages[1]] = Reply(status=status)
    assert crawler.crawl_from("a.test") == dict.fromkeys(pages, "indexed") | {pages[1]: outcome}
    assert web.requested().count(pages[1]) == Visit.objects.filter(url__url=pages[1]).count() == requests
    assert len(web.requested()) == requests + 3
    assert crawler.reason(pages[1]).startswith(f"HTTP {status}")


def test_a_closed_port_does_not_hold_up_another_on_the_same_host(crawler, web):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        dead = f"http://127.0.0.1:{closed.getsockname()[1]}/"
        alive = web.page(f"{web.root}/")
        outcomes = crawler.crawl_from(dead, alive, proxy="", private_networks=["127.0.0.1"])
    assert outcomes == {dead: "queued", alive: "indexed"}
    assert Origin.objects.get(failures__gt=0).root == dead.rstrip("/")


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (lambda: Reply(itertools.repeat(b"x" * 65536), content_type="audio/mpeg"), "unsupported"),
        (lambda: Reply(itertools.repeat(b"<p>words</p>" * 65536)), "limit"),
        (lambda: Reply(gzip.compress(bytes(40_000_000), 1), headers=GZIPPED), "limit"),
        (lambda: Reply(b"%PDF-1.7 and then nothing", content_type="application/pdf"), "failed"),
    ],
)
def test_a_bad_body_costs_that_url_alone_and_one_request(crawler, web, reply, outcome):
    pages = web.site("http://a.test", 3)
    web[pages[1]] = reply()
    assert crawler.crawl_from("a.test") == dict.fromkeys(pages, "indexed") | {pages[1]: outcome}
    assert web.requested().count(pages[1]) == 1


def test_a_page_that_exhausts_the_parser_costs_that_page_alone(crawler, web, monkeypatch):
    parser = ParserProcess(cpu_seconds=0.5)
    monkeypatch.setattr(pipeline, "shared_parser", lambda heavy: parser)
    pages = web.site("http://a.test", 6)
    web[pages[2]] = "<div>" * 200_000
    assert crawler.crawl_from("a.test") == dict.fromkeys(pages, "indexed") | {pages[2]: "failed"}
    assert crawler.reason(pages[2]) == "reading it took more than 0.5 s"
    assert len(web.requested()) == len(pages)


def test_a_page_that_cannot_be_stored_does_not_spoil_its_batch(crawler, web, monkeypatch):
    pages = web.site("http://a.test", 6)
    store = FrontierTransaction.store_pages

    def store_or_fail(frontier, fetched):
        store(frontier, fetched)
        if pages[2] in [page.url.url for page in fetched]:
            raise ValueError("a fault of ours")

    monkeypatch.setattr(FrontierTransaction, "store_pages", store_or_fail)
    assert crawler.crawl_from("a.test") == dict.fromkeys(pages, "indexed") | {pages[2]: "failed"}


def failing_for(url, record):
    def record_or_fail(*arguments):
        if any(getattr(each, "url", "") == url for each in arguments):
            raise ValueError("a fault of ours")
        record(*arguments)

    return record_or_fail


def test_a_redirect_that_cannot_be_stored_fails_alone(crawler, web, monkeypatch):
    web["http://a.test/old"] = redirect("/new", 301)
    failing = failing_for("http://a.test/old", FrontierTransaction.record_redirect)
    monkeypatch.setattr(FrontierTransaction, "record_redirect", failing)
    outcomes = crawler.crawl_from(web.page("http://a.test/", links=["/old"]))
    assert outcomes == {"http://a.test/": "indexed", "http://a.test/old": "failed"}
    assert crawler.reason("http://a.test/old") == "it could not be stored"


def test_a_robots_txt_that_cannot_be_stored_holds_up_only_its_host(crawler, web, monkeypatch):
    monkeypatch.setattr(batch, "record_robots", failing_for("http://a.test/robots.txt", batch.record_robots))
    outcomes = crawler.crawl_from(web.page("http://a.test/"), web.page("http://b.test/"))
    assert outcomes == {"http://a.test/": "queued", "http://b.test/": "indexed"}
    assert "robots.txt could not be stored" in crawler.reason("http://a.test/")


def test_a_page_that_is_empty_without_javascript_is_reported_as_such(crawler, web):
    seeds = ["http://a.test/one", "http://a.test/two"]
    web.routes.update(
        dict.fromkeys(seeds, '<title>App</title><div id="root"></div><script src="/a.js"></script>')
    )
    assert crawler.crawl_from(*seeds) == dict.fromkeys(seeds, "unsupported")
    assert crawler.reason(seeds[1]) == "the page is empty without JavaScript"


def test_an_answer_with_no_content_is_not_indexed(crawler, web):
    web.routes.update({"http://a.test/200": Reply(), "http://a.test/204": Reply(status=204)})
    seeds = list(web.routes)
    assert crawler.crawl_from(*seeds) == dict.fromkeys(seeds, "unsupported")
    assert {crawler.reason(seed) for seed in seeds} == {"the answer has no content"}
