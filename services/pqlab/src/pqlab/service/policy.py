"""Users, their tokens, and where requests may come from."""

import hashlib
import ipaddress
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from urllib.parse import urlsplit

from pqlab.store.states import LOCAL_OWNER
from pqlab.system.errors import InputError

MIN_TOKEN_LENGTH = 16
USER_NAME = re.compile(r"[!-~]([ -~]{0,198}[!-~])?")


class Role(StrEnum):
    VIEWER = "viewer"
    RUNNER = "runner"
    ADMIN = "admin"


@dataclass(frozen=True)
class User:
    name: str
    role: Role

    def has(self, role: Role) -> bool:
        return list(Role).index(self.role) >= list(Role).index(role)

    def controls(self, owner: str) -> bool:
        return self.role is Role.ADMIN or (self.role is Role.RUNNER and self.name == owner)


# The account that started a service which has no users, and the owner of what `pqlab run` makes.
LOCAL_USER = User(LOCAL_OWNER, Role.ADMIN)


def _digest(token: str) -> bytes:
    """Tokens are looked up by digest, so the time of a look-up says nothing about them."""
    return hashlib.sha256(token.encode()).digest()


def new_token() -> str:
    return secrets.token_urlsafe(32)


def parse_tokens(text: str, source: str) -> dict[bytes, User]:
    """Entries are `user:role:token`, on lines or between commas. No error repeats any part of one."""
    tokens: dict[bytes, User] = {}
    for number, line in enumerate(text.splitlines(), 1):
        for entry in [] if line.lstrip().startswith("#") else filter(str.strip, line.split(",")):
            name, role, token = [part.strip() for part in [*entry.split(":", 2), "", ""][:3]]
            if not USER_NAME.fullmatch(name) or role not in list(Role):
                raise InputError(f"{source}:{number}: write user:role:token; roles are {', '.join(Role)}")
            if len(token) < MIN_TOKEN_LENGTH or not re.fullmatch(r"[!-~]+", token):
                cause = f"a token needs {MIN_TOKEN_LENGTH} or more ASCII characters, and no space"
                raise InputError(f"{source}:{number}: {cause}; `pqlab token` makes one")
            if _digest(token) in tokens:
                raise InputError(f"{source}:{number}: this token is already given to a user")
            tokens[_digest(token)] = User(name, Role(role))
    if not tokens:
        raise InputError(f"{source}: there is no token; write user:role:token")
    return tokens


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def _host_name(authority: str) -> str:
    match = re.fullmatch(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d+)?", authority.lower())
    return match[1] or match[2] if match else ""


@dataclass(frozen=True)
class Policy:
    host: str = "127.0.0.1"
    allowed_hosts: frozenset[str] = frozenset()
    tokens: Mapping[bytes, User] = field(default_factory=dict)
    proxy_header: str | None = None
    trusted_proxies: tuple[ipaddress.IPv4Network | ipaddress.IPv6Network, ...] = ()
    proxy_role: Role = Role.RUNNER
    admins: frozenset[str] = frozenset()
    # The digest of the token that lets other accounts of the machine into a service which has no users.
    # Without either, everyone is let in, which suits a socket that only its owner can open.
    guest_token: bytes | None = None

    def __post_init__(self) -> None:
        if bool(self.proxy_header) != bool(self.trusted_proxies):
            raise InputError("--proxy-header and --trusted-proxies go together; give both")
        if any(network.prefixlen == 0 for network in self.trusted_proxies):
            raise InputError("--trusted-proxies would trust every address; name the proxy's own")
        remedy = "give --tokens-file, or --proxy-header with --trusted-proxies"
        if not self.authenticates and not is_loopback(self.host):
            raise InputError(f"--host {self.host} is not loopback, so it needs authentication; {remedy}")
        if not self.authenticates and not all(map(is_loopback, self.allowed_hosts)):
            raise InputError(f"--allowed-hosts lets others in, so it needs authentication; {remedy}")

    @property
    def authenticates(self) -> bool:
        return bool(self.tokens or self.proxy_header)

    def with_guest_token(self, token: str) -> "Policy":
        return replace(self, guest_token=_digest(token))

    def allows_host(self, authority: str) -> bool:
        name = _host_name(authority)
        return is_loopback(name) or name in self.allowed_hosts or not self._knows_its_names

    @property
    def _knows_its_names(self) -> bool:
        return bool(self.allowed_hosts) or is_loopback(self.host)

    def allows_origin(self, origin: str, authority: str) -> bool:
        """The page's own, or a name that a proxy serves it by. Another port of this machine is foreign."""
        try:
            page = urlsplit(origin).netloc.lower()
        except ValueError:
            return False
        name = _host_name(page)
        return bool(page) and (
            page == authority.lower() or (name in self.allowed_hosts and not is_loopback(name))
        )

    def identify(
        self, token: str | None, headers: Mapping[str, str], peer: str, *, own_account: bool = False
    ) -> User | None:
        if not self.authenticates:
            is_guest = token and _digest(token) == self.guest_token
            return LOCAL_USER if own_account or is_guest or not self.guest_token else None
        if token and (user := self.tokens.get(_digest(token))):
            return user
        address = _address(peer)
        if self.proxy_header and address and any(address in network for network in self.trusted_proxies):
            name = headers.get(self.proxy_header, "")
            if USER_NAME.fullmatch(name):
                return User(name, Role.ADMIN if name in self.admins else self.proxy_role)
        return None
