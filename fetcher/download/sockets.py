"""Opening a socket: the one place where names are resolved and addresses are checked."""

import socket
import time
from functools import lru_cache
from typing import Any, NamedTuple

from fetcher.download.addresses import AddressGuard
from fetcher.download.messages import FailureKind
from fetcher.download.transfer import Halt, Transfer

guard_for = lru_cache(maxsize=64)(AddressGuard)


class _Endpoint(NamedTuple):
    family: socket.AddressFamily
    address: tuple[Any, ...]


def open_socket(host: str, port: int, transfer: Transfer) -> socket.socket:
    """Connects to the first of the host's permitted addresses that answers."""
    endpoints = [
        _Endpoint(family, address)
        for family, _, _, _, address in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    ]
    is_direct = not transfer.request.access.proxy
    *earlier, last = _permitted(endpoints, transfer) if is_direct else endpoints
    deadline = time.monotonic() + transfer.limits.connect_seconds
    for endpoint in earlier:
        try:
            # Half the time is kept back, since a host's IPv6 address often leads nowhere.
            return _connect(endpoint, (deadline - time.monotonic()) / 2, transfer)
        except OSError:
            continue
    return _connect(last, deadline - time.monotonic(), transfer)


def _permitted(endpoints: list[_Endpoint], transfer: Transfer) -> list[_Endpoint]:
    guard = guard_for(transfer.request.access.private_networks)
    permitted = [endpoint for endpoint in endpoints if not guard.refusal(endpoint.address[0])]
    if not permitted:
        transfer.address = endpoints[0].address[0]
        raise Halt(FailureKind.PRIVATE, str(guard.refusal(transfer.address)))
    return permitted


def _connect(endpoint: _Endpoint, seconds: float, transfer: Transfer) -> socket.socket:
    request = transfer.request
    transfer.check_may_send()
    if not request.access.proxy:
        transfer.address = endpoint.address[0]
        if request.admit and not request.admit(transfer.address):
            raise Halt(FailureKind.NOT_SENT, f"waiting for a turn at {transfer.address}")
    sock = transfer.socket = socket.socket(endpoint.family)
    try:
        sock.settimeout(max(seconds, 0.01))
        sock.connect(endpoint.address)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.settimeout(transfer.limits.connect_seconds)
    except OSError:
        sock.close()
        raise
    return sock
