"""PostgreSQL refuses NUL in text, and index keys past 2,704 bytes. SQLite takes both."""

import random
import string

from tests.support import postgres
from tests.support.web import Reply, html, prose, redirect, text


def incompressible(length, seed=0):
    return "".join(random.Random(seed).choices(string.ascii_lowercase + string.digits, k=length))


def test_nul_anywhere_in_an_answer_costs_nothing(crawler, web):
    web["http://a.test/robots.txt"] = text("User-agent: *\nDisallow: /no\0pe\nSitemap: /\0")
    page = html(f"{prose('nul')} a\0b &#0;", ["/x\0y", "/plain", "/moved", "/type"], title="ti\0tle")
    web["http://a.test/"] = Reply(f'<html lang="e\0n">{page}', headers={"X-Odd": "a\0b", "ETag": '"\0"'})
    web["http://a.test/plain"] = text(f"{prose('plain') * 9} \0")
    web["http://a.test/moved"] = redirect("mailto:\0", 302, **{"Set-Cookie": "a=\0"})
    web["http://a.test/type"] = Reply("x", content_type="odd/\0")
    outcomes = crawler.crawl_from("a.test")
    assert outcomes["http://a.test/"] == "indexed"
    assert not [url for url in outcomes if "could not be stored" in crawler.reason(url)]


def test_addresses_longer_than_an_index_key_have_their_outcomes(crawler, web):
    long, longest = f"http://a.test/{incompressible(2030)}", f"http://a.test/{incompressible(9000, 1)}"
    frames = f'<iframe src="{longest}"></iframe><iframe src="/moved"></iframe>'
    web.page("http://a.test/", frames, [web.page(long), longest])
    web["http://a.test/moved"] = redirect(f"{longest}/moved")
    outcomes = crawler.crawl_from("a.test")
    assert [outcomes[url] for url in ("http://a.test/", long, "http://a.test/moved")] == [
        "indexed",
        "indexed",
        "redirect",
    ]
    assert len(outcomes) == 5 and "queued" not in outcomes.values()


@postgres.needs_postgresql
def test_a_value_that_no_index_can_hold_costs_one_page_alone(crawler, web):
    path = incompressible(2000)
    web.page("http://a.test/", links=["/bad", web.page("http://a.test/good")])
    web.page("http://a.test/bad", links=[f"/{path}"])
    quotas = [f"a.test/{path[:1900]}#5", f"a.test/*{path[100:]}#5", f"a.test/*{path[950:]}#5"]
    outcomes = crawler.crawl_from("a.test", disallowed=quotas)
    assert outcomes["http://a.test/good"] == "indexed"
    assert crawler.row("http://a.test/bad").result
