import gzip

import pytest

from fetcher.download import FailureKind, Response
from tests.support.raw_server import answer, then_close


def test_request_goes_out_exactly_as_given(serve, client, monkeypatch):
    server, bystander = serve(answer()), serve(answer())
    monkeypatch.setenv("http_proxy", bystander.url)
    client.get(server.url + "/50%-off%20%7e?a[]=1", headers={"accept": "text/plain"})
    (lines,) = server.requests
    assert lines[0] == "GET //50%-off%20%7e?a[]=1 HTTP/1.1"
    assert {f"Host: 127.0.0.1:{server.port}", "User-Agent: TestBot"} < set(lines)
    assert [line for line in lines if line.lower().startswith("accept:")] == ["accept: text/plain"]
    assert not bystander.connections


def test_header_with_a_line_break_is_neither_sent_nor_quoted(serve, client):
    server = serve(answer())
    failure = client.get(server.url, headers={"Authorization": "secret\r\nX: y"})
    assert "secret" not in failure.reason
    assert not server.connections


@pytest.mark.parametrize("location", ["/café", "/cafÃ©"])
def test_redirect_is_returned_with_no_body_and_no_cookie_is_kept(serve, client, location):
    server = serve(answer(b"moved", f"Location: {location}", "Set-Cookie: a=1", status="302 Found"))
    response = client.get(server.url)
    assert (response.status, response.location, response.body) == (302, "/café", None)
    client.get(server.url)
    assert server.requests == [server.requests[0]] * 2
    assert len(server.connections) == 1


def test_early_hints_are_skipped(serve, client):
    reply = b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + answer()
    response = client.get(serve(reply).url)
    assert (response.status, response.body, response.header("link")) == (200, b"hello", "")
    assert response.wire_bytes == len(reply)


def test_untidy_headers_are_all_read(serve, client):
    many = [f"Set-Cookie: c{number}=1" for number in range(150)]
    response = client.get(serve(answer(b"hi", "no colon", "A : b\0c", "\td", *many, "Last:e\nF: g")).url)
    assert [response.header(name) for name in ("a", "LAST", "f")] == ["b c d", "e", "g"]
    assert len(response.all_headers("set-cookie")) == 150


def test_very_long_header_is_read(serve, client):
    assert client.get(serve(answer(b"hi", "Link: " + "x" * 100_000)).url).header("link") == "x" * 100_000


@pytest.mark.parametrize("location", ["http://[broken/", "//", "/50%-off%20"])
def test_malformed_location_is_returned_as_it_came(serve, client, location):
    assert (
        client.get(serve(answer(b"", f"Location: {location}", status="301 Moved")).url).location == location
    )


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (b"", "without answering"),
        (b"SSH-2.0\r\n", "not HTTP"),
        (b"HTTP/1.1 200 OK\r\nContent-Ty", "before the headers ended"),
        (b"HTTP/1.1 103 Hints\r\n\r\n" * 20_000, "longer than"),
    ],
    ids=["nothing", "other protocol", "cut off", "endless"],
)
def test_broken_head_is_no_answer(serve, client, reply, reason):
    failure = client.get(serve(then_close(reply)).url)
    assert failure.kind is FailureKind.NO_ANSWER
    assert reason in failure.reason


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("3", 3),
        ("Wed, 21 Oct 2015 07:28:30 GMT", 30),
        ("Wed Oct 21 07:28:30 2015", 30),
        ("Wed, 21 Oct 2015 07:00:00 GMT", 0),
        ("Wed, 21 Oct 99999 07:00:00 GMT", None),
        ("-1", None),
        ("", None),
    ],
)
def test_retry_after_is_measured_by_the_servers_clock(value, seconds):
    headers = [("Date", "Wed, 21 Oct 2015 07:28:00 GMT"), ("Retry-After", value)]
    assert Response(429, headers, None, 0, 0, "").retry_after() == seconds


def test_headers_keep_the_order_and_spelling_in_which_they_were_sent(serve, client):
    sent = [
        ("X-A", "1"),
        ("X-B", "2"),
        ("x-a", "3"),
        ("Content-Length", "9"),
        ("transfer-encoding", "chunked"),
    ]
    head = "".join(f"{name}: {value}\r\n" for name, value in sent)
    response = client.get(serve(f"HTTP/1.1 200 OK\r\n{head}\r\n2\r\nhi\r\n0\r\n\r\n".encode()).url)
    assert (response.headers, response.body) == (sent, b"hi")


@pytest.mark.parametrize("length", ["+2", "0_2", "-2", "2.0", "0x2", "2, 3", "9" * 23, "\xb2", ""])
def test_a_length_that_is_no_plain_number_cuts_nothing_off(serve, client, length):
    reply = f"HTTP/1.1 200 OK\r\nContent-Length: {length}\r\n\r\nhello".encode("latin-1")
    assert client.get(serve(then_close(reply)).url).body == b"hello"


@pytest.mark.parametrize("stray", [b"\x1f", b"\x1f\x00", b"\r\n"])
def test_stray_bytes_after_a_gzip_body_are_ignored(serve, client, stray):
    reply = answer(gzip.compress(b"hello") + stray, "Content-Encoding: gzip")
    assert client.get(serve(reply).url).body == b"hello"
