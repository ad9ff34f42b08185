//! Every delivery, one row each.

use std::fmt;

use bytes::Bytes;
use serde::Serialize;

use crate::asking::Requester;
use crate::serving::Responder;
use crate::{
    MAX_DATAGRAM_BYTES, ServerSettings, SettingError, arrf, atr, encrypted, message_fragments, parity, qbf,
    sl_dnssec, tcp, udp,
};

/// Makes an EDNS option, as code and data, from the size of the largest datagram.
type QueryOption = fn(u16) -> (u16, Bytes);

/// A number that one delivery's responder takes. The server's sidecar has a flag for each.
#[derive(Debug, Serialize)]
pub struct Parameter {
    pub id: &'static str,
    pub summary: &'static str,
    pub unit: &'static str,
    pub default: u64,
    pub minimum: u64,
    pub maximum: u64,
    pub flag: &'static str,
}

/// A transport of whole messages. The sidecars have a module for each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TransportId {
    Tcp,
    TcpFastOpen,
    Tls,
    Quic,
}

impl fmt::Display for TransportId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Tcp => "TCP",
            Self::TcpFastOpen => "TCP Fast Open",
            Self::Tls => "TLS",
            Self::Quic => "QUIC",
        })
    }
}

#[derive(Debug, Serialize)]
pub struct Delivery {
    pub id: &'static str,
    pub name: &'static str,
    pub summary: &'static str,
    pub min_udp_size: u16,
    pub needs_kem: bool,
    /// TCP is how it carries large answers, and not only its fallback.
    pub over_tcp: bool,
    pub ignores_max_udp_size: bool,
    /// One query may bring several responses. No resolver waits for what it does not need, so its port closes at once.
    pub sends_extra_responses: bool,
    /// A resolver that sends its own packets would not use it, whatever the server offers.
    pub needs_resolver_sidecar: bool,
    /// It goes by the zone's algorithms, which only pqlab's resolver tells the sidecar.
    pub needs_zone_facts: bool,
    /// The kernel must serve TCP Fast Open.
    pub needs_fast_open: bool,
    pub parameters: &'static [Parameter],
    /// Where its requester goes when it leaves UDP by its own choice. A fallback always goes to TCP.
    #[serde(skip)]
    pub transport: TransportId,
    /// With cookies on, the server gives all of a split answer only to an address that has proved itself.
    #[serde(skip)]
    pub needs_cookie: bool,
    /// Whatever the setting.
    #[serde(skip)]
    pub always_uses_cookies: bool,
    /// What every query must carry for the responder to use the delivery.
    #[serde(skip)]
    pub(crate) query_option: Option<QueryOption>,
    #[serde(skip)]
    pub(crate) requester: fn() -> Box<dyn Requester>,
    #[serde(skip)]
    pub(crate) responder: fn(&ServerSettings) -> Box<dyn Responder>,
}

const TCP_FALLBACK: Delivery = Delivery {
    id: "tcp-fallback",
    name: "TCP fallback",
    summary: "Standard DNS: ask over UDP, and again over a new TCP connection if the answer is truncated.",
    min_udp_size: 512,
    needs_kem: false,
    over_tcp: true,
    ignores_max_udp_size: false,
    sends_extra_responses: false,
    needs_resolver_sidecar: false,
    needs_zone_facts: false,
    needs_fast_open: false,
    parameters: &[],
    transport: TransportId::Tcp,
    needs_cookie: false,
    always_uses_cookies: false,
    query_option: None,
    requester: || Box::new(tcp::Tcp { udp_first: true, reuse: false }),
    responder: |_| Box::new(tcp::Truncating),
};

const BY_RESOLVERS_CHOICE: Delivery = Delivery { needs_resolver_sidecar: true, ..TCP_FALLBACK };

const TCP_FALLBACK_REUSE: Delivery = Delivery {
    id: "tcp-fallback-reuse",
    name: "TCP fallback, reused",
    summary: "What Unbound does: ask over UDP, and again over a kept TCP connection if the answer is truncated.",
    requester: || Box::new(tcp::Tcp { udp_first: true, reuse: true }),
    ..BY_RESOLVERS_CHOICE
};

const ENCRYPTED: Delivery = Delivery { requester: || Box::new(encrypted::Encrypted), ..BY_RESOLVERS_CHOICE };

const OVER_UDP: Delivery = Delivery { over_tcp: false, ..TCP_FALLBACK };

const IN_FRAGMENTS: Delivery = Delivery { needs_cookie: true, ..OVER_UDP };

pub static DELIVERIES: &[Delivery] = &[
    TCP_FALLBACK,
    TCP_FALLBACK_REUSE,
    Delivery {
        id: "tcp-first",
        name: "TCP first",
        summary: "Skip UDP: a new TCP connection for every query.",
        requester: || Box::new(tcp::Tcp { udp_first: false, reuse: false }),
        ..BY_RESOLVERS_CHOICE
    },
    Delivery {
        id: "tcp-reuse",
        name: "TCP, reused",
        summary: "Skip UDP: every query goes over a TCP connection that is kept open and pipelined.",
        requester: || Box::new(tcp::Tcp { udp_first: false, reuse: true }),
        ..BY_RESOLVERS_CHOICE
    },
    Delivery {
        id: "udp",
        name: "Large UDP",
        summary: "One datagram of up to 65,507 bytes, which the kernel splits into IP fragments.",
        ignores_max_udp_size: true,
        requester: || Box::new(udp::REQUESTER),
        ..OVER_UDP
    },
    Delivery {
        id: "arrf-sequential",
        name: "ARRF, sequential",
        summary: "Large records travel as RRFRAG pseudo-records, asked for one datagram at a time.",
        min_udp_size: arrf::MIN_UDP_SIZE,
        requester: || Box::new(arrf::Assembler::sequential()),
        responder: |_| Box::new(arrf::Fragmenter),
        ..IN_FRAGMENTS
    },
    Delivery {
        id: "arrf-parallel",
        name: "ARRF, parallel",
        summary: "Large records travel as RRFRAG pseudo-records, all asked for after the first response.",
        min_udp_size: arrf::MIN_UDP_SIZE,
        requester: || Box::new(arrf::Assembler::parallel()),
        responder: |_| Box::new(arrf::Fragmenter),
        ..IN_FRAGMENTS
    },
    Delivery {
        id: "qbf-sequential",
        name: "QBF, sequential",
        summary: "Signatures and keys travel in slices, asked for by name one at a time.",
        requester: || Box::new(qbf::Assembler::new(qbf::Pace::Sequential)),
        responder: |_| Box::new(qbf::Fragmenter),
        ..IN_FRAGMENTS
    },
    Delivery {
        id: "qbf-2rtt",
        name: "QBF, 2 round trips",
        summary: "Signatures and keys travel in slices, all asked for once the first shows how many there are.",
        requester: || Box::new(qbf::Assembler::new(qbf::Pace::AfterFirst)),
        responder: |_| Box::new(qbf::Fragmenter),
        ..IN_FRAGMENTS
    },
    Delivery {
        id: "qbf-1rtt",
        name: "QBF, 1 round trip",
        summary: "Signatures and keys travel in slices, all asked for at once from a guess of their number.",
        requester: || Box::new(qbf::Assembler::new(qbf::Pace::Guessing)),
        responder: |_| Box::new(qbf::Fragmenter),
        ..IN_FRAGMENTS
    },
    Delivery {
        id: "sl-dnssec",
        name: "SL-DNSSEC",
        summary: "The query carries a KEM ciphertext, and the answer carries MACs in place of signatures.",
        needs_kem: true,
        requester: || Box::new(sl_dnssec::Encapsulator::default()),
        responder: |settings| Box::new(sl_dnssec::Authenticator::new(settings)),
        ..OVER_UDP
    },
    Delivery {
        id: "atr",
        name: "ATR",
        summary: "One large datagram, then a truncated response that sends the resolver to TCP if the first is lost.",
        ignores_max_udp_size: true,
        sends_extra_responses: true,
        parameters: &[atr::DELAY],
        requester: || Box::new(atr::REQUESTER),
        responder: |settings| Box::new(atr::AdditionalTruncation::new(settings)),
        ..OVER_UDP
    },
    Delivery {
        id: "message-fragments",
        name: "Message fragments",
        summary: "The server splits the answer over several responses, and sends them all at once.",
        sends_extra_responses: true,
        query_option: Some(message_fragments::allow_fragments),
        requester: || Box::new(message_fragments::Assembler::default()),
        responder: |_| Box::new(message_fragments::Fragmenter),
        ..IN_FRAGMENTS
    },
    Delivery {
        id: "tcp-by-ds",
        name: "TCP by DS",
        summary: "Skip UDP, for a new TCP connection, where the zone's DS or keys name a large algorithm.",
        needs_zone_facts: true,
        requester: || Box::new(tcp::ByAlgorithm),
        ..BY_RESOLVERS_CHOICE
    },
    Delivery {
        id: "tcp-fast-open",
        name: "TCP Fast Open",
        summary: "Skip UDP: a new TCP connection for every query, which travels in its first packet.",
        needs_fast_open: true,
        transport: TransportId::TcpFastOpen,
        requester: || Box::new(tcp::Tcp { udp_first: false, reuse: false }),
        ..BY_RESOLVERS_CHOICE
    },
    Delivery {
        id: "tls",
        name: "TLS",
        summary: "Every query goes over a TLS connection that is kept open, or else resumed.",
        transport: TransportId::Tls,
        ..ENCRYPTED
    },
    Delivery {
        id: "quic",
        name: "QUIC",
        summary: "Every query is a stream of a QUIC connection that is kept open, or else resumed with no handshake to wait for.",
        over_tcp: false,
        transport: TransportId::Quic,
        ..ENCRYPTED
    },
    Delivery {
        id: "parity",
        name: "Parity",
        summary: "The answer travels as erasure-coded shards, with enough spares that a lost packet costs no time.",
        always_uses_cookies: true,
        query_option: Some(parity::first_shard),
        requester: || Box::new(parity::Collector::new()),
        responder: |_| Box::new(parity::Sharder::new()),
        ..IN_FRAGMENTS
    },
];

impl Delivery {
    pub const DEFAULT: &'static Self = &TCP_FALLBACK;
    pub(crate) const REUSING: &'static Self = &TCP_FALLBACK_REUSE;

    pub fn find(id: &str) -> Result<&'static Self, SettingError> {
        DELIVERIES.iter().find(|row| row.id == id).ok_or_else(|| {
            let known: Vec<_> = DELIVERIES.iter().map(|row| row.id).collect();
            SettingError(format!("'{id}' is no delivery; use one of: {}", known.join(", ")))
        })
    }

    /// Does what its requesters do only once, so that no query waits for it.
    pub fn prepare(&self) {
        (self.requester)();
    }

    pub fn all_parameters() -> impl Iterator<Item = &'static Parameter> {
        DELIVERIES.iter().flat_map(|row| row.parameters)
    }

    /// A delivery with a KEM rides on the second delivery.
    pub fn carrier<'a>(&'a self, second: &'a Self) -> &'a Self {
        if self.needs_kem { second } else { self }
    }

    /// The largest datagram that it sends or invites.
    pub fn largest_datagram(&self, max_udp_size: u16, second: &Self) -> u16 {
        if self.carrier(second).ignores_max_udp_size { MAX_DATAGRAM_BYTES } else { max_udp_size }
    }
}
