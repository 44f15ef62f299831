import gzip
import random
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import brotli
import pytest

from fetcher.download import Access, FailureKind, Request, body
from fetcher.download.buffer import BUDGET, BodyBuffer
from tests.support.raw_server import answer, drip, then_close

MB = 2**20
LARGE = random.Random(1).randbytes(3 * MB)
UNFRAMED = b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"


@pytest.fixture(params=["room on disk", "a full disk"])
def budget(request, monkeypatch, tmp_path):
    monkeypatch.setattr(BUDGET, "free_bytes", MB)
    monkeypatch.setattr(BUDGET, "folder", tmp_path)
    monkeypatch.setattr(BUDGET, "disk_reserve", 0 if request.param == "room on disk" else 2**70)
    yield
    assert BUDGET.free_bytes == MB and not list(tmp_path.iterdir())


@pytest.fixture
def no_room(serve, client, monkeypatch):
    """A body that holds the overdraft until it is closed, with no budget and no disk for any other."""
    monkeypatch.setattr(BUDGET, "free_bytes", 0)
    monkeypatch.setattr(BUDGET, "disk_reserve", 2**70)
    with closing(BodyBuffer()) as hog:
        request = Request(serve(answer(LARGE)).url, Access("TestBot", ("127.0.0.0/8",)))
        client.downloader.download_into(request, hog)
        yield hog


def test_endless_bodies_and_bombs_share_the_budget(serve, client, budget):
    bomb = answer(gzip.compress(bytes(5 * MB)), "Content-Encoding: gzip")
    urls = [serve(bomb).url, serve(drip(UNFRAMED, LARGE[:MB], pause=0)).url] * 10
    tracemalloc.start()
    with ThreadPoolExecutor(len(urls)) as pool:
        kinds = {each.kind for each in pool.map(lambda url: client.get(url, max_bytes=4 * MB), urls)}
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert kinds == {FailureKind.TOO_LARGE} and peak < 20 * MB


def test_honest_large_bodies_all_arrive_whole(serve, client, budget):
    packed = answer(brotli.compress(LARGE, quality=1), "Content-Encoding: br")
    urls = [serve(answer(LARGE)).url, serve(packed).url] * 3
    with ThreadPoolExecutor(len(urls)) as pool:
        assert all(each.body == LARGE for each in pool.map(client.get, urls))


def test_waiting_for_room_holds_up_no_small_body_and_does_not_count_against_the_deadline(
    serve, client, no_room
):
    client.limit(total_seconds=1)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(client.get, serve(answer(LARGE)).url)
        assert client.get(serve(answer()).url).body == b"hello"
        time.sleep(1.2)
        assert not waiting.done()
        no_room.close()
        assert waiting.result().body == LARGE and waiting.result().seconds < 1


@pytest.mark.parametrize("start", [UNFRAMED, b"HTTP/1.1 200 OK\r\nContent-Length: 9000000\r\n\r\n"])
def test_a_body_that_may_have_been_cut_off_while_it_waited_is_neither_kept_nor_failed(
    serve, client, no_room, monkeypatch, start
):
    monkeypatch.setattr(body, "HARMLESS_WAIT_SECONDS", 0)
    threading.Timer(0.3, no_room.close).start()
    assert client.get(serve(then_close(start + LARGE)).url).kind is FailureKind.ABORTED


def test_a_waiting_download_ends_with_its_worker(serve, client, no_room):
    threading.Timer(0.2, client.downloader.close).start()
    assert client.get(serve(answer(LARGE)).url).kind is FailureKind.ABORTED
