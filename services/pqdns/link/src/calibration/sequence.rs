//! What a path did to a stream of numbered packets, as its receiver sees it.

use binrw::{BinRead, BinWrite};
use pqdns_timing::{MICROSECOND, Nanos};
use serde::Serialize;

/// Bounds an echo's memory. A probe sends far fewer.
const MAX_PACKETS: usize = 1 << 14;

#[derive(Default)]
pub struct Sequence {
    /// Each packet's first arrival: its place among the arrivals, and its time.
    arrivals: Vec<Option<(u32, Nanos)>>,
    received: u32,
    duplicated: u32,
}

/// Up to the highest number that arrived.
#[derive(BinRead, BinWrite, Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Tally {
    pub received: u32,
    pub lost: u32,
    /// Runs of lost packets.
    pub bursts: u32,
    pub duplicated: u32,
    /// Packets that came after one with a higher number (RFC 4737).
    pub reordered: u32,
    /// How long after the first such one, at the median; 0 if none did.
    pub overtaken_by_us: u32,
}

impl Sequence {
    /// Whether it is the first packet with this number.
    pub fn add(&mut self, number: u32, arrived: Nanos) -> bool {
        let index = number as usize;
        if index >= MAX_PACKETS {
            return false;
        }
        self.arrivals.resize(self.arrivals.len().max(index + 1), None);
        if self.arrivals[index].is_some() {
            self.duplicated = self.duplicated.saturating_add(1);
            return false;
        }
        self.arrivals[index] = Some((self.received, arrived));
        self.received += 1;
        true
    }

    pub fn received(&self) -> u32 {
        self.received
    }

    pub fn tally(&self) -> Tally {
        let (mut first_of_later, mut overtaken) = ((u32::MAX, 0), Vec::new());
        for &arrival in self.arrivals.iter().rev().flatten() {
            if arrival > first_of_later {
                overtaken.push(((arrival.1 - first_of_later.1) / MICROSECOND).max(0) as u32);
            }
            first_of_later = first_of_later.min(arrival);
        }
        overtaken.sort_unstable();
        Tally {
            received: self.received,
            lost: self.arrivals.len() as u32 - self.received,
            bursts: self.arrivals.windows(2).filter(|pair| pair[0].is_none() && pair[1].is_some()).count()
                as u32,
            duplicated: self.duplicated,
            reordered: overtaken.len() as u32,
            overtaken_by_us: overtaken.get(overtaken.len() / 2).copied().unwrap_or(0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn losses_copies_and_latecomers_are_told_apart() {
        let mut sequence = Sequence::default();
        let firsts =
            [1, 3, 4, 4, 2, 8, 1 << 20].into_iter().zip(0..).map(|(n, ms)| sequence.add(n, ms * 1_000_000));
        assert_eq!(firsts.collect::<Vec<_>>(), [true, true, true, false, true, true, false]);
        let expected =
            Tally { received: 5, lost: 4, bursts: 2, duplicated: 1, reordered: 1, overtaken_by_us: 3_000 };
        assert_eq!(sequence.tally(), expected);
    }
}
