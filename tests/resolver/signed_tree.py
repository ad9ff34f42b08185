"""Zones described as data, and signed with dnspython: nothing here shares code with the resolver."""

import base64
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import dns.dnssec
import dns.name
import dns.rdata
import dns.rdataclass
import dns.rdatatype
import dns.rrset
import dns.zone
from cryptography.hazmat.primitives.asymmetric import ec, ed448, ed25519, rsa

# Fixed, so that signing an RRset again gives the same RRSIG.
NOW = int(time.time())
DAY = 86_400
TTL = 3600
ZSK, KSK = 256, 257
POLICY = dns.dnssec.allow_all_policy


@cache
def rsa_key(_flags):
    return rsa.generate_private_key(65537, 2048)


@dataclass
class Key:
    private: object
    dnskey: object

    @classmethod
    def generate(cls, algorithm, flags):
        private = {
            13: lambda: ec.generate_private_key(ec.SECP256R1()),
            14: lambda: ec.generate_private_key(ec.SECP384R1()),
            15: ed25519.Ed25519PrivateKey.generate,
            16: ed448.Ed448PrivateKey.generate,
        }.get(algorithm, lambda: rsa_key(flags))()
        return cls(private, dns.dnssec.make_dnskey(private.public_key(), algorithm, flags))


def ds_of(zone, digest="SHA256"):
    return dns.dnssec.make_ds(zone.origin, zone.ksk.dnskey, digest, policy=POLICY)


def host_address(host):
    return f"127.0.{host}.1"


@dataclass(frozen=True)
class Spec:
    """`denial` is nsec, nsec3, opt-out, or None for an unsigned zone. `{origin}` in records is the zone's."""

    records: str = ""
    denial: str | None = "nsec"
    algorithm: int = 13
    iterations: int = 0
    salt: str = ""
    nsec3_flags: int = 0
    ksk_flags: int = KSK
    zsk_flags: int = ZSK
    single_key: bool = False
    spare_keys: Callable = lambda zone: []
    ds: Callable = lambda zone: [ds_of(zone)] if zone.spec.denial else []
    children: dict = field(default_factory=dict)
    # By default, the host after its parent's.
    host: int | None = None
    # By default, the host's one address.
    glue: tuple | None = None
    # A server named outside the zone has no glue.
    server_name: str = "ns"


class Zone:
    def __init__(self, origin, spec, host=1):
        self.origin, self.spec, self.host = origin, spec, spec.host or host
        self.children = {
            label: child(self) if callable(child) else Zone(self.name(label), child, self.host + 1)
            for label, child in spec.children.items()
        }
        self.sets, self.signatures, self.chain = {}, {}, []
        soa = f"@ SOA {spec.server_name} admin 1 3600 600 86400 300\n"
        self.load(soa + self.delegation(origin) + spec.records.format(origin=origin))
        for child in self.children.values():
            self.load(child.delegation(child.origin))
            for ds in child.ds():
                self.add(child.origin, ds)
        if spec.denial:
            self.sign_zone()

    def name(self, text):
        return dns.name.from_text(text, self.origin)

    def ds(self):
        return self.spec.ds(self)

    def delegation(self, owner):
        server = self.name(self.spec.server_name)
        glue = (self.spec.glue or [host_address(self.host)]) if server.is_subdomain(owner) else []
        return f"{owner} NS {server}\n" + "".join(f"{server} A {address}\n" for address in glue)

    def family(self):
        yield self
        for child in self.children.values():
            yield from child.family()

    def load(self, text):
        zone = dns.zone.from_text(f"$TTL {TTL}\n{text}", self.origin, relativize=False, check_origin=False)
        for name, ttl, rdata in zone.iterate_rdatas():
            self.add(name, rdata, ttl)

    def add(self, name, rdata, ttl=TTL):
        self.sets.setdefault(
            (name, rdata.rdtype), dns.rrset.RRset(name, dns.rdataclass.IN, rdata.rdtype)
        ).add(rdata, ttl)

    def text(self):
        return "".join(f"{rrset.to_text()}\n" for rrset in [*self.sets.values(), *self.signatures.values()])

    def sign(self, rrset, key=None, signer=None, valid_days=(-30, 30)):
        key = key or (self.ksk if rrset.rdtype == dns.rdatatype.DNSKEY else self.zsk)
        inception, expiration = (NOW + days * DAY for days in valid_days)
        signer = signer or self.origin
        return dns.dnssec.sign(rrset, key.private, signer, key.dnskey, inception, expiration, policy=POLICY)

    def sign_zone(self):
        spec = self.spec
        self.ksk = Key.generate(spec.algorithm, spec.ksk_flags)
        self.zsk = self.ksk if spec.single_key else Key.generate(spec.algorithm, spec.zsk_flags)
        for dnskey in [*spec.spare_keys(self), self.ksk.dnskey, self.zsk.dnskey]:
            self.add(self.origin, dnskey)
        if spec.denial != "nsec":
            parameters = f"1 0 {spec.iterations} {spec.salt or '-'}"
            self.add(self.origin, dns.rdata.from_text("IN", "NSEC3PARAM", parameters))
        cuts = {child.origin for child in self.children.values()}
        types = {}
        for name, rdtype in self.sets:
            if not any(name != cut and name.is_subdomain(cut) for cut in cuts):
                types.setdefault(name, set()).add(dns.rdatatype.to_text(rdtype))
        (self.link_nsec if spec.denial == "nsec" else self.link_nsec3)(types)
        for (name, rdtype), rrset in self.sets.items():
            ours = name in types and not (name in cuts and rdtype == dns.rdatatype.NS)
            if ours or rdtype == dns.rdatatype.NSEC3:
                self.signatures[name, rdtype] = dns.rrset.from_rdata(name, rrset.ttl, self.sign(rrset))

    def link_nsec(self, types):
        self.chain = sorted(types)
        for name, following in zip(self.chain, self.chain[1:] + self.chain[:1], strict=True):
            self.add(
                name,
                dns.rdata.from_text("IN", "NSEC", f"{following} RRSIG NSEC {' '.join(types[name])}"),
                300,
            )

    def link_nsec3(self, types):
        spec, hashed = self.spec, {}
        opt_out = spec.denial == "opt-out"
        for name, present in types.items():
            if opt_out and present == {"NS"}:
                continue
            hashed[self.place(name)] = present if present == {"NS"} else present | {"RRSIG"}
            while name != self.origin:
                name = name.parent()
                hashed.setdefault(self.place(name), set())
        self.chain = sorted(hashed)
        fields = f"1 {spec.nsec3_flags | opt_out} {spec.iterations} {spec.salt or '-'}"
        for name, following in zip(self.chain, self.chain[1:] + self.chain[:1], strict=True):
            text = f"{fields} {following[0].decode()} {' '.join(hashed[name])}"
            self.add(name, dns.rdata.from_text("IN", "NSEC3", text), 300)

    def place(self, name):
        if self.spec.denial == "nsec":
            return name
        salt = base64.b16decode(self.spec.salt)
        return self.name(dns.dnssec.nsec3_hash(name, salt, self.spec.iterations, 1).lower())

    def proof_of(self, name):
        """The owner and type of the NSEC or NSEC3 that matches or covers `name`."""
        place = self.place(name)
        owner = max((link for link in self.chain if link <= place), default=self.chain[-1])
        return owner, dns.rdatatype.NSEC if self.spec.denial == "nsec" else dns.rdatatype.NSEC3
