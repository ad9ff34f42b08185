"""Ways to damage a response. Each is a function of an `Exchange`; names are relative to its zone."""

from collections.abc import Callable
from dataclasses import dataclass

import dns.flags
import dns.message
import dns.rcode
import dns.rdatatype
import dns.rrset
from dns.rdatatype import RRSIG
from signed_tree import TTL, Zone


@dataclass
class Exchange:
    zone: Zone
    address: str
    response: dns.message.Message
    # Asks the honest server.
    fetch: Callable

    def key(self, text):
        name, rdtype = text.split()
        return self.zone.name(name), dns.rdatatype.from_text(rdtype)

    def select(self, what):
        """`what` is "name type", "proof name" for the NSEC or NSEC3 at or over a name, or "proofs"."""
        if what == "proofs":
            return lambda _, rdtype: rdtype in (dns.rdatatype.NSEC, dns.rdatatype.NSEC3)
        if what == "everything":
            return lambda *_: True
        key = self.zone.proof_of(self.zone.name(what[6:])) if what.startswith("proof ") else self.key(what)
        return lambda *found: found == key

    def rewrite(self, what, change):
        """Replaces each chosen RRset and its signatures by what `change` makes of them."""
        chosen = self.select(what)
        for section in self.response.sections[1:]:
            rewritten = []
            for rrset in section:
                if not chosen(rrset.name, rrset.covers or rrset.rdtype):
                    rewritten.append(rrset)
                elif rrset.rdtype != RRSIG:
                    covering = (s for s in section if (s.name, s.covers) == (rrset.name, rrset.rdtype))
                    data, rrsigs = change(rrset, list(next(covering, [])))
                    rewritten += [data] if data else []
                    rewritten += [dns.rrset.from_rdata_list(data.name, data.ttl, rrsigs)] if rrsigs else []
            section[:] = rewritten


def together(*steps):
    def tamper(exchange):
        for step in steps:
            step(exchange)

    return tamper


def when(question, *steps):
    def tamper(exchange):
        asked = exchange.response.question[0]
        if (asked.name, asked.rdtype) == exchange.key(question):
            together(*steps)(exchange)

    return tamper


def at(address, *steps):
    return lambda exchange: together(*steps)(exchange) if exchange.address == address else None


def drop(what):
    return lambda exchange: exchange.rewrite(what, lambda *_: (None, []))


def signatures(what, change):
    """`change` takes the zone, the RRset and its RRSIG, and gives the RRSIGs to send."""
    return lambda exchange: exchange.rewrite(
        what, lambda rrset, rrsigs: (rrset, change(exchange.zone, rrset, rrsigs[0]) if rrsigs else [])
    )


def strip(what):
    return signatures(what, lambda *_: [])


def flipped(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


def flip(what):
    return signatures(what, lambda _, __, rrsig: [rrsig.replace(signature=flipped(rrsig.signature))])


def edit_signature(what, **fields):
    return signatures(what, lambda _, __, rrsig: [rrsig.replace(**fields)])


def sign_for(what, first_day, last_day):
    return signatures(what, lambda zone, rrset, _: [zone.sign(rrset, valid_days=(first_day, last_day))])


def records(what, change):
    """`change` maps the RRset's sorted data to new data, or its text; the signatures stay."""

    def rewritten(rrset, rrsigs):
        texts = [str(rdata) for rdata in change(sorted(rrset))]
        return dns.rrset.from_text_list(rrset.name, rrset.ttl, "IN", rrset.rdtype, texts), rrsigs

    return lambda exchange: exchange.rewrite(what, rewritten)


def ttl(what, seconds):
    return lambda exchange: exchange.rewrite(
        what, lambda rrset, rrsigs: (dns.rrset.from_rdata_list(rrset.name, seconds, rrset), rrsigs)
    )


def rename(what, owner):
    return lambda exchange: exchange.rewrite(
        what,
        lambda rrset, rrsigs: (
            dns.rrset.from_rdata_list(exchange.zone.name(owner), rrset.ttl, rrset),
            rrsigs,
        ),
    )


def rcode(text):
    return lambda exchange: exchange.response.set_rcode(dns.rcode.from_text(text))


def refuse(text):
    return together(drop("everything"), rcode(text))


def flags(on=0, off=0):
    def tamper(exchange):
        exchange.response.flags = exchange.response.flags & ~int(off) | on

    return tamper


def replay(question):
    """Sends the honest response to another question."""

    def tamper(exchange):
        other = exchange.fetch(*exchange.key(question))
        exchange.response.sections[1:] = other.sections[1:]
        exchange.response.flags = other.flags

    return tamper


def inject(section, question, rdata):
    def tamper(exchange):
        name, rdtype = exchange.key(question)
        getattr(exchange.response, section).append(dns.rrset.from_text(name, TTL, "IN", rdtype, rdata))

    return tamper


def deny(code, *names):
    """A denial made of the zone's true SOA, and its true proofs at or over these names."""

    def tamper(exchange):
        zone = exchange.zone
        keys = {exchange.key("@ SOA"), *(zone.proof_of(zone.name(name)) for name in names)}
        together(refuse(code), flags(on=dns.flags.AA))(exchange)
        exchange.response.authority = [part[key] for key in keys for part in (zone.sets, zone.signatures)]

    return tamper
