"""Which IP addresses may be fetched."""

from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_NAT64 = ip_network("64:ff9b::/96")
_IPV6_INTERNET = ip_network("2000::/3")
# Not on the internet, though some Python releases call them global. The last is Azure's host agent.
_ALSO_PRIVATE = [ip_network(each) for each in ("192.0.0.0/24", "3fff::/20", "168.63.129.16/32")]
_LOOPBACK = ("127.0.0.1", "::1")
_LAST_OF_AN_ADDRESS = tuple("0123456789]")


@lru_cache(maxsize=4096)
def is_public(address: str) -> bool:
    ip = _parse(address)
    if isinstance(ip, IPv6Address):
        if carried := (IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.sixtofour):
            return is_public(str(carried))
        if ip not in _IPV6_INTERNET:
            return False
    if ip is None or any(ip in network for network in _ALSO_PRIVATE):
        return False
    return ip.is_global and not ip.is_multicast


class AddressGuard:
    """Refuses addresses that are neither public nor in a listed network, against request forgery (SSRF)."""

    def __init__(self, private_networks: Iterable[str]) -> None:
        self._listed = [ip_network(network.strip(), strict=False) for network in private_networks]
        self._refusals = lru_cache(maxsize=1024)(self._judge)

    def refusal(self, address: str) -> str | None:
        return self._refusals(address)

    def host_refusal(self, host: str) -> str | None:
        """What can be told without DNS, from a host as fetcher.urls spells it."""
        if host.endswith(_LAST_OF_AN_ADDRESS):
            is_address = host[0] == "[" or host.rpartition(".")[2].isdigit()
            return self._refusals(host.strip("[]")) if is_address else None
        if host.endswith("localhost") and host[-10:-9] in ("", ".") and all(map(self.refusal, _LOOPBACK)):
            return f"{host} is a private address"
        return None

    def _judge(self, address: str) -> str | None:
        ip = _parse(address)
        if ip is None:
            return f"{address} is not an IP address"
        if is_public(address) or any(ip in network for network in self._listed):
            return None
        return f"{address} is a private address"


guard_for = lru_cache(maxsize=64)(AddressGuard)


def _parse(address: str) -> IPv4Address | IPv6Address | None:
    try:
        ip = ip_address(address)
    except ValueError:
        return None
    return (isinstance(ip, IPv6Address) and ip.ipv4_mapped) or ip
