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

type Key = (IpAddr, IpAddr, IpNumber, u32);

pub(super) struct Fragments(LruCache<Key, (i128, IpDefragBuf)>);

impl Fragments {
    pub fn new() -> Self {
        Self(LruCache::new(NonZeroUsize::new(MAX_DATAGRAMS).expect("it is not 0")))
    }

    /// The datagram's payload, once it is whole.
    pub fn add(
        &mut self,
        (from, to, protocol): (IpAddr, IpAddr, IpNumber),
        fragment: Fragment,
        payload: &[u8],
        at_us: i128,
    ) -> Option<Vec<u8>> {
        let key = (from, to, protocol, fragment.id);
        let begun = self.0.pop(&key).filter(|(begun_us, _)| at_us - begun_us <= LIFE_S * 1_000_000);
        let (begun_us, mut buffer) =
            begun.unwrap_or_else(|| (at_us, IpDefragBuf::new(protocol, Vec::new(), Vec::new())));
        buffer.add(fragment.offset, fragment.more, payload).ok()?;
        if buffer.is_complete() {
            return Some(buffer.take_bufs().0);
        }
        self.0.put(key, (begun_us, buffer));
        None
    }
}
