import signal
import socket
import time

import pytest
import requests

from tests.support.product import Product, descendants, living
from tests.support.waiting import wait_until
from tests.support.web import Reply


def start_with_a_running_crawl(product, web):
    pages = web.site("http://a.test", 500)
    web.page("http://hangs.test/", delay=60)
    product.launch("crawl", product.crawl_file("a.test", "hangs.test", delay_seconds=0.02))
    wait_until(lambda: web.requested("a.test"))
    product.kill_launched()
    server = product.start()
    before = len(web.requested("a.test")), len(web.requested("hangs.test"))
    wait_until(
        lambda: len(web.requested("a.test")) > before[0] + 5 and len(web.requested("hangs.test")) > before[1]
    )
    return server, pages


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.slow
def test_a_running_crawl_goes_on_under_start_and_no_process_outlives_it(product, web, number):
    server, _ = start_with_a_running_crawl(product, web)
    processes = [server.pid, *descendants(server.pid)]
    assert len(processes) > 10
    sent_at = time.monotonic()
    server.send_signal(number)
    wait_until(lambda: not living(processes))
    assert time.monotonic() - sent_at < 5
    assert server.wait() == (-number if number == signal.SIGKILL else 0)


def test_the_first_start_makes_a_secret_and_listens_on_loopback_only(tmp_path, web):
    product = Product(tmp_path, web)
    try:
        server = product.start("--workers", 1)
        assert server.root.startswith("http://127.0.0.1:") and server.setup_link.startswith(server.root)
        assert requests.get(server.setup_link).status_code == 200
        assert "DEBUG" not in requests.get(f"{server.root}/no/such/page").text
        key = product.data / "secret_key"
        assert len(key.read_text()) >= 50 and key.stat().st_mode & 0o077 == 0
        assert "already running" in product.run("start", "--port", 0, check=False).stderr
    finally:
        product.close()


def test_a_busy_port_is_named(product):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = product.run("start", "--port", port, check=False)
    assert done.returncode == 1 and f"Port {port} is in use" in done.stderr


def test_a_data_folder_that_cannot_be_made_is_named(product):
    product.env["CRAWLADMIN_DATA_DIR"] = str(product.data / "secret_key" / "below")
    done = product.run("start", check=False)
    assert done.returncode == 1 and "name another in CRAWLADMIN_DATA_DIR" in done.stderr


@pytest.mark.slow
def test_a_small_crawl_is_not_crowded_out_by_a_big_one(product, web):
    web.fallback = lambda request: Reply(status=404) if request.path == "/robots.txt" else Reply(delay=0.3)
    product.start("--workers", 1)
    seeds = [f"h{host}.test/{number}" for host in range(300) for number in range(40)]
    product.launch("crawl", product.crawl_file(*seeds, name="big"), "--workers", 1)
    wait_until(lambda: len(web.log) > 400)
    pages = web.site("http://small.test", 20)
    product.launch("crawl", product.crawl_file(pages[0]), "--workers", 1)
    wait_until(lambda: len(web.requested("small.test")) == len(pages))
    assert len(web.requested()) < len(seeds)
