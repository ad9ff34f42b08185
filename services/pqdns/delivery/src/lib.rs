//! How a large answer gets from name server to resolver: one module and one registry row per delivery.
//!
//! Nothing here touches a socket or a clock. [`Exchange`] asks and [`Server`] answers; their owner feeds them
//! bytes and the time, and does what they return.

mod arrf;
mod asking;
mod atr;
mod compact;
mod cookie;
mod encrypted;
mod ladders;
mod message_fragments;
mod online;
mod operations;
mod packet;
mod parity;
mod qbf;
pub mod quic_stream;
mod registry;
mod rrsigs;
mod serving;
mod settings;
mod sl_dnssec;
mod tcp;
mod udp;

use std::time::Duration;

pub use asking::{Action, Exchange, Peer, Report, Timers, Turn};
pub use encrypted::Cryptography;
pub use ladders::{LadderUse, Ladders, PendingAnswer};
pub use online::{OnlineKeys, Unsigned};
pub use operations::Operation;
pub use registry::{DELIVERIES, Delivery, Parameter, TransportId};
pub use serving::{Effect, ExchangeKey, Outgoing, Server, ServerCounters, StreamQuery};
pub use settings::{DEFAULT_MAX_UDP_SIZE, DEFAULT_STATE_BYTES, ServerSettings, SettingError, Settings};

/// The most that a UDP datagram holds over IPv4.
pub const MAX_DATAGRAM_BYTES: u16 = 65_507;
/// The limit without EDNS (RFC 1035, 2.3.4).
pub const PLAIN_DATAGRAM_BYTES: u16 = 512;
/// Twice the largest real query: a level-V ciphertext with the longest name.
pub const MAX_QUERY_BYTES: usize = 4096;
/// How long a responder keeps an exchange's state after its last use, and so how long a port must rest.
pub const STATE_LIFE: Duration = Duration::from_secs(10);
