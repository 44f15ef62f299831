"""Bad bodies, a lost index and a full disk, under the real commands."""

import gzip
import itertools
import shutil

import pytest

from tests.support import postgres
from tests.support.waiting import PATIENCE, wait_until
from tests.support.web import Reply


@pytest.mark.slow
def test_bad_bodies_end_as_their_own_outcomes_and_a_deleted_index_comes_back(product, web):
    pages = web.site("http://a.test", 6)
    bad = {
        pages[1]: (Reply(gzip.compress(bytes(40_000_000), 1), headers={"Content-Encoding": "gzip"}), "limit"),
        pages[2]: (Reply(itertools.repeat(b"x" * 65536), content_type="audio/mpeg"), "unsupported"),
        pages[3]: (Reply(b"%PDF-1.7 and then nothing", content_type="application/pdf"), "failed"),
    }
    web.routes.update({url: reply for url, (reply, _) in bad.items()})
    web.page(pages[5], "quince")
    product.run("crawl", product.crawl_file("a.test"))
    assert product.outcomes() == dict.fromkeys(pages, "indexed") | {url: each[1] for url, each in bad.items()}
    assert sorted(web.requested()) == sorted(pages)
    shutil.rmtree(product.data / "search")
    assert [hit["url"] for hit in product.search("quince")["results"]] == [pages[5]]


@postgres.needs_sqlite
def test_a_nearly_full_disk_pauses_the_crawl_until_there_is_room(product, web, small_disk):
    pages = web.site("http://a.test", 10)
    ballast = small_disk / "ballast"
    ballast.write_bytes(bytes(52_000_000))
    run = product.launch("crawl", product.crawl_file("a.test"))
    wait_until(lambda: "The disk is nearly full" in run.log.read_text())
    assert not web.log
    ballast.unlink()
    assert run.wait(PATIENCE) == 0
    assert product.outcomes() == dict.fromkeys(pages, "indexed")
