//! Sends a workload to a resolver and records every answer, or loads a name server and counts them.

mod capture;
mod control;
mod load;
mod metrics;
mod outcome;
mod precision;
mod query;
mod run;
mod schedule;
mod stub;
mod tcp;
mod udp;
mod wait;
mod workload;

pub use capture::Capture;
pub use control::{BetweenQueries, Control, Flush};
pub use load::{Load, Offer, Tally, load};
pub use precision::Precision;
pub use run::{Event, Pace, Target, run};
pub use wait::{Awaited, ask_over_tcp, wait_for};
pub use workload::{Column, Workload};
