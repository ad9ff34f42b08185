//! ATR: Song and Wang, "Additional Truncation Response for Large DNS Response" (draft-song-atr-large-resp).
//!
//! Only the server changes. The requester is an ordinary one, which takes whichever response comes first.

use std::time::Duration;

use crate::packet::Packet;
use crate::serving::{Outgoing, Request, Responder, Response};
use crate::udp::LargeUdp;
use crate::{Parameter, ServerSettings};

/// The draft's "ATR payload size": Ethernet's MTU, and IPv6's smallest, less the IP and UDP headers.
const PAYLOAD_BYTES_IPV4: usize = 1472;
const PAYLOAD_BYTES_IPV6: usize = 1232;

pub(crate) const DELAY: Parameter = Parameter {
    id: "atr_delay",
    summary: "How long atr holds its truncated response back",
    unit: "us",
    // The low end of the draft's 10 to 50 ms.
    default: 10_000,
    minimum: 0,
    maximum: 1_000_000,
    flag: "--atr-delay-us",
};

pub(crate) const REQUESTER: LargeUdp =
    LargeUdp { if_truncated: "a truncated response came, and no large one before it" };

pub(crate) struct AdditionalTruncation {
    delay: Duration,
}

impl AdditionalTruncation {
    pub fn new(settings: &ServerSettings) -> Self {
        Self { delay: Duration::from_micros(settings.value_of(&DELAY)) }
    }
}

impl Responder for AdditionalTruncation {
    fn deliver(&self, first: &Request, answer: &Packet) -> Response {
        let size = answer.bytes.len();
        if size > first.limit {
            return Response::Truncate(None);
        }
        let mut datagrams = vec![Outgoing::from(answer.bytes.clone())];
        if size > if first.over_ipv6 { PAYLOAD_BYTES_IPV6 } else { PAYLOAD_BYTES_IPV4 } {
            datagrams.push(Outgoing {
                bytes: first.truncation_of(answer.message.header, None),
                delay: self.delay,
            });
        }
        Response::Datagrams(datagrams)
    }
}
