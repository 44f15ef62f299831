import gzip
import random
import tracemalloc
import zlib

import brotli
import pytest
import zstandard

from fetcher.download import FailureKind
from tests.support.raw_server import answer, drip, then_close

PAGE = random.Random(1).randbytes(200_000).hex().encode()
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
PACKERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "Deflate": lambda data: zlib.compress(data, wbits=-15),
    "br": lambda data: brotli.compress(data, quality=4),
    "zstd": zstandard.compress,
    "gzip, utf-8": gzip.compress,
    "deflate, gzip": lambda data: gzip.compress(zlib.compress(data)),
}


def packed(coding, data):
    return answer(data, f"Content-Encoding: {coding}")


@pytest.mark.parametrize("coding", PACKERS)
def test_compressed_body_is_decoded_and_a_cut_off_one_fails(serve, client, coding):
    data = PACKERS[coding](PAGE)
    server = serve(packed(coding, data), packed(coding, b""), packed(coding, data[: len(data) // 2]))
    assert client.get(server.url).body == PAGE
    assert client.get(server.url).body == b""
    failure = client.get(server.url)
    assert (failure.kind, failure.status) == (FailureKind.BROKEN_BODY, 200)
    assert len(server.connections) == 1


@pytest.mark.parametrize("coding", PACKERS)
def test_compression_bomb_stops_at_the_limit(serve, client, coding):
    server = serve(packed(coding, PACKERS[coding](bytes(30_000_000))))
    tracemalloc.start()
    failure = client.get(server.url, max_bytes=2**20)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (failure.kind, failure.reason) == (FailureKind.TOO_LARGE, "larger than 1 MB")
    assert peak < 10_000_000


@pytest.mark.parametrize(
    "reply",
    [
        packed("none", b"hello"),
        packed("gzip", gzip.compress(b"hel") + gzip.compress(b"lo") + b"\n<!-- cached -->"),
        CHUNKED + b"2\r\nhe\r\n3;x=y\r\nllo\r\n0\r\nTrailer: 1\r\n\r\n",
        b"HTTP/1.0 200\n\nhello",
        answer(b"hello", "Content-Length: 5"),
        answer(b"hello", "Content-Length: 3"),
        answer(b"5\r\nhello\r\n0\r\n\r\n", "Transfer-Encoding: identity, chunked"),
    ],
)
def test_body_is_read_however_it_is_framed(serve, client, reply):
    assert client.get(serve(then_close(reply)).url, max_bytes=5).body == b"hello"


@pytest.mark.parametrize(
    "reply",
    [
        answer()[:-1],
        CHUNKED + b"5\r\nhello\r\n",
        CHUNKED + b"zz\r\n",
        packed("gzip", b"plain"),
        packed("gzip", gzip.compress(b"hello")[:-1]),
        packed("gzip", gzip.compress(b"hel") + gzip.compress(b"lo")[:12]),
        packed("compress", b"x"),
    ],
)
def test_short_or_garbled_body_fails(serve, client, reply):
    assert client.get(serve(then_close(reply)).url).kind is FailureKind.BROKEN_BODY


@pytest.mark.parametrize("coding", PACKERS)
def test_compressed_body_may_arrive_a_byte_at_a_time(serve, client, coding):
    chunks = b"".join(b"1\r\n%c\r\n" % byte for byte in PACKERS[coding](b"hello" * 50_000))
    head = CHUNKED[:-2] + f"Content-Encoding: {coding}\r\n\r\n".encode()
    assert client.get(serve(head + chunks + b"0\r\n\r\n").url).body == b"hello" * 50_000


@pytest.mark.parametrize("coding", PACKERS)
def test_truncated_compressed_body_keeps_its_start(serve, client, coding):
    server = serve(packed(coding, PACKERS[coding](PAGE * 2)))
    body = client.get(server.url, max_bytes=150_000, truncate=True).body
    assert body == PAGE[:150_000]


def test_every_zstd_frame_is_decoded(serve, client):
    frames = zstandard.compress(b"hel") + zstandard.compress(b"lo")
    assert client.get(serve(packed("zstd", frames)).url).body == b"hello"


def test_bomb_between_two_codings_is_stopped(serve, client):
    padded = gzip.compress(b"hello") + bytes(40_000_000)
    assert client.get(serve(packed("gzip, gzip", gzip.compress(padded))).url).kind is FailureKind.TOO_LARGE


@pytest.mark.parametrize("status", ["204 No Content", "304 Not Modified"])
def test_answer_that_can_have_no_body_is_not_waited_on(serve, client, status):
    server = serve(f"HTTP/1.1 {status}\r\nTransfer-Encoding: chunked\r\n\r\n".encode())
    assert [client.get(server.url).status for _ in range(2)] == [int(status[:3])] * 2
    assert len(server.connections) == 1


def test_declared_length_over_the_limit_fails_unread(serve, client):
    failure = client.get(serve(b"HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\n").url)
    assert (failure.kind, failure.reason) == (FailureKind.TOO_LARGE, "larger than 32 MB")


def test_truncated_body_keeps_its_start_and_spoils_no_later_request(serve, client):
    server = serve(answer(PAGE), answer())
    assert client.get(server.url, max_bytes=10, truncate=True).body == PAGE[:10]
    assert client.get(server.url).body == b"hello"


@pytest.mark.parametrize("framing", [b"", b"Content-Length: 9999\r\n", b"Transfer-Encoding: chunked\r\n"])
def test_unwanted_endless_body_is_left_unread(serve, client, framing):
    server = serve(
        drip(b"HTTP/1.1 200 OK\r\nContent-Type: audio/mpeg\r\n" + framing + b"\r\n", b"1\r\nx\r\n")
    )
    response = client.get(server.url, wants_body=lambda content_type: content_type != "audio/mpeg")
    assert (response.status, response.body) == (200, None)


def test_fault_in_the_callers_function_is_a_failure(serve, client):
    assert "unexpected" in client.get(serve(answer()).url, wants_body=lambda content_type: 1 / 0).reason
