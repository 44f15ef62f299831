import signal

import pytest

from tests.support.product import descendants, living
from tests.support.waiting import PATIENCE, wait_until
from tests.support.web import HANG_UP


def test_a_crawl_returns_with_everything_searchable_and_a_second_run_requests_nothing(product, web):
    pages = web.site("http://a.test", 20)
    web.page(pages[5], "quince")
    file = product.crawl_file("a.test")
    done = product.run("crawl", file)
    assert done.stdout == "" and "21 indexed" in done.stderr
    assert [hit["url"] for hit in product.search("quince")["results"]] == [pages[5]]
    product.run("crawl", file)
    assert len(web.log) == 22


@pytest.mark.slow
def test_max_seconds_pauses_and_the_next_run_goes_on_with_the_new_file(product, web):
    pages = web.site("http://a.test", 12)
    file = product.crawl_file("a.test", disallowed=["a.test#5"])
    # The time includes starting the workers, so a slow machine needs a longer one to use up the quota.
    for seconds in (8, 24, 72):
        done = product.run("crawl", file, "--max-seconds", seconds)
        assert "test is paused" in done.stderr
        if len(web.requested()) == 5:
            break
    assert "is paused: 8 queued, 5 indexed" in done.stderr
    product.run("crawl", product.crawl_file("a.test"))
    assert sorted(web.requested()) == sorted(pages)


@pytest.mark.slow
def test_a_dead_host_that_is_no_seeds_is_reported_and_keeps_its_urls(product, web):
    web["http://dead.test/robots.txt"] = HANG_UP
    web.page("http://a.test/", links=["http://dead.test/"])
    done = product.run("crawl", product.crawl_file("a.test", scope="web"))
    assert "test is waiting" in done.stderr and "http://dead.test is in trouble" in done.stderr
    assert product.outcomes() == {"http://a.test/": "indexed", "http://dead.test/": "queued"}
    assert len(web.requests("dead.test")) <= 5


@pytest.mark.slow
def test_two_commands_take_turns_at_one_host_and_keep_its_pause(product, web):
    pages = web.site("http://a.test", 50, delay=0.005)
    runs = [
        product.launch("crawl", product.crawl_file("a.test", name=name, delay_seconds=0.1)) for name in "xy"
    ]
    assert [run.wait(PATIENCE) for run in runs] == [0, 0]
    assert sorted(web.requested()) == sorted(pages * 2)
    assert min(web.pauses("a.test")) >= 0.1
    assert (
        web.requested().index(pages[-1]) > [n for n, url in enumerate(web.requested()) if url == pages[0]][1]
    )


@pytest.mark.slow
def test_its_workers_fetch_only_its_own_crawl(product, web):
    web.site("http://other.test", 200)
    abandoned = product.launch("crawl", product.crawl_file("other.test", name="other", delay_seconds=0.05))
    wait_until(lambda: len(web.log) > 3)
    workers = descendants(abandoned.pid)
    abandoned.kill()
    wait_until(lambda: not living(workers))
    before = len(web.requests("other.test"))
    product.run("crawl", product.crawl_file(web.site("http://a.test", 30)[0], delay_seconds=0.2))
    assert len(web.requests("other.test")) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_an_interrupted_crawl_is_paused_and_repeats_no_request(product, web, number):
    pages = web.site("http://a.test", 60)
    file = product.crawl_file("a.test", delay_seconds=0.03)
    run = product.launch("crawl", file)
    wait_until(lambda: len(web.log) > 10)
    run.send_signal(number)
    assert run.wait(PATIENCE) == 130 and "is paused" in run.log.read_text()
    product.run("crawl", file)
    assert sorted(web.requested()) == sorted(pages)


def test_a_bad_file_names_its_line_and_changes_nothing(product, web):
    file = product.folder / "bad.toml"
    file.write_text('name = "bad"\nseeds = ["a.test"]\nmax_page = 3\n')
    done = product.run("crawl", file, check=False)
    assert done.returncode == 1
    assert f"{file}, line 3: max_page: unknown option; did you mean max_pages?" in done.stderr
    assert "no crawls" in product.run("export", "bad", check=False).stderr
    assert "Cannot read missing.toml" in product.run("crawl", "missing.toml", check=False).stderr
