//! The datagrams between a probe and an echo: a kind byte, big-endian fields, then padding.

use std::io::Cursor;

use binrw::{BinRead, BinWrite, binrw};
use pqdns_timing::Nanos;

use super::sequence::Tally;

/// IPv4 and UDP headers. Sizes in this module are those of IPv4 packets.
pub const HEADER_BYTES: usize = 28;
/// The smallest probe as an IP packet. With its Ethernet header it is 64 bytes.
pub const SMALL_BYTES: usize = 50;
pub const MAX_PACKET_BYTES: usize = 65_535;
pub const ARRIVAL_BYTES: usize = 12;
pub const TALLY_BYTES: usize = HEADER_BYTES + 25;

/// When one packet of a train arrived.
#[derive(BinRead, BinWrite, Clone, Copy, Debug, PartialEq)]
#[br(assert(is_time(elapsed)))]
pub struct Arrival {
    pub train: u16,
    pub index: u16,
    /// Since the train's departure, plus the difference between the two hosts' clocks.
    pub elapsed: Nanos,
}

#[binrw]
#[br(return_unexpected_error)]
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    /// Asks for a `Pong` of the same size, behind any arrivals that the echo still holds.
    #[brw(magic = 1u8)]
    Ping {
        id: u32,
        session: u32,
        #[br(map = |byte: u8| byte != 0)]
        #[bw(map = |&counted| u8::from(counted))]
        counted: bool,
    },
    /// `counted` is how many counted pings the echo has had in this session.
    #[brw(magic = 2u8)]
    #[br(assert(is_time(turnaround)))]
    Pong { id: u32, turnaround: Nanos, counted: u32, token: u32 },
    #[brw(magic = 3u8)]
    #[br(assert(is_time(departed)))]
    TrainPacket { train: u16, index: u16, departed: Nanos },
    #[brw(magic = 4u8)]
    Arrivals {
        #[bw(try_calc = u8::try_from(arrivals.len()))]
        count: u8,
        #[br(count = count)]
        arrivals: Vec<Arrival>,
    },
    /// The token, from a `Pong`, shows that the sender's address is its own and wants the traffic.
    #[brw(magic = 5u8)]
    SendTrain { train: u16, count: u16, packet_bytes: u16, token: u32 },
    /// Asks what became of the session's counted pings. It must be as large as its answer.
    #[brw(magic = 6u8)]
    AskTally,
    #[brw(magic = 7u8)]
    Tally(Tally),
}

/// 36 years: any uptime fits, and sums of a few such times cannot overflow.
fn is_time(time: Nanos) -> bool {
    time.unsigned_abs() < 1 << 60
}

impl Message {
    /// The UDP payload, padded so that the IP packet has at least `packet_bytes`.
    pub fn encode(&self, packet_bytes: usize) -> Vec<u8> {
        let mut out = Cursor::new(vec![0; packet_bytes.max(SMALL_BYTES) - HEADER_BYTES]);
        self.write_be(&mut out).expect("an echo sends arrivals in small groups");
        out.into_inner()
    }

    pub fn parse(payload: &[u8]) -> Option<Self> {
        Self::read_be(&mut Cursor::new(payload)).ok().filter(|_| payload.len() >= SMALL_BYTES - HEADER_BYTES)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_are_big_endian_after_a_kind_byte() {
        let arrivals = vec![Arrival { train: 1, index: 2, elapsed: 3 }];
        let expected = [&[4, 1, 0, 1, 0, 2][..], &3i64.to_be_bytes(), &[0; 8]].concat();
        assert_eq!(Message::Arrivals { arrivals }.encode(0), expected);
    }

    #[test]
    fn a_time_that_could_overflow_is_refused() {
        let parsed =
            |departed| Message::parse(&Message::TrainPacket { train: 1, index: 2, departed }.encode(0));
        assert!(parsed((1 << 60) - 1).is_some() && parsed(1 << 60).is_none() && parsed(Nanos::MIN).is_none());
    }

    #[test]
    fn every_message_survives_padding_and_none_survives_being_cut() {
        for message in [
            Message::Ping { id: 1, session: 2, counted: true },
            Message::Pong { id: 1, turnaround: 2, counted: 3, token: 4 },
            Message::TrainPacket { train: 1, index: 2, departed: 3 },
            Message::Arrivals { arrivals: vec![Arrival { train: 1, index: 2, elapsed: -3 }; 2] },
            Message::SendTrain { train: 1, count: 2, packet_bytes: 3, token: 4 },
            Message::AskTally,
            Message::Tally(Tally {
                received: 1,
                lost: 2,
                bursts: 3,
                duplicated: 4,
                reordered: 5,
                overtaken_by_us: 6,
            }),
        ] {
            let (padded, bare) = (message.encode(1500), message.encode(0));
            assert_eq!((padded.len(), Message::parse(&padded)), (1472, Some(message)));
            assert!((0..bare.len()).all(|length| Message::parse(&bare[..length]).is_none()));
        }
    }
}
