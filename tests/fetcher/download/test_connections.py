import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from fetcher.download import FailureKind
from tests.support.raw_server import answer, make_certificate, then_close, tunnel_to
from tests.support.waiting import wait_until

LOGIN = "Proxy-Authorization: Basic bWU6c0BjcmV0"  # me:s@cret


def with_login(proxy):
    return proxy.url.replace("//", "//me:s%40cret@")


def test_reused_connection_closed_without_an_answer_is_stale_and_not_resent(serve, client):
    server = serve(answer(), then_close(b""), answer())
    client.get(server.url)
    assert client.get(server.url).kind is FailureKind.STALE
    assert (len(server.requests), len(server.connections)) == (2, 1)
    assert client.get(server.url).body == b"hello"


def test_connection_closed_while_idle_is_replaced(serve, client):
    server = serve(then_close(answer()))
    client.get(server.url)
    wait_until(lambda: server.closed)
    assert client.get(server.url).body == b"hello"


def test_oldest_idle_connection_makes_room(serve, client, monkeypatch):
    monkeypatch.setattr("fetcher.download.client.MAX_IDLE_CONNECTIONS", 2)
    client.limit()
    servers = [serve(answer()) for _ in range(3)]
    for server in servers:
        client.get(server.url)
    wait_until(lambda: servers[0].closed)
    assert not servers[1].closed
    client.downloader.close()
    wait_until(lambda: servers[1].closed and servers[2].closed)


def test_threads_get_their_own_answers(serve, client):
    servers = [serve(answer(b"%d" % number * 5000)) for number in range(8)]
    with ThreadPoolExecutor(40) as pool:
        bodies = list(pool.map(lambda server: client.get(server.url).body, servers * 50))
    assert bodies == [b"%d" % number * 5000 for number in range(8)] * 50


def test_closed_port_is_unreachable(client):
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        client.limit(connect_seconds=1)  # macOS lets such a connection time out
        url = f"http://127.0.0.1:{holder.getsockname()[1]}/"
        assert client.get(url).kind is FailureKind.UNREACHABLE
        assert "the proxy" in client.get("http://site.test/", proxy=url).reason


def test_unknown_name_is_unreachable(client, monkeypatch):
    def resolve(*args, **kwargs):
        raise socket.gaierror(socket.EAI_NONAME, "unknown")

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    failure = client.get("http://site.test/")
    assert (failure.kind, failure.reason) == (FailureKind.UNREACHABLE, "the host name could not be resolved")


def test_next_address_is_tried_when_the_first_is_dead(serve, client, monkeypatch):
    server = serve(answer())
    client.limit(connect_seconds=2)
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        found = [(socket.AF_INET, 0, 0, "", each) for each in (dead.getsockname(), server.server_address)]
        monkeypatch.setattr(socket, "getaddrinfo", lambda *args, **kwargs: found)
        assert client.get("http://site.test/").body == b"hello"


@pytest.mark.parametrize("self_signed", [False, True])
def test_certificate_is_verified(serve, client, tmp_path, self_signed):
    ca_file, context = make_certificate(tmp_path, self_signed=self_signed)
    server = serve(answer(), tls=context)
    assert "certificate is not valid" in client.get(server.url).reason
    assert "mismatch" in client.get(f"https://localhost:{server.port}/", ca_file=ca_file).reason
    assert "no certificates" in client.get(server.url, ca_file=ca_file + ".missing").reason
    assert not server.requests
    assert [client.get(server.url, ca_file=ca_file).body for _ in range(2)] == [b"hello"] * 2
    assert len(server.connections) == 3


@pytest.mark.parametrize("tls", [False, True])
def test_proxy_gets_the_name_unresolved_and_is_exempt_from_the_guard(serve, client, certificate, tls):
    proxy = serve(answer(), tls=certificate[1] if tls else None)
    options = {"networks": (), "proxy": with_login(proxy), "ca_file": certificate[0]}
    response = client.get("http://site.test/a", **options)
    assert (response.body, response.address) == (b"hello", "")
    assert client.get(f"http://localhost:{proxy.port}/", **options).kind is FailureKind.PRIVATE
    (lines,) = proxy.requests
    assert {"GET http://site.test/a HTTP/1.1", "Host: site.test", LOGIN} < set(lines)


@pytest.mark.parametrize("tls", [False, True])
def test_https_is_tunnelled_and_the_site_never_sees_the_proxy_login(serve, client, certificate, tls):
    ca_file, context = certificate
    site = serve(answer(), tls=context)
    proxy = serve(tunnel_to(site), tls=context if tls else None)
    for _ in range(2):
        assert client.get("https://site.test/a", proxy=with_login(proxy), ca_file=ca_file).body == b"hello"
    (connect,) = proxy.requests
    assert connect[0].startswith("CONNECT site.test:443 ") and LOGIN in connect
    assert site.requests[0][0] == "GET /a HTTP/1.1" and LOGIN not in site.requests[0]


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_rejected_proxy_login_is_reported_without_the_password(serve, client, scheme):
    failure = client.get(f"{scheme}://site.test/", proxy=with_login(serve(answer(status="407 Who"))))
    assert failure.kind is FailureKind.UNREACHABLE
    assert "407" in failure.reason and "cret" not in failure.reason
