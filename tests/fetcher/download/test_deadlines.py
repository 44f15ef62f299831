import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from fetcher.download import FailureKind
from tests.support.raw_server import answer, drip
from tests.support.waiting import wait_until

OPEN_BODY = b"HTTP/1.1 200 OK\r\n\r\n"


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX: ", OPEN_BODY])
def test_dripping_answer_ends_at_the_deadline(serve, client, start):
    client.limit(total_seconds=0.3)
    failure = client.get(serve(drip(start, b"x" * 1000)).url)
    assert (failure.kind, failure.reason) == (FailureKind.TOO_SLOW, "not finished after 0.3 seconds")


def test_dripping_tls_handshake_ends_at_the_deadline(serve, client):
    client.limit(total_seconds=0.5, connect_seconds=60)
    server = serve(drip(b"\x16\x03\x03\x30\x00"), speaks_first=True)
    failure = client.get(f"https://127.0.0.1:{server.port}/")
    assert failure.kind is FailureKind.TOO_SLOW
    assert failure.seconds < 30


def test_hopeless_drip_is_given_up_early(serve, client):
    client.limit(total_seconds=3)
    server = serve(drip(b"HTTP/1.1 200 OK\r\nContent-Length: 50000\r\n\r\n"))
    assert client.get(server.url).reason == "the body comes too slowly to finish in time"


@pytest.mark.parametrize(("reply", "kind"), [(b"", FailureKind.NO_ANSWER), (OPEN_BODY, FailureKind.TOO_SLOW)])
def test_silence_ends_at_the_idle_limit(serve, client, reply, kind):
    client.limit(idle_seconds=0.5)
    assert client.get(serve(reply).url).kind is kind


def test_nothing_is_sent_without_permission(serve, client):
    server = serve(answer())
    refused = client.get(server.url, admit=lambda address: address != "127.0.0.1")
    assert (refused.kind, refused.address) == (FailureKind.NOT_SENT, "127.0.0.1")
    client.may_send = False
    assert client.get(server.url).kind is FailureKind.NOT_SENT
    assert not server.connections


def test_permission_lost_while_connecting_sends_nothing(serve, client):
    def admit(address):
        client.may_send = False
        return True

    server = serve(answer())
    assert client.get(server.url, admit=admit).kind is FailureKind.NOT_SENT
    assert not server.requests


def test_downloads_in_flight_end_when_aborted_or_when_permission_is_lost(serve, client):
    server = serve(OPEN_BODY)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(client.get, server.url)
        wait_until(lambda: len(server.requests) == 1)
        client.downloader.abort()
        assert first.result(10).kind is FailureKind.ABORTED
        second = pool.submit(client.get, server.url)
        wait_until(lambda: len(server.requests) == 2)
        assert not second.done()
        client.may_send = False
        assert second.result(10).kind is FailureKind.ABORTED


def test_watchdog_thread_ends_when_idle(serve, client):
    before = set(threading.enumerate())
    client.get(serve(answer()).url)
    wait_until(lambda: all(each.name != "download-watchdog" for each in set(threading.enumerate()) - before))
