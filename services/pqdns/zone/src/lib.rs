//! Reads, generates, signs, verifies and sizes zones.
//!
//! [`Zone::read`] packs a zone file into memory and sorts it once. [`Zone::sign`] and [`Zone::verify`] then walk
//! it in chunks on all threads.

mod assumed;
mod capacity;
mod change;
mod error;
mod estimate;
mod inspect;
mod key_dates;
mod key_folder;
mod keys;
mod layout;
mod name;
mod node;
mod nsec3;
mod output;
mod parallel;
mod places;
mod publish;
mod rdata;
mod read;
mod rules;
mod sample;
mod shape;
mod share;
mod sign;
mod sizes;
mod store;
mod text;
mod time;
mod transfers;
mod unsigned;
mod verify;
mod zone;

pub use capacity::{cpu_time, peak_memory_bytes};
pub use error::{Findings, ZoneError};
pub use estimate::{Census, Estimate, Room};
pub use inspect::{Cut, Inspection};
pub use key_folder::has_keys;
pub use keys::{HeldKey, KeyRequest, KeySet};
pub use layout::{KeyPlan, KeyRole, KeyState, KeyUsage, Layout};
pub use parallel::Threads;
pub use publish::{KeyFiles, Publisher};
pub use read::{OldDnssec, OldSigning, ReadOptions};
pub use shape::{Generated, Scale, Shape};
pub use share::Share;
pub use sign::{Denial, Previous, Renewal, Schedule, SignOptions, Signed, Validity};
pub use sizes::{Answers, Queries, SizeOptions, Sizes, TrafficOptions, UDP_SIZES};
pub use time::{now, parse_period, parse_time, show_time};
pub use transfers::TransferOptions;
pub use verify::{Verdict, VerifyOptions};
pub use zone::Zone;
