//! State with a short life and a cap.
//!
//! At the cap, new state is refused. Old state is never evicted: that would let one client break another's
//! exchange.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::time::Instant;

use crate::STATE_LIFE;

/// Two copies of the longest key, and the tables' own slots.
const ENTRY_BYTES: usize = 1024;

pub(super) struct Budget {
    cap: usize,
    used: usize,
    pub peak: usize,
}

impl Budget {
    pub fn new(cap: usize) -> Self {
        Self { cap, used: 0, peak: 0 }
    }

    /// For a query that waits for the name server.
    pub fn take(&mut self, bytes: usize) -> bool {
        self.take_below(bytes, self.cap)
    }

    /// For state that stays. An eighth is out of its reach, so that small answers never starve.
    fn take_lasting(&mut self, bytes: usize) -> bool {
        self.take_below(bytes, self.cap - self.cap / 8)
    }

    fn take_below(&mut self, bytes: usize, cap: usize) -> bool {
        let fits = self.used + bytes <= cap;
        if fits {
            self.used += bytes;
            self.peak = self.peak.max(self.used);
        }
        fits
    }

    pub fn give_back(&mut self, bytes: usize) {
        self.used -= bytes;
    }
}

/// The serial number keeps equal times apart.
type Expiry = (Instant, u64);

struct Entry<V> {
    value: V,
    bytes: usize,
    expiry: Expiry,
}

pub(super) struct Store<K, V> {
    entries: HashMap<K, Entry<V>>,
    by_expiry: BTreeMap<Expiry, K>,
    serial: u64,
}

impl<K: Hash + Eq + Clone, V> Store<K, V> {
    pub fn new() -> Self {
        Self { entries: HashMap::new(), by_expiry: BTreeMap::new(), serial: 0 }
    }

    /// False if there is no room.
    pub fn insert(&mut self, key: K, value: V, weight: usize, budget: &mut Budget, now: Instant) -> bool {
        self.remove(&key, budget);
        let bytes = weight + ENTRY_BYTES;
        if !budget.take_lasting(bytes) {
            return false;
        }
        self.serial += 1;
        let expiry = (now + STATE_LIFE, self.serial);
        self.by_expiry.insert(expiry, key.clone());
        self.entries.insert(key, Entry { value, bytes, expiry });
        true
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        self.entries.get(key).map(|entry| &entry.value)
    }

    /// Starts its life afresh.
    pub fn refresh(&mut self, key: &K, now: Instant) {
        if let Some(entry) = self.entries.get_mut(key) {
            self.by_expiry.remove(&entry.expiry);
            entry.expiry.0 = now + STATE_LIFE;
            self.by_expiry.insert(entry.expiry, key.clone());
        }
    }

    pub fn remove(&mut self, key: &K, budget: &mut Budget) -> Option<V> {
        let entry = self.entries.remove(key)?;
        self.by_expiry.remove(&entry.expiry);
        budget.give_back(entry.bytes);
        Some(entry.value)
    }

    pub fn expire(&mut self, budget: &mut Budget, now: Instant) {
        while let Some(oldest) = self.by_expiry.first_entry().filter(|oldest| oldest.key().0 <= now) {
            let key = oldest.remove();
            self.remove(&key, budget);
        }
    }
}
