"""Deleting and purging give space back, of the database and of the index."""

import base64
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from crawladmin.crawls import control, jobs
from crawladmin.crawls.models import Job
from crawladmin.db import sql
from crawladmin.search.catch_up import catch_up
from crawladmin.search.index import storage
from crawladmin.search.service import search
from crawladmin.tuning.purge import order_purge
from tests.support import postgres
from tests.support.session import Session
from tests.support.waiting import wait_until
from tests.upgrade import released, sites

MB = 1000**2


def bulky_site(web, root, pages, page_bytes):
    """Its pages do not compress. Every other one is about a casino."""
    urls = [f"{root}/{number}" for number in range(pages)]
    for number, url in enumerate(urls):
        filling = base64.b64encode(os.urandom(page_bytes)).decode()
        web.page(url, "maple" + " casino" * (number % 2), head=f"<!--{filling}-->")
    return urls


def used_bytes():
    if postgres.SERVER_URL:
        return sql.rows("SELECT pg_total_relation_size('crawls_page')")[0][0]
    counts = "pragma_page_count, pragma_freelist_count, pragma_page_size"
    return sql.rows(f"SELECT (page_count - freelist_count) * page_size FROM {counts}")[0][0]


@postgres.needs_sqlite
@pytest.mark.slow
def test_a_deletion_on_a_full_disk_frees_a_released_database_and_all_else_goes_on(product, web, small_disk):
    sites.build(web, edited=True)
    token = released.install(product, seconds_ago=60)["tokens"]["admin"]
    admin = Session(product.start("--workers", 1), token)

    def start_crawl(name, seeds):
        settings = {"seeds": seeds, "proxy": web.proxy, "delay_seconds": 0}
        crawl_id = admin.call("POST", "/crawls", {"name": name, "settings": settings}, expect=201)["id"]
        admin.call("POST", f"/crawls/{crawl_id}/start")
        return crawl_id

    def is_done(crawl_id):
        status = admin.status(crawl_id)
        is_ranked = (small_disk / f"search/{crawl_id}/links.json").exists()
        return status["state"] == "finished" and is_ranked and not status["jobs"]

    doomed = start_crawl("doomed", bulky_site(web, "http://doomed.test", 80, 200_000))
    wait_until(lambda: is_done(doomed))
    kept = start_crawl("kept", kept_pages := bulky_site(web, "http://kept.test", 100, 200_000))
    wait_until(lambda: is_done(kept))
    wait_until(lambda: (small_disk / "crawladmin.sqlite3").stat().st_size > 36 * MB)

    with (small_disk / "ballast").open("wb", buffering=0) as ballast:

        def has_failed():
            (small_disk / f"search/{kept}/links.json").unlink(missing_ok=True)
            with suppress(OSError):
                while ballast.write(bytes(MB)):
                    pass
            return any(job["kind"] == "links" and job["error"] for job in admin.status(kept)["jobs"])

        wait_until(has_failed)
    waiting = start_crawl("waiting", [web.page("http://waiting.test/")])
    admin.call("DELETE", f"/crawls/{doomed}", expect=204)

    wait_until(lambda: is_done(waiting) and is_done(kept))
    wait_until(lambda: shutil.disk_usage(small_disk).free > 14 * MB)
    assert product.rows("PRAGMA integrity_check") == [("ok",)]
    assert admin.search(kept, "maple").keys() == set(kept_pages)


@postgres.needs_sqlite
def test_start_shrinks_a_new_database_that_was_left_with_free_pages(product):
    product.rows("CREATE TABLE gone AS SELECT zeroblob(40000000)")
    product.rows("DROP TABLE gone")
    assert product.rows("PRAGMA auto_vacuum") == [(2,)]
    product.start("--workers", 1)
    wait_until(lambda: (product.data / "crawladmin.sqlite3").stat().st_size < 3 * MB)


def test_a_purge_frees_small_pages_and_their_words_in_the_index(crawler, web):
    crawler.crawl_from(*bulky_site(web, "http://a.test", 40, 60_000 if postgres.SERVER_URL else 2000))
    catch_up(crawler.crawl.pk)
    crawler.edit(word_filter="casino:NOPROCESS")
    catch_up(crawler.crawl.pk)
    before = used_bytes()
    assert storage.count_entries(crawler.crawl.pk) == 40
    job = order_purge(crawler.crawl)
    crawler.run_jobs()
    catch_up(crawler.crawl.pk)
    assert before - used_bytes() > 0.7 * Job.objects.get(pk=job.pk).result["bytes"] > 0
    assert storage.count_entries(crawler.crawl.pk) == search([crawler.crawl.pk], "maple").total == 20


@postgres.needs_postgresql
def test_postgresql_shrinks_the_tables_that_a_deletion_left_small(crawler, web):
    crawler.crawl_from(*bulky_site(web, "http://a.test", 20, 100_000), name="doomed")
    doomed = crawler.crawl
    crawler.crawl_from(*bulky_site(web, "http://b.test", 2, 100_000))
    before = used_bytes()
    control.delete(doomed)
    crawler.run_jobs()
    assert used_bytes() < before / 4 and len(crawler.having("indexed")) == 2


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="only Linux lists mapped files")
def test_a_process_that_searched_a_deleted_crawl_lets_go_of_its_files(crawler, web):
    web.site("http://a.test", 2, text="maple")
    crawler.crawl_from("a.test")
    catch_up(crawler.crawl.pk)
    folder = str(storage.folder_of(crawler.crawl.pk))
    assert search([crawler.crawl.pk], "maple").total == 3 and folder in Path("/proc/self/maps").read_text()
    control.delete(crawler.crawl)
    jobs.run_job(jobs.open_jobs()[0][0])
    wait_until(lambda: folder not in Path("/proc/self/maps").read_text())


@postgres.needs_sqlite
@pytest.mark.slow
def test_a_log_that_the_disk_cannot_take_is_kept_and_the_error_says_how_much_to_free(product, small_disk):
    product.run("export", "nothing", check=False)
    (small_disk / "ballast").write_bytes(bytes(25 * MB))
    fill = (
        "import os, sqlite3, sys; database = sqlite3.connect(sys.argv[1], isolation_level=None); "
        "database.executescript('PRAGMA wal_autocheckpoint = 0; CREATE TABLE big AS SELECT zeroblob(2e7)'); "
        "os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", fill, small_disk / "crawladmin.sqlite3"], check=True)
    with (small_disk / "more").open("wb", buffering=0) as more, suppress(OSError):
        while more.write(bytes(4096)):
            pass
    crawl_file = product.crawl_file(product.web.page("http://a.test/"))
    needed = int(
        re.search(r"is full. Free (\d+) MB", product.run("crawl", crawl_file, check=False).stderr)[1]
    )
    os.truncate(small_disk / "ballast", (25 - needed) * MB)
    product.run("crawl", crawl_file)
    assert product.rows("SELECT COUNT(*) FROM big") == [(1,)]
