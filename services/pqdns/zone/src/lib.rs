//! Reads, signs and verifies zones.
//!
//! [`Zone::read`] packs a zone file into memory and sorts it once. [`Zone::sign`] and [`Zone::verify`] then walk
//! it in chunks on all threads.

mod capacity;
mod error;
mod inspect;
mod keys;
mod name;
mod node;
mod nsec3;
mod parallel;
mod places;
mod rdata;
mod read;
mod rules;
mod sign;
mod store;
mod text;
mod time;
mod verify;
mod zone;

pub use error::{Findings, ZoneError};
pub use inspect::{Cut, Inspection};
pub use keys::{HeldKey, KeyRequest, KeySet};
pub use parallel::Threads;
pub use read::{OldDnssec, ReadOptions};
pub use sign::{Denial, Duty, SignOptions, Signed, Signer, Validity};
pub use time::{now, parse_time, show_time};
pub use verify::Verdict;
pub use zone::Zone;
