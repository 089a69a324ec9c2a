"""Telling public network addresses from those that a crawled page must not make us call."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_ENDS_IN_IPV4 = [ip_network(net) for net in ("::ffff:0:0/96", "64:ff9b::/96", "::/96")]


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
