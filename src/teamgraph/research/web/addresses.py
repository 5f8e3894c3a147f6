"""Which addresses may be fetched: public ones, over HTTP."""

import socket
from collections.abc import Callable, Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from httpx2 import URL, InvalidURL

from teamgraph.research.web.errors import WebError
from teamgraph.runs.background import in_thread

Resolver = Callable[[str], Iterable[str]]
IP = IPv4Address | IPv6Address

_LONGEST_URL = 2000
# Loopback, local, IPv4-mapped and IPv4-compatible addresses all lie outside this range.
_GLOBAL_IPV6 = ip_network("2000::/3")
# On a network without IPv4, every IPv4 site resolves into this range.
_NAT64 = ip_network("64:ff9b::/96")
# Python has called these global, in whole or in part.
_NOT_PUBLIC = [
    ip_network("168.63.129.16/32"),  # Azure's channel from a virtual machine to its host.
    ip_network("192.0.0.0/24"),  # Protocol assignments.
    ip_network("192.88.99.0/24"),  # 6to4 relays.
    ip_network("2001::/23"),  # Protocol assignments, among them Teredo tunnels to IPv4.
    ip_network("2002::/16"),  # 6to4 tunnels to IPv4.
    ip_network("3fff::/20"),  # Documentation.
]
# An address whose second half starts like this is a tunnel to the IPv4 address that ends it.
_ISATAP = (b"\x00\x00\x5e\xfe", b"\x02\x00\x5e\xfe")


def web_url(address: str, base: URL | None = None) -> URL:
    """The address without its fragment, if it is one that a web page could have."""
    try:
        url = (base.join(address) if base else URL(address.strip())).copy_with(fragment=None)
    except (InvalidURL, ValueError) as error:
        raise WebError("it is not a valid address") from error
    if url.scheme not in ("http", "https"):
        raise WebError("only addresses that start with http:// or https:// are fetched")
    if not url.raw_host or b"%" in url.raw_host or not (url.port is None or 0 < url.port < 2**16):
        raise WebError("it is not a valid address")
    if url.userinfo:
        raise WebError("addresses with a user name or password are not fetched")
    if len(str(url)) > _LONGEST_URL:
        raise WebError(f"the address is longer than {_LONGEST_URL:,} characters")
    return url


def system_resolver(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


async def public_ips(host: str, resolve: Resolver) -> list[IP]:
    """Where the host may be reached. Connect to these, and not to the name: it may resolve differently next time."""
    try:
        literal = _literal(host)
        ips = [literal] if literal else list(dict.fromkeys(map(ip_address, await in_thread(resolve, host))))
    except OSError, ValueError:
        ips = []
    if not ips:
        raise WebError("its host was not found")
    if not all(map(_is_public, ips)):
        raise WebError("it is not a public address")
    return ips


def _literal(host: str) -> IP | None:
    with suppress(ValueError):
        return ip_address(host)
    with suppress(OSError):
        return IPv4Address(socket.inet_aton(host))  # The old spellings, such as 127.1 and 0x7f000001.
    return None


def _is_public(ip: IP) -> bool:
    if isinstance(ip, IPv6Address):
        if ip in _NAT64:
            return _is_public(IPv4Address(ip.packed[-4:]))
        if ip not in _GLOBAL_IPV6 or ip.packed[8:12] in _ISATAP:
            return False
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _NOT_PUBLIC)
