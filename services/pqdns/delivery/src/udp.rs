//! One large datagram. Its row lifts the size limit; the kernel does the rest.
//!
//! It is the ARRF paper's "DNS using only UDP": the least that a delivery can cost where IP fragments pass.

use crate::asking::{Context, Outcome, Requester, Step};
use crate::packet::Packet;

pub(crate) struct LargeUdp {
    /// The reason to give for falling back.
    pub if_truncated: &'static str,
}

pub(crate) const REQUESTER: LargeUdp =
    LargeUdp { if_truncated: "the server does not send so large a datagram" };

impl Requester for LargeUdp {
    fn on_reply(&mut self, reply: &Packet, cx: &mut Context) -> Step {
        match cx.unless_truncated(reply) {
            Some(Step::Done(outcome)) => {
                let used = reply.bytes.len() > cx.settings.max_udp_size.into();
                Step::Done(Outcome { used, ..outcome })
            }
            Some(step) => step,
            None => Step::Fallback(self.if_truncated.into()),
        }
    }
}
