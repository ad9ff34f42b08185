"""For each approach of `internet-mix`: what its server keeps for a client, and what must change to deploy it."""

_SIGNERS = "algorithm"
_RESOLVERS = "+ resolvers"
_BOTH = "+ both ends"

NEEDS = {
    "ecdsa-p256": ("none", "nothing"),
    "falcon-512": ("connection", _SIGNERS),
    "tcp-fallback": ("connection", _SIGNERS),
    "tcp-fallback-reuse": ("connection", _SIGNERS),
    "tcp-first": ("connection", _RESOLVERS),
    "tcp-reuse": ("connection", _RESOLVERS),
    "tcp-by-ds": ("connection", _RESOLVERS),
    "tcp-fast-open": ("connection", _BOTH),
    "tls": ("session", _BOTH),
    "quic": ("session", _BOTH),
    "udp": ("none", "+ EDNS size"),
    "atr": ("timer", "+ EDNS size, servers"),
    "message-fragments": ("snapshot", _BOTH),
    "arrf-sequential": ("snapshot", _BOTH),
    "arrf-parallel": ("snapshot", _BOTH),
    "qbf-sequential": ("snapshot", _BOTH),
    "qbf-2rtt": ("snapshot", _BOTH),
    "qbf-1rtt": ("snapshot", _BOTH),
    "parity": ("snapshot", _BOTH),
    "falcon-512 parity": ("snapshot", _BOTH),
    "algorithm split": ("connection", "+ validation rules"),
    "sl-dnssec": ("connection", "+ both ends, online key"),
    "online qbf-1rtt": ("snapshot", "+ both ends, online key"),
    "ml-dsa-44-mtl": ("connection", _BOTH),
    "sphincs-sha2-128s-mtl": ("connection", _BOTH),
    "uov-ip chunked": ("connection", "+ resolvers, key records"),
    "uov-ip http": ("connection", "+ resolvers, web server"),
}
