//! The TCP baselines (RFC 7766).
//!
//! The side that closes keeps its port in TIME-WAIT for 60 s, which allows about 470 new connections a second
//! to one server unless `net.ipv4.tcp_tw_reuse` is 1. There is no EDNS keepalive.

use crate::asking::{Context, Requester, Step, forecast};
use crate::packet::Packet;
use crate::serving::{Request, Responder, Response};

pub(crate) struct Tcp {
    pub udp_first: bool,
    pub reuse: bool,
}

impl Tcp {
    fn stream(&self) -> Step {
        Step::Stream { reuse: self.reuse }
    }
}

impl Requester for Tcp {
    fn start(&mut self, cx: &mut Context) -> Step {
        if !self.udp_first {
            return self.stream();
        }
        cx.ask_first();
        Step::Wait
    }

    fn on_reply(&mut self, reply: &Packet, cx: &mut Context) -> Step {
        cx.unless_truncated(reply).unwrap_or_else(|| self.stream())
    }
}

/// Skips UDP where the zone's algorithms show that the answer cannot fit (draft-johani-dnsop-dnssec-alg-split).
///
/// The draft does so for DNSKEY, by the DS set. This does so for data too, by the keys that sign it.
/// It counts one signature of each algorithm, so a Falcon-512 denial still tries UDP. It does not know of
/// `key_delivery`, so keys count even where they travel by reference.
pub(crate) struct ByAlgorithm;

impl Requester for ByAlgorithm {
    fn start(&mut self, cx: &mut Context) -> Step {
        Tcp { udp_first: forecast::least_answer_bytes(cx) <= cx.limit, reuse: false }.start(cx)
    }

    fn on_reply(&mut self, reply: &Packet, cx: &mut Context) -> Step {
        Tcp { udp_first: true, reuse: false }.on_reply(reply, cx)
    }
}

/// Standard DNS over UDP: the whole answer, or TC.
pub(crate) struct Truncating;

impl Responder for Truncating {
    fn deliver(&self, first: &Request, answer: &Packet) -> Response {
        Response::whole(first, answer).unwrap_or(Response::Truncate(None))
    }
}
