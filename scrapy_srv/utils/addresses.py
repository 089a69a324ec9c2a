"""Telling public network addresses from those that a crawled page must not make us call."""

import socket
from collections.abc import Collection
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import NamedTuple

_ENDS_IN_IPV4 = [ip_network(net) for net in ("::ffff:0:0/96", "64:ff9b::/96", "::/96")]


class Host(NamedTuple):
    name: str
    addresses: frozenset[str] = frozenset()
    """Empty if the name does not resolve."""


def resolve(name: str) -> Host:
    """Blocks while it asks the system's resolver."""
    try:
        return Host(name, _look_up(name) if name else frozenset())
    except (OSError, ValueError):
        return Host(name)


@lru_cache(maxsize=10_000)
def _look_up(name: str) -> frozenset[str]:
    return frozenset(str(info[4][0]) for info in socket.getaddrinfo(name, None))


def objection(target: Host, pages: Collection[Host]) -> str | None:
    """Why something that one of `pages` named must not be loaded from `target`, if it must not."""
    if pages and all(page.addresses and all(map(is_private, page.addresses)) for page in pages):
        return None
    if any(map(is_private, target.addresses)):
        return "its address is private, and its page's is not"
    # A proxy may resolve to anything a name that we cannot, but it has served the page's own host.
    if not target.addresses and set(pages) != {target}:
        return "its host name does not resolve here, so its address cannot be checked"
    return None


def is_private(address: str) -> bool:
    """Whether an IP address is anything but a public one, however IPv6 wraps it."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if any(ip in network for network in _ENDS_IN_IPV4):
            ip = IPv4Address(ip.packed[-4:])
        elif ip.is_site_local or ip.is_reserved:
            return True
        else:
            ip = ip.sixtofour or ip
    return not ip.is_global or ip.is_multicast
