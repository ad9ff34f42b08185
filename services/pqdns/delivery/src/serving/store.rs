//! State with a short life and a cap.
//!
//! At the cap, new state is refused. Old state is never evicted: that would let one client break another's
//! exchange.

use std::hash::Hash;
use std::time::Instant;

use lru::LruCache;

use crate::STATE_LIFE;

/// Ample for the longest key, and the table's own slot.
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

struct Entry<V> {
    value: V,
    bytes: usize,
    expires: Instant,
}

/// Every life is as long and `now` never goes back, so the least recently used entry is the first to expire.
pub(super) struct Store<K, V>(LruCache<K, Entry<V>>);

impl<K: Hash + Eq, V> Store<K, V> {
    pub fn new() -> Self {
        Self(LruCache::unbounded())
    }

    /// False if there is no room.
    pub fn insert(&mut self, key: K, value: V, weight: usize, budget: &mut Budget, now: Instant) -> bool {
        self.remove(&key, budget);
        let bytes = weight + ENTRY_BYTES;
        if !budget.take_lasting(bytes) {
            return false;
        }
        self.0.put(key, Entry { value, bytes, expires: now + STATE_LIFE });
        true
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        self.0.peek(key).map(|entry| &entry.value)
    }

    /// Starts its life afresh.
    pub fn refresh(&mut self, key: &K, now: Instant) {
        if let Some(entry) = self.0.get_mut(key) {
            entry.expires = now + STATE_LIFE;
        }
    }

    pub fn remove(&mut self, key: &K, budget: &mut Budget) -> Option<V> {
        let entry = self.0.pop(key)?;
        budget.give_back(entry.bytes);
        Some(entry.value)
    }

    pub fn expire(&mut self, budget: &mut Budget, now: Instant) {
        while self.0.peek_lru().is_some_and(|(_, oldest)| oldest.expires <= now)
            && let Some((_, oldest)) = self.0.pop_lru()
        {
            budget.give_back(oldest.bytes);
        }
    }
}
