//! What a server sends for a query: a datagram and, if that was truncated, the answer again over TCP.
//!
//! The server is NSD on Linux, over IPv4. A test holds this to the packets that it sends.

use pqdns_wire::{MAX_MESSAGE_BYTES, TCP_LENGTH_BYTES};
use serde::Serialize;

use super::outline::{KeyBytes, Outline, Section};

const MTU_BYTES: usize = 1_500;
const IP_BYTES: usize = 20;
const UDP_BYTES: usize = 8;
/// With the timestamp option.
const TCP_BYTES: usize = 32;
/// The SYN-ACK also has the options for segment size, window scale and SACK.
const SYN_OPTION_BYTES: usize = 8;
/// The SYN-ACK, the ACK of the query, and the FIN, which also acknowledges the client's.
const BARE_SEGMENTS: usize = 3;
/// NSD adds no optional record to a datagram beyond this, however much the query offers.
const OPTIONAL_UP_TO_BYTES: usize = 1_232;

#[derive(Debug, Clone, Copy)]
pub struct TrafficOptions {
    /// The most that the server sends over UDP.
    pub udp_size: u16,
    /// Whether it answers a cookie with one.
    pub cookies: bool,
}

/// Means over the queries.
#[derive(Debug, Default, Serialize)]
pub struct Traffic {
    tcp_share: f64,
    dns_bytes: f64,
    ip_bytes: f64,
    packets: f64,
    /// Truncated even over TCP.
    unanswerable_share: f64,
}

struct Reply {
    bytes: usize,
    is_truncated: bool,
}

impl Traffic {
    /// `None` without queries.
    pub(super) fn of(outlines: &[(Outline, u64)], keys: &KeyBytes, options: TrafficOptions) -> Option<Self> {
        let (mut sum, mut total) = (Self::default(), 0.0);
        for (outline, count) in outlines {
            let (count, opt_bytes) = (*count as f64, outline.opt_bytes(options.cookies));
            total += count;
            if !outline.is_over_tcp() {
                let limit = outline.limit().unwrap_or(u16::MAX).min(options.udp_size);
                let datagram = reply(outline, keys, opt_bytes, limit.into(), OPTIONAL_UP_TO_BYTES);
                sum.add_datagram(datagram.bytes, count);
                if !datagram.is_truncated {
                    continue;
                }
            }
            let whole = reply(outline, keys, opt_bytes, MAX_MESSAGE_BYTES, MAX_MESSAGE_BYTES);
            sum.add_connection(whole.bytes, count);
            sum.unanswerable_share += if whole.is_truncated { count } else { 0.0 };
        }
        (total > 0.0).then(|| Self {
            tcp_share: sum.tcp_share / total,
            dns_bytes: sum.dns_bytes / total,
            ip_bytes: sum.ip_bytes / total,
            packets: sum.packets / total,
            unanswerable_share: sum.unanswerable_share / total,
        })
    }

    fn add_datagram(&mut self, bytes: usize, count: f64) {
        let fragments = (UDP_BYTES + bytes).div_ceil(MTU_BYTES - IP_BYTES);
        self.add(bytes, fragments, UDP_BYTES + fragments * IP_BYTES, count);
    }

    fn add_connection(&mut self, bytes: usize, count: f64) {
        let segments = BARE_SEGMENTS + (TCP_LENGTH_BYTES + bytes).div_ceil(MTU_BYTES - IP_BYTES - TCP_BYTES);
        self.add(
            bytes,
            segments,
            TCP_LENGTH_BYTES + SYN_OPTION_BYTES + segments * (IP_BYTES + TCP_BYTES),
            count,
        );
        self.tcp_share += count;
    }

    fn add(&mut self, dns_bytes: usize, packets: usize, overhead_bytes: usize, count: f64) {
        self.dns_bytes += count * dns_bytes as f64;
        self.ip_bytes += count * (dns_bytes + overhead_bytes) as f64;
        self.packets += count * packets as f64;
    }
}

/// Whole RRsets go in, each with its signatures. The first required one that does not fit ends the reply, with TC.
/// An optional one is left out, and so are the later sections; but a referral that loses all its A records gets TC.
fn reply(outline: &Outline, keys: &KeyBytes, opt_bytes: usize, limit: usize, optional_limit: usize) -> Reply {
    let (mut message, room) = (outline.question(keys), limit - opt_bytes);
    let (mut cut_short, mut has_a_records) = (None, false);
    for rrset in outline.rrsets() {
        if cut_short.is_some_and(|section| section != rrset.section) {
            break;
        }
        let is_required = rrset.section <= Section::Authority;
        if message.try_add(rrset, if is_required { room } else { room.min(optional_limit) }) {
            has_a_records |= rrset.section == Section::AdditionalA;
        } else if is_required {
            return Reply { bytes: message.bytes() + opt_bytes, is_truncated: true };
        } else {
            cut_short = Some(rrset.section);
        }
    }
    let lacks_glue = outline.is_referral() && cut_short == Some(Section::AdditionalA) && !has_a_records;
    Reply { bytes: message.bytes() + opt_bytes, is_truncated: lacks_glue }
}
