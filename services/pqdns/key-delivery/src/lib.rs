//! Public keys that travel outside the DNSKEY answer (docs/formats/key-delivery.md). No I/O and no clock.
//!
//! The zone publishes a [`Reference`] in the key's place. Whoever follows it has the real DNSKEY record again, and
//! key tags, signatures and DS records are all that record's.

pub mod chunked;
mod reference;
mod registry;
pub mod web;

pub use reference::{INDIRECT, Locator, MAX_KEY_BYTES, Reference};
pub use registry::{KEY_DELIVERIES, KeyDelivery, Published, Settings};
