import gc
import weakref
from contextlib import ExitStack

import pytest

from crawladmin.crawling.shifts import shift
from crawladmin.db.file_locks import try_file_lock
from crawladmin.frontier.evaluator import Evaluator
from tests.support import postgres
from tests.support.waiting import wait_until
from tests.support.web import html, prose


def test_a_stored_batch_is_freed_without_waiting_for_the_garbage_collector(crawler, web, monkeypatch):
    frontiers, open_as_usual = [], Evaluator.__init__

    def noting(frontier, *arguments, **options):
        open_as_usual(frontier, *arguments, **options)
        frontiers.extend([weakref.ref(frontier), weakref.ref(frontier.rows)])

    monkeypatch.setattr(Evaluator, "__init__", noting)
    pages = web.site("http://a.test", 5)
    gc.disable()
    try:
        crawler.crawl_from(pages[0])
        kept = [each() for each in frontiers if each()]
    finally:
        gc.enable()
    assert crawler.having("indexed") == set(pages)
    assert frontiers and not kept


@pytest.mark.skipif(bool(postgres.SERVER_URL), reason="PostgreSQL takes several writers at once")
def test_a_shift_fetches_on_while_another_stores_but_does_not_wait_for_ever(crawler, web, monkeypatch):
    other_shift, batches, store_as_usual = ExitStack(), [], shift.store_batch
    pages = [web.page(f"http://a.test/{number}", delay=0.03) for number in range(3)]

    def once_the_other_is_storing(request):
        wait_until(lambda: other_shift.enter_context(try_file_lock(shift.STORING_LOCK)))
        return html(prose(request.url))

    def noting(frontier_of, visits, record):
        batches.append(len(visits))
        other_shift.close()
        store_as_usual(frontier_of, visits, record)

    web[pages[0]] = once_the_other_is_storing
    monkeypatch.setattr(shift, "BATCH_SECONDS", 0.01)
    monkeypatch.setattr(shift, "store_batch", noting)
    crawler.crawl_from(*pages)
    assert crawler.having("indexed") == set(pages)
    assert batches == [1, 3]  # robots.txt, then every page at once
