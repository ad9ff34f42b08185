//! Puts IP fragments together.

use std::net::IpAddr;
use std::num::NonZeroUsize;

use etherparse::defrag::IpDefragBuf;
use etherparse::{IpFragOffset, IpNumber, Ipv6FragmentHeaderSlice};
use lru::LruCache;

/// Datagrams that wait for more fragments.
const MAX_DATAGRAMS: usize = 4096;
/// As long as Linux waits. Identifiers come round again.
const LIFE_S: i128 = 30;

pub(super) struct Fragment {
    pub id: u32,
    pub offset: IpFragOffset,
    pub more: bool,
}

impl Fragment {
    /// etherparse 0.19 takes the offset and the flag from other bits than RFC 8200, 4.5, gives them.
    pub fn of_ipv6(header: &Ipv6FragmentHeaderSlice) -> Option<Self> {
        let bits = u16::from_be_bytes(*header.slice()[2..].first_chunk()?);
        Some(Self { id: header.identification(), offset: (bits >> 3).try_into().ok()?, more: bits & 1 == 1 })
    }
}

/// The source, the destination and the protocol.
pub(super) type Ends = (IpAddr, IpAddr, IpNumber);

/// Whole, or as much of its start as was captured. `tcpdump port 53` keeps only first fragments.
pub(super) struct Datagram {
    pub ends: Ends,
    pub payload: Vec<u8>,
    pub at_us: i128,
}

type Entry = ((Ends, u32), (i128, IpDefragBuf));

pub(super) struct Fragments(LruCache<(Ends, u32), (i128, IpDefragBuf)>);

impl Fragments {
    pub fn new() -> Self {
        Self(LruCache::new(NonZeroUsize::new(MAX_DATAGRAMS).expect("it is not 0")))
    }

    /// The datagram that the fragment completes, or the one whose place it takes.
    pub fn add(&mut self, ends: Ends, fragment: Fragment, payload: &[u8], at_us: i128) -> Option<Datagram> {
        let key = (ends, fragment.id);
        let is_new = self.0.peek(&key).is_none_or(|(begun_us, _)| at_us - begun_us > LIFE_S * 1_000_000);
        let ended =
            is_new.then(|| self.0.push(key, (at_us, IpDefragBuf::new(ends.2, Vec::new(), Vec::new()))));
        let (_, buffer) = self.0.get_mut(&key)?;
        if buffer.add(fragment.offset, fragment.more, payload).is_ok() && buffer.is_complete() {
            return start_of(self.0.pop_entry(&key)?);
        }
        start_of(ended.flatten()?)
    }

    pub fn unfinished(&mut self) -> Vec<Datagram> {
        std::iter::from_fn(|| self.0.pop_lru()).filter_map(start_of).collect()
    }
}

fn start_of(((ends, _), (at_us, buffer)): Entry) -> Option<Datagram> {
    let (mut payload, sections) = buffer.take_bufs();
    payload.truncate(sections.iter().find(|section| section.start == 0)?.end.into());
    Some(Datagram { ends, payload, at_us })
}
