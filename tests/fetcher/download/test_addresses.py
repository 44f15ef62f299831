import socket

import pytest
import requests
from urllib3.connection import HTTPConnection, HTTPSConnection

from fetcher.download import AddressGuard, FailureKind, is_public
from fetcher.download.client import GuardedAdapter
from fetcher.download.connection import GuardedPool, GuardedTlsPool
from tests.support.raw_server import answer

PRIVATE = """127.0.0.1 10.1.2.3 172.16.0.1 192.168.0.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1
255.255.255.255 192.0.0.100 :: ::1 fe80::1%eth0 fd00::1 fec0::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1
64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1:: 2001::1 nonsense"""


@pytest.mark.parametrize("address", PRIVATE.split())
def test_address_off_the_internet_is_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize(
    "address", ["93.184.216.34", "2606:2800::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"]
)
def test_ordinary_address_is_public(address):
    assert is_public(address)


def test_only_listed_private_networks_are_permitted():
    guard = AddressGuard(["10.1.0.5/16"])
    assert guard.refusal("10.1.2.3") is guard.refusal("::ffff:10.1.2.3") is None
    assert guard.refusal("10.2.0.1") == "10.2.0.1 is a private address"


@pytest.mark.parametrize("host", ["127.0.0.1", "[::1]", "localhost", "app.localhost"])
def test_literal_and_localhost_names_are_judged_without_dns(host):
    assert "private address" in AddressGuard([]).host_refusal(host)
    assert AddressGuard(["127.0.0.0/8", "::1"]).host_refusal(host) is None


@pytest.mark.parametrize("host", ["a.test", "web1", "notlocalhost", "93.184.216.34"])
def test_other_hosts_pass(host):
    assert AddressGuard([]).host_refusal(host) is None


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_private_address_is_never_connected_to(serve, client, host):
    server = serve(answer())
    url = f"http://{host}:{server.port}/"
    assert client.get(url).address == "127.0.0.1"
    assert client.get(url, networks=()).kind is FailureKind.PRIVATE
    assert len(server.connections) == len(server.requests) == 1


def test_guard_fails_closed_when_urllib3_uses_its_own_connections(serve, client, monkeypatch):
    monkeypatch.setattr(GuardedPool, "ConnectionCls", HTTPConnection)
    monkeypatch.setattr(GuardedTlsPool, "ConnectionCls", HTTPSConnection)
    server = serve(answer())
    for scheme in ("http", "https"):
        assert "unexpected" in client.get(f"{scheme}://127.0.0.1:{server.port}/", networks=()).reason
    assert not server.connections


def test_guard_fails_closed_when_it_cannot_judge(serve, client):
    server = serve(answer())
    assert "unexpected" in client.get(server.url, networks=("127.0.0.0/8", "nonsense")).reason
    assert not server.connections


def test_adapter_connects_to_nothing_outside_a_download(serve):
    server = serve(answer())
    with pytest.raises(LookupError):
        GuardedAdapter().send(requests.Request("GET", server.url).prepare())
    assert not server.connections


def test_name_is_resolved_once_so_the_checked_address_is_the_one_connected_to(serve, client, monkeypatch):
    checked, rebound = serve(answer()), serve(answer())
    answers = iter([[(socket.AF_INET, 0, 0, "", each.server_address)] for each in (checked, rebound)])
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args, **kwargs: next(answers))
    assert client.get("http://site.test/").body == b"hello"
    assert checked.connections and not rebound.connections
