//! Sends a workload to a resolver and records every answer.

mod capture;
mod control;
mod metrics;
mod outcome;
mod precision;
mod query;
mod run;
mod schedule;
mod stub;
mod tcp;
mod wait;
mod workload;

pub use capture::Capture;
pub use control::{BetweenQueries, Control, Flush};
pub use precision::Precision;
pub use run::{Event, Pace, Target, run};
pub use wait::{Awaited, ask_over_tcp, wait_for};
pub use workload::{Column, Workload};
